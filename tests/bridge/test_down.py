"""Commands on their way to the nodes."""

import base64
import json
import struct
import time

import pytest

from support.daemon import wait_until
from support.mqtt import stamp, ttn_uplink
from support.session import FIELD, NODES, T0, Session, seconds, smooth

HOUR = 3600
NOW = T0 + 40 * HOUR


@pytest.fixture
def session(daemon):
    feed = {"webhook": {"field": "t"}, "aliases": {"00AA": "n1", "hall": "n1"}}
    session = Session(daemon, nodes=NODES[:8], stop={"target_sd": 0.2}, feed=feed)
    rows = [
        f"{T0 + HOUR * hour},{node['id']},{smooth(node, hour / 6) + hour * 7 % 5 / 50}"
        for hour in range(40)
        for node in NODES[:8]
    ]
    session.tell("\n".join(["time,node,value", *rows]), "", content_type="text/csv")
    return session


def value(time):
    return smooth(NODES[1], (time - T0) / HOUR / 6)


def uplink(session, peer, time, counter):
    """Returns once the bridge has done all that it will about it."""
    before = session.get()["rejected"]
    peer.publish("v3/a@ttn/devices/n1/up", ttn_uplink("n1", time, counter, t=value(time)), qos=0)
    for count in 1, 2, 3:
        peer.publish("v3/a@ttn/devices/n1/up", "?", qos=0)
        wait_until(lambda: session.get()["rejected"] == before + count)  # noqa: B023


def commands(peer):
    sent = peer.on("v3/a@ttn/devices/n1/down/replace")
    return [base64.b64decode(command["downlinks"][0]["frm_payload"]) for command in sent]


def only(interval):
    return "--min-interval", interval, "--max-interval", interval


def test_a_lost_command_is_sent_again_and_a_kept_one_is_not(session, peer, join):
    peer.listen("v3/#")
    join(session, "--source", "ttn", "--downlink", "dragino", *only(1200))
    uplink(session, peer, NOW, 1)
    assert commands(peer) == [bytes.fromhex("010004b0")]
    uplink(session, peer, NOW + 600, 2)
    assert len(commands(peer)) == 1
    uplink(session, peer, NOW + 1800, 4)  # as far apart as was asked, but a frame was lost
    assert len(commands(peer)) == 2
    uplink(session, peer, NOW + 2400, 5)
    node = session.node("n1")
    assert (node["interval"], node["asked"]["interval"]) == (600, 1200)
    assert not node["asked"]["kept"]
    for beat in 1, 2, 4, 5:
        uplink(session, peer, NOW + 2400 + 1200 * beat, 5 + beat)
    assert len(commands(peer)) == 2
    node = session.node("n1")
    assert (node["interval"], node["asked"]["kept"]) == (1200, True)


def test_a_deaf_node_gets_its_daily_limit_however_often_the_bridge_dies(session, peer, join):
    peer.listen("v3/#")
    flags = "--source", "ttn", "--downlink", "milesight", "--daily-limit", 2, *only(300)
    bridge = join(session, *flags)
    for beat in range(12):
        uplink(session, peer, NOW + HOUR * beat, beat + 1)
        if beat % 4 == 3:
            bridge.kill()
            bridge.start()
    assert commands(peer) == [bytes.fromhex("ff032c01")] * 2
    uplink(session, peer, NOW + 25 * HOUR, 26)
    assert len(commands(peer)) == 3


def test_nothing_goes_down_unasked_in_a_dry_run_or_after_an_old_uplink(session, peer, join):
    peer.listen("v3/#")
    bridge = join(session, "--source", "ttn")
    uplink(session, peer, NOW, 1)
    bridge.stop()
    bridge = join(session, "--source", "ttn", "--downlink", "7:AB{interval/60:u16le}", "--dry-run")
    uplink(session, peer, NOW + HOUR, 2)
    topic, text = bridge.out_path.read_text().split(" ")
    command = json.loads(text)["downlinks"][0]
    minutes = int(session.get("/plan", node="n1")["nodes"][0]["interval"] / 60)
    assert (topic, command["f_port"]) == ("v3/a@ttn/devices/n1/down/replace", 7)
    assert base64.b64decode(command["frm_payload"]) == b"\xab" + minutes.to_bytes(2, "little")
    bridge.stop()
    join(session, "--source", "ttn", "--downlink", "dragino")
    uplink(session, peer, NOW - 5.5 * HOUR, 3)
    assert not commands(peer)
    assert "asked" not in session.node("n1")


def test_a_delta_becomes_the_policy_only_when_it_is_acknowledged(session, peer, join):
    peer.listen("v3/#")
    bridge = join(session, "--source", "ttn", "--downlink", "milesight-pt100")
    uplink(session, peer, NOW, 1)
    (command,) = peer.on("v3/a@ttn/devices/n1/down/replace")[0]["downlinks"]
    sample, heartbeat, tenths = struct.unpack("<2xH2xH5xh4x", commands(peer)[0])
    plan = session.get("/plan", mode="on_change", sample_interval=300)
    assert (sample, tenths) == (300, max(int(10 * plan["delta"]), 1))
    assert heartbeat == min(int(plan["heartbeat"]), 64800)
    assert command["confirmed"]
    assert "report_on_change" not in session.node("n1")
    bridge.kill()
    bridge.start()
    peer.publish("v3/a@ttn/devices/n1/down/ack", {"downlink_ack": command}, qos=0)
    policy = wait_until(lambda: session.node("n1").get("report_on_change"))
    assert policy == {"delta": tenths / 10, "sample_interval": 300, "heartbeat": heartbeat}


def test_an_open_command_only_loosens_a_policy(daemon):
    old = {"delta": {"t": 0.5, "h": 3}, "sample_interval": 60, "heartbeat": 600}
    session = Session(
        daemon, quantities={"t": {}, "h": {}}, node_defaults={"report_on_change": old}
    )
    command = {"node": "n1", "interval": 900, "delta": 0.2, "sample_interval": 30}
    session.post("/commands", command, status=422)
    session.post("/commands?quantity=t", command)
    assert session.node("n1")["report_on_change"] == {**old, "heartbeat": 900}
    session.post("/commands?quantity=t", {**command, "acknowledged": True})
    daemon.restart()
    new = {"delta": {"t": 0.2, "h": 3}, "sample_interval": 30, "heartbeat": 900}
    assert session.node("n1")["report_on_change"] == new
    assert session.node("n1")["asked"]["kept"]


def test_a_command_for_chirpstack_expires(session, peer, join):
    peer.listen("application/+/device/+/command/down")
    join(session, "--source", "chirpstack", "--downlink", "milesight", *only(900))
    event = {"deviceInfo": {"devEui": "00aa"}, "time": stamp(NOW), "fPort": 85, "fCnt": 1}
    peer.publish("application/u/device/00aa/event/up", {**event, "object": {"t": value(NOW)}})
    (command,) = wait_until(lambda: peer.on("application/u/device/00aa/command/down"))
    assert (command["devEui"], command["fPort"], command["confirmed"]) == ("00aa", 85, False)
    assert base64.b64decode(command["data"]) == bytes.fromhex("ff038403")
    assert HOUR < seconds(command["expiresAt"]) - time.time() < 4 * HOUR


def test_zigbee_reporting_is_kept_once_it_is_answered(session, peer, join):
    request = "home/zb/bridge/request/device/reporting/configure"
    peer.listen(request)
    flags = "--source", "zigbee2mqtt", "--topic", "home/zb/{node...}", "--downlink", "temperature"
    join(session, *flags, *only(600))
    peer.publish("home/zb/hall", {"t": value(NOW), "last_seen": stamp(NOW)})
    (command,) = wait_until(lambda: peer.on(request))
    assert (command["id"], command["cluster"]) == ("hall", "msTemperatureMeasurement")
    assert command["minimum_report_interval"] == command["maximum_report_interval"] == 600
    assert not session.node("n1")["asked"]["kept"]
    answer = {"status": "ok", "transaction": command["transaction"]}
    peer.publish(request.replace("request", "response"), "", "junk", answer)
    wait_until(lambda: session.node("n1")["asked"]["kept"])
    assert session.get()["rejected"] == 0


def test_tasmota_is_told_its_period_within_its_range(session, peer, join):
    peer.listen("cmnd/#")
    join(session, "--source", "tasmota", "--downlink", "teleperiod", "--min-interval", 3600)
    peer.publish("tele/n1/SENSOR", {"Time": stamp(NOW), "t": value(NOW)})
    assert wait_until(lambda: peer.heard) == [("cmnd/n1/TelePeriod", b"3600")]


def test_nodes_that_listen_are_asked_and_a_mute_one_fails(daemon, peer, join):
    session = Session(daemon, nodes=NODES[:6], clock="wall", stop={"max_readings": 12})
    session.patch("/nodes", {"id": "n3", "forced": True})

    def answer(_topic, request):
        if request["node"] != "n3":
            peer.client.publish(f"farm/{request['node']}/state", FIELD[request["node"]], 1)

    peer.on_message = answer
    peer.listen("farm/+/measure")
    flags = "--assign", "farm/{node}/measure", "--count", 2, "--interval", 0, "--timeout", 1
    join(session, "--topic", "farm/{node}/state", *flags)
    wait_until(lambda: session.get()["readings"] >= 12)
    assert session.node("n3")["failures"] == 1
    assert len(peer.on("farm/n3/measure")) == 1
    assert len(peer.heard) == session.get()["readings"] + 1
