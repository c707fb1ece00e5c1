"""Days go by without a request, and the list of sessions and /metrics still tell the truth."""

import errno
import random

import pytest

from support.daemon import wait_until
from support.load import query
from support.session import survey
from support.watch import DAY, HOUR, MINUTE, Watched, let_pass, metric, now


@pytest.mark.parametrize("restart", [False, True])
def test_a_resting_session_whose_only_gateway_died(sabotaged, restart):
    daemon = sabotaged
    session = Watched(daemon, "farm").with_history().at_rest()
    session.serve("mast")
    let_pass(daemon, MINUTE)
    before = session.listed()
    assert (before["state"], before["problems"]) == ("done", [])
    if restart:
        daemon.kill()
        daemon.start()
    let_pass(daemon, 3 * DAY)

    listed, troubles = session.listed(), session.troubles()
    assert listed["state"] == "sampling"
    assert troubles.keys() == {"silent", "silent_gateways", "error_above_target"}
    assert troubles["silent_gateways"] == "gateway 'mast' is silent"
    assert troubles["silent"] == "no reading for 3.0 days"
    assert {alert["kind"] for alert in session.alerts(state="open")} == troubles.keys()
    assert metric(daemon, 'session_state{session="farm",state="sampling"}') == 1
    assert metric(daemon, 'session_problem{session="farm",kind="silent"}') == 1
    assert metric(daemon, 'gateway_silent{session="farm",gateway="mast"}') == 1
    assert metric(daemon, 'alert_open{session="farm",kind="error_above_target"}') == 1
    error = metric(daemon, 'session_expected_error{session="farm"}')
    assert error == pytest.approx(listed["expected_error"], rel=1e-3)
    assert metric(daemon, "loaded_sessions") == (0 if restart else 1)

    session.serve("mast")
    assert session.troubles() == {}
    let_pass(daemon, 11 * MINUTE)
    assert session.alerts(state="open") == []


def test_the_listed_error_and_state_follow_the_model(sabotaged):
    session = Watched(sabotaged).with_history().at_rest()
    twin = sabotaged.request("GET", f"{session.path}/archive").body
    sabotaged.put("/v1/sessions/twin/archive", twin)  # which is asked, while the other is not
    states = set()
    for seconds in 2 * MINUTE, 10 * MINUTE, HOUR, 5 * HOUR, DAY, 20 * DAY:
        let_pass(sabotaged, seconds)
        listed, asked = session.listed(), sabotaged.get("/v1/sessions/twin")
        assert listed["expected_error"] == pytest.approx(asked["expected_error"], rel=0.1)
        if abs(asked["expected_error"] / asked["target_sd"] - 1) > 0.1:
            assert listed["state"] == asked["state"]
        states.add(listed["state"])
    assert states == {"done", "sampling"}


def test_a_gateway_that_sleeps_as_told_raises_nothing(sabotaged):
    session = Watched(sabotaged, node_defaults={"min_interval": 2 * DAY})
    for _ in range(3):
        sleep = session.serve()
        assert sleep > DAY
        let_pass(sabotaged, sleep + 5 * MINUTE)
        assert session.troubles() == {}
    assert session.alerts() == []
    let_pass(sabotaged, HOUR)
    assert "silent_gateways" in session.troubles()


def test_a_gateway_that_never_sleeps_is_missed_before_it_is_needed(sabotaged):
    session = Watched(sabotaged, node_defaults={"min_interval": 2 * DAY})
    for _ in range(8):
        session.serve()
        let_pass(sabotaged, MINUTE)
    assert session.troubles() == {}
    let_pass(sabotaged, 10 * MINUTE)
    assert session.troubles().keys() == {"silent_gateways"}


def test_a_dead_gateway_of_two(sabotaged):
    session = Watched(sabotaged)

    def rounds(count, *gateways):
        for _ in range(count):
            for gateway in gateways:
                session.push(session.ask(gateway), f"?gateway={gateway}")
            sabotaged.orders.passed += 5 * MINUTE

    rounds(6, "north", "south")
    rounds(1, "north")
    assert session.troubles() == {}
    rounds(3, "north")
    assert session.troubles() == {"silent_gateways": "gateway 'south' is silent"}
    assert [alert["gateways"] for alert in session.alerts()] == [["south"]]
    assert [session.gateway(name)["silent"] for name in ("north", "south")] == [False, True]
    sabotaged.delete(f"{session.path}/gateways/south")
    assert session.troubles() == {}


def test_a_node_is_overdue_after_its_max_silence(sabotaged):
    session = Watched(sabotaged)
    session.patch("/nodes", [{"id": node, "max_silence": 20 * MINUTE} for node in ("n3", "n4")])
    session.push(["n3"])  # and n4 never reports
    let_pass(sabotaged, 21 * MINUTE)
    assert session.troubles() == {}
    sabotaged.restart()
    let_pass(sabotaged, 5 * MINUTE)
    assert session.troubles() == {"overdue_nodes": "node 'n3' and 1 more are overdue"}
    assert metric(sabotaged, "loaded_sessions") == 0
    session.push(["n3"])
    assert session.troubles() == {"overdue_nodes": "node 'n4' is overdue"}
    assert [session.node(node).get("overdue") for node in ("n3", "n4")] == [None, True]
    session.patch("/nodes", {"id": "n4", "disabled": True})
    assert session.troubles() == {}


def test_a_node_is_overdue_by_the_interval_that_it_kept(sabotaged):
    session = Watched(sabotaged)
    for hour in range(12):
        session.push(["n0", "n1"] + ["n2"] * (hour < 6))
        session.push(["n0"])  # a burst says nothing of the wait for the next
        let_pass(sabotaged, HOUR)
        expected = {"overdue_nodes": "node 'n2' is overdue"} if hour >= 8 else {}
        if hour != 7:  # just three intervals
            assert {k: v for k, v in session.troubles().items() if k != "silent"} == expected
    session.push(["n2"])
    assert "overdue_nodes" not in session.troubles()


def test_lost_messages_and_jitter_make_no_node_overdue(sabotaged):
    session, chance = Watched(sabotaged), random.Random(2)
    for step in range(150):
        session.push([node for node in session.nodes if step < 4 or chance.random() > 0.03])
        sabotaged.orders.passed += int(15 * MINUTE * chance.uniform(0.8, 1.2))
    assert "overdue_nodes" not in dict(session.history())


def test_nodes_that_are_no_longer_asked_are_not_overdue(sabotaged):
    session = Watched(sabotaged)
    for step in range(20):
        session.push(session.ask(candidates=["n0", "n1"][: 2 if step < 6 else 1], count=2))
        let_pass(sabotaged, 10 * MINUTE)
    assert session.alerts() == []


def test_an_error_stuck_above_the_target(sabotaged):
    session = Watched(sabotaged).with_history()
    session.patch("", {"stop": {"target_sd": 1e-4}})
    for step in range(8):
        assert ("error_above_target" in session.troubles()) == (step >= 6)
        session.push()
        let_pass(sabotaged, 11 * MINUTE)
    session.patch("", {"stop": {"target_sd": 10}})
    assert "error_above_target" not in session.troubles()


def test_a_session_that_never_had_a_reading(sabotaged):
    session = Watched(sabotaged)
    let_pass(sabotaged, 59 * MINUTE)
    assert session.troubles() == {}
    let_pass(sabotaged, 2 * MINUTE)
    assert session.history() == [("no_readings", "open")]
    session.push()
    assert session.troubles() == {}


def test_replays_pauses_and_finished_surveys_are_not_silent(sabotaged):
    strict = {"node_defaults": {"max_silence": 60}}
    empty = Watched(sabotaged, clock="data")
    replay = Watched(sabotaged, clock="data", stop={"target_sd": 1e-6}, **strict)
    replay.tell(survey(list(replay.nodes)), "?gateway=g&next=1")
    paused, finished = Watched(sabotaged, **strict), Watched(sabotaged, stop={"max_readings": 12})
    for session in paused, finished:
        session.push(query="?gateway=g&next=1")
    paused.patch("", {"paused": True})
    let_pass(sabotaged, 30 * DAY)
    assert [session.troubles() for session in (empty, replay, paused, finished)] == [{}] * 4

    paused.patch("", {"paused": False})
    let_pass(sabotaged, MINUTE)
    assert sabotaged.get("/v1/alerts")["alerts"] == []
    let_pass(sabotaged, 2 * HOUR)
    assert paused.troubles().keys() == {"silent", "silent_gateways", "overdue_nodes"}


def test_silence_is_noticed_after_the_clock_is_set_back(sabotaged):
    sabotaged.orders.clock_shift = 365 * DAY
    session = Watched(sabotaged, node_defaults={"max_silence": HOUR})
    session.push(query="?gateway=g&next=1")
    let_pass(sabotaged, MINUTE)
    sabotaged.orders.clock_shift = 0
    let_pass(sabotaged, MINUTE)
    assert session.troubles() == {}
    let_pass(sabotaged, DAY)
    assert session.troubles().keys() == {"silent", "silent_gateways", "overdue_nodes"}


def test_a_session_forecasts_its_error_before_it_is_unloaded(start_sabotaged):
    daemon = start_sabotaged("--memory", 1)
    session = Watched(daemon).with_history()
    daemon.orders.clock_shift -= 9 * MINUTE  # its lull is then far off, however slow the test
    reviews = metric(daemon, "reviews_total")
    while not metric(daemon, "unloads_total"):
        Watched(daemon, clock="data").push()
    wait_until(
        lambda: query(daemon.db, "SELECT forecast_time FROM quantities WHERE session = 1")[0][0]
    )
    assert metric(daemon, "reviews_total") == reviews
    before = session.listed()["expected_error"]
    daemon.orders.error = errno.ENOSPC  # so no review can make one now
    daemon.orders.passed += DAY
    assert session.listed()["expected_error"] > 2 * before


def test_a_review_that_cannot_be_stored_is_tried_again(sabotaged):
    session = Watched(sabotaged)
    sabotaged.orders.error = errno.ENOSPC
    sabotaged.orders.passed += DAY
    wait_until(lambda: metric(sabotaged, "failed_reviews_total"), "the review")
    assert (session.troubles().keys(), session.alerts()) == ({"no_readings"}, [])
    sabotaged.orders.error = 0
    let_pass(sabotaged, 5 * MINUTE)
    assert session.history() == [("no_readings", "open")]


def test_a_session_that_is_being_moved_does_not_change(sabotaged):
    session = Watched(sabotaged)
    sabotaged.put(f"{session.path}/frozen")
    sabotaged.orders.passed += DAY
    wait_until(lambda: metric(sabotaged, "failed_reviews_total"), "the review")
    assert session.alerts() == []


def test_an_abandoned_session_is_woken_a_few_times_and_then_never(sabotaged):
    session = Watched(sabotaged).with_history().at_rest()
    session.serve()
    start = now(sabotaged)
    while now(sabotaged) < start + 1000 * DAY:
        let_pass(sabotaged, max(MINUTE, now(sabotaged) - start))
    assert 2 <= metric(sabotaged, "reviews_total") <= 6


def test_nodes_that_report_on_change_are_late_only_after_a_heartbeat(sabotaged):
    policy = {"delta": 0.5, "sample_interval": MINUTE, "heartbeat": 6 * HOUR}
    session = Watched(sabotaged, node_defaults={"report_on_change": policy})
    for _ in range(6):  # a busy spell, which would set a short patience
        session.push(query="?gateway=mast")
        let_pass(sabotaged, 5 * MINUTE)
    let_pass(sabotaged, 5 * HOUR)
    assert session.troubles() == {}
    assert "band" in session.node("n1")
    let_pass(sabotaged, 2 * HOUR)
    assert session.troubles().keys() == {"silent", "silent_gateways", "overdue_nodes"}
    assert "band" not in session.node("n1")


def test_nodes_that_were_told_to_slow_down_are_waited_for(sabotaged):
    session = Watched(sabotaged)
    for _ in range(5):
        session.push(query="?gateway=bridge")
        let_pass(sabotaged, 10 * MINUTE)
    for node in session.nodes:
        session.post("/commands", {"node": node, "interval": 2 * HOUR})
    let_pass(sabotaged, 5 * HOUR)
    assert session.troubles() == {}
    let_pass(sabotaged, 2 * HOUR)
    assert {"overdue_nodes", "silent_gateways"} <= session.troubles().keys()
