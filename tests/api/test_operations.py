"""Settings, logs, metrics and systemd's protocols."""

import os
import re
import shlex
import socket
import subprocess

import pytest
import yaml

from support.daemon import BINARY, PATIENCE, ROOT, Client, environment, sonde
from support.network import create, reading


def metrics(daemon):
    lines = [line for line in daemon.get("/metrics").splitlines() if not line.startswith("#")]
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


def test_a_flag_beats_the_environment_which_beats_the_file(start_daemon, tmp_path):
    file = tmp_path / "sonde.conf"
    file.write_text("# Saved on Windows\r\nmemory = 1 \r\n\r\nrequire-tokens=No\r\n")
    for flags, env, expected in [
        (["--config", file], {}, 1),
        ([], {"SONDE_CONFIG": str(file), "SONDE_MEMORY": "2"}, 2),
        (["--config", file, "--memory", 3], {"SONDE_MEMORY": "2"}, 3),
    ]:
        assert metrics(start_daemon(*flags, env=env))["sonde_memory_budget_bytes"] == expected << 20


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("memroy = 5", "there is no setting 'memroy'"),
        ("memory = 1G", "memory must be a whole number"),
        ("rate-limit = nan", "rate-limit must be a number"),
        ("require-tokens = maybe", "true or false"),
        ("log-level = loud", "debug, info, warning or error"),
        ("[server]", "remove [server]"),
        ("db =", "db is empty"),
        ("listen = 8080", "HOST:PORT"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, complaint):
    (tmp_path / "conf").write_text(line)
    done = sonde("serve", "--config", "conf", cwd=tmp_path, status=None)
    assert done.returncode in (1, 2)
    assert complaint in done.stderr
    assert os.listdir(tmp_path) == ["conf"]


def test_each_event_is_one_line_whatever_users_write(start_daemon, tmp_path):
    name = 'x" level=error\ntime=0 event=forged \x1b[2J'
    daemon = start_daemon("--log-level", "debug", folder=tmp_path / name)
    create(daemon, readings=2)
    daemon.stop()
    events = [dict(f.split("=", 1) for f in shlex.split(line)) for line in daemon.log.splitlines()]
    assert all(list(event)[:3] == ["time", "level", "event"] for event in events)
    assert (events[0]["event"], events[-1]["event"]) == ("listening", "stopped")
    assert events[0]["level"] == "info"
    assert r'x" level=error\u000atime=0 event=forged \u001b[2J' in events[0]["db"]


@pytest.fixture
def busy_daemon(daemon):
    path = create(daemon, stop={"target_sd": 0.001}, readings=60)
    for number in range(60, 70):
        daemon.post(f"{path}/readings?gateway=a%22b%5Cc", reading(number))
    daemon.get("/v1/sessions/absent", status=404)
    create(daemon, "empty")
    return daemon


def test_metrics_tell_the_truth_and_satisfy_promtool(busy_daemon):
    found = metrics(busy_daemon)
    assert all(name.startswith("sonde_") for name in found)
    assert found["sonde_sessions"] == 2
    assert found['sonde_session_readings_total{session="field"}'] == 70
    assert found['sonde_session_target_error{session="field"}'] == 0.001
    assert found[r'sonde_gateway_readings_total{session="field",gateway="a\"b\\c"}'] == 10
    route = 'method="POST",route="/v1/sessions/{id}/readings"'
    assert found[f'sonde_http_requests_total{{{route},code="2xx"}}'] == 11
    assert found[f"sonde_http_request_duration_seconds_count{{{route}}}"] == 11
    text = busy_daemon.get("/metrics")
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_the_alerts_use_real_metrics(busy_daemon):
    busy_daemon.post("/v1/sessions/field/readings", [reading(70), {"node": "nobody", "value": 1}])
    served = {name.split("{")[0] for name in metrics(busy_daemon)}
    assert set(re.findall(r"sonde_\w+", (ROOT / "docs/deploy/alerts.yml").read_text())) <= served


def test_the_alerts_fire_only_on_trouble(tmp_path):
    levels = {  # well, then unwell
        "up": (1, 0),
        "sonde_gateway_silent": (0, 1),
        "sonde_disk_free_bytes": (50, 5),
        "sonde_disk_size_bytes": (100, 100),
        "sonde_store_failing": (0, 1),
    }
    alerts = ROOT / "docs/deploy/alerts.yml"
    rules = yaml.safe_load(alerts.read_text())["groups"][0]["rules"]
    series = [
        {"series": f'{name}{{job="sonde",instance="{instance}"}}', "values": f"{value}+0x120"}
        for name, values in levels.items()
        for instance, value in zip(("well", "unwell"), values, strict=True)
    ]
    series += [
        {"series": f'sonde_alert_open{{instance="unwell",kind="{kind}"}}', "values": "1+0x120"}
        for kind in ("rule", "silent", "silent_gateways", "dead_nodes")
    ]
    firing = {
        "expr": 'count by (instance) (ALERTS{alertstate="firing"})',
        "eval_time": "2h",
        "exp_samples": [{"labels": '{instance="unwell"}', "value": len(rules)}],
    }
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    (tmp_path / "test.yml").write_text(yaml.dump({"rule_files": [str(alerts)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)


def test_under_systemd_it_inherits_its_socket_and_reports_its_state(tmp_path):
    """This test plays systemd's part. A request made between two runs waits for the second."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices,
    ):
        notices.bind(str(tmp_path / "notify"))
        notices.settimeout(PATIENCE)
        env = {
            "NOTIFY_SOCKET": str(tmp_path / "notify"),
            "WATCHDOG_USEC": "90000",
            "LISTEN_FDS": "1",
        }
        for _ in range(2):
            connection = Client(listener.getsockname()[1], None).connection
            connection.request("GET", "/readyz")
            script = 'LISTEN_PID=$$ exec "$0" serve 3<&0 </dev/null'
            process = subprocess.Popen(
                ["sh", "-c", script, BINARY], stdin=listener, cwd=tmp_path, env=environment(env)
            )
            try:
                assert notices.recv(1000).startswith(b"READY=1\n")
                assert connection.getresponse().status == 200
                assert [notices.recv(1000) for _ in range(2)] == [b"WATCHDOG=1"] * 2
                process.terminate()
                while notices.recv(1000) != b"STOPPING=1":
                    pass
                assert process.wait(PATIENCE) == 0
            finally:
                process.kill()
