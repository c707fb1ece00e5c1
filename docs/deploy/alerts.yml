# Example alerts for Prometheus. Set the gateway's silence to suit how often yours report.
groups:
  - name: sonde
    rules:
      - alert: SondeDown
        expr: up{job="sonde"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: SondeGatewaySilent
        expr: >
          time() - sonde_gateway_last_contact_timestamp_seconds > 3600
          unless on (instance, session) sonde_session_state{state=~"paused|done"}
        labels: {severity: warning}
        annotations:
          summary: "Gateway {{ $labels.gateway }} of {{ $labels.session }} has been silent for an hour"

      - alert: SondeErrorAboveTarget
        expr: sonde_session_expected_error > 1.2 * sonde_session_target_error
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The map of {{ $labels.session }} is less accurate than its target"

      - alert: SondePoorCalibration
        expr: sonde_session_coverage_ratio < 0.85 and sonde_session_coverage_readings >= 100
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The 95% intervals of {{ $labels.session }} hold under 85% of its readings"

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
