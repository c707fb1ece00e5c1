"""Estimates on their way to the broker, and alerts to their receivers."""

import base64
import contextlib
import http.server
import json
import re
import threading

import pytest

from support.daemon import Client, wait_until
from support.mqtt import Server, free_port
from support.session import NODES, Session, survey

ODD = 'a/+# "{{ x }}"'


def test_estimates_are_published_and_announced_under_any_name(daemon, peer, join):
    session = Session(daemon, "my.farm", nodes=[*NODES, {"id": ODD, "x": 0.5, "y": 0.5}], unit="°C")
    peer.listen("map/#", "ha/#", "sonde/#")
    bridge = join(
        session, "--publish", "map/{node}", "--publish-interval", 0.1, "--discovery", "ha"
    )

    def announcements():
        return {topic: config for topic, config in peer.heard if topic.startswith("ha/")}

    wait_until(lambda: len(announcements()) == 41)
    assert not peer.on("map/n0")  # it is warming up
    session.tell(survey())
    topic, config = next(item for item in announcements().items() if item[1]["name"] == ODD)
    assert re.fullmatch(r"ha/sensor/[\w-]+/config", topic)
    assert config["state_topic"] == 'map/a%2F%2B%23 "{{ x }}"'
    assert (config["unit_of_measurement"], config["device_class"]) == ("°C", "temperature")
    estimate = wait_until(lambda: peer.on(config["state_topic"]))[-1]
    assert estimate == {**session.estimate()[ODD], "time": session.get("/estimate")["time"]}
    bridge.kill()
    wait_until(lambda: peer.on(config["availability_topic"]) == [b"online", b"offline"])
    assert len(peer.on(topic)) == 1
    session.patch("/graph", {"retire": [ODD]})
    bridge.start()
    wait_until(lambda: peer.on(topic)[-1] == b"")


@pytest.fixture
def hook():
    """Answers with `status`, and keeps the path, headers and body of what it has taken."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.status
            (server.taken if status == 200 else server.refused).append(body)
            server.last = self.path, self.headers
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.taken, server.refused = 200, [], []
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def session(daemon):
    session = Session(daemon)
    session.tell(survey())
    return session


def warm(session, holds=True):
    session.patch("", {"rules": {"warm": {"above": 10} if holds else None}})


def test_a_webhook_is_told_through_its_own_failures_and_restarts(
    daemon, session, hook, start_bridge
):
    warm(session)
    warm(session, holds=False)
    hook.status = 503
    url = f"http://me:s%40fe@{hook.address}/in/secret?x=1"
    bridge = start_bridge(session, "--webhook", url, until="started")
    wait_until(lambda: list(bridge.state.glob("*/webhook-*.json")))
    warm(session)
    wait_until(lambda: len(hook.refused) >= 2)
    assert "secret" not in bridge.log
    bridge.kill()
    hook.status = 200
    bridge.start("alert_delivered")
    assert hook.taken == session.get("/alerts", state="open")["alerts"]
    assert hook.last[0] == "/in/secret?x=1"
    assert base64.b64decode(hook.last[1]["Authorization"].split()[1]) == b"me:s@fe"
    bridge.stop()
    warm(session, holds=False)
    daemon.stop()
    bridge.start("following alerts")
    daemon.start()
    wait_until(lambda: len(hook.taken) == 2)
    assert [(a["number"], a["state"]) for a in hook.taken] == [(2, "open"), (2, "resolved")]


def test_a_deleted_sessions_alerts_are_resolved(daemon, session, hook, start_bridge):
    warm(session)
    bridge = start_bridge(session, "--webhook", f"http://{hook.address}", until="alert_delivered")
    bridge.stop()
    daemon.delete(session.path)
    again = Session(daemon, session.name)
    again.tell(survey())
    warm(again)
    bridge.start("alert_delivered")
    wait_until(lambda: len(hook.taken) == 3)
    daemon.delete(session.path)
    wait_until(lambda: len(hook.taken) == 4)
    states = [(alert["state"], alert.get("vanished")) for alert in hook.taken]
    assert states == [("open", None), ("resolved", True)] * 2
    assert hook.taken[0]["opened"] == hook.taken[1]["opened"] != hook.taken[2]["opened"]


def test_ntfy_gets_users_text_in_the_body_alone(daemon, hook, start_bridge):
    session = Session(daemon, nodes=[*NODES, {"id": ODD, "x": 0.5, "y": 0.5}])
    session.tell(survey())
    session.patch("", {"rules": {"warm": {"above": 10, "nodes": [ODD]}}})
    url = f"http://{hook.address}/push/farm"
    start_bridge(session, "--ntfy", url, "--resend", 0.1, until="alert_delivered")
    note = hook.taken[0]
    assert (hook.last[0], note["topic"], note["priority"]) == ("/push/", "farm", 4)
    assert note["title"] == f"{session.name}: warm"
    assert ODD in note["message"]
    daemon.stop()
    wait_until(lambda: len(hook.taken) == 2)
    daemon.start()
    wait_until(lambda: len(hook.taken) >= 3)
    titles = [note["title"].split(": ")[1] for note in hook.taken[1:3]]
    assert titles == ["daemon_unreachable", "daemon_unreachable is resolved"]


def test_alertmanager_holds_just_what_is_open(daemon, session, start_bridge, tmp_path):
    port, settings = free_port(), tmp_path / "alertmanager.yml"
    settings.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    flags = [f"--config.file={settings}", f"--storage.path={tmp_path}", "--cluster.listen-address="]
    manager = Server(
        port, "prometheus-alertmanager", f"--web.listen-address=127.0.0.1:{port}", *flags
    )

    def firing():
        with contextlib.closing(Client(port, None)) as client:
            alerts = client.get("/api/v2/alerts")
        return [alert for alert in alerts if alert["labels"]["kind"] == "rule"]

    warm(session)
    url = f"http://127.0.0.1:{port}"
    start_bridge(session, "--alertmanager", url, "--resend", 0.2, until="failing")
    try:
        for _ in range(2):  # it forgets all when it is restarted
            manager.start()
            (alert,) = wait_until(firing)
            manager.stop()
        manager.start()
        labels = {"alertname": "SondeRule", "severity": "critical", "kind": "rule", "rule": "warm"}
        assert alert["labels"] == {**labels, "session": session.name}
        assert alert["annotations"]["summary"] == session.get("/alerts")["alerts"][0]["detail"]
        wait_until(firing)
        warm(session, holds=False)
        wait_until(lambda: not firing())
        warm(session)
        wait_until(firing)
        daemon.delete(session.path)
        wait_until(lambda: not firing())
    finally:
        manager.stop()
