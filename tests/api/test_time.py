"""Clocks, moving fields, the past and the future, refits and restarts."""

import contextlib
import math
import random
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.daemon import wait_until
from support.session import FIELD, IDS, NODES, T0, Session, scatter, seconds, smooth, survey

HOUR = 3600


def level(hour):
    return 3 * math.sin(hour / 7)


def hourly(hours, ids=IDS[:10], start=T0):
    draw = random.Random(hours[0])
    return [
        {"node": n, "value": FIELD[n] + level(h) + draw.gauss(0, 0.05), "time": start + HOUR * h}
        for h in hours
        for n in ids
    ]


def test_the_data_clock_follows_readings_and_posts_only(daemon):
    session = Session(daemon)
    session.tell(survey())
    session.get("/next", time=T0 + 500)
    session.get("/estimate", time=T0 + 500)
    session.tell(survey(time=T0 - 100))
    assert seconds(session.get()["time"]) == T0
    session.ask(time=T0 + 60)
    daemon.restart()
    session.tell({"node": "n30", "value": FIELD["n30"]})
    assert seconds(session.readings(node="n30")[0]["time"]) == T0 + 60


def test_sampling_rests_and_resumes_when_it_said_it_would(daemon):
    session = Session(daemon)
    for hour in range(40):
        session.tell(hourly([hour]))
    now = T0 + 39 * HOUR
    session.patch("", {"stop": {"target_sd": 1.3 * session.get()["expected_error"]}})
    reply = session.next()
    again = seconds(reply["ask_again_at"])
    assert reply["done"]
    assert reply["ask_again_in"] == pytest.approx(again - now)
    assert session.next(time=now + 0.9 * (again - now))["done"]
    assert [a["reason"] for a in session.next(time=again)["assignments"]] == ["audit"]
    assert daemon.get("/v1/sessions")["sessions"][0]["state"] == "done"
    assert [a["reason"] for a in session.next(time=now + 9 * HOUR)["assignments"]] == ["gain"]
    assert daemon.get("/v1/sessions")["sessions"][0]["state"] == "sampling"


def test_the_estimate_at_times_past_and_to_come(daemon):
    session = Session(daemon)
    session.tell(hourly(range(200), IDS))
    for hour in (11, 33, 120, 198):
        assert session.error(offset=level(hour), time=T0 + HOUR * hour) < 0.15, hour
    sds = [session.estimate(time=T0 + HOUR * hour)["n0"]["sd"] for hour in (199, 202, 300)]
    assert sds == sorted(sds)
    assert sds[2] > 2 * sds[0]


def test_late_readings_count_at_their_own_time(daemon):
    ordered, late = Session(daemon), Session(daemon)
    for first, second in zip(range(6), (3, 4, 5, 0, 2, 1), strict=True):
        ordered.tell(hourly([first], IDS[:20]))
        late.tell(hourly([second], IDS[:20]))
    for ours, theirs in zip(late.estimate().values(), ordered.estimate().values(), strict=True):
        assert abs(ours["mean"] - theirs["mean"]) < 0.5 * theirs["sd"]


def test_the_session_reports_how_its_intervals_have_done(daemon):
    session = Session(daemon)
    assert session.get()["calibration"] == {"coverage": None, "count": 0}
    for hour in range(50):
        session.tell(hourly([hour], random.Random(hour).sample(IDS, 6)))
    calibration = session.get()["calibration"]
    assert calibration["count"] >= 100
    assert 0.88 <= calibration["coverage"] <= 1


def refits(daemon):
    return float(re.search(r"^sonde_refits_total (\S+)", daemon.get("/metrics"), re.MULTILINE)[1])


def checkpoints(daemon):
    with contextlib.closing(sqlite3.connect(f"file:{daemon.db}?mode=ro", uri=True)) as db:
        return db.execute("SELECT * FROM checkpoints ORDER BY session DESC LIMIT 1").fetchall()


@pytest.mark.parametrize("hours", [1, 30, 33, 75])
@pytest.mark.parametrize("spec", [{}, {"model": {"preset": "paper"}}, {"clock": "wall"}])
def test_a_kill_leaves_the_same_estimate(daemon, spec, hours):
    at = round(time.time())

    def live_estimate_at_a_kill():
        """Of a new session, which was never restored. Under the wall clock a refit may land between
        the estimate and the kill. Its checkpoint shows that, and another session is tried."""
        session = Session(daemon, **spec)
        for hour in range(hours):
            session.tell(hourly([hour], start=at - 100 * HOUR))
        stored = checkpoints(daemon)
        live = session.get("/estimate", time=at, layout="columns")
        daemon.kill()
        daemon.start()
        undisturbed = checkpoints(daemon) == stored
        assert undisturbed or "clock" in spec
        return undisturbed and (session, live)

    session, live = wait_until(live_estimate_at_a_kill, "a kill between refits")
    restored = session.get("/estimate", time=at, layout="columns")
    for column in ("mean", "sd"):
        assert restored[column] == pytest.approx(live[column], rel=1e-9)


def test_history_is_learned_in_the_background_under_the_wall_clock(daemon):
    session = Session(daemon, clock="wall")
    session.tell(hourly(range(100), IDS, round(time.time()) - 100 * HOUR))
    wait_until(lambda: refits(daemon) > 0, "the refit")
    wait_until(lambda: session.get()["fit"]["history_readings"] > 0, "the normals")


def test_one_sessions_long_work_does_not_hold_up_another(daemon):
    nodes = scatter(400)
    busy, other = Session(daemon, nodes=nodes), Session(daemon, nodes=NODES[:5])
    lines = ["time," + ",".join(node["id"] for node in nodes)]
    for hour in range(100):
        lines.append(f"{T0 + HOUR * hour}," + ",".join(f"{smooth(n, hour / 9):.2f}" for n in nodes))
    with ThreadPoolExecutor() as pool:
        path = f"{busy.path}/readings"
        work = pool.submit(daemon.client().post, path, "\n".join(lines), "text/csv")
        wait_until(lambda: busy.get("/readings", limit=1)["readings"], "the first chunk")
        assert other.sample(T0)
        assert not work.done()
        assert work.result()["accepted"] + work.result()["held"] == 40000


def test_a_restart_reads_only_the_end_of_a_long_history(daemon):
    session = Session(daemon)
    session.tell(hourly(range(20), IDS))
    for hour in range(20, 120, 10):
        session.tell(hourly(range(hour, hour + 10)))
    before = session.estimate()["n0"]
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.db)) as db, db:
        db.execute("UPDATE readings SET value = 1e6 WHERE key <= 1000")
    daemon.start()
    assert session.estimate()["n0"] == pytest.approx(before)
