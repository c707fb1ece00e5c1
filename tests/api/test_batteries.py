"""Costs, budgets, importance and plans."""

import collections
import math
import random

import pytest

from support.session import FIELD, IDS, NODES, T0, Session, seconds, smooth, survey

HOUR, DAY = 3600, 86400


def test_of_two_equal_nodes_the_cheaper_is_read(daemon):
    for dear, cheap in ("ab", "ba"):
        session = Session(daemon, nodes=[{"id": "a"}, {"id": "b"}])
        session.patch("/nodes", {"id": dear, "cost": 10})
        first, second = session.next(count=2)["assignments"]
        assert [(a["node"], a["cost"]) for a in (first, second)] == [(cheap, 1), (dear, 10)]


def test_an_important_node_is_read_first(daemon):
    session = Session(daemon)
    session.tell(survey(IDS[:10]))
    last = session.get("/next", count=30)["assignments"][-1]["node"]
    session.patch("/nodes", [{"id": node, "importance": int(node == last)} for node in IDS])
    assert session.ask() == [last]


def test_min_interval_and_daily_budget_are_never_broken(daemon):
    limits = {"min_interval": 2 * HOUR, "daily_budget": 3}
    nodes = [{**NODES[0], "daily_budget": 1}, *NODES[1:4]]
    session, times = (
        Session(daemon, nodes=nodes, node_defaults=limits),
        collections.defaultdict(list),
    )
    for hour in range(48):
        for node in session.sample(T0 + HOUR * hour, count=4):
            times[node].append(hour)
        if hour == 3:
            daemon.restart()
    assert times == {"n0": [0, 24], **{node: [0, 2, 4, 24, 26, 28] for node in IDS[1:4]}}
    reply = session.next()
    assert (reply["done"], seconds(reply["ask_again_at"])) == (False, T0 + 2 * DAY)
    load = session.get()["load"]
    assert [load[k] for k in ("total", "busiest", "total_today", "busiest_today")] == [20, 6, 10, 3]


def test_a_failed_try_counts_against_min_interval(daemon):
    session = Session(daemon, nodes=NODES[:1], node_defaults={"min_interval": 2 * DAY})
    session.tell({"node": session.ask(time=T0)[0], "value": None})
    assert session.next()["ask_again_in"] == 2 * DAY


def test_max_silence_holds_even_at_the_target(daemon):
    session = Session(daemon, stop={"target_sd": 1000})
    session.tell(survey())
    session.patch("/nodes", {"id": "n3", "max_silence": 30})
    reply = session.next()
    assert (reply["done"], reply["ask_again_in"]) == (True, 30)
    assignments = session.next(time=T0 + 30, count=5)["assignments"]
    assert [(a["node"], a["reason"]) for a in assignments] == [("n3", "silence")]
    session.patch("/nodes", {"id": "n3", "max_silence": None})
    assert "max_silence" not in session.node("n3")


def test_changes_to_nodes_are_all_made_or_none(daemon):
    session = Session(daemon)
    for bad, cause in [({"id": "n1", "cost": -1}, "n1"), ({"id": "x"}, "'x'"), ({"cost": 1}, "id")]:
        problem = session.patch("/nodes", [{"id": "n0", "cost": 5}, bad], status=422)
        assert cause in problem["detail"]
    assert "cost" not in session.node("n0")


@pytest.fixture
def drifting(daemon):
    session, draw = Session(daemon), random.Random(2)
    shift, lines = 0, ["time," + ",".join(IDS)]
    for hour in range(100):
        shift += draw.gauss(0, 0.1)
        values = (f"{smooth(node, shift) + draw.gauss(0, 0.03):.3f}" for node in NODES)
        lines.append(f"{T0 + HOUR * hour}," + ",".join(values))
    session.tell("\n".join(lines), content_type="text/csv")
    return session


def test_a_plan_keeps_to_its_budget_or_its_target(drifting):
    # A plan for a target also bounds sleep, which alone takes about 200 readings a day here.
    least, few, many = (drifting.get("/plan", readings_per_day=budget) for budget in (20, 250, 700))
    assert least["readings_per_day"] <= 20.01 < few["readings_per_day"] <= 250.1
    assert 250.1 < many["readings_per_day"] <= 700.1
    assert many["expected_error"] < few["expected_error"] < least["expected_error"]
    target = math.sqrt(few["expected_error"] * many["expected_error"])
    drifting.patch("", {"stop": {"target_sd": target}})
    plan = drifting.get("/plan")
    assert plan["expected_error"] <= 1.01 * target
    assert few["readings_per_day"] < plan["readings_per_day"] < many["readings_per_day"]
    assert drifting.get("/plan", node="n7")["nodes"] == [plan["nodes"][7]]


def test_a_plan_keeps_to_each_nodes_policy(drifting):
    drifting.client.get(f"{drifting.path}/plan", status=422)
    busy = sorted(
        drifting.get("/plan", readings_per_day=400)["nodes"],
        key=lambda n: n["interval"] or math.inf,
    )
    slowed, off, chatty = (node["id"] for node in busy[:3])
    changes = [
        {"id": slowed, "daily_budget": 1},
        {"id": off, "disabled": True},
        {"id": chatty, "max_silence": 60},
    ]
    drifting.patch("/nodes", changes)
    plan = drifting.get("/plan", readings_per_day=400)
    intervals = {node["id"]: node["interval"] for node in plan["nodes"]}
    assert [intervals[node] for node in (slowed, off, chatty)] == [DAY, None, 60]
    assert (plan["limited_nodes"], plan["busiest_per_day"]) == (1, 1440)


def test_the_probability_of_passing_a_threshold(daemon):
    session = Session(daemon, threshold=20, strategy="threshold")
    assert "above" not in Session(daemon).estimate()["n0"]
    for step in range(25):
        session.sample(T0 + step)
    for node, estimate in session.estimate().items():
        assert estimate["above"] + estimate["below"] == pytest.approx(1)
        if abs(FIELD[node] - 20) > 0.5:
            assert (estimate["above"] > 0.5) == (FIELD[node] > 20)
    assert all(node["below"] > 0.99 for node in session.estimate(threshold=30).values())
