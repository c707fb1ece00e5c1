"""Readings on their way from a broker to the daemon."""

import contextlib
import http.server
import signal
import subprocess
import threading
import time

import pytest

from support.daemon import sonde, wait_until
from support.mqtt import Broker, Peer, free_port, stamp, ttn_uplink
from support.session import FIELD, IDS, NODES, T0, Session, seconds

TOPIC = ("--topic", "farm/{node}/state")


@pytest.fixture
def session(daemon):
    return Session(daemon, unit="°C", clock="wall")


def stored(session, count):
    wait_until(lambda: session.get()["readings"] >= count, f"{count} readings")
    return [(reading["node"], reading["value"]) for reading in session.readings()]


def rejects(session):
    return [reject["reason"] for reject in session.get("/rejects")["rejects"]]


def test_numbers_and_json_are_read_and_the_rest_is_rejected_visibly(session, peer, join):
    peer.publish("farm/n5/state", "99", retain=True)
    join(session, *TOPIC, "--topic", "shed/unit-{node}/#")
    peer.publish("farm/n1/state", " 20.5\r\n", {"value": 21, "time": T0}, b"22\0", "nan", "")
    peer.publish("farm/n1/state", b"\xff\xfe", "21,5", "[" * 99 + "]" * 99, "1" * 70000)
    peer.publish("farm/n1/state", {"value": 1, "time": "soon"}, {"state": "on"})
    peer.publish("farm/ghost/state", "1")
    peer.publish("shed/unit-n2/a/b", [{"value": 23, "time": T0}, {"value": 24, "time": T0 + 1}])
    assert stored(session, 5) == [("n1", 20.5), ("n1", 21), ("n1", 22), ("n2", 23), ("n2", 24)]
    assert session.gateway("bridge")["failures"] == 1
    reasons = rejects(session)
    causes = ["neither a number", "32 levels", "65536 bytes", "'soon'", "no number", "'ghost'"]
    assert len(reasons) == 7
    assert all(reason.startswith("farm/") for reason in reasons)
    assert all(any(cause in reason for reason in reasons) for cause in causes), reasons
    assert "rejected_input" in session.problems()


def test_a_message_that_was_stored_but_not_acknowledged_counts_once(daemon, session, peer, join):
    bridge = join(session, *TOPIC)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        peer.publish("farm/n1/state", "20")
        wait_until(lambda: next(bridge.state.glob("*/arrivals")).stat().st_size)
        time.sleep(0.1)  # for the request to reach the daemon's socket
        bridge.kill()
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    restarted = time.time()
    peer.publish("farm/n1/state", "20", "20", "21")
    bridge.start()
    wait_until(lambda: ("n1", 21) in stored(session, 4))
    assert stored(session, 4) == [("n1", 20)] * 3 + [("n1", 21)]
    assert seconds(session.readings()[0]["time"]) < restarted


def test_kills_lose_and_double_no_bare_number(session, peer, join):
    bridge = join(session, *TOPIC)
    for _ in range(4):
        peer.publish("farm/n1/state", *["20", "20.1"] * 50)
        bridge.kill()
        bridge.start()
    peer.publish("farm/n2/state", "20")
    wait_until(lambda: session.node("n2")["readings"])
    assert session.node("n1")["readings"] == 400


def test_a_backlog_shares_its_commits(daemon, session, peer, join):
    bridge = join(session, *TOPIC)
    bridge.stop()
    daemon.stop()
    peer.publish("farm/n1/state", *["20"] * 1000)
    bridge.start()
    wait_until(lambda: bridge.spooled() == 1000)
    assert len(list(bridge.state.glob("*/[0-9]*.json"))) < 500


def test_messages_wait_in_the_spool_through_a_restart_of_both(daemon, session, peer, join):
    bridge = join(session, *TOPIC)
    daemon.stop()
    values = [20 + k / 100 for k in range(50)]
    peer.publish("farm/n1/state", *values, qos=0)
    wait_until(lambda: bridge.spooled() == 50)
    bridge.kill()
    restarted = time.time()
    bridge.start()
    daemon.start()
    assert stored(session, 50) == [("n1", value) for value in values]
    assert all(seconds(reading["time"]) < restarted for reading in session.readings())
    wait_until(lambda: not list(bridge.state.glob("*/[0-9]*.json")))


def test_a_full_spool_counts_what_it_loses_and_leaves_the_rest(daemon, session, peer, join):
    bridge = join(session, *TOPIC, "--spool", "0.001")
    daemon.stop()
    peer.publish("farm/n1/state", "20", qos=0)
    wait_until(lambda: bridge.spooled() == 1)
    peer.publish("farm/n2/state", *["21"] * 7, qos=0)
    peer.publish("farm/n3/state", "22")
    bridge.await_log("the spool is full")
    bridge.stop()
    daemon.start()
    bridge.start()
    assert stored(session, 2) == [("n1", 20), ("n3", 22)]
    assert wait_until(lambda: session.gateway("bridge")["lost"]) == 7
    assert rejects(session)[0].startswith("7 messages were lost")
    assert 'gateway="bridge"} 7' in daemon.get("/metrics").split("gateway_lost_messages_total{")[1]


def test_it_outlasts_a_broker_and_a_session_that_come_late(daemon, session, broker, join):
    daemon.delete(session.path)
    broker.stop()
    bridge = join(session, *TOPIC, until="Connection refused")
    for count in 1, 2:
        broker.start()
        bridge.await_log("event=connected", count)
        with contextlib.closing(Peer(broker)) as peer:
            peer.publish("farm/n1/state", "20")
        wait_until(lambda: bridge.spooled() == count)  # noqa: B023
        broker.stop()
    assert stored(Session(daemon, session.name), 2) == [("n1", 20)] * 2


def test_lorawan_uplinks_are_read_as_webhooks_are(daemon, peer, join):
    session = Session(daemon, unit="°C", feed={"aliases": {"00AA": "n2"}})
    bridge = join(session, "--source", "ttn")
    uplink = ttn_uplink("n1", T0, 1, temperature=20, battery=3)
    peer.publish("v3/farm@ttn/devices/n1/up", uplink, uplink, qos=0)
    assert stored(session, 1) == [("n1", 20)]
    bridge.stop()
    join(session, "--source", "chirpstack", "--name", "other")
    event = {"deviceInfo": {"deviceName": "x", "devEui": "00aa"}, "time": stamp(T0 + 9), "fPort": 1}
    peer.publish("application/a/device/00aa/event/up", {**event, "object": {"temperature": 21}})
    assert stored(session, 2) == [("n1", 20), ("n2", 21)]
    assert [seconds(reading["time"]) for reading in session.readings()] == [T0, T0 + 9]


def test_zigbees_cached_values_are_no_measurements(daemon, peer, join):
    feed = {"webhook": {"field": "temperature"}, "aliases": {"hall/north": "n2"}}
    session = Session(daemon, feed=feed)
    peer.publish("zigbee2mqtt/n1", {"temperature": 19, "humidity": 50}, retain=True)
    bridge = join(session, "--source", "zigbee2mqtt")
    states = [(19, 51), (20, 51), (20, 52), (None, 53)]
    peer.publish("zigbee2mqtt/n1", *[{"temperature": t, "humidity": h} for t, h in states])
    for topic in "bridge/state", "n1/availability", "n1/set", "n1/set/x":
        peer.publish(f"zigbee2mqtt/{topic}", {"temperature": 5})
    peer.publish("zigbee2mqtt/lamp", *[{"brightness": level} for level in range(3)])
    state = {"temperature": 21, "last_seen": 1000 * T0}
    peer.publish("zigbee2mqtt/hall/north", state)
    assert stored(session, 2) == [("n1", 20), ("n2", 21)]
    assert seconds(session.readings()[1]["time"]) == T0
    assert rejects(session) == ["zigbee2mqtt/lamp: there is no node 'lamp'"]
    bridge.stop()
    bridge.start()
    peer.publish("zigbee2mqtt/hall/north", {**state, "last_seen": 1000 * T0 + 5000})
    peer.publish("zigbee2mqtt/n3", {"temperature": 22})
    assert stored(session, 3)[2:] == [("n3", 22)]


def test_tasmotas_local_times_and_fahrenheit_are_not_taken(session, peer, join):
    join(session, "--source", "tasmota")

    def report(node, clock, value, unit="C"):
        message = {"Time": clock, "AM2301": {"Temperature": value, "Humidity": 40}}
        peer.publish(f"tele/{node}/SENSOR", {**message, "TempUnit": unit})

    began = time.time()
    report("n1", "2023-11-15T01:00:00+01:00", 20)
    report("n2", "2023-11-15T01:00:00", 70, "F")
    report("n3", "2023-11-15T01:00:00", 21)
    assert stored(session, 2) == [("n1", 20), ("n3", 21)]
    first, second = (seconds(reading["time"]) for reading in session.readings())
    assert first == T0
    assert second > began
    assert [reason.split(":")[0] for reason in rejects(session)] == ["tele/n2/SENSOR"]


def test_esphomes_other_sensors_are_passed_over(daemon, peer, join):
    session = Session(daemon, feed={"webhook": {"field": "air"}})
    join(session, "--source", "esphome")
    peer.publish("n1/sensor/wifi_signal/state", "-60", "-61", "-62")
    peer.publish("n1/sensor/ip/state", "10.0.0.1", "10.0.0.1")
    peer.publish("n1/sensor/air/state", "20.5", "oops", "20.5")
    assert stored(session, 2) == [("n1", 20.5)] * 2
    subjects = sorted(reason.split(":")[0] for reason in rejects(session))
    others = ["n1/sensor/ip/state", "n1/sensor/wifi_signal/state"]
    assert subjects == [*others, "the value is not a number"]


def test_each_quantity_has_its_topic_both_ways(daemon, peer, join):
    session = Session(daemon, quantities={"t": {}, "h": {}})
    peer.listen("map/#")
    flags = "--topic", "farm/{node}/{quantity}", "--publish", "map/{node}"
    join(session, *flags, "--publish-interval", 0.2)
    for node in IDS[:25]:
        peer.publish(f"farm/{node}/t", FIELD[node])
        peer.publish(f"farm/{node}/h", {"value": 3 * FIELD[node]})
    wait_until(lambda: session.get()["readings"] == 50)
    assert {r["quantity"]: r["value"] for r in session.readings(node="n1")} == {
        "t": FIELD["n1"],
        "h": 3 * FIELD["n1"],
    }
    assert wait_until(lambda: peer.on("map/n1/h"))[-1]["mean"] == pytest.approx(60, abs=9)


def test_a_message_that_a_proxy_refuses_holds_up_no_other(daemon, session, peer, join):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with contextlib.closing(daemon.client()) as client:
                reply = client.request("POST", self.path, body).body if len(body) < 900 else b""
            self.send_response(200 if reply else 413)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        join(session, *TOPIC, "--url", f"127.0.0.1:{proxy.server_port}")
        peer.publish("farm/n1/state", *["20"] * 20, {"value": 1, "note": "x" * 900}, "21")
        assert stored(session, 21) == [("n1", 20)] * 20 + [("n1", 21)]
        proxy.shutdown()
    (reason,) = rejects(session)
    assert "status 413" in reason


def test_a_name_is_decoded_from_its_topic(daemon, peer, join):
    session = Session(daemon, nodes=[{**NODES[0], "id": "a/b#"}, {**NODES[1], "id": "50% é"}])
    join(session, *TOPIC)
    peer.publish("farm/a%2Fb%23/state", "1")
    peer.publish("farm/50% é/state", "2")
    assert stored(session, 2) == [("a/b#", 1), ("50% é", 2)]


def test_tls_a_password_and_a_token_from_a_file(daemon, session, start_bridge, tmp_path):
    key, certificate, passwords, port = (*(tmp_path / name for name in "kcp"), free_port())
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=b"
    names = ["-addext", "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", passwords, "farm@ttn", "open sesame"], check=True
    )
    secure = [f"listener {port} 127.0.0.1", f"certfile {certificate}", f"keyfile {key}"]
    mutual = [f"cafile {certificate}", "require_certificate true", f"password_file {passwords}"]
    token, settings = daemon.create_token("mast", "bridge", session.name), tmp_path / "settings"
    daemon.require_tokens()

    def start(until, password="open sesame", host="localhost", trusted=certificate):
        settings.write_text(
            f"# A comment\r\nbroker = mqtts://{host}:{port}\nuser=farm@ttn\npassword = {password}\n"
            f"token = {token}\ncertificate = {certificate}\nkey = {key}\nuncached = false\n"
            + (f"broker-ca-file = {trusted}" if trusted else "")
        )
        return start_bridge(session, "--config", settings, *TOPIC, until=until)

    with contextlib.ExitStack() as stack:
        broker = Broker(tmp_path, *secure, *mutual).start()
        stack.callback(broker.stop)
        peer = stack.enter_context(contextlib.closing(Peer(broker)))
        start("not authorised", password="wrong").stop()
        start("certificate verify failed", trusted=None).stop()
        start("host name verification failed", host="127.0.0.1").stop()
        bridge = start("event=connected")
        peer.publish("farm/n1/state", *["20"] * 700, qos=0)
        assert len(stored(session, 700)) == 700
        assert session.gateway("mast")["readings"] == 700
        assert "sesame" not in bridge.log


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "give --broker with"),
        ("--topic a", "give --broker"),
        ("--broker http://localhost --topic a", "mqtt://HOST:PORT"),
        ("--broker mqtt://u:p@localhost --topic a", "--password-file"),
        ("--broker localhost --topic a/#/b", "only at its end"),
        ("--broker localhost --topic a/{nod}", "{node} and {quantity}"),
        ("--broker localhost --source lora", "not 'lora'"),
        ("--broker localhost --topic a/{node}/# --publish a/{node}/map", "could come back"),
        ("--broker localhost --source esphome --downlink dragino", "it needs --source ttn"),
        ("--broker localhost --source ttn --downlink 0:01{interval:u8}", "a port from 1"),
        ("--broker localhost --source ttn --downlink milesight --min-interval 70000", "64800"),
        ("--broker localhost --source ttn --downlink dragino --daily-limit 0", "from 1 to 48"),
        ("--ntfy http://localhost/", "a topic's URL"),
        ("--webhook ftp://localhost/", "--webhook"),
    ],
)
def test_a_wrong_option_is_named(flags, complaint, tmp_path):
    done = sonde("bridge", "s", "--state", tmp_path, *flags.split(), status=2)
    assert complaint in done.stderr
