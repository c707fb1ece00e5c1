"""Live feeds, sent as Telegraf, SenML devices and LoRaWAN servers send them."""

import base64
import gzip
import json
import math
import random

import pytest

from support.daemon import sonde

T0 = 1_700_000_000
NODES = [{"id": f"n{i}", "x": i % 4, "y": i // 4} for i in range(12)]
SESSION = "/v1/sessions/s"
WRITE = "/api/v2/write?org=farm&bucket=s"
HOOK = f"{SESSION}/webhook"
SENML = "application/senml+json"


@pytest.fixture
def fed(daemon):
    daemon.put(SESSION, {"nodes": NODES})
    return daemon


def write(client, body, path=WRITE, **headers):
    return client.request("POST", path, body, "text/plain; charset=utf-8", headers)


def stored(daemon):
    rows = daemon.get(f"{SESSION}/readings?limit=1000")["readings"]
    return [(row["node"], row["value"]) for row in rows]


def reasons(daemon):
    return [reject["reason"] for reject in daemon.get(f"{SESSION}/rejects")["rejects"]]


def test_one_bad_line_in_a_thousand_sent_twice(fed):
    lines = [f"air,node=n{i % 12} t={20 + i % 7} {(T0 + i) * 10**9}" for i in range(1000)]
    lines[500] = "air,node=n1 t=warm"
    body = gzip.compress("\n".join(lines).encode())
    for _ in range(2):
        reply = write(fed, body, **{"Content-Encoding": "gzip"})
        assert (reply.status, reply.headers["Sonde-Rejected"]) == (204, "1")
    assert fed.get(SESSION)["readings"] == 999
    reject = fed.get(f"{SESSION}/rejects")["rejects"][0]
    assert reject["source"] == "influx"
    assert 501 in reject.values()
    assert "warm" in reject["reason"]


def test_chunked_gzip_as_the_http_output_streams_it(fed):
    body = gzip.compress(f"air,node=n1 t=1 {T0}\n".encode())
    headers = {"Content-Encoding": "gzip"}
    fed.connection.request("POST", f"{WRITE}&precision=s", iter([body[:9], body[9:]]), headers)
    reply = fed.connection.getresponse()
    assert (reply.status, reply.read()) == (204, b"")
    assert stored(fed) == [("n1", 1)]


def test_the_inflated_size_is_capped_with_the_status_that_splits_a_batch(fed):
    reply = write(fed, gzip.compress(b"\n" * (33 << 20)), **{"Content-Encoding": "gzip"})
    assert reply.status == 413
    assert {"code", "message"} <= reply.json.keys()


def test_a_batch_that_can_never_succeed_is_not_sent_again_but_is_on_view(fed):
    assert write(fed, "air,node=nobody t=1").status == 204
    assert reasons(fed) == ["there is no node 'nobody'"]
    assert write(fed, "air,node=n1 t=1", "/api/v2/write").status == 400


def test_the_first_quantity_is_kept_and_no_other_mixes_in(fed):
    write(fed, "air,node=n1 value=21")
    fed.restart()
    assert fed.get(SESSION)["settings"]["feed"] == {
        "influx": {"measurement": "air", "field": "value"}
    }
    write(fed, "battery,node=n1 value=3.3")
    write(fed, "battery,node=n2 value=3.3\nair,node=n2 value=22")
    assert stored(fed) == [("n1", 21), ("n2", 22)]
    assert len(reasons(fed)) == 1
    assert "feed.influx" in reasons(fed)[0]
    fed.put(SESSION, {"nodes": NODES}, status=200)


def test_a_mapping_is_checked(fed):
    assert (
        "feed.influx.tag"
        in fed.patch(SESSION, {"feed": {"influx": {"tag": "x"}}}, status=422)["detail"]
    )


def test_tokens_in_each_scheme_and_only_for_their_session(fed):
    fed.require_tokens().put("/v1/sessions/other", {"nodes": NODES})
    token = fed.create_token("telegraf", "gateway", "s")
    basic = base64.b64encode(f"telegraf:{token}".encode()).decode()
    for scheme in (f"Token {token}", f"Bearer {token}", f"Basic {basic}"):
        assert write(fed, "air,node=n1 t=1", Authorization=scheme).status == 204
    other = "/api/v2/write?bucket=other"
    assert write(fed, "air,node=n1 t=1", other, Authorization=f"Token {token}").status == 403
    assert write(fed, "air,node=n1 t=1", Authorization="Token wrong").status == 401
    assert len(stored(fed)) == 3


@pytest.mark.parametrize(
    ("path", "media_type", "body"),
    [
        (WRITE, "text/plain", "air,node=n1 t=1"),
        (f"{SESSION}/readings", SENML, '[{"n": "n1", "t": -5, "v": 1}]'),
        (f"{SESSION}/webhook", "application/json", '{"node": "n1", "value": 1}'),
    ],
)
def test_an_idempotency_key_makes_a_retry_without_times_count_once(fed, path, media_type, body):
    first = fed.post(path, body, media_type, {"Idempotency-Key": '"k1"'})
    fed.kill()
    fed.start()
    assert fed.post(path, body, media_type, {"Idempotency-Key": "k1"}) == first
    assert stored(fed) == [("n1", 1)]
    fed.post(path, body + " ", media_type, {"Idempotency-Key": "k1"}, status=422)


def test_senml_is_filtered_by_unit_and_can_bring_the_next_node(fed):
    pack = [{"bn": "n3", "bt": T0, "bu": "%RH", "v": 20}, {"u": "%EL", "v": 98}]
    fed.patch(SESSION, {"feed": {"senml": {"unit": "%RH"}}})
    reply = fed.post(f"{SESSION}/readings?gateway=g&next=1", pack, SENML)
    assert (reply["accepted"], len(reply["assignments"])) == (1, 1)
    assert stored(fed) == [("n3", 20)]


def uplink(**message):
    return {
        "end_device_ids": {"device_id": "n2", "dev_eui": "70B3D5"},
        "received_at": "2023-11-14T22:13:20.123456789Z",
        "uplink_message": {"session_key_id": "k", "f_port": 1, **message},
    }


def test_first_uplink_after_a_join(fed):
    """The absent counter is 0; an absent measurement is not."""
    assert fed.post(HOOK, uplink(decoded_payload={"t": 4.5}))["accepted"] == 1
    assert fed.post(HOOK, uplink(f_cnt=0, decoded_payload={"t": 4.5}))["duplicates"] == 1
    assert fed.post(HOOK, uplink(f_cnt=1, decoded_payload={"volt": 3}))["rejected_count"] == 1
    assert stored(fed) == [("n2", 4.5)]


def at(minute):
    return f"2023-11-14T22:{minute:02}:00Z"


def test_a_frame_counter_that_restarts_or_is_filtered_out_loses_nothing(fed):
    counters = [{"f_cnt": 1}, {"f_cnt": 2}, {"f_cnt": 1}, {"f_cnt": 1}, {}, {}]
    messages = [
        uplink(received_at=at(k), decoded_payload={"t": 4}, **counter)
        for k, counter in enumerate(counters)
    ]
    assert [fed.post(HOOK, message)["accepted"] for message in messages] == [1] * 6
    fed.restart()
    assert fed.post(HOOK, messages)["duplicates"] == 6
    assert reasons(fed) == []


def test_uplinks_with_neither_counter_nor_time_all_count(fed):
    message = uplink(decoded_payload={"t": 4})
    del message["received_at"]
    assert [fed.post(HOOK, message)["accepted"] for _ in range(2)] == [1, 1]


def test_an_uplink_that_the_first_release_stored_counts_once(fed):
    first = {"node": "n2", "value": 4, "time": at(0), "id": "70B3D5:k:9"}
    fed.post(f"{SESSION}/readings", first)
    again = uplink(f_cnt=9, received_at=at(0), decoded_payload={"t": 4})
    assert fed.post(HOOK, again)["duplicates"] == 1
    assert stored(fed) == [("n2", 4)]


def test_an_id_of_the_users_own_may_not_recur(fed):
    fed.patch(SESSION, {"feed": {"webhook": {"id": "/uplink_message/f_cnt"}}})
    fed.post(HOOK, [uplink(f_cnt=1, decoded_payload={"t": t}) for t in (4, 5)])
    assert "is taken" in reasons(fed)[0]


def test_an_uplink_that_also_comes_normalized_counts_once(fed):
    measurements = [{"time": at(k), "air": {"temperature": 4 + k}} for k in range(2)]
    message = uplink(f_cnt=1, decoded_payload={"raw": 9}, normalized_payload=measurements)
    envelope = {key: message[key] for key in ("end_device_ids", "received_at")}
    for one in measurements:
        normalized = {"session_key_id": "k", "f_port": 1, "f_cnt": 1, "normalized_payload": one}
        fed.post(f"{HOOK}/normalized", {**envelope, "uplink_normalized": normalized})
    assert fed.post(f"{HOOK}/", message)["duplicates"] == 2
    assert stored(fed) == [("n2", 4), ("n2", 5)]


def test_chirpstack_sends_every_event_to_one_address(fed):
    event = {"deduplicationId": "u", "deviceInfo": {"deviceName": "n5", "devEui": "01"}}
    assert fed.post(f"{SESSION}/webhook?event=join", event)["rejected_count"] == 0
    fed.post(f"{SESSION}/webhook?event=up", {**event, "fPort": 1, "object": {"t": 0}})
    fed.post(f"{SESSION}/webhook?event=up", b"\x0a\x24", "application/octet-stream", status=400)
    assert stored(fed) == [("n5", 0)]
    assert "bad JSON" in reasons(fed)[0]


def test_a_shadow_trial_shows_calibration_and_picks_and_leases_nothing(daemon):
    daemon.put(SESSION, {"nodes": NODES, "clock": "data"})
    assert daemon.get(f"{SESSION}/trial")["calibration"]["count"] == 0
    noise, level = random.Random(1), 20
    for hour in range(30):
        level += noise.gauss(0, 0.3)
        field = {n["id"]: level + math.sin(n["x"]) + noise.gauss(0, 0.1) for n in NODES}
        lines = [f"air,node={node} t={t} {T0 + 3600 * hour}" for node, t in field.items()]
        write(daemon, "\n".join(lines), f"{WRITE}&precision=s")
    trial = daemon.get(f"{SESSION}/trial?count=2&target_sd=0.6")

    rows = daemon.get(f"{SESSION}/readings?limit=1000")["readings"]
    assert trial["calibration"]["count"] == sum(r.get("predicted") is not None for r in rows) > 300
    shares = [interval["coverage"] for interval in trial["calibration"]["intervals"]]
    assert shares == pytest.approx([0.5, 0.8, 0.95], abs=0.13)
    asked = daemon.get(f"{SESSION}/next?count=2")["assignments"]
    assert [pick["node"] for pick in trial["would_pick"]] == [pick["node"] for pick in asked]
    assert trial["fed_per_day"] == pytest.approx(12 * 24, rel=0.05)
    assert trial["needed_per_day"] < trial["fed_per_day"]
    assert daemon.get(SESSION)["leases"] == 0
    assert json.loads(daemon.sonde("status", "s", "--json").stdout)["trial"]["calibration"]


def test_a_trial_judges_a_raw_skewed_feed_by_lower_and_upper_and_its_export_replays(
    daemon, tmp_path
):
    daemon.put(SESSION, {"nodes": NODES, "clock": "data"})
    noise, level, inside, symmetric = random.Random(2), 0, [], []
    for turn in range(25 * len(NODES)):
        node, time = NODES[turn % len(NODES)]["id"], T0 + 3600 * turn / len(NODES)
        level = 0.98 * level + noise.gauss(0, 0.1)
        value = math.exp(level + noise.gauss(0, 0.8))
        estimate = daemon.get(f"{SESSION}/estimate?time={time}")["nodes"] if turn else []
        daemon.post(f"{SESSION}/readings", {"node": node, "value": value, "time": time})
        for own in (n for n in estimate if n["id"] == node):
            inside.append(own["lower"] <= value <= own["upper"])
            symmetric.append(abs(value - own["mean"]) <= 1.96 * own["predictive_sd"])
    trial = daemon.get(f"{SESSION}/trial?target_sd=2")
    count = trial["calibration"]["count"]
    assert inside[-count:] != symmetric[-count:]
    coverage = trial["calibration"]["intervals"][-1]["coverage"]
    assert coverage == pytest.approx(sum(inside[-count:]) / count)
    assert trial["fed_per_day"] == pytest.approx(24 * len(NODES))
    assert 0 < trial["needed_per_day"] < trial["fed_per_day"]

    graph, log = tmp_path / "graph.json", tmp_path / "log.csv"
    graph.write_text(json.dumps({"nodes": NODES}))
    log.write_text(daemon.get(f"{SESSION}/readings.csv"))
    report = json.loads(sonde("replay", graph, log, "--ways=polled", "--json=-").stdout)
    assert (report["rounds"] + report["history_rounds"], report["step"]) == (25, 3600)
