"""Leases, outages, dead nodes and long polls."""

import time
from concurrent.futures import ThreadPoolExecutor

from support.daemon import wait_until
from support.session import FIELD, IDS, NODES, T0, Session, seconds, survey


def test_gateways_that_ask_together_spread_out_and_keep_their_leases(daemon):
    session = Session(daemon)
    session.tell(survey(IDS[:6]))
    together = [a["node"] for a in session.get("/next", count=8)["assignments"]]
    replies = [session.next(f"g{i}")["assignments"] for i in range(8)]
    assert [reply[0]["node"] for reply in replies] == together  # each knows of those before it
    assert len(set(together)) == 8
    assert all(0 < a["gain"] < 1 and (a["reason"], a["cost"]) == ("gain", 1) for (a,) in replies)
    daemon.kill()
    daemon.start()
    assert [session.next(f"g{i}", time=T0 + 299)["assignments"] for i in range(8)] == replies
    assert session.ask("g0", count=3)[0] == together[0]
    assert session.get("/next")["assignments"][0]["node"] not in together


def test_count_and_candidates(daemon):
    session = Session(daemon)
    assert sorted(session.ask("a", count=5, candidates=IDS[:3])) == IDS[:3]
    assert session.ask("b", count=5, candidates=IDS[:4]) == [IDS[3]]
    assert session.ask("a", candidates=[IDS[9]]) == [IDS[9]]
    assert session.ask("c", candidates=[]) == []


def test_any_reading_of_a_node_ends_its_lease(daemon):
    session = Session(daemon)
    (node,) = session.ask("a", time=T0)
    reply = session.tell(survey([node]), "?gateway=b&next=2")
    assert session.gateway("a")["leases"] == []
    assert session.gateway("b")["leases"] == [a["node"] for a in reply["assignments"]]
    assert len(reply["assignments"]) == 2
    assert abs(seconds(session.gateway("b")["last_contact"]) - time.time()) < 120


def test_a_vanished_gateway_costs_its_nodes_nothing(daemon):
    session = Session(daemon)
    nodes = session.ask("gone", count=3, time=T0)
    daemon.restart()
    assert session.ask("other", candidates=nodes, time=T0 + 299) == []
    assert sorted(session.ask("other", count=3, candidates=nodes, time=T0 + 300)) == sorted(nodes)
    assert session.gateway("gone")["expired_leases"] == 3
    assert all("failures" not in session.node(node) for node in nodes)
    assert session.problems() == set()


def test_a_reading_after_its_lease_counts_and_is_marked_late(daemon):
    session = Session(daemon, clock="wall", lease_seconds=0.05)
    (node,) = session.ask()
    time.sleep(0.06)
    assert session.tell({"node": node, "value": 20}, "?gateway=g")["accepted"] == 1
    assert session.readings()[0]["flags"] == ["late"]
    assert session.gateway("g")["late_readings"] == 1


def test_a_dead_node_is_backed_off_probed_and_welcomed_back(daemon):
    nodes = [{**NODES[0], "importance": 1000}, *NODES[1:]]
    session, tries = Session(daemon, nodes=nodes), []
    session.tell(survey(IDS[1:25]))
    for minute in range(100):
        now = T0 + 60 * minute
        for assignment in session.next(time=now, candidates=["n0"])["assignments"]:
            tries.append((minute, assignment["reason"]))
            for _ in range(2):  # a report sent twice is one failure
                session.tell({"node": "n0", "error": "timeout"}, "?gateway=g")
    assert tries == [(0, "gain"), (1, "probe"), (5, "probe"), (21, "probe"), (85, "probe")]
    assert (session.node("n0")["state"], session.problems()) == ("dead", {"dead_nodes"})
    assert session.ask() != ["n0"]
    assert session.events("node_dead") == ["node 'n0' failed 3 times in a row: timeout"]
    session.tell(survey(["n0"], now))
    assert (session.node("n0")["state"], session.problems()) == ("ready", set())


def test_a_gateway_with_a_broken_radio_kills_no_node(daemon):
    session = Session(daemon, nodes=NODES[:4])
    for hour in range(10):
        failures = [
            {"node": node, "value": None} for node in session.ask(count=4, time=T0 + 3600 * hour)
        ]
        assert session.tell(failures, "?gateway=g")["failed"] == 4
    assert (session.gateway("g")["failing"], session.problems()) == (True, {"failing_gateways"})
    daemon.restart()
    assert (session.gateway("g")["failing"], session.problems()) == (True, {"failing_gateways"})
    session.tell(survey(["n0"], T0 + 36000), "?gateway=g")
    assert (session.gateway("g")["failing"], session.problems()) == (False, set())


def test_a_node_that_never_answers_is_not_asked_for_ever(daemon):
    session = Session(daemon)
    session.tell(survey())
    asked = [session.ask(time=T0 + 300 * step, candidates=["n30"]) for step in range(4)]
    assert asked == [["n30"], ["n30"], [], ["n30"]]
    assert session.node("n30")["expired_leases"] == 2


def test_a_gateway_is_given_only_what_it_reaches(daemon):
    session = Session(daemon)
    session.ask("south", candidates=[IDS[9]])
    daemon.put(f"{session.path}/gateways/south", {"reach": IDS[:4]})
    daemon.put(f"{session.path}/gateways/south", {"reach": ["nobody"]}, status=422)
    session.patch("/graph", {"retire": [IDS[0]]})
    daemon.restart()
    assert session.node(IDS[9])["state"] == "ready"
    assert session.get("/next", gateway="south")["assignments"][0]["node"] in IDS[1:4]
    assert sorted(session.ask("south", count=10)) == IDS[1:4]
    daemon.delete(f"{session.path}/gateways/south", status=204)
    daemon.restart()
    assert (session.get()["leases"], len(session.ask("south", count=10))) == (0, 10)


def start_polling(daemon, pool, session, **request):
    """Returns once the daemon has seen the poll."""
    body = {"gateway": "waiter", "wait": 100, **request}
    poll = pool.submit(daemon.client().request, "POST", f"{session.path}/next", body)
    wait_until(lambda: any(g["name"] == "waiter" for g in session.get("/gateways")["gateways"]))
    return poll


def test_a_long_poll_ends_when_there_is_work(daemon):
    session = Session(daemon, paused=True)
    with ThreadPoolExecutor() as pool:
        poll = start_polling(daemon, pool, session)
        session.tell(survey())
        assert not poll.done()
        session.patch("", {"paused": False})
        assert len(poll.result(30).json["assignments"]) == 1


def test_a_long_poll_ends_when_time_brings_work_or_runs_out(daemon):
    session = Session(daemon, clock="wall", nodes=NODES[:1], node_defaults={"min_interval": 1})
    session.tell({"node": "n0", "value": FIELD["n0"]})
    taken = seconds(session.node("n0")["last_time"])
    reply = session.next(wait=100)
    assert reply["assignments"][0]["node"] == "n0"
    assert 1 <= seconds(reply["time"]) - taken + 1e-6 < 50
    start = time.monotonic()
    assert session.ask("other", wait=0.1) == []
    assert time.monotonic() - start >= 0.1


def test_a_long_poll_ends_with_its_session_or_the_daemon(daemon):
    first, second = Session(daemon, paused=True), Session(daemon, paused=True)
    with ThreadPoolExecutor() as pool:
        polls = [start_polling(daemon, pool, session) for session in (first, second)]
        daemon.delete(first.path)
        assert polls[0].result(30).status == 404
        daemon.stop()
        assert polls[1].result(30).json["assignments"] == []
