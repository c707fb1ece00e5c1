"""Creating sessions, their settings and stopping rules, and what is refused."""

import math

import pytest

from support.session import FIELD, IDS, NODES, T0, Session, scatter, survey

PAPER = {"preset": "paper"}
ANOMALY = {node: value - 20 for node, value in FIELD.items()}


def test_the_same_body_again_is_fine_and_another_conflicts(daemon):
    path, body = "/v1/sessions/farm", {"nodes": NODES, "stop": {"target_sd": 0.5}}
    assert daemon.put(path, body, status=201)["state"] == "warming_up"
    daemon.patch(path, {"paused": True})
    daemon.restart()
    daemon.put(path, {"clock": "wall", **dict(reversed(body.items()))}, status=200)
    daemon.put(path, {**body, "stop": {"target_sd": 0.6}}, status=409)
    daemon.put(path, {**body, "nodes": NODES[1:]}, status=409)
    assert daemon.get(path)["settings"]["paused"]


def test_sessions_are_listed_in_pages_and_deleted_whole(daemon):
    for name in "cab":
        Session(daemon, name).tell(survey())
    first = daemon.get("/v1/sessions?limit=2")
    assert [(s["id"], s["readings"]) for s in first["sessions"]] == [("a", 25), ("b", 25)]
    rest = daemon.get(f"/v1/sessions?cursor={first['next_cursor']}")
    assert ([s["id"] for s in rest["sessions"]], rest["next_cursor"]) == (["c"], None)

    daemon.get("/v1/sessions/b/next")
    daemon.delete("/v1/sessions/b", status=204)
    for view in ("", "/next", "/readings"):
        daemon.get(f"/v1/sessions/b{view}", status=404)
    again = Session(daemon, "b", nodes=NODES[:30])
    assert again.tell(survey())["accepted"] == 25
    daemon.restart()
    assert [s["node_count"] for s in daemon.get("/v1/sessions")["sessions"]] == [40, 30, 40]


BAD_BODIES = [
    ({"stop": {"target": 1}}, "stop.target"),
    ({"stop": {"target_sd": 0}}, "stop.target_sd"),
    ({"stop": {"max_readings": 2.5}}, "stop.max_readings"),
    ({"stop": 5}, "stop"),
    ({"clok": "data"}, "clok"),
    ({"clock": "sun"}, "wall, data"),
    ({"strategy": "threshold"}, "threshold"),
    ({"model": {"filter": {"cutoff": 0.2}}}, "paper"),
    ({"model": {**PAPER, "filter": {"polynomial": [0, 1]}}}, "gain"),
    ({"model": {**PAPER, "filter": {"polynomial": ["1"]}}}, "polynomial"),
    ({"model": {**PAPER, "filter": {"numerator": [1]}}}, "denominator"),
    ({"model": {**PAPER, "filter": {"polynomial": [1], "order": 2}}}, "one of"),
    ({"valid_range": {"min": 5, "max": 1}}, "valid_range"),
    ({"time_zone": "Mars/Olympus"}, "time_zone"),
    ({"node_defaults": {"min_interval": 60, "max_silence": 30}}, "max_silence"),
    ({"nodes": [{"id": "a", "cost": 0}]}, "node 'a': cost"),
    ({"nodes": [{"id": "a"}, {"id": "a"}]}, "twice"),
    ({"nodes": []}, "no nodes"),
    ({"edges": [{"source": "n0", "target": "n1", "weight": -1}]}, "negative"),
    ({"edges": [{"source": "n0", "target": "nobody"}]}, "nobody"),
]


def test_a_bad_body_is_refused_by_name_and_creates_nothing(daemon):
    for change, cause in BAD_BODIES:
        problem = daemon.put("/v1/sessions/s", {"nodes": NODES, **change}, status=422)
        assert cause in problem["detail"], change
    assert "line 1" in daemon.put("/v1/sessions/s", b'{"nodes": [', status=400)["detail"]
    daemon.put("/v1/sessions/s", [], status=422)
    assert "session id" in daemon.put("/v1/sessions/.s", {"nodes": NODES}, status=422)["detail"]
    assert daemon.get("/v1/sessions")["sessions"] == []


def test_a_bad_request_changes_nothing(daemon):
    session = Session(daemon)
    before = session.get()
    for body, cause in [
        ({"count": -1}, "count"),
        ({"gatway": "g"}, "gatway"),
        ({"gateway": ""}, "name"),
        ({"candidates": ["nobody"]}, "nobody"),
        ({"candidates": "n1"}, "array"),
        ({"time": "2300-01-01"}, "time"),
    ]:
        assert cause in session.post("/next", body, status=422)["detail"]
    assert "targt_sd" in session.patch("", {"stop": {"targt_sd": None}}, status=422)["detail"]
    assert "tiem" in daemon.get(f"{session.path}/estimate?tiem=1", status=422)["detail"]
    assert session.get() == before
    assert session.get("/gateways")["gateways"] == []


def test_limits_on_sessions_and_on_parsing(start_daemon):
    daemon = start_daemon("--max-sessions", 1)
    session = Session(daemon)
    assert "at most 1" in daemon.put("/v1/sessions/b", {"nodes": NODES}, status=413)["detail"]
    assert "too many" in session.tell(b"[" + b"{}," * 4_000_000 + b"{}]", status=413)["detail"]


@pytest.mark.parametrize(
    "given",
    [
        {"polynomial": [0.02, 0.1]},
        {"numerator": [0.05, 1], "denominator": [1, 1], "laplacian": "normalised"},
        {"cutoff": 0.2, "order": 4, "floor": 0.01},
    ],
)
def test_each_kind_of_filter_maps_the_field(daemon, given):
    session = Session(daemon, model={**PAPER, "filter": given})
    for step in range(30):
        session.sample(T0 + step, field=ANOMALY)
    spread = math.sqrt(sum(value**2 for value in ANOMALY.values()) / len(IDS))
    assert session.error(ANOMALY) < 0.5 * spread
    assert given.items() <= session.get()["settings"]["model"]["filter"].items()


def test_max_readings_counts_those_on_their_way(daemon):
    session = Session(daemon, stop={"max_readings": 5})
    session.tell(survey(IDS[:2]))
    leased = session.ask("a", count=2) + session.ask("b", count=4)
    assert len(leased) == 3
    waiting = session.next("c")
    assert (waiting["assignments"], waiting["done"], waiting["ask_again_in"]) == ([], False, 300)
    session.tell(survey(leased, T0 + 1))
    final = session.next("c")
    assert (final["done"], final["ask_again_at"]) == (True, None)
    assert session.get("/snapshots")["snapshots"][-1]["cause"] == "stop"


def readings_until_done(session, field):
    for count in range(200):
        nodes = session.ask(time=T0)
        if not nodes:
            return count
        session.tell({"node": nodes[0], "value": field[nodes[0]], "time": T0, "id": str(count)})
    return math.inf


def test_the_target_is_met_at_the_same_point_in_any_unit(daemon):
    counts = set()
    for scale, offset in ((1, 0), (40, 101325), (1e-9, 0)):
        session = Session(daemon, stop={"target_sd": 0.3 * scale})
        field = {node: offset + scale * value for node, value in FIELD.items()}
        counts.add(readings_until_done(session, field))
        assert session.get()["expected_error"] <= 0.3 * scale
        assert session.error(field) < 0.6 * scale
    assert len(counts) == 1
    assert 3 < counts.pop() < len(IDS)


def test_the_published_stopping_rule(daemon):
    session = Session(daemon, model=PAPER, stop={"variance_ratio": 0.05})
    assert readings_until_done(session, ANOMALY) < 200
    assert session.get()["fit"]["variance_ratio"] <= 0.05


def test_nothing_is_claimed_from_no_reading_one_or_equal_ones(daemon):
    session = Session(daemon, stop={"target_sd": 1e6})
    for count in (0, 1, 30):
        session.tell([{"node": node, "value": 0, "time": T0} for node in IDS[:count]])
        status, reply = session.get(), session.get("/next")
        assert (status["state"], status["expected_error"]) == ("warming_up", None)
        assert len(reply["assignments"]) == 1
        assert all(node["sd"] > 0 for node in session.estimate().values())


def test_islands_and_lone_nodes_are_each_sampled(daemon):
    pairs = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (3, 3), (1, 0)]
    edges = [{"source": IDS[a], "target": IDS[b]} for a, b in pairs]
    session = Session(daemon, nodes=[{"id": node} for node in IDS[:7]], edges=edges)
    tidied = [session.created[k] for k in ("component_count", "self_loops_dropped", "edges_merged")]
    assert tidied == [3, 1, 1]
    assert {IDS.index(node) // 3 for node in session.ask(count=4)} == {0, 1, 2}


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_the_scale_of_a_bipartite_graphs_weights_does_not_matter(daemon, preset):
    maps = []
    for weight in (1, 1e9):
        edges = [{"source": a, "target": b, "weight": weight} for a in IDS[:4] for b in IDS[4:9]]
        nodes = [{"id": node} for node in IDS[:9]]
        session = Session(daemon, nodes=nodes, edges=edges, model={"preset": preset})
        session.tell(survey(IDS[2:7]))
        maps.append([node[k] for node in session.estimate().values() for k in ("mean", "sd")])
    assert maps[1] == pytest.approx(maps[0], rel=1e-4)


@pytest.mark.parametrize("strategy", ["variance", "random", "round_robin", "spectral_proxy"])
def test_a_strategy_repeats_its_picks(daemon, strategy):
    def picks():
        session = Session(daemon, nodes=NODES[:12], strategy=strategy)
        return [session.sample(T0 + step)[0] for step in range(12)]

    first = picks()
    assert first == picks()
    assert len(set(first)) >= (12 if strategy == "round_robin" else 5)


def test_idle_sessions_unload_and_come_back_the_same(start_daemon):
    daemon = start_daemon("--memory", 1)
    sessions = [Session(daemon, nodes=scatter(300)) for _ in range(4)]
    answers = []
    for session in sessions:
        session.tell(survey())
        answers.append((session.ask(count=2), session.get("/estimate", layout="columns")))
    for session, answer in zip(sessions, answers, strict=True):
        assert (session.ask(count=2), session.get("/estimate", layout="columns")) == answer
    assert "\nsonde_session_unloads_total 0" not in daemon.get("/metrics")


def test_a_remembered_reply_never_hides_a_change_unless_asked_to(daemon):
    session = Session(daemon)
    session.tell(survey())
    first = session.get("/next")["assignments"][0]["node"]
    assert session.get("/next", count=2) != session.get("/next")
    session.tell(survey([first], T0 + 1))
    assert session.get("/next", max_age=3600)["assignments"][0]["node"] == first
    assert session.get("/next")["assignments"][0]["node"] != first


def test_stored_views_answer_304_until_the_session_changes(daemon):
    session = Session(daemon)
    path = f"{session.path}/readings"
    known = {"If-None-Match": daemon.request("GET", path).headers["ETag"]}
    assert daemon.request("GET", path, headers=known).status == 304
    session.tell(survey())
    assert daemon.request("GET", path, headers=known).status == 200


def test_a_second_daemon_on_the_file_refuses_to_start(daemon):
    second = daemon.sonde("serve", "--listen", "127.0.0.1:0", "--db", daemon.db, status=1)
    assert "in use by another sonde" in second.stderr
    assert Session(daemon).tell(survey())["accepted"] == 25
