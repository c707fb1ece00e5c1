"""Glitches, wrong clocks and stuck sensors; retracting and accepting."""

import math
import time

import pytest

from support.session import FIELD, IDS, T0, Session, seconds, survey


@pytest.fixture
def session(daemon):
    session = Session(daemon)
    session.tell(survey())
    return session


def statuses(session, node):
    return [reading["status"] for reading in session.readings(node=node)]


def test_a_glitch_is_stored_kept_out_and_asked_about(daemon, session):
    clean = session.error()
    session.patch("", {"stop": {"target_sd": 1000}})
    reply = session.tell({"node": "n3", "value": 85, "time": T0 + 1}, "?gateway=g&next=1")
    assert (reply["accepted"], reply["held"]) == (0, 1)
    assert [(a["node"], a["reason"]) for a in reply["assignments"]] == [("n3", "confirm")]
    daemon.kill()
    daemon.start()
    assert (session.get()["readings"], session.get()["held"]) == (26, 1)
    assert session.tell(survey(["n3"], T0 + 2), "?gateway=g&next=1")["done"]
    assert statuses(session, "n3") == ["in_map", "held", "in_map"]
    assert session.error() < 1.2 * clean


def test_a_glitch_among_the_first_readings_is_found_later(daemon):
    session = Session(daemon)
    session.tell({"node": "n30", "value": 85, "time": T0})
    for reading in survey():
        session.tell(reading)
    assert (statuses(session, "n30"), session.get()["held"]) == (["held"], 1)
    assert session.error() < 0.5


def test_a_glitch_in_a_collectors_large_batch_is_held(session):
    batch = [r for step in range(1, 26) for r in survey(IDS, T0 + 60 * step, step / 100)]
    batch[-5]["value"] = 85
    session.tell(batch)
    assert statuses(session, batch[-5]["node"])[-1] == "held"
    assert session.error(offset=0.25) < 0.3  # with the glitch in, it is over 1


def test_gross_glitches_in_an_import_are_held_to_its_very_end(daemon):
    session = Session(daemon)
    history = [r for step in range(126) for r in survey(IDS, T0 + 600 * step, step / 500)]
    history[100]["value"], history[-5]["value"] = -9999, 85  # the last chunk has only 40
    table = "time,node,value\n" + "".join(
        f"{r['time']},{r['node']},{r['value']}\n" for r in history
    )
    assert session.tell(table, content_type="text/csv")["held"] == 2
    assert [reading["value"] for reading in session.readings(status="held")] == [-9999, 85]
    assert session.error(offset=0.25) < 0.3


def hours(session, first, end, fault=lambda value: value):
    """Every node each hour, in a field that moves a little. n3 has the fault."""
    for hour in range(first, end):
        values = {
            n: FIELD[n] + hour / 50 + 0.03 * math.sin(91.7 * (hour + k)) for k, n in enumerate(IDS)
        }
        values["n3"] = fault(values["n3"])
        session.tell([{"node": n, "value": v, "time": T0 + 3600 * hour} for n, v in values.items()])


def test_a_sensor_that_switches_to_fahrenheit_is_suspect_until_it_recovers(daemon):
    session = Session(daemon)
    hours(session, 0, 12)
    hours(session, 12, 18, lambda value: 32 + 1.8 * value)
    daemon.kill()
    daemon.start()
    assert (session.node("n3")["suspect"], session.node("n4")["suspect"]) == ("offset", None)
    assert session.problems() == {"suspect_nodes"}
    assert len(session.events("node_suspect")) == 1
    assert statuses(session, "n3")[11:] == ["in_map"] + ["held"] * 6
    assert session.error(offset=17 / 50) < 0.05
    hours(session, 18, 21)
    assert (session.node("n3")["suspect"], session.problems()) == (None, set())
    assert statuses(session, "n3")[17:] == ["held"] + ["in_map"] * 3
    assert session.events("node_cleared") == ["node 'n3' is no longer suspect"]
    assert session.get()["held"] == 6


def test_an_operator_overrules_either_way(daemon):
    session = Session(daemon)
    hours(session, 0, 12)
    hours(session, 12, 18, lambda value: value + 10)
    session.patch("/nodes", {"id": "n3", "verdict": "sound"})
    assert (session.node("n3")["suspect"], session.get()["held"]) == (None, 0)
    hours(session, 18, 24, lambda value: value + 10)
    assert (session.node("n3")["suspect"], session.get()["held"]) == (None, 0)
    assert session.estimate()["n3"]["mean"] == pytest.approx(FIELD["n3"] + 10.5, abs=0.5)

    session.patch("/nodes", {"id": "n5", "verdict": "broken"})
    hours(session, 24, 26, lambda value: value + 10)
    assert (session.node("n5")["suspect"], session.problems()) == ("operator", {"suspect_nodes"})
    assert "n5" not in session.ask(count=40)
    session.patch("/nodes", {"id": "n5", "verdict": "auto"})
    session.post("/retract", {"key": 1})  # what it read meanwhile stays out of a rebuild
    assert (statuses(session, "n5")[-3:], session.problems()) == (["in_map", "held", "held"], set())


def test_a_held_reading_that_is_borne_out_leaves_an_event(daemon):
    session = Session(daemon)
    hours(session, 0, 12)
    edge = next(e for e in session.get("/graph")["edges"] if e["source"] == "n0")
    assert session.tell({"node": "n0", "value": 31.5, "time": T0 + 43200})["held"] == 1
    assert session.tell({"node": edge["target"], "value": 29, "time": T0 + 43200})["held"] == 0
    assert (session.get()["held"], statuses(session, "n0")[-1]) == (0, "in_map")
    assert session.events("reading_admitted") == [
        "the held reading 31.5 of node 'n0' at 2023-11-15T12:00:00Z is borne out, and in the map"
    ]


def test_a_new_valid_range_applies_to_what_is_stored_both_ways(daemon, session):
    before, high = session.estimate(), sum(FIELD[node] > 20.5 for node in IDS[:25])
    assert session.patch("", {"valid_range": {"max": 20.5}})["held"] == high > 0
    assert len(session.readings(status="out_of_range")) == high
    daemon.restart()
    assert max(node["upper"] for node in session.estimate().values()) <= 20.5
    assert session.patch("", {"valid_range": None})["held"] == 0
    assert session.estimate() == before


def test_one_fast_clock_does_not_age_the_map(daemon):
    session, now = Session(daemon, clock="wall"), time.time()
    for step in range(20):
        session.tell(survey(IDS, now - 10 * (20 - step), math.sin(step)))
    session.tell(survey(IDS[1:], now))
    session.tell({"node": "n0", "value": FIELD["n0"], "time": now + 500})
    assert seconds(session.get("/estimate")["time"]) < now + 100
    assert session.readings(node="n0")[-1]["status"] == "in_map"


def test_a_real_step_everywhere_gets_through(session):
    for step in range(1, 8):
        session.tell(survey(time=T0 + 600 * step, offset=15 * (step > 5)))
    assert session.error(offset=15) < 1
    assert session.get()["held"] == len(session.readings(status="held"))


def test_an_operator_can_accept_a_held_reading(daemon, session):
    session.tell({"node": "n30", "value": 60, "time": T0})
    (held,) = session.readings(status="held")
    assert session.post("/accept", {"key": held["key"], "reason": "a fire"}) == {"accepted": 1}
    daemon.restart()
    (reading,) = session.readings(node="n30")
    assert (reading["status"], reading["flags"]) == ("in_map", ["accepted"])
    assert session.estimate()["n30"]["mean"] > 30
    assert session.get()["held"] == 0
    assert session.events("readings_accepted") == [
        "1 in all, key 26 (60 of node 'n30' at 2023-11-15T00:00:00Z): a fire"
    ]


def test_a_wider_range_revives_the_nodes_that_the_narrow_one_struck(session):
    session.patch("", {"valid_range": {"min": -40, "max": 21}})
    for day in range(1, 5):
        time = T0 + 86400 * day
        session.next(time=time, candidates=["n0"])
        session.tell([{"node": n, "value": v, "time": time} for n, v in (("n1", 22), ("n2", 85))])
    assert [session.node(n)["state"] for n in ("n1", "n2")] == ["dead", "dead"]
    session.patch("", {"valid_range": {"max": 60}})
    assert [session.node(n)["state"] for n in ("n1", "n2")] == ["ready", "dead"]

    session.patch("/nodes", {"id": "n3", "verdict": "broken"})
    plan = session.get("/plan", readings_per_day=100)["nodes"]
    assert [node["id"] for node in plan if not node["interval"]] == ["n2", "n3"]


def test_a_reading_out_of_range_is_set_aside_and_its_node_rested(session):
    session.patch("", {"valid_range": {"min": -40, "max": 60}})
    before = session.estimate()
    (node,) = session.ask()
    for _ in range(3):
        assert session.tell({"node": node, "value": -127})["held"] == 1
    assert statuses(session, node)[-3:] == ["out_of_range"] * 3
    assert (session.estimate(), session.problems()) == (before, {"readings_set_aside"})
    assert session.ask() != [node]


def test_a_wrong_clock_is_set_aside_and_moves_nothing(daemon):
    session, now = Session(daemon, clock="wall"), time.time()
    session.tell(survey(time=now))
    wrong = [
        {"node": "n30", "value": 20, "time": now + 86400},
        {"node": "n31", "value": 20, "time": 37},
    ]
    fair = [
        {"node": "n32", "value": FIELD["n32"], "time": now + 30},
        {"node": "n33", "value": FIELD["n33"], "time": "1950-06-01"},
    ]
    outcome = session.tell(wrong + fair)
    assert (outcome["held"], outcome["accepted"]) == (2, 2)
    assert [r["node"] for r in session.readings(status="wrong_clock")] == ["n30", "n31"]
    assert abs(seconds(session.get()["time"]) - time.time()) < 20
    assert seconds(session.get("/estimate")["time"]) < now + 120


def test_a_stuck_sensor_is_flagged_until_it_moves(daemon, session):
    for step in range(1, 12):
        readings = survey(IDS[1:5], T0 + step, offset=step / 1000)
        session.tell([*readings, {"node": "n0", "value": FIELD["n0"], "time": T0 + step}])
    assert session.readings(node="n0")[-1]["flags"] == ["stuck"]
    daemon.restart()
    assert (session.node("n0")["stuck"], session.problems()) == (True, {"stuck_nodes"})
    session.tell(survey(["n0"], T0 + 20, offset=0.01))
    assert session.problems() == set()


def test_dry_rain_gauges_are_not_stuck(daemon):
    session = Session(daemon)
    for day in range(40):
        rain = 1 + day / 10 if day % 20 == 0 else 0
        session.tell([{"node": n, "value": rain, "time": T0 + 86400 * day} for n in IDS[:8]])
    assert "stuck_nodes" not in session.problems()


def test_one_value_a_thousand_times_keeps_the_numbers_finite(daemon):
    session = Session(daemon)
    for start in range(0, 1000, 250):
        session.tell([{"node": "n0", "value": 21.5, "time": T0 + start + t} for t in range(250)])
    estimate = session.estimate()
    assert estimate["n0"]["mean"] == pytest.approx(21.5, abs=0.01)
    assert all(estimate[node]["sd"] > 0 for node in IDS)
    assert session.ask() != ["n0"]
    assert session.node("n0")["suspect"] == "stuck"


def test_a_retracted_reading_was_as_good_as_never_sent(daemon):
    clean, session = Session(daemon), Session(daemon)
    typo = {"id": "a/typo", "node": "n30", "value": FIELD["n30"] + 0.3, "time": T0 + 9000}
    for step in range(4):
        for each in (clean, session):
            each.tell(survey(IDS[5 * step :][:12], T0 + 600 * step))
        if step == 1:
            session.tell(typo)
    assert daemon.delete(f"{session.path}/readings/a%2Ftypo?reason=slip") == {"retracted": 1}
    assert daemon.delete(f"{session.path}/readings/a%2Ftypo") == {"retracted": 0}
    daemon.delete(f"{session.path}/readings/unheard-of", status=404)
    assert session.tell(typo)["duplicates"] == 1
    for _ in range(2):
        for view in ("/estimate", "/nodes", "/next"):  # the clock has gone back, too
            assert session.get(view) == clean.get(view)
        daemon.restart()
    assert statuses(session, "n30") == ["retracted"]
    assert session.events("readings_retracted") == [
        f"1 in all, id 'a/typo' ({typo['value']:.10g} of node 'n30' at 2023-11-15T02:30:00Z): slip"
    ]
    assert session.post("/restore", {"id": "a/typo"}) == {"restored": 1}
    assert session.get()["readings"] == 49


def test_retracting_a_range_from_a_long_history(daemon):
    clean, session = Session(daemon), Session(daemon)
    history = [r for hour in range(30) for r in survey(IDS, T0 + 3600 * hour, hour / 20)]
    bad = [r for r in history if r["node"] == "n5" and r["time"] >= T0 + 3600 * 20]
    clean.tell([reading for reading in history if reading not in bad])
    session.tell([{**r, "value": 100 * r["value"]} if r in bad else r for r in history])
    for vague in ({}, {"from": T0}, {"node": "nobody"}):
        session.post("/retract", vague, status=422)
    assert session.post("/retract", {"node": "n5", "from": T0 + 3600 * 20}) == {"retracted": 10}
    assert session.get()["readings"] == clean.get()["readings"] == 1190
    for ours, theirs in zip(session.estimate().values(), clean.estimate().values(), strict=True):
        assert abs(ours["mean"] - theirs["mean"]) < 0.05 * theirs["sd"]
