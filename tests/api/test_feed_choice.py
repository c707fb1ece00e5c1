"""Messages wait, and lose nothing by it, until it is clear which field is the quantity."""

import contextlib
import sqlite3

import pytest

from support.load import query

T0 = 1_700_000_000
NODES = [{"id": f"n{i}", "x": i % 4, "y": i // 4} for i in range(12)]
SESSION = "/v1/sessions/s"
HOOK, WAITING = f"{SESSION}/webhook", f"{SESSION}/waiting"
WRITE = "/api/v2/write?bucket=s&precision=s"
SENML = "application/senml+json"
MOST_MESSAGES = 20_000


@pytest.fixture
def fed(daemon):
    daemon.put(SESSION, {"nodes": NODES})
    return daemon


def uplink(k, **payload):
    device = {"deviceName": f"n{k % 12}"}
    return {
        "deduplicationId": f"u{k}",
        "time": T0 + 60 * k,
        "deviceInfo": device,
        "object": payload,
    }


def choose(daemon, session=SESSION, **feed):
    return daemon.patch(session, {"feed": feed})


def rows(daemon, session=SESSION):
    return daemon.get(f"{session}/readings?limit=1000")["readings"]


def values(daemon):
    return [row["value"] for row in rows(daemon)]


def edit_stopped(daemon, statement, *parameters):
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.db)) as database, database:
        database.execute(statement, parameters)
    daemon.start()


def test_choosing_afterwards_stores_what_choosing_first_would_have(fed):
    other = "/v1/sessions/first"
    fed.put(other, {"nodes": NODES, "feed": {"webhook": {"field": "inside"}}})
    messages = [uplink(k, inside=20 + k % 5 / 10, outside=k) for k in range(40)]
    for k, message in enumerate(messages + messages[:3]):
        fed.post(f"{other}/webhook?gateway=mast", message)
        assert fed.post(f"{HOOK}?gateway=mast", message)["waiting"] == 2
        if k == 20:
            fed.kill()
            fed.start()
    assert values(fed) == []
    assert choose(fed, webhook={"field": "inside"})["readings"] == 40
    fed.kill()
    fed.start()
    members = ("node", "time", "value", "id", "gateway", "status")
    late, first = ([[r[m] for m in members] for r in rows(fed, s)] for s in (SESSION, other))
    assert late == first
    assert fed.get(WAITING) == {}
    assert "43 had waited" in fed.get(f"{SESSION}/events")["events"][0]["detail"]


def test_the_fields_seen_are_named_with_the_setting_that_chooses_each(fed):
    sensecap = [{"measurementId": 4097, "measurementValue": 21.4}]
    reason = fed.post(HOOK, uplink(0, err=0, messages=sensecap))["rejected"][0]["reason"]
    assert reason.endswith("set feed.webhook.field; seen: 'messages.4097', 'err'")
    fed.restart()
    likeliest = fed.get(WAITING)["webhook"]["fields"][0]
    assert likeliest == {"mapping": {"field": "messages.4097"}, "value": 21.4}
    choose(fed, webhook=likeliest["mapping"])
    assert values(fed) == [21.4]


def test_a_status_comes_first_and_the_measurement_later(fed):
    fed.post(HOOK, uplink(0, battery=92))
    assert fed.post(HOOK, uplink(1, temperature=21, battery=92))["accepted"] == 1
    assert fed.get(SESSION)["settings"]["feed"] == {"webhook": {"field": "temperature"}}
    assert (values(fed), fed.get(WAITING)) == ([21], {})


@pytest.mark.parametrize("restart", [False, True])
def test_a_doubt_outlasts_its_message_until_the_unit_settles_it(fed, restart):
    fed.post(HOOK, uplink(0, temperature=21, humidity=60))
    if restart:
        fed.restart()
    fed.post(HOOK, uplink(1, humidity=61))
    assert values(fed) == []
    fed.patch(SESSION, {"unit": "°C"})
    assert values(fed) == [21]


def test_a_mistyped_choice_loses_nothing(fed):
    fed.post(HOOK, uplink(0, a=1, b=2))
    choose(fed, webhook={"field": "aa"})
    assert "seen: 'a', 'b'" in fed.post(HOOK, uplink(1, a=1.1, b=2))["rejected"][0]["reason"]
    choose(fed, webhook={"value": "/object/a"})
    assert values(fed) == [1, 1.1]
    assert "waiting" not in fed.post(HOOK, uplink(2, b=2))


def test_times_that_were_left_to_the_daemon_are_those_of_arrival(daemon):
    daemon.put(SESSION, {"nodes": NODES, "clock": "data"})
    daemon.post(f"{SESSION}/readings", {"node": "n0", "value": 1, "time": T0})
    daemon.post(WRITE, f"air,node=n1 a=1,b=2\nair,node=n2 a=1 {T0 - 9}\nbad", "text/plain")
    pack = [{"bn": "n3/", "n": "a", "t": -5, "v": 1}, {"n": "b", "v": 2}]
    assert daemon.post(f"{SESSION}/readings", pack, SENML)["waiting"] == 2
    daemon.post(f"{SESSION}/readings", {"node": "n0", "value": 1, "time": T0 + 3600})
    rejects = daemon.get(f"{SESSION}/rejects")
    choose(daemon, influx={"field": "a"}, senml={"name": "a"})
    found = query(daemon.db, "SELECT node, time, received FROM readings ORDER BY key")
    assert [row[:2] for row in found[2:]] == [("n1", T0), ("n2", T0 - 9), ("n3", T0 - 5)]
    assert all(row[2] < found[1][2] for row in found[2:])
    assert daemon.get(f"{SESSION}/rejects") == rejects


def test_a_release_is_no_contact_from_the_gateway(fed):
    fed.post(f"{HOOK}?gateway=mast", uplink(0, a=1))
    [before] = fed.get(f"{SESSION}/gateways")["gateways"]
    choose(fed, webhook={"field": "a"})
    fed.restart()
    assert fed.get(f"{SESSION}/gateways")["gateways"] == [{**before, "readings": 1}]


def test_what_needed_no_choosing_is_not_stored_again(fed):
    fed.post(HOOK, [{"node": "n1", "value": 1}, {"node": "n2", "probe": 2}])
    fed.post(HOOK, {"node": "n3", "value": 3})
    choose(fed, webhook={"field": "probe"})
    assert values(fed) == [1, 3, 2]


def test_a_retry_with_a_key_waits_once(fed):
    for _ in range(2):
        assert fed.post(HOOK, {"node": "n1", "a": 1}, headers={"Idempotency-Key": "k"})["waiting"]
    assert fed.get(WAITING)["webhook"]["messages"] == 1


def test_a_long_wait_is_released_in_several_commits(fed):
    for batch in range(2):
        times = range(T0 + 6000 * batch, T0 + 6000 * (batch + 1))
        fed.post(WRITE, "\n".join(f"air,node=n{t % 12} a={t % 7} {t}" for t in times), "text/plain")
    assert choose(fed, influx={"field": "a"})["readings"] == 12_000
    assert query(fed.db, "SELECT count(*) FROM messages") == [(0,)]


def test_a_release_that_a_crash_cut_short_goes_on_with_the_next_message(fed):
    fed.post(HOOK, uplink(0, a=1, b=None))
    assert [field["value"] for field in fed.get(WAITING)["webhook"]["fields"]] == [1, None]
    edit_stopped(fed, "UPDATE sessions SET settings = ?", '{"feed": {"webhook": {"field": "a"}}}')
    assert fed.post(HOOK, uplink(1, a=1.1))["accepted"] == 1
    assert (values(fed), fed.get(WAITING)) == ([1, 1.1], {})


def test_waiting_messages_travel_in_an_archive_and_can_be_discarded(fed):
    fed.post(HOOK, uplink(0, a=1))
    fed.put("/v1/sessions/copy/archive", fed.request("GET", f"{SESSION}/archive").body)
    fed.delete(WAITING)
    assert choose(fed, webhook={"field": "a"})["readings"] == 0
    assert choose(fed, "/v1/sessions/copy", webhook={"field": "a"})["readings"] == 1


def test_beyond_the_count_a_webhook_is_rejected_and_a_writer_told_to_retry(fed):
    fed.post(HOOK, uplink(0, a=1))
    fed.post(WRITE, "air,node=n1 a=1", "text/plain")
    edit_stopped(
        fed,
        "WITH RECURSIVE k(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM k WHERE n < ?)"
        " INSERT INTO messages SELECT session, protocol, n, received, time, gateway,"
        " precision, body, awaits FROM k, messages",
        MOST_MESSAGES - 1,
    )
    assert fed.post(HOOK, uplink(1, a=1))["waiting"] == 1
    assert "not kept, as at most 20000" in fed.post(HOOK, uplink(2, a=1))["rejected"][0]["reason"]
    fed.post(WRITE, "air,node=n1 a=1", "text/plain", status=204)
    fed.post(WRITE, "air,node=n1 a=1", "text/plain", status=503)
    assert {part["messages"] for part in fed.get(WAITING).values()} == {MOST_MESSAGES}


def test_the_bytes_that_wait_are_limited_too(fed):
    body = "air,node=n1 a=1\n" + ("#" * 2**19 + "\n") * 44
    statuses = [fed.request("POST", WRITE, body, "text/plain").status for _ in range(3)]
    assert statuses == [204, 204, 503]
    assert fed.get(WAITING)["influx"]["bytes"] == 2 * len(body)
