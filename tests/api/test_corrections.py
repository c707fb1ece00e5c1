"""Restoring, accepting, replacing, and undoing imports."""

import collections
import concurrent.futures
import random
import time

import pytest

from support.session import FIELD, IDS, T0, Session, survey

HOUR = 3600


def history(hours=30):
    draw = random.Random(1)
    return [
        (T0 + HOUR * hour, node, round(FIELD[node] + hour / 20 + draw.gauss(0, 0.05), 3))
        for hour in range(hours)
        for node in IDS
    ]


def load(session, rows, query=""):
    table = "time,node,value\n" + "".join(f"{t},{node},{value}\n" for t, node, value in rows)
    return session.tell(table, query, content_type="text/csv")


def write(session, *rows):
    """Returns how many readings the points replace."""
    lines = "\n".join(f"air,node={node} value={value} {t}" for t, node, value in rows)
    path = f"/api/v2/write?bucket={session.name}&precision=s"
    reply = session.client.request("POST", path, lines, "text/plain")
    assert (reply.status, reply.headers["Sonde-Rejected"]) == (204, "0")
    return int(reply.headers["Sonde-Replaced"])


def undo(session, number, **options):
    return session.client.delete(f"{session.path}/imports/{number}", **options)


def at(session, moment, node):
    found = session.readings(node=node, **{"from": moment, "to": moment})
    return [(reading["value"], reading["status"]) for reading in found]


def check_counts(session):
    gone = ("retracted", "replaced", "undone")
    kept = [reading for reading in session.readings() if reading["status"] not in gone]
    status = session.get()
    assert status["readings"] == len(kept)
    assert status["held"] == sum(reading["status"] != "in_map" for reading in kept)
    counts = collections.Counter(reading["node"] for reading in kept)
    assert all(node["readings"] == counts[node["id"]] for node in session.get("/nodes")["nodes"])


def assert_same_map(session, other, sds=0.1):
    for ours, theirs in zip(session.estimate().values(), other.estimate().values(), strict=True):
        assert abs(ours["mean"] - theirs["mean"]) <= sds * theirs["sd"]


@pytest.fixture
def warm(daemon):
    session = Session(daemon, valid_range={"min": -50})
    load(session, history())
    return session


def test_restoring_gives_each_reading_its_status_back(warm):
    now = T0 + 30 * HOUR
    values = {"n1": 850, "n2": -127, "n3": FIELD["n3"] + 1.5}
    warm.tell([{"node": node, "value": value, "time": now} for node, value in values.items()])
    before, span = warm.readings(), {"from": T0 + 20 * HOUR, "to": now}
    assert [reading["status"] for reading in before[-3:]] == ["held", "out_of_range", "in_map"]
    assert warm.post("/retract", span) == {"retracted": 403}
    warm.client.restart()
    assert warm.post("/restore", span) == {"restored": 403}
    assert warm.post("/restore", span) == {"restored": 0}
    assert warm.readings() == before
    check_counts(warm)
    warm.post("/restore", {"key": 9999}, status=404)
    assert "403 in all" in warm.events("readings_restored")[0]


def test_a_restored_reading_is_held_to_the_range_of_today(warm):
    warm.post("/retract", {"key": 1})
    warm.patch("", {"valid_range": {"min": 100}})
    warm.post("/restore", {"key": 1})
    assert {reading["status"] for reading in warm.readings()} == {"out_of_range"}


def test_accepting_revives_nothing_and_takes_no_future(daemon):
    session, now = Session(daemon, clock="wall"), int(time.time())
    session.tell(survey(time=now - 60))
    session.tell({"id": "ahead", "node": "n1", "value": 20, "time": now + 10**8})
    session.post("/retract", {"key": 2})
    assert "future" in session.post("/accept", {"id": "ahead"}, status=409)["detail"]
    assert "retracted" in session.post("/accept", {"key": 2}, status=409)["detail"]
    assert session.post("/accept", {"node": "n1"}) == {"accepted": 0}
    assert [r["status"] for r in session.readings(node="n1")] == ["retracted", "wrong_clock"]


@pytest.mark.parametrize("mistake", [0.5, 3, 800, -500])
def test_a_rewritten_point_replaces_the_first(warm, mistake):
    clean, now, right = Session(warm.client), T0 + 30 * HOUR, round(FIELD["n5"] + 1.5, 3)
    load(clean, history())
    write(clean, (now, "n5", right))
    assert write(warm, (now, "n5", right + mistake)) == 0
    assert write(warm, (now, "n5", right)) == 1
    assert write(warm, (now, "n5", right)) == 0
    for _ in range(2):
        assert at(warm, now, "n5") == [(right + mistake, "replaced"), (right, "in_map")]
        assert_same_map(warm, clean, sds=0.5)
        check_counts(warm)
        warm.client.restart()
    assert warm.events("readings_replaced") == [
        f"1 in all ({right + mistake:.10g} of node 'n5' at 2023-11-16T06:00:00Z, by {right})"
    ]


def test_the_last_word_stands_and_a_wild_one_is_held(warm):
    moment, node, value = history()[-1]
    assert [write(warm, (moment, node, new)) for new in (850, value)] == [1, 1]
    assert [status for _, status in at(warm, moment, node)] == ["replaced", "replaced", "in_map"]
    write(warm, (moment, node, 850))
    assert at(warm, moment, node)[-1] == (850, "held")
    assert abs(warm.estimate()[node]["mean"] - value) < 1


def test_repeats_stay_repeats(daemon):
    session = Session(daemon)
    assert write(session, (T0, "n1", 20), (T0, "n1", 20.1)) == 0
    assert "replaced" not in session.tell({"node": "n1", "value": 20.2, "time": T0})
    with_id = session.tell(f"time,node,value,id\n{T0},n1,20.3,a\n", content_type="text/csv")
    assert with_id["replaced"] == 0
    assert load(session, [(T0, "n1", 20.4), (T0, "n1", 20.1)])["replaced"] == 3
    assert [value for value, status in at(session, T0, "n1") if status != "replaced"] == [
        20.1,
        20.4,
    ]
    assert session.tell({"node": "n1", "value": 20.2, "time": T0})["duplicates"] == 1
    check_counts(session)


def test_points_that_share_a_commit_replace_each_other(warm):
    def rewrite(writer):
        client = warm.client.client(checked=False)
        path = f"/api/v2/write?bucket={warm.name}&precision=s"
        for step in range(15):
            value = FIELD["n5"] + 1.5 + writer / 100 + step / 10000
            client.post(path, f"air,node=n5 value={value} {T0 + 30 * HOUR}", "text/plain")

    with concurrent.futures.ThreadPoolExecutor() as pool:
        retraction = pool.submit(warm.client.client().post, f"{warm.path}/retract", {"node": "n7"})
        list(pool.map(rewrite, range(4)))
    assert retraction.result() == {"retracted": 30}
    statuses = [status for _, status in at(warm, T0 + 30 * HOUR, "n5")]
    assert statuses == 59 * ["replaced"] + ["in_map"]
    warm.estimate()
    check_counts(warm)


@pytest.mark.parametrize("corrected", [1, 6000])
def test_a_corrected_file_replaces_its_mistakes_and_can_be_undone(daemon, corrected):
    session, wrong, right = Session(daemon), Session(daemon), Session(daemon)
    rows = history(150)
    typos = rows[:-corrected] + [(t, node, value + 0.3) for t, node, value in rows[-corrected:]]
    for each, table in (session, typos), (wrong, typos), (right, rows):
        assert load(each, table)["import"] == 1
    outcome = load(session, rows, "?name=fixed.csv")
    assert (outcome["replaced"], outcome["duplicates"]) == (corrected, 6000 - corrected)
    assert "import" not in load(session, rows)
    assert_same_map(session, right)
    assert len(session.get("/readings.csv").splitlines()) == 6001

    assert undo(session, 2) == {"undone": corrected, "restored": corrected}
    assert undo(session, 2) == {"undone": 0, "restored": 0}
    assert_same_map(session, wrong)
    assert session.get()["readings"] == 6000
    second, first = session.get("/imports")["imports"]
    assert (second["name"], second["replaced"], second["complete"]) == (
        "fixed.csv",
        corrected,
        True,
    )
    assert (first["readings"], first["undone"], bool(second["undone"])) == (6000, None, True)
    for unknown in (3, "x"):
        undo(session, unknown, status=404)


def test_an_import_in_the_wrong_zone_is_undone_and_made_again(daemon):
    session = Session(daemon)
    table = "time,node,value,id\n2024-03-01 12:00,n1,20,a\n2024-03-01 12:00,n2,21,\n"
    for zone in ("Asia/Tokyo", "Asia/Tokyo", "UTC"):
        outcome = session.tell(table, f"?zone={zone}", content_type="text/csv")
        assert outcome["accepted"] == 2
        if zone != "UTC":
            undo(session, outcome["import"])
    assert session.post("/restore", {"node": "n1"}) == {"restored": 0}
    assert session.get()["first_time"] == "2024-03-01T12:00:00Z"
    check_counts(session)


@pytest.mark.parametrize(("order", "standing"), [((3, 2), [21, 20]), ((2, 3), [22, 20])])
def test_imports_are_undone_in_any_order(daemon, order, standing):
    session = Session(daemon)
    for value in (20, 21, 22):
        load(session, [(T0, "n1", value)])
    for number, value in zip(order, standing, strict=True):
        undo(session, number)
        assert [r["value"] for r in session.readings(status="in_map")] == [value]


def test_the_command_line_lists_and_undoes_imports(daemon, tmp_path):
    session, file = Session(daemon), tmp_path / "march.csv"
    for value in (20, 21):
        file.write_text(f"time,n1\n{T0},{value}\n")
        printed = daemon.sonde("import", session.name, file).stdout
    assert "replaced 1 earlier readings, as import 2" in printed
    assert "1 readings; 1 that" in daemon.sonde("imports", session.name, "--undo", 2).stdout
    lines = daemon.sonde("imports", session.name).stdout.splitlines()[1:]
    assert [line.split()[-2:] for line in lines] == [
        ["undone", "march.csv"],
        ["complete", "march.csv"],
    ]
    daemon.sonde("imports", session.name, "--undo", 7, status=1)


def test_no_estimate_uses_what_is_retracted_and_no_reading_is_missed(daemon):
    session, other = Session(daemon), daemon.client()
    bad_from = T0 + 200 * HOUR
    load(session, [(t, node, value + 5 * (t >= bad_from)) for t, node, value in history(400)])
    session.estimate()
    sent = 0
    with concurrent.futures.ThreadPoolExecutor() as pool:
        span = {"from": bad_from, "to": bad_from + 200 * HOUR}
        retraction = pool.submit(other.post, f"{session.path}/retract", span)
        while not session.readings(status="retracted", node="n0"):
            assert not retraction.done() or retraction.result()
        while sent < 5:
            session.tell({"node": IDS[sent], "value": FIELD[IDS[sent]] + 10, "time": bad_from - 1})
            sent += 1
        assert session.error(offset=10, max_age=3600) < 0.5
    assert retraction.result() == {"retracted": 8000}
    assert session.get()["readings"] == 8000 + sent


def test_readings_and_corrections_go_on_while_the_graph_is_rebuilt(daemon):
    session, other, rows = Session(daemon), daemon.client(), history(200)
    load(session, rows)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        change = pool.submit(other.patch, f"{session.path}/graph", {"retire": ["n39"]})
        for moment, node, value in rows[-30:-10]:
            assert write(session, (moment, node, value + 0.01), (moment + 60, node, value)) == 1
    assert change.result()["version"] == 2
    before = session.estimate()
    assert "rebuilding" not in session.get()
    check_counts(session)
    daemon.restart()
    for node, after in session.estimate().items():
        assert after["mean"] == pytest.approx(before[node]["mean"], rel=1e-6)
