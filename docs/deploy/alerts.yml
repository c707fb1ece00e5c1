# Example alerts for Prometheus. The daemon has already waited before it opens one of its own.
groups:
  - name: sonde
    rules:
      - alert: SondeDown
        expr: up{job="sonde"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: SondeRule
        expr: sonde_alert_open{kind="rule"}
        labels: {severity: critical}
        annotations:
          summary: "The rule {{ $labels.rule }} of {{ $labels.session }} holds"

      - alert: SondeMapOutOfDate
        expr: sonde_alert_open{kind=~"no_readings|silent|error_above_target"}
        labels: {severity: critical}
        annotations:
          summary: "The map of {{ $labels.session }} cannot be relied on: {{ $labels.kind }}"

      - alert: SondeGatewaySilent
        expr: sonde_gateway_silent == 1
        keep_firing_for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Gateway {{ $labels.gateway }} of {{ $labels.session }} is silent"

      - alert: SondeProblem
        expr: sonde_alert_open{kind!~"rule|no_readings|silent|error_above_target|silent_gateways"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.session }} has a problem: {{ $labels.kind }}"

      - alert: SondeDiskFilling
        expr: sonde_disk_free_bytes < 0.1 * sonde_disk_size_bytes
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is over 90% full"

      - alert: SondeCannotStore
        expr: sonde_store_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store readings, and answers 503"
