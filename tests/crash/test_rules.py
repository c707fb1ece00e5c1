"""Rules such as "below 0 with probability 0.8", and the alerts that they open."""

import math
import random

import pytest

from support.daemon import wait_until
from support.session import NODES, T0, Session, seconds, smooth
from support.watch import DAY, HOUR, MINUTE, let_pass, metric, now

ORCHARD = NODES[:12]
COLDEST = min(ORCHARD, key=smooth)


class Orchard(Session):
    """A daily swing of ±4 °C, with six days of history up to `end`, which is at its top."""

    def __init__(self, daemon, end=T0, **spec):
        super().__init__(daemon, nodes=ORCHARD, unit="°C", **spec)
        self.end, self.noise = end, random.Random(1)
        refits = metric(daemon, "refits_total")
        self.tell([r for hour in range(-144, 1) for r in self.round(end + hour * HOUR)])
        wait_until(lambda: metric(daemon, "refits_total") > refits, "the refit")

    def round(self, time, offset=0.0):
        swing = 4 * math.cos(math.tau * (time - self.end) / DAY) + self.noise.gauss(0, 0.1)
        base = swing + offset + 3 - smooth(COLDEST)  # the coldest node's nights reach -1
        return [
            {"node": n["id"], "time": time, "value": base + smooth(n) + self.noise.gauss(0, 0.05)}
            for n in ORCHARD
        ]

    def rule(self, name="frost", **rule):
        return self.patch("", {"rules": {name: rule or None}})

    def alerts(self, **query):
        return [a for a in self.get("/alerts", **query)["alerts"] if a["kind"] == "rule"]

    def states(self):
        return [alert["state"] for alert in self.alerts()]


def test_a_frost_opens_one_alert_with_its_reading_and_resolves_by_the_data_clock(daemon):
    orchard = Orchard(daemon)
    orchard.rule(below=0)
    states = []
    for hour in range(1, 25):
        orchard.tell(orchard.round(T0 + hour * HOUR))
        states.append(orchard.states())
        chances = [node["below"] for node in orchard.estimate(threshold=0).values()]
        assert max(chances) < 0.8 or states[-1] == ["open"]
        if hour == 12:
            daemon.kill()
            daemon.start()
            (alert,) = orchard.alerts()
            assert (alert["rule"], alert["nodes"][0]) == ("frost", COLDEST["id"])
            assert alert["detail"].startswith(f"below 0 °C at node '{COLDEST['id']}', with prob")
            labels = f'session="{orchard.name}",kind="rule",rule="frost"'
            assert metric(daemon, f"alert_open{{{labels}}}") == 1
    assert states[:8] == [[]] * 8
    assert states[10:14] == [["open"]] * 4
    assert states[17:] == [["resolved"]] * 7


def test_a_horizon_warns_of_the_night_and_only_for_the_nodes_named(daemon):
    orchard = Orchard(daemon)
    orchard.rule("soon", below=0, within=4 * HOUR)
    orchard.rule("hilltop", below=0, within=DAY, nodes=[max(ORCHARD, key=smooth)["id"]])
    orchard.rule("heat", above=30, within=DAY)
    assert orchard.alerts() == []
    orchard.rule("tonight", below=0, within=18 * HOUR)
    (alert,) = orchard.alerts()
    assert alert["rule"] == "tonight"
    assert "within 18 hours" in alert["detail"]
    assert seconds(alert["time"]) == pytest.approx(T0 + 12 * HOUR, abs=2 * HOUR)
    at_that_time = orchard.estimate(threshold=0, time=alert["time"])[alert["nodes"][0]]
    assert alert["probability"] == pytest.approx(at_that_time["below"], abs=1e-3)

    orchard.rule("tonight")
    assert orchard.states() == ["resolved"]
    assert orchard.get()["settings"]["rules"].keys() == {"soon", "hilltop", "heat"}


def test_a_value_that_hovers_at_the_limit_does_not_flap(daemon):
    orchard = Orchard(daemon)
    node = orchard.estimate()[COLDEST["id"]]
    orchard.rule(
        above=node["mean"] - 3 * node["predictive_sd"], nodes=[COLDEST["id"]], resolve_after=0
    )

    def aim(chance):
        """Moves the limit to where the node has that chance of being above it."""
        low, high = node["mean"] - 1, node["mean"] + 1
        for _ in range(14):
            limit = (low + high) / 2
            above = orchard.estimate(threshold=limit)[COLDEST["id"]]["above"]
            low, high = (limit, high) if above > chance else (low, limit)
        orchard.rule(above=limit)
        return orchard.states()

    assert [aim(chance) for chance in (0.85, 0.75, 0.85, 0.55)] == [["open"]] * 4
    assert [aim(chance) for chance in (0.45, 0.75)] == [["resolved"]] * 2
    assert aim(0.85) == ["resolved", "open"]


@pytest.mark.parametrize("restart", [False, True])
def test_time_alone_opens_and_resolves_an_alert(sabotaged, restart):
    orchard = Orchard(sabotaged, end=now(sabotaged), clock="wall")
    orchard.rule(below=1, probability=0.7, within=2 * HOUR)
    let_pass(sabotaged, 2 * MINUTE)
    if restart:
        sabotaged.restart()
    reviews, states = metric(sabotaged, "reviews_total"), []
    for _ in range(22):
        let_pass(sabotaged, HOUR)
        states.append(orchard.states())
    assert states[:4] == [[]] * 4
    assert states[8:14] == [["open"]] * 6
    assert states[-2:] == [["resolved"]] * 2
    if restart:
        assert metric(sabotaged, "loaded_sessions") == 0
        assert metric(sabotaged, "reviews_total") - reviews < 12


def test_no_rule_fires_while_the_model_warms_up(daemon):
    session = Session(daemon, rules={"frost": {"below": 100, "probability": 0.01}})
    session.tell({"node": "n0", "value": 1, "time": T0})
    assert session.get("/alerts")["alerts"] == []


def test_a_rule_outlives_a_node_that_it_names(daemon):
    orchard = Orchard(daemon)
    orchard.rule(above=-50, nodes=["n1"], resolve_after=0)
    assert orchard.states() == ["open"]
    orchard.patch("/graph", {"retire": ["n1"]})
    orchard.rule("other", above=50)
    assert orchard.states() == ["resolved"]


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ([], "JSON object"),
        ({"a": 0}, "rules.a must be"),
        ({"a b": {"below": 0}}, "name"),
        ({"a": {}}, "one of below and above"),
        ({"a": {"below": 0, "above": 1}}, "one of below and above"),
        ({"a": {"below": "0"}}, "rules.a.below"),
        ({"a": {"below": 0, "probability": 80}}, "rules.a.probability"),
        ({"a": {"below": 0, "within": 1e9}}, "rules.a.within"),
        ({"a": {"below": 0, "nodes": []}}, "rules.a.nodes"),
        ({"a": {"below": 0, "nodes": ["nobody"]}}, "no node 'nobody'"),
        ({"a": {"under": 0}}, "rules.a.under"),
        ({f"r{i}": {"below": 0} for i in range(17)}, "at most 16"),
    ],
)
def test_a_bad_rule_is_refused_by_name(daemon, rules, complaint):
    session = Session(daemon)
    for method, path, body in (
        ("PATCH", session.path, {}),
        ("PUT", "/v1/sessions/new", {"nodes": NODES}),
    ):
        reply = daemon.request(method, path, body | {"rules": rules})
        assert reply.status in (413, 422)
        assert complaint in reply.json["detail"]
    assert "rules" not in session.get()["settings"]
