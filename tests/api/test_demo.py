import re

from support.daemon import BINARY, sonde, wait_until


def test_the_demo_shows_the_error_falling_and_leaves_nothing(tmp_path):
    options = ["--listen", "127.0.0.1:0", "--nodes", 80, "--rate", 200, "--readings", 40]
    output = sonde("demo", *options, env={"TMPDIR": str(tmp_path)}).stdout
    assert re.match(r"Dashboard: http://127.0.0.1:\d+/#/sessions/demo\n", output)
    rows = re.findall(r"^ +(\d+) +([\d.]+) ", output, re.MULTILINE)
    assert rows[-1][0] == "40"
    assert float(rows[-1][1]) < 0.6 * float(rows[0][1])
    assert list(tmp_path.iterdir()) == []


def test_the_demo_has_two_quantities_a_frost_and_a_sensor_that_is_caught(start_daemon):
    daemon = start_daemon(
        "--nodes", 60, "--rate", 200, "--log-level", "info", command=(BINARY, "demo")
    )
    wait_until(lambda: "Alert: temperature: 1 of 60 nodes suspect" in daemon.log, "the suspect")
    assert "Alert: temperature below 0 °C" in daemon.log
    sensors = daemon.get("/v1/sessions/demo/nodes?node=probe-002")["nodes"][0]["quantities"]
    assert sensors["temperature"]["suspect"] in ("drift", "offset")
    assert sensors["humidity"]["suspect"] is None


def test_the_demo_refuses_nonsense():
    assert "nodes" in sonde("demo", "--nodes", 1, status=2).stderr
