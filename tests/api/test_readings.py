"""Posting readings: each is stored once or refused with a reason, and can be read back."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.session import FIELD, IDS, T0, Session, seconds, survey


def counts(outcome):
    return [outcome[name] for name in ("accepted", "duplicates", "held", "rejected_count")]


def test_what_makes_a_duplicate(daemon):
    session = Session(daemon, model={"preset": "paper"})
    named, timed = {"node": "n0", "value": 1, "id": "a"}, {"node": "n1", "value": 2, "time": T0}
    bare = {"node": "n2", "value": 3}
    assert counts(session.tell([named, timed, bare] * 2)) == [4, 2, 0, 0]
    daemon.restart()
    assert counts(session.tell([named, timed, bare])) == [1, 2, 0, 0]
    assert counts(session.tell([{**timed, "value": 2.5}, {**timed, "time": T0 - 1}])) == [
        2,
        0,
        0,
        0,
    ]
    assert "other content" in session.tell({**named, "value": 9}, status=422)["detail"]
    assert session.get()["readings"] == 7


def test_bad_values_are_never_taken_for_zero(daemon):
    session = Session(daemon)
    for body, status, cause in [
        (b"", 400, "empty"),
        (b'{"node":"n0",\n"value":NaN}', 400, "line 2"),
        (b'{"node":"n0","value":1,"value":2}', 400, "duplicate"),
        (b"[" * 100_000, 400, "depth"),
        (b'{"node":"n0","value":"21.5"}', 422, "value must be a number"),
        (b'{"node":"n0","value":true}', 422, "value must be a number"),
        (b'{"node":"n0","value":1e308}', 422, "1e100"),
        (b'{"node":"n0"}', 422, "value is missing"),
        (b'{"value":1}', 422, "node is missing"),
        (b'{"node":"nobody","value":1}', 422, "nobody"),
        (b'{"node":"n0","value":1,"timestamp":5}', 422, "timestamp"),
        (b'{"node":"n0","value":1,"time":"soon"}', 422, "soon"),
        (b'{"node":"n0","value":1,"time":1700000000000}', 422, "time"),
        (b"[1, 2]", 422, "all 2"),
    ]:
        assert cause in session.tell(body, status=status)["detail"], body[:40]
    assert session.tell({"node": "n0", "value": None})["failed"] == 1
    assert session.get()["readings"] == 0
    session.tell({"node": "n1", "value": 21})
    assert [reading["value"] for reading in session.readings()] == [21]


def test_one_bad_item_in_a_thousand_sent_twice(daemon):
    session = Session(daemon)
    batch = [r for hour in range(25) for r in survey(IDS, T0 + 3600 * hour, hour / 10)]
    batch[700]["node"] = "nobody"
    assert counts(session.tell(batch, "?gateway=g")) == [999, 0, 0, 1]
    again = session.tell(batch)
    assert counts(again) == [0, 999, 0, 1]
    assert again["rejected"] == [
        {"index": 700, "node": "nobody", "reason": "there is no node 'nobody'"}
    ]
    rejects = session.get("/rejects")["rejects"]
    assert [(r["position"], r["gateway"]) for r in rejects] == [(700, None), (700, "g")]
    assert (session.get()["readings"], session.problems()) == (999, {"rejected_input"})


def test_times_in_every_form(daemon):
    session = Session(daemon, time_zone="+02:00")
    forms = {
        "2024-03-01T12:00:00.25-01:00": "2024-03-01T13:00:00.250Z",
        "2024-03-01T12:00:00": "2024-03-01T10:00:00Z",
        "1921-07-04": "1921-07-03T22:00:00Z",
        -86400: "1969-12-31T00:00:00Z",
    }
    session.tell([{"node": "n0", "value": 1, "time": time} for time in forms])
    assert [reading["time"] for reading in session.readings()] == list(forms.values())


def test_blanks_in_a_table_are_no_readings(daemon):
    session, draw = Session(daemon), random.Random(1)
    rows = [
        [str(T0 + 600 * row)]
        + [f"{FIELD[n] + draw.gauss(0, 0.05):.2f}" if draw.random() < 0.5 else "" for n in IDS]
        for row in range(280)
    ]
    table = "\n".join(",".join(row) for row in [["time", *IDS], *rows])
    filled = sum(bool(cell) for row in rows for cell in row[1:])
    assert filled > 5000  # more than one chunk
    assert counts(session.tell(table, content_type="text/csv")) == [filled, 0, 0, 0]
    assert counts(session.tell(table, content_type="text/csv")) == [0, filled, 0, 0]
    assert session.error() < 0.1
    before = session.estimate()
    daemon.kill()
    daemon.start()
    assert session.estimate()["n0"] == pytest.approx(before["n0"])


def test_a_long_table_takes_the_sessions_zone_and_date_order(daemon):
    table = "time,node,value\n03/04/2024 12:00,n0,1\n03/04/2024 12:00,nobody,2\n"
    assert "dates" in Session(daemon).tell(table, content_type="text/csv", status=422)["detail"]
    session = Session(daemon, time_zone="+01:00", date_order="dmy")
    assert session.tell(table, content_type="text/csv")["rejected"][0]["line"] == 3
    session.tell(table, "?dates=mdy&zone=UTC", content_type="text/csv")
    assert [r["time"] for r in session.readings()] == [
        "2024-04-03T11:00:00Z",
        "2024-03-04T12:00:00Z",
    ]
    assert "text/csv" in session.tell(table, content_type="text/plain", status=400)["detail"]


def test_an_idempotency_key_covers_readings_without_id_or_time(daemon):
    session, reading = Session(daemon), {"node": "n0", "value": 1}
    first = session.tell(reading, "?gateway=a&next=1", headers={"Idempotency-Key": '"k"'})
    daemon.restart()
    key = {"Idempotency-Key": "k"}
    assert session.tell(reading, "?gateway=a&next=1", headers=key) == first
    assert session.get()["readings"] == 1
    session.tell({**reading, "value": 2}, "?gateway=a", headers=key, status=422)
    session.tell(reading, "?gateway=b", headers=key)
    assert session.get()["readings"] == 2


def test_retries_that_overtake_each_other_share_one_key(daemon):
    session = Session(daemon)

    def retry(number):
        client, key = daemon.client(checked=False), {"Idempotency-Key": str(number // 8)}
        return client.post(f"{session.path}/readings", {"node": "n0", "value": 1}, headers=key)

    with ThreadPoolExecutor(16) as pool:
        assert all(outcome["accepted"] == 1 for outcome in pool.map(retry, range(80)))
    assert session.get()["readings"] == 10


def test_32_writers_see_no_lock_and_store_each_reading_once(daemon):
    sessions = [Session(daemon, clock="wall") for _ in range(4)]

    def write(writer):
        client, path = daemon.client(checked=False), f"{sessions[writer % 4].path}/readings"
        outcomes = [  # each id is sent by two writers at about the same time
            client.post(path, {"node": node, "value": FIELD[node], "id": f"{writer // 8}-{node}"})
            for node in IDS[:25]
        ]
        return sum(outcome["duplicates"] for outcome in outcomes)

    with ThreadPoolExecutor(32) as pool:
        assert sum(pool.map(write, range(32))) == 400
    assert [session.get()["readings"] for session in sessions] == [100] * 4


@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize("sort", ["arrival", "time"])
def test_pages_cover_every_reading_once(daemon, sort, order):
    session = Session(daemon)
    sent = [r for hour in (2, 0, 1) for r in survey(IDS[:7], T0 + 3600 * hour)]
    sent += [{**reading, "id": f"again-{reading['id']}"} for reading in sent[:7]]
    session.tell(sent)
    seen, cursor = [], 0
    while cursor is not None:
        page = session.get("/readings", sort=sort, order=order, limit=5, cursor=cursor)
        seen, cursor = seen + page["readings"], page["next_cursor"]
    expected = sorted(sent, key=lambda r: (r["time"], r["node"])) if sort == "time" else sent
    assert [r["id"] for r in seen] == [r["id"] for r in expected][:: 1 if order == "asc" else -1]
    chosen = session.readings(sort=sort, order=order, node="n3", to=T0 + 3600, **{"from": T0 + 1})
    assert [r["id"] for r in chosen] == [f"{T0 + 3600}-n3"]


def test_the_trace_follows_each_arrival_and_thins_on_request(daemon):
    session = Session(daemon)
    errors = []
    for step in range(30):
        session.sample(T0 + step)
        errors.append(session.get()["expected_error"])
    assert [point["expected_error"] for point in session.get("/trace")["trace"]] == errors
    assert [p["key"] for p in session.get("/trace", points=3)["trace"]] == [10, 20, 30]
    assert [p["key"] for p in session.get("/trace", cursor=4, until=7)["trace"]] == [5, 6, 7]
    last = session.readings()[-1]
    assert abs(last["value"] - last["predicted"]) < 4 * last["predictive_sd"]


def test_an_import_is_one_point_of_the_trace_and_no_part_of_the_rate(daemon):
    session = Session(daemon)
    rows = [f"{T0 + h}," + ",".join(f"{FIELD[n] + h % 7 / 50}" for n in IDS) for h in range(300)]
    session.tell("\n".join(["time," + ",".join(IDS), *rows[:150]]), content_type="text/csv")
    assert session.get()["readings_per_hour"] == 0
    session.tell(survey(IDS[:2], T0 + 150))
    assert session.get()["readings_per_hour"] > 2 * 3600 / 120
    session.tell("\n".join(["time," + ",".join(IDS), *rows[280:]]), content_type="text/csv")
    session.tell(survey(IDS[:1], T0 + 300))

    def keys(**query):
        return [point["key"] for point in session.get("/trace", **query)["trace"]]

    assert keys() == [6000, 6001, 6002, 6802, 6803]
    assert keys(points=3) == [6000, 6002, 6803]
    assert keys(cursor=10, until=6500) == [6000, 6001, 6002]
    assert keys(cursor=6802) == [6803]


def test_snapshots_come_at_a_bounded_rate_and_on_request(daemon):
    session = Session(daemon, snapshot_seconds=100)
    for step in range(30):
        session.tell(survey(IDS[step : step + 8], T0 + 10 * step))
    times = [seconds(s["time"]) - T0 for s in session.get("/snapshots")["snapshots"]]
    assert times == [0, 100, 200]
    number = session.post("/snapshots", status=201)["number"]
    estimate = session.estimate()
    session.patch("/graph", {"retire": ["n0"]})
    stored = session.get(f"/snapshots/{number}")
    assert stored["nodes"] == [
        {k: n[k] for k in ("id", "mean", "sd", "lower", "upper")} for n in estimate.values()
    ]
    columns = session.get(f"/snapshots/{number}", layout="columns")
    assert columns["mean"] == [node["mean"] for node in stored["nodes"]]
    daemon.get(f"{session.path}/snapshots/99", status=404)


def test_names_stay_text(daemon):
    odd = ['a"b\\c', "line\nbreak", "é/🌡", "007", "'; DROP TABLE readings; --"]
    session = Session(daemon, nodes=[{"id": n, "x": i, "y": 0} for i, n in enumerate(odd)])
    session.tell([{"node": node, "value": i, "id": node} for i, node in enumerate(odd)])
    session.ask('"gate\tway"')
    daemon.restart()
    assert (
        list(session.estimate()) == [node["id"] for node in session.get("/nodes")["nodes"]] == odd
    )
    assert [reading["id"] for reading in session.readings()] == odd
    assert session.gateway('"gate\tway"')["leases"]


@pytest.mark.parametrize("order", ["oldest first", "newest first", "by node", "shuffled"])
def test_a_long_table_in_any_order_stores_each_reading_once(daemon, order):
    """It repeats itself across chunks, and surrounds readings that are stored already."""
    session, chance = Session(daemon), random.Random(1)

    def send(cells):
        rows = "".join(f"{T0 + 60 * t},{IDS[i]},{value}\n" for t, i, value in cells)
        path, body = f"{session.path}/readings", "time,node,value\n" + rows
        reply = daemon.post(path, body, "text/csv")
        return reply["accepted"] + reply["held"], reply["duplicates"], reply["replaced"]

    times = range(12000 // len(IDS))
    cells = [(t, i, 20 + chance.random()) for t in times for i in range(len(IDS))]
    early = [cell for cell in cells if cell[0] in (times[3], times[-3])]
    assert send(early) == (len(early), 0, 0)
    if order == "newest first":
        cells.reverse()
    elif order == "by node":
        cells.sort(key=lambda cell: cell[1])
    elif order == "shuffled":
        chance.shuffle(cells)
    repeats = cells[::50]
    assert send(cells + repeats) == (len(cells) - len(early), len(early) + len(repeats), 0)

    changed = [(t, i, value + 0.01 * (k % 100 == 7)) for k, (t, i, value) in enumerate(cells)]
    count = len(set(changed) - set(cells))
    assert send(changed) == (count, len(cells) - count, count)
    assert send(cells) == (count, len(cells) - count, count)
    assert session.get()["readings"] == len(cells)


def test_a_backlog_that_is_sent_again_is_known_by_its_ids(daemon):
    session = Session(daemon)
    backlog = [{"node": IDS[k % 9], "value": 20, "time": T0 + k, "id": f"r{k}"} for k in range(99)]
    session.tell(backlog)
    backlog[50]["value"], backlog[70]["id"] = 21, "new"
    outcome = session.tell(backlog)
    assert (outcome["duplicates"], outcome["rejected_count"]) == (97, 1)
    assert session.get()["readings"] == 100
