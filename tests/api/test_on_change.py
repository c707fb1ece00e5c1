"""Nodes that report on change: the bands that their silence gives, and what ends them."""

import math
import random

import numpy as np
import pytest

from support.load import query
from support.record import record_of
from support.session import FIELD, IDS, NODES, T0, Session, seconds, smooth, survey

POLICY = {"delta": 0.2, "sample_interval": 60, "heartbeat": 3600}
OPEN, KEPT, CUT, LOST, CONTRADICTED = range(5)


def declared(daemon, policy=POLICY, **spec):
    session = Session(daemon, node_defaults={"report_on_change": policy}, **spec)
    session.tell(survey(IDS))
    return session


def say(session, after, change=0.0, node="n1", **more):
    value = None if change is None else FIELD[node] + change
    return session.tell({"node": node, "time": T0 + after, "value": value, **more})


def spans(daemon, node="n1"):
    """From, until and how it ended, in seconds after T0."""
    sql = f"SELECT since - {T0}, until - {T0}, ending FROM bands WHERE node = '{node}'"
    return [
        (since, None if end == OPEN else until, end) for since, until, end in query(daemon.db, sql)
    ]


def test_a_band_holds_from_the_next_reading_on(daemon):
    session = Session(daemon)
    session.tell(survey(IDS))
    session.patch("/nodes", {"id": "n1", "report_on_change": POLICY})
    assert session.node("n1")["report_on_change"] == POLICY
    assert "band" not in session.node("n1")
    say(session, 60)
    say(session, 60, node="n2")
    band = session.node("n1")["band"]
    assert (band["low"], band["high"]) == pytest.approx((FIELD["n1"] - 0.2, FIELD["n1"] + 0.2))
    assert seconds(band["since"]) == T0 + 60
    assert 3600 < seconds(band["until"]) - T0 - 60 < 4000
    assert "band" not in session.node("n2")


def test_a_count_of_0_only_moves_the_clock(daemon):
    session = Session(daemon)
    reply = session.next("clock", count=0, time=T0, wait=30)
    assert (reply["assignments"], seconds(session.get()["time"])) == ([], T0)
    assert session.get("/gateways")["gateways"] == []


@pytest.mark.parametrize(
    ("act", "expected"),
    [
        (lambda s: say(s, 600, 0.2), [(0, 600, KEPT), (600, None, OPEN)]),
        (lambda s: say(s, 3600), [(0, 3600, KEPT), (3600, None, OPEN)]),
        (lambda s: say(s, 600, 0.1), [(0, 600, CONTRADICTED), (600, None, OPEN)]),
        (
            lambda s: (s.patch("/nodes", {"id": "n1", "forced": True}), say(s, 600, 0.1)),
            [(0, 600, KEPT), (600, None, OPEN)],
        ),
        (lambda s: say(s, 600, None), [(0, 600, CUT)]),
        (lambda s: (say(s, 600, None), say(s, 900)), [(0, 600, CUT), (900, None, OPEN)]),
        (lambda s: s.next(count=0, time=T0 + 4000), [(0, 3842, LOST)]),
        (
            lambda s: (s.next(count=0, time=T0 + 4000), say(s, 3600)),
            [(0, 3600, KEPT), (3600, None, OPEN)],
        ),
        (
            lambda s: (say(s, 900, None), say(s, 600, 0.3)),
            [(0, 600, KEPT), (600, 900, CUT)],
        ),
        (
            lambda s: (
                say(s, 60, 0.2, frame=7),
                say(s, 120, 0.4, frame=9),
                say(s, 180, 0.4, frame=10),
            ),
            [(0, 60, KEPT), (60, 120, LOST), (120, 180, KEPT), (180, None, OPEN)],
        ),
        (
            lambda s: (
                s.next(count=0, time=T0 + 600),
                s.patch("", {"node_defaults": {"report_on_change": {"delta": 0.5}}}),
            ),
            [(0, 600, CUT)],
        ),
        (
            lambda s: (
                s.next(count=0, time=T0 + 600),
                s.patch("/nodes", {"id": "n1", "report_on_change": False}),
                say(s, 700),
            ),
            [(0, 600, CUT)],
        ),
        (lambda s: s.patch("/nodes", {"id": "n1", "report_on_change": POLICY}), [(0, None, OPEN)]),
        (
            lambda s: (
                s.next(count=0, time=T0 + 600),
                s.patch("/nodes", {"id": "n1", "verdict": "broken"}),
            ),
            [(0, 600, CUT)],
        ),
        (
            lambda s: (
                s.next(count=0, time=T0 + 600),
                s.patch("/graph", {"nodes": [{"id": "n1", "x": 0, "y": 0}], "since": T0 + 300}),
            ),
            [(0, 300, CUT)],
        ),
        (
            lambda s: s.patch("/graph", {"nodes": [{"id": "n1", "x": 0, "y": 0}], "since": None}),
            [(0, None, OPEN)],
        ),
    ],
    ids=[
        "change",
        "heartbeat",
        "contradiction",
        "answer",
        "failure",
        "recovery",
        "missed",
        "delayed",
        "late",
        "frames",
        "new_delta",
        "exempt",
        "same_policy",
        "broken",
        "moved",
        "place_corrected",
    ],
)
def test_how_a_band_ends(daemon, act, expected):
    session = declared(daemon)
    act(session)
    assert spans(daemon) == expected
    assert ("band" in session.node("n1")) == (expected[-1][2] == OPEN)


def test_a_lorawan_frame_counter_voids_a_band(daemon):
    session = declared(daemon, unit="°C")
    for after, frame in (60, 4), (120, 6):
        uplink = {"deviceInfo": {"deviceName": "n1"}, "fPort": 1, "fCnt": frame, "time": T0 + after}
        session.post("/webhook", uplink | {"object": {"temperature": FIELD["n1"] + after / 250}})
    assert spans(daemon)[1] == (60, 120, LOST)


def test_a_direction_inside_its_band_across_north_contradicts_it(daemon):
    policy = {"report_on_change": POLICY | {"delta": 10}}
    session = Session(daemon, model={"period": 360}, node_defaults=policy)
    for after, value in (0, 356), (600, 2), (1200, 350):
        session.tell({"node": "n1", "time": T0 + after, "value": value})
    assert spans(daemon) == [(0, 600, CONTRADICTED), (600, 1200, KEPT), (1200, None, OPEN)]


@pytest.mark.parametrize("restarts", [False, True])
def test_retracting_a_reading_from_the_future_opens_the_bands_again(daemon, restarts):
    session = declared(daemon)
    say(session, 1e6, node="n2")
    assert spans(daemon) == [(0, 3842, LOST)]
    if restarts:
        daemon.restart()
    session.post("/retract", {"node": "n2", "from": T0 + 9e5})
    session.estimate()
    assert "band" in session.node("n1")
    say(session, 600, 0.3, node="n2")
    assert spans(daemon) == [(0, None, OPEN)]
    assert spans(daemon, "n2") == [(0, 600, KEPT), (600, None, OPEN)]


def test_a_reading_outside_the_map_gives_no_band(daemon):
    session = declared(daemon)
    assert say(session, 60, 500)["held"] == 1
    assert "band" not in session.node("n1")
    session.post("/retract", {"node": "n2"})
    assert "band" not in session.node("n2")
    session.post("/restore", {"node": "n2"})
    assert "band" in session.node("n2")


@pytest.mark.parametrize(
    ("count", "query", "bands"), [(20, "?gateway=g", 0), (2, "", 0), (2, "?gateway=g", 2)]
)
def test_a_table_is_history_unless_it_is_a_gateways_and_small(daemon, count, query, bands):
    session = Session(daemon, node_defaults={"report_on_change": POLICY})
    rows = [[T0 + 60 * k, *(FIELD[n] + k / 100 for n in IDS)] for k in range(count)]
    table = "\n".join(",".join(map(str, row)) for row in [["time", *IDS], *rows])
    session.tell(table, query, content_type="text/csv")
    assert len(spans(daemon)) == bands


def truth(node, k):
    return smooth(node, 2 * math.sin(k / 25)) + 0.5 * math.sin(k / 9 + 20 * node["x"])


def messages(steps, delta=0.2, first=0):
    last = {}
    for k in range(first, first + steps):
        for node in NODES:
            if not abs(truth(node, k) - last.get(node["id"], math.inf)) < delta:
                last[node["id"]] = truth(node, k)
                yield {"node": node["id"], "time": T0 + 60 * k, "value": last[node["id"]]}


def test_silence_keeps_the_map_in_its_bands_through_a_crash_and_a_rebuild(daemon):
    session = Session(daemon, node_defaults={"report_on_change": POLICY})
    plain = Session(daemon)
    sent = list(messages(30))
    # One node goes on, or the silence would look like an outage.
    last = sent[-1]
    for k, time in enumerate(range(int(last["time"]) + 60, int(T0) + 3000, 60), 1):
        sent.append({**last, "time": time, "value": last["value"] + 0.21 * (k % 2)})
    for own in session, plain:
        own.tell(sent)
        own.next(count=0, time=T0 + 3000)

    def strays(own):
        estimate = own.estimate()
        return sum(abs(estimate[n["id"]]["mean"] - n["last_value"]) > 0.2 for n in nodes)

    nodes, before = session.get("/nodes")["nodes"], session.estimate()
    assert strays(session) == 0
    assert session.get()["expected_error"] < 0.2 < plain.get()["expected_error"]
    daemon.kill()
    daemon.start()
    for node, now in session.estimate().items():
        assert now == pytest.approx(before[node], rel=1e-3)
    session.patch("/graph", {"nodes": [{"id": "new", "x": 0.5, "y": 0.5}]})
    assert session.get("/nodes")["nodes"][:-1] == nodes
    assert strays(session) == 0


@pytest.mark.parametrize("apart", [0, 0.001])
def test_a_backlog_dated_by_its_arrival_does_not_pass_for_calm(daemon, apart):
    """The pause is too short to be an outage by its length."""
    nodes, away, back = NODES[:4], 150, 175
    session = Session(daemon, nodes=nodes, node_defaults={"report_on_change": POLICY})
    sent = [m for m in messages(back + 1) if m["node"] in IDS[:4]]
    prompt = [m for m in sent if m["time"] < T0 + 60 * away]
    session.tell(prompt)
    backlog = enumerate(sent[len(prompt) :])
    session.tell([m | {"time": T0 + 60 * back + k * apart} for k, m in backlog])
    record = record_of(session, **{"from": T0 + 60 * away, "to": T0 + 60 * back, "step": 60})
    values = np.array([[truth(node, k) for node in nodes] for k in range(away, back)])
    assert np.mean((record["lower"] <= values) & (values <= record["upper"])) > 0.9


def test_the_present_map_follows_the_day_between_two_samples(daemon):
    nodes, end = NODES[:8], 10 * 86400
    session = Session(daemon, nodes=nodes)

    def value(node, after):
        return smooth(node, after / 1e5) + 5 * math.sin(2 * math.pi * after / 86400)

    noise = random.Random(1)
    rows = [
        f"{node['id']},{T0 + after},{value(node, after) + noise.gauss(0, 0.03)}\n"
        for after in range(0, end, 1800)
        for node in nodes
    ]
    session.post("/readings", "node,time,value\n" + "".join(rows), "text/csv")
    policy = {"delta": 0.5, "sample_interval": 3600, "heartbeat": 86400}
    session.patch("/nodes", [{"id": node, "report_on_change": policy} for node in IDS[:3]])
    session.tell([{"node": n["id"], "time": T0 + end, "value": value(n, end)} for n in nodes])
    session.estimate()
    session.next(count=0, time=T0 + end + 850)
    estimate = session.estimate()
    for node in nodes:
        assert estimate[node["id"]]["mean"] == pytest.approx(value(node, end + 850), abs=0.15)


def test_a_late_failure_of_an_ended_band_shows_in_the_present_map(daemon):
    maps = []
    for looks_before in True, False:
        session = declared(daemon)
        say(session, 600, 0.3)
        session.next(count=0, time=T0 + 660)
        if looks_before:
            session.estimate()
        say(session, 60, None)
        maps.append(session.estimate()["n1"])
    assert maps[0] == pytest.approx(maps[1])


def test_a_silent_node_is_asked_only_if_its_band_is_too_wide(daemon):
    session = declared(daemon)
    session.patch("/nodes", {"id": "n1", "report_on_change": False})
    assert [a["node"] for a in session.get("/next", count=5)["assignments"]] == ["n1"]
    reply = session.next(candidates=["n2"])
    assert reply["assignments"] == []
    assert session.ask(candidates=["n2"], time=seconds(reply["ask_again_at"])) == ["n2"]
    say(session, 3900, node="n3")
    session.patch("", {"stop": {"target_sd": 1e-4}})
    assert session.ask(candidates=["n3"]) == ["n3"]


def test_heartbeats_of_one_value_are_not_stuck(daemon):
    for policy, suspect in (False, "stuck"), (POLICY | {"heartbeat": 60}, None):
        session = Session(daemon, node_defaults={"report_on_change": policy})
        noise = random.Random(1)
        for k in range(16):
            values = {n: FIELD[n] + 0.012 * k + noise.gauss(0, 0.003) for n in IDS} | {
                "n1": FIELD["n1"]
            }
            session.tell([{"node": n, "time": T0 + 60 * k, "value": v} for n, v in values.items()])
        assert session.node("n1")["suspect"] == suspect


def test_each_quantity_has_its_own_delta(daemon):
    session = Session(daemon, node_defaults={"report_on_change": POLICY})
    session.patch("/nodes", {"id": "n2", "report_on_change": {"delta": 0.3}})
    session.patch("", {"quantities": {"t": {"was": "value"}, "h": {}, "v": {}}})
    session.patch("", {"node_defaults": {"report_on_change": {"delta": {"h": 5}}}})
    assert session.node("n2")["report_on_change"] == POLICY | {"delta": {"t": 0.3, "h": 5}}
    for after, h in (0, 60), (600, 66):
        session.tell({"node": "n1", "time": T0 + after, "values": {"t": 20, "h": h, "v": 3}})
    assert spans(daemon) == [(0, 600, KEPT), (600, None, OPEN)] * 2
    sensors = session.node("n1")["quantities"]
    assert [own.get("band", {}).get("high") for own in sensors.values()] == [20.2, 71, None]
    session.tell({"node": "n1", "time": T0 + 900, "quantity": "h", "value": None})
    assert ["band" in own for own in session.node("n1")["quantities"].values()] == [
        True,
        False,
        False,
    ]


def test_a_dropped_quantity_takes_its_delta_with_it(daemon):
    defaults = {"report_on_change": POLICY | {"delta": {"t": 0.2, "h": 5}}}
    session = Session(daemon, quantities={"t": {}, "h": {}}, node_defaults=defaults)
    session.patch("/nodes", {"id": "n2", "report_on_change": {"delta": {"t": 0.3, "h": 2}}})
    session.patch("", {"quantities": {"h": None}})
    session.patch("", {"node_defaults": {"report_on_change": {"heartbeat": 7200}}})
    session.patch("", {"quantities": {"h": {}}})
    deltas = [session.node(node)["report_on_change"]["delta"] for node in ("n1", "n2")]
    assert deltas == [{"t": 0.2}, {"t": 0.3}]


def test_a_quiet_quantity_is_lacking_only_after_its_heartbeat(daemon):
    policy = POLICY | {"delta": {"t": 0.2, "h": 5}}
    session = Session(
        daemon, quantities={"t": {}, "h": {}}, node_defaults={"report_on_change": policy}
    )
    session.tell({"node": "n1", "time": T0, "values": {"t": 20, "h": 60}})
    for k in range(1, 8):
        session.tell({"node": "n1", "time": T0 + 600 * k, "values": {"t": 20 + k / 4}})
        assert session.node("n1")["quantities"]["h"].get("lacking", False) == (k == 7)


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ({"delta": {"a": 1}, "heartbeat": 60}, "sample_interval is missing"),
        (POLICY, "by quantity"),
        (POLICY | {"delta": {"c": 1}}, "no quantity 'c'"),
        (POLICY | {"delta": {"a": 0}}, "delta.a must be"),
        (POLICY | {"delta": {"a": 1}, "heartbeat": 1}, "below sample_interval"),
        (True, "must be a JSON object"),
    ],
)
def test_a_bad_policy_is_refused_wherever_it_is_given(daemon, policy, words):
    both = {"quantities": {"a": {}, "b": {}}}
    session, given = Session(daemon, **both), {"report_on_change": policy}
    node = {"id": "n1", "x": 0, "y": 0, **given}
    for reply in (
        daemon.put("/v1/sessions/bad", {"nodes": [node], **both}, status=422),
        daemon.put(
            "/v1/sessions/bad", {"nodes": NODES, "node_defaults": given, **both}, status=422
        ),
        session.patch("", {"node_defaults": given}, status=422),
        session.patch("/nodes", {"id": "n1", **given}, status=422),
        session.patch("/graph", {"nodes": [node]}, status=422),
    ):
        assert words in reply["detail"]


def test_a_nodes_own_policy_is_kept(daemon):
    session = Session(daemon, nodes=[NODES[0] | {"report_on_change": POLICY}, *NODES[1:]])
    session.patch("/graph", {"nodes": [{"id": "new", "x": 1, "y": 1, "report_on_change": POLICY}]})
    daemon.restart()
    own = [n["id"] for n in session.get("/nodes")["nodes"] if n.get("report_on_change") == POLICY]
    assert own == ["n0", "new"]


def test_an_undeclared_delta_is_told_until_it_is_declared(daemon):
    session = Session(daemon)
    session.tell(list(messages(200)))
    (problem,) = (p for p in session.get()["problems"] if p["kind"] == "undeclared_delta")
    assert "about 0.2;" in problem["detail"]
    session.patch("", {"node_defaults": {"report_on_change": POLICY}})
    assert "undeclared_delta" not in session.problems()


@pytest.mark.parametrize("digits", [1, 6])
def test_uneven_samples_show_no_delta(daemon, digits):
    session, draw = Session(daemon), random.Random(2).random
    cells = [(k, node) for k in range(200) for node in NODES if draw() < 0.2]
    session.tell(
        [
            {"node": n["id"], "time": T0 + 60 * k, "value": round(truth(n, k), digits)}
            for k, n in cells
        ]
    )
    assert "undeclared_delta" not in session.problems()


def test_a_plan_gives_a_policy_for_a_budget_or_a_target(daemon):
    session = Session(daemon)
    daemon.get(f"{session.path}/plan?mode=on_change&target_sd=1", status=409)
    rows = [[T0 + 60 * k, *(truth(node, k) for node in NODES)] for k in range(300)]
    table = "\n".join(",".join(map(str, row)) for row in [["time", *IDS], *rows])
    session.tell(table, content_type="text/csv")
    session.patch("/nodes", {"id": "n1", "max_silence": 120})
    plan = session.get("/plan", mode="on_change", readings_per_day=10_000)
    assert plan["sample_interval"] == 60
    assert [node["heartbeat"] for node in plan["nodes"][:2]] == [plan["heartbeat"], 120]
    assert 9000 < plan["readings_per_day"] <= 10_000
    finer = session.get("/plan", mode="on_change", target_sd=plan["expected_error"] / 2)
    assert finer["delta"] < plan["delta"]
    policy = {name: finer[name] for name in POLICY}
    session.patch("", {"node_defaults": {"report_on_change": policy}})


def test_past_maps_see_the_bands(daemon):
    session, plain = Session(daemon, node_defaults={"report_on_change": POLICY}), Session(daemon)
    sent = [m for m in messages(60) if m["node"] != "n1" or m["time"] == T0]
    for own in session, plain:
        own.tell(sent)
        own.patch("/nodes", {"id": "n1", "report_on_change": False})
    first = truth(NODES[1], 0)
    time = T0 + 60 * max(range(50), key=lambda k: abs(truth(NODES[1], k) - first))
    kept = session.estimate(time=time)["n1"]["mean"]
    assert abs(kept - first) < 0.25 < abs(plain.estimate(time=time)["n1"]["mean"] - first)
    daemon.restart()
    assert session.estimate(time=time)["n1"]["mean"] == pytest.approx(kept, abs=0.01)


def test_a_record_shows_no_change_before_its_time(daemon):
    """Thermostats switch within minutes of each other, and are silent for hours."""
    nodes, rows = NODES[:16], np.arange(576)[:, None]
    draw = np.random.default_rng(3)
    on, off = draw.integers(84, 96, 16), draw.integers(216, 228, 16)
    values = 20 + draw.random(16).round(1) + 3 * ((rows % 288 > on) & (rows % 288 < off))
    policy = {"delta": 0.5, "sample_interval": 300, "heartbeat": 86400}
    session = Session(daemon, nodes=nodes, node_defaults={"report_on_change": policy})
    for k, i in np.argwhere(np.diff(values, axis=0, prepend=0)).tolist():
        session.tell({"node": IDS[i], "time": T0 + 300 * k, "value": values[k, i]})
    session.next(count=0, time=T0 + 300 * 576)
    record = record_of(session, **{"from": T0, "to": T0 + 300 * 576, "step": 300})
    assert np.maximum(record["lower"] - values, values - record["upper"]).max() < 0.5


def test_a_forecast_is_no_surer_than_the_silence_that_it_starts_from(daemon):
    nodes = NODES[:16]
    x, y = (np.array([node[axis] for node in nodes]) for axis in "xy")
    policy = {"delta": 0.5, "sample_interval": 300, "heartbeat": 21600}
    session = Session(daemon, nodes=nodes, node_defaults={"report_on_change": policy})
    sent, inside = np.zeros(16), []
    for k in range(576):
        now, values = T0 + 300 * k, 20 + 2 * x + 3 * np.sin(2 * np.pi * k / 288 + y / 2)
        if changed := np.flatnonzero(abs(values - sent) >= 0.5).tolist():
            sent[changed] = values[changed]
            session.tell([{"node": IDS[i], "time": now, "value": values[i]} for i in changed])
        if k > 100 and k % 7 == 0:
            session.next(count=0, time=now)
            ahead = session.get("/estimate", time=now + 1, layout="columns")
            row = record_of(session, step=1, to=now + 2, **{"from": now + 1})
            inside.append(
                [np.mean((v["lower"] <= values) & (values <= v["upper"])) for v in (ahead, row)]
            )
    assert np.mean(inside, axis=0).min() > 0.85
