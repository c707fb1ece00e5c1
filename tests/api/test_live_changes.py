"""Changing the graph and the settings of a running session."""

import pytest

from support.session import FIELD, IDS, NODES, T0, Session, smooth, survey


@pytest.fixture
def session(daemon):
    session = Session(daemon)
    session.tell(survey())
    return session


def test_adding_and_retiring_nodes_loses_no_reading(daemon, session):
    before, new = session.estimate(), {"id": "new", "x": 0.5, "y": 0.5}
    session.ask(candidates=["n7", "n30"], count=2)
    patch = {"nodes": [{**new, "cost": 2}], "retire": ["n7", "n31"], "note": "spring"}
    assert session.patch("/graph", patch)["version"] == 2
    daemon.kill()
    daemon.start()
    estimate = session.estimate()
    assert "n7" not in estimate
    assert estimate["new"]["mean"] == pytest.approx(smooth(new), abs=0.5)
    assert (session.node("new")["cost"], session.gateway("g")["leases"]) == (2, ["n30"])
    assert session.get("/nodes")["retired"] == ["n31", "n7"]
    assert session.get()["readings"] == 25

    assert session.post("/graph/rollback")["version"] == 3
    assert session.estimate() == before
    notes = [version["note"] for version in session.get("/graph/versions")["versions"]]
    assert notes == ["created", "spring", "rolled back to version 1"]
    assert session.get("/graph", version=2)["nodes"][-1] == new


def test_a_reading_on_its_way_from_a_retired_node_is_kept(daemon, session):
    session.patch("/graph", {"retire": ["n31"]})
    daemon.restart()
    assert session.tell(survey(["n31"]))["accepted"] == 1
    session.patch("/graph", {"nodes": [NODES[31]]})
    assert session.node("n31")["readings"] == 1
    assert session.estimate()["n31"]["mean"] == pytest.approx(FIELD["n31"], abs=0.1)


def test_a_moved_node_is_estimated_at_its_new_place(session):
    far = max(IDS[:25], key=lambda node: abs(FIELD[node] - FIELD["n30"]))
    session.patch("/graph", {"nodes": [{**NODES[IDS.index(far)], "id": "n30"}]})
    assert session.estimate()["n30"]["mean"] == pytest.approx(FIELD[far], abs=0.5)
    assert session.get("/graph")["edges_derived"]


@pytest.mark.parametrize("since", ["now", T0 - 1, None])
def test_a_moved_node_leaves_its_past_behind_unless_its_place_was_wrong(daemon, session, since):
    far = max(IDS[25:], key=lambda node: abs(FIELD[node] - FIELD["n3"]))
    before, there = session.estimate(), NODES[IDS.index(far)]
    move = {"nodes": [{"id": "n3", "x": there["x"], "y": there["y"] + 0.001}]}
    session.patch("/graph", move if since == "now" else move | {"since": since})
    daemon.restart()
    session.next(time=T0 + 1)
    former = session.get("/graph").get("former_places", [])
    assert [(p["id"], p["x"]) for p in former] == [("n3", NODES[3]["x"])] * (since is not None)
    then, now = session.estimate(time=T0), session.estimate()
    assert then["n3"]["mean"] == pytest.approx(FIELD["n3"], abs=0.7)
    if since == "now":
        assert then[far]["mean"] == pytest.approx(before[far]["mean"], abs=0.05)
        assert now["n3"]["mean"] == pytest.approx(now[far]["mean"], abs=0.05)
    else:
        assert now["n3"]["mean"] == pytest.approx(FIELD["n3"], abs=0.7)
    session.post("/graph/rollback")
    assert "former_places" not in session.get("/graph")


def test_a_former_place_is_not_picked_while_a_sensor_sits_out(session):
    session.tell(survey(IDS, T0 + 600, 0.1))
    session.patch("/graph", {"nodes": [{"id": "n3", "x": 0.5, "y": 0.5}]})
    assert session.tell({"node": "n5", "time": T0 + 1200, "value": 850})["held"] == 1
    assert sorted(session.ask(count=2 * len(IDS))) == sorted(IDS)


def test_edges_are_replaced_or_edited(daemon, session):
    chain = [{"source": a, "target": b} for a, b in zip(IDS, IDS[1:], strict=False)]
    assert daemon.put(f"{session.path}/graph", {"edges": chain})["edge_count"] == 39
    edits = [
        {"source": "n1", "target": "n0", "weight": 0},
        {"source": "n1", "target": "n2", "weight": 0.25},
    ]
    assert session.patch("/graph", {"edges": edits})["component_count"] == 2
    graph = session.get("/graph")
    assert (graph["nodes"], graph["edges"][0]) == (NODES, edits[1])
    assert daemon.put(f"{session.path}/graph", graph)["edge_count"] == 38


def test_a_bad_change_leaves_the_graph_alone(session):
    before = session.get("/estimate")
    for patch, cause in [
        ({}, "give"),
        ({"retire": ["nobody"]}, "nobody"),
        ({"retire": IDS}, "no nodes"),
        ({"nodes": [{"id": "new"}]}, "coordinates"),
        ({"nodes": [{**NODES[0], "cost": -1}]}, "cost"),
        ({"nodes": NODES[:1], "retire": ["n0"]}, "both"),
        ({"edges": [{"source": "n0", "target": "n1", "weight": -2}]}, "negative"),
    ]:
        assert cause in session.patch("/graph", patch, status=422)["detail"]
    session.post("/graph/rollback", status=409)
    session.post("/graph/rollback", {"version": 7}, status=404)
    assert session.get("/estimate") == before


def test_a_disabled_node_is_estimated_but_never_asked(session):
    (best,) = session.ask()
    session.patch("/nodes", {"id": best, "disabled": True})
    assert len(session.ask(count=40)) == 39
    assert (best in session.estimate(), session.node(best)["state"]) == (True, "disabled")


def test_a_forced_node_goes_first_until_it_answers(session):
    session.patch("", {"stop": {"target_sd": 1000}, "node_defaults": {"min_interval": 600}})
    session.patch("/nodes", {"id": "n3", "forced": True})
    assert [(a["node"], a["reason"]) for a in session.next()["assignments"]] == [("n3", "forced")]
    assert session.tell(survey(["n3"], T0 + 1), "?gateway=g&next=1")["done"]


def test_a_paused_session_takes_readings_and_assigns_nothing(daemon, session):
    session.patch("", {"paused": True})
    daemon.restart()
    assert daemon.get("/v1/sessions")["sessions"][0]["state"] == "paused"
    reply = session.tell(survey(IDS[25:]), "?next=1")
    assert (reply["accepted"], reply["assignments"], reply["done"]) == (15, [], False)
    assert session.patch("", {"paused": None})["state"] == "sampling"


def test_settings_merge_and_a_new_preset_rebuilds_the_model(daemon, session):
    session.patch("", {"stop": {"target_sd": 0.01, "max_readings": 99}})
    stop = session.patch("", {"stop": {"target_sd": None}})["settings"]["stop"]
    assert stop == {"target_sd": None, "max_readings": 99, "variance_ratio": None}
    session.patch("", {"model": {"preset": "paper", "filter": {"polynomial": [0]}}}, status=422)

    paper = Session(daemon, model={"preset": "paper"})
    paper.tell(survey())
    session.patch("", {"model": {"preset": "paper"}})
    daemon.restart()
    assert session.estimate() == paper.estimate()
    assert (
        Session(daemon, **session.get()["settings"]).get()["settings"] == session.get()["settings"]
    )
