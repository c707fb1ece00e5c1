"""One session with several quantities: their ways in and out, and the picks that serve them all."""

import math

import pytest

from support.daemon import wait_until
from support.session import FIELD, IDS, NODES, T0, Session, smooth

DAMP = {node["id"]: 60 + 10 * (smooth(node, 2) - 20) + FIELD[node["id"]] % 0.1 for node in NODES}
TRUTH = {"temperature": FIELD, "humidity": DAMP}
BOTH = {"temperature": {"unit": "°C"}, "humidity": {"unit": "%", "valid_range": {"max": 100}}}


def visit(node, time=T0, names=tuple(TRUTH), **more):
    values = {name: TRUTH[name][node] + 1e-6 * (time - T0) for name in names}
    return {"node": node, "time": time, "values": values, **more}


def surveyed(daemon, count=25, **spec):
    session = Session(daemon, **{"quantities": BOTH, **spec})
    session.tell([visit(node, id=node) for node in IDS[:count]])
    return session


def maps(session):
    return {name: session.estimate(quantity=name) for name in session.get()["quantities"]}


def targets(**sd):
    return {"quantities": {name: {"stop": {"target_sd": value}} for name, value in sd.items()}}


def test_each_quantity_is_mapped_as_a_session_of_its_own_would(daemon):
    session = surveyed(daemon)
    for name, truth in TRUTH.items():
        alone = Session(daemon, **BOTH[name])
        alone.tell([{"node": node, "time": T0, "value": truth[node]} for node in IDS[:25]])
        assert session.estimate(quantity=name) == alone.estimate()
        assert session.get(quantity=name)["fit"] == alone.get()["fit"]
        assert "quantities" not in alone.get()
    status = session.get()
    assert (status["readings"], status["load"]["total"]) == (50, 25)
    [listed] = [s for s in daemon.get("/v1/sessions")["sessions"] if s["id"] == session.name]
    assert listed["quantities"] == status["quantities"]
    assert listed["quantities"]["humidity"]["unit"] == "%"


def test_a_quantity_is_never_guessed(daemon):
    session = surveyed(daemon)
    for view in "/estimate", "/estimate.csv", "/trace", "/trial", "/sources", "/plan?target_sd=1":
        assert "temperature, humidity" in daemon.get(session.path + view, status=422)["detail"]
    outcome = session.tell(
        [
            {"node": "n30", "value": 1},
            {"node": "n30", "values": {"wind": 3, "humidity": "wet", "temperature": FIELD["n30"]}},
            {"node": "n31", "quantity": "humidity", "value": DAMP["n31"]},
            {"node": "n31", "values": {}},
            {"node": "n31", "values": {"humidity": 1}, "value": 1},
        ]
    )
    assert outcome["accepted"] == 2
    assert [reject["index"] for reject in outcome["rejected"]] == [0, 1, 1, 3, 4]
    assert "no quantity 'wind'" in outcome["rejected"][1]["reason"]
    assert session.tell({"node": "n32", "value": DAMP["n32"]}, "?quantity=humidity")["accepted"]
    session.tell({"node": "n32", "value": 1}, "?quantity=wind", status=422)


@pytest.mark.parametrize(
    ("quantities", "status", "words"),
    [
        ({}, 422, "at least one"),
        ({"a b": {}}, 422, "name has"),
        ({"a": {}, "A": {}}, 422, "letter case"),
        ({"a": {"units": "m"}}, 422, "quantities.a.units"),
        ({"a": {"stop": {"target_sd": -1}}}, 422, "quantity 'a': stop.target_sd"),
        ({"a": {"feed": {"aliases": {}}}}, 422, "session's own feed"),
        ({f"q{k}": {} for k in range(33)}, 413, "at most 32"),
    ],
)
def test_bad_quantities_are_refused(daemon, quantities, status, words):
    body = {"nodes": NODES, "quantities": quantities}
    assert words in daemon.put("/v1/sessions/bad", body, status=status)["detail"]


def test_the_last_of_32_quantities_works_like_the_first(daemon):
    names = [f"q{k}" for k in range(32)]
    session = Session(daemon, quantities=dict.fromkeys(names, {}), unit="m")
    session.tell([{"node": n, "values": dict.fromkeys(names, FIELD[n])} for n in IDS[:12]])
    session.post("/retract", {"node": "n3"})
    daemon.restart()
    assert session.estimate(quantity="q31") == session.estimate(quantity="q0")
    assert session.get()["quantities"]["q31"]["unit"] == "m"
    assert len(set(session.ask(count=5))) == 5


def test_a_visit_is_resent_and_retracted_as_one(daemon):
    session = surveyed(daemon)
    assert session.tell(visit("n3", id="n3"))["duplicates"] == 2
    assert session.tell(visit("n4"))["duplicates"] == 2
    assert daemon.delete(f"{session.path}/readings/n3") == {"retracted": 2}
    assert session.post("/restore", {"id": "n3", "quantity": "humidity"}) == {"restored": 1}
    assert {r["quantity"]: r["status"] for r in session.readings(node="n3")} == {
        "temperature": "retracted",
        "humidity": "in_map",
    }


def test_a_correction_leaves_the_other_quantities_alone(daemon):
    session = surveyed(daemon)
    before = session.estimate(quantity="temperature")
    table = f"time,n1\n{T0},{DAMP['n1'] + 0.01}\n"
    assert session.tell(table, "?quantity=humidity", content_type="text/csv")["replaced"] == 1
    assert session.post("/retract", {"node": "n2", "quantity": "humidity"}) == {"retracted": 1}
    session.patch("", {"quantities": {"humidity": {"valid_range": {"max": 60}}}})
    assert session.estimate(quantity="temperature") == before
    assert {r["quantity"] for r in session.readings(status="out_of_range")} == {"humidity"}
    assert len(session.readings(quantity="temperature", sort="time", status="in_map")) == 25


def test_a_crash_and_an_archive_keep_every_quantity(daemon):
    session = surveyed(daemon)
    for step in range(1, 6):
        session.tell([visit(n, T0 + 60 * step) for n in session.ask(count=3, time=T0 + 60 * step)])

    def state():
        each = maps(session).values()
        return [own[n][m] for own in each for n in IDS for m in ("mean", "sd")], session.get(
            "/nodes"
        )

    numbers, nodes = state()
    daemon.kill()
    daemon.start()
    assert state() == (pytest.approx(numbers, rel=1e-9), nodes)
    archive = daemon.request("GET", f"{session.path}/archive").body
    session.path = "/v1/sessions/copy"
    daemon.put(f"{session.path}/archive", archive)
    assert state() == (pytest.approx(numbers, rel=1e-9), nodes)


def test_a_dropped_quantity_keeps_its_readings(daemon):
    session = surveyed(daemon, rules={"wet": {"above": 0, "quantity": "humidity"}})
    before = maps(session)
    drop = {"quantities": {"humidity": None}}
    assert "rules.wet" in session.patch("", drop, status=422)["detail"]
    assert session.patch("", drop | {"rules": None})["readings"] == 25
    assert [a["state"] for a in session.get("/alerts")["alerts"]] == ["resolved"]
    assert session.estimate() == before["temperature"]
    assert len(session.readings(quantity="humidity")) == 25
    session.patch("", {"quantities": None}, status=422)
    session.patch("", {"quantities": {"temperature": None}}, status=422)
    daemon.restart()
    assert session.patch("", {"quantities": {"humidity": BOTH["humidity"]}})["readings"] == 50
    assert maps(session) == before


def test_a_plain_session_gains_a_quantity_and_its_clients_go_on(daemon):
    session = Session(daemon, unit="°C", stop={"target_sd": 0.5}, rules={"frost": {"below": 0}})
    session.tell([{"node": node, "time": T0, "value": FIELD[node]} for node in IDS[:25]])
    before = session.estimate()
    settings = session.patch("", {"quantities": {"humidity": {}}})["settings"]
    assert [own["unit"] for own in settings["quantities"].values()] == ["°C", None]
    for _ in range(2):
        settings = session.patch("", {"quantities": {"temperature": {"was": "value"}}})["settings"]
    assert settings["rules"]["frost"]["quantity"] == "temperature"
    assert settings["quantities"]["temperature"]["stop"]["target_sd"] == 0.5
    session.patch("", {"quantities": {"humidity": {"was": "temperature"}}}, status=409)
    daemon.restart()
    assert session.estimate() == session.estimate(quantity="temperature") == before
    assert session.tell({"node": "n30", "value": FIELD["n30"]})["accepted"] == 1
    assert session.node("n30")["quantities"]["temperature"]["readings"] == 1


def test_the_session_rests_only_when_all_do(daemon):
    session = surveyed(daemon)
    status = session.patch("", targets(temperature=10, humidity=1e-3))
    assert [own["state"] for own in status["quantities"].values()] == ["done", "sampling"]
    assert (status["state"], status["quantity"]) == ("sampling", "humidity")
    assert session.get("/next")["assignments"]
    assert session.patch("", targets(humidity=100))["state"] == "done"
    assert session.next()["done"]


def test_picks_go_where_the_quantity_furthest_from_its_target_is_unknown(daemon):
    session = Session(daemon, quantities=BOTH)
    west = {node["id"] for node in NODES if node["x"] < 0.5}
    session.tell([visit(n, names=["temperature" if n in west else "humidity"]) for n in IDS])
    error = {name: own["expected_error"] for name, own in session.get()["quantities"].items()}
    for far, near in ("humidity", "temperature"), ("temperature", "humidity"):
        session.patch("", targets(**{far: error[far] / 8, near: error[near] / 1.1}))
        picks = [a["node"] for a in session.get("/next", count=4)["assignments"]]
        # The first may be a repeat, to measure the noise.
        assert [node in west for node in picks[1:]] == [far == "humidity"] * 3


def test_a_budget_counts_visits_and_one_failed_sensor_strikes_no_node(daemon):
    session = surveyed(daemon, node_defaults={"daily_budget": 2})
    assert session.ask(candidates=["n1"]) == ["n1"]
    values = {"temperature": None, "humidity": DAMP["n1"]}
    assert session.tell({"node": "n1", "time": T0 + 1, "values": values})["failed"] == 1
    assert (session.node("n1")["state"], session.node("n1")["readings_today"]) == ("ready", 2)
    assert session.ask(candidates=["n1"]) == []
    session.tell({"node": "n2", "values": dict.fromkeys(TRUTH)})
    session.tell({"node": "n3", "error": "no answer"})
    assert session.node("n2")["failures"] == session.node("n3")["failures"] == 1


def test_a_node_is_not_woken_for_a_quantity_that_it_lacks(daemon):
    session = Session(daemon, quantities=BOTH)
    for step in range(3):
        for name in TRUTH:  # in a message each, as over MQTT
            nodes = IDS if name == "temperature" else IDS[:20]
            session.tell([visit(node, T0 + step, [name]) for node in nodes])
    session.patch("", targets(temperature=10, humidity=1e-6))
    assert [own["lacking_nodes"] for own in session.get()["quantities"].values()] == [0, 20]
    assert set(session.ask(count=40)) == set(IDS[:20])
    session.tell(visit("n30", T0 + 5))
    assert "lacking" not in session.node("n30")["quantities"]["humidity"]


def test_a_quantity_that_no_node_brings_is_a_problem_and_keeps_none_awake(daemon):
    session = Session(daemon, **targets(temperature=10, humidity=10))
    for step in range(3):
        assert session.get()["state"] == "warming_up"
        session.tell([visit(node, T0 + step, ["temperature"]) for node in IDS])
    assert session.get()["state"] == "done"
    (alert,) = session.get("/alerts")["alerts"]
    assert (alert["kind"], alert["quantity"]) == ("missing_quantity", "humidity")


def test_health_is_each_sensors_own(daemon):
    session = surveyed(daemon)
    session.patch("/nodes", {"id": "n1", "verdict": "broken", "quantity": "humidity"})
    assert session.tell(visit("n1", T0 + 1))["held"] == 1
    sensors = session.node("n1")["quantities"]
    assert [sensor["suspect"] for sensor in sensors.values()] == [None, "operator"]
    assert session.get("/nodes", node="n1", quantity="temperature")["nodes"][0]["suspect"] is None
    assert session.ask(candidates=["n1"]) == ["n1"]
    (problem,) = session.get()["problems"]
    assert (problem["kind"], problem["quantity"]) == ("suspect_nodes", "humidity")
    metrics = daemon.get(f"/metrics?estimates={session.name}")
    labels = f'session="{session.name}",quantity="humidity"'
    assert f"sonde_session_suspect_nodes{{{labels}}} 1" in metrics
    assert f'sonde_node_mean{{{labels},node="n1"}}' in metrics


def test_snapshots_traces_and_exports_tell_the_quantities_apart(daemon):
    session = surveyed(daemon)
    numbers = session.post("/snapshots")["numbers"]
    for name, now in maps(session).items():
        snapshot = session.get(f"/snapshots/{numbers[name]}")
        assert (snapshot["quantity"], snapshot["nodes"][0]["mean"]) == (name, now["n0"]["mean"])
        assert {s["quantity"] for s in session.get("/snapshots", quantity=name)["snapshots"]} == {
            name
        }
        trace = session.get("/trace", quantity=name, points=5)["trace"]
        assert len(trace) == 5
        assert trace[-1]["expected_error"] == session.get(quantity=name)["expected_error"]
    lines = session.get("/readings.csv").splitlines()
    assert [line.split(",")[-1] for line in lines[:3]] == ["quantity", "temperature", "humidity"]


def drifting(daemon, **spec):
    session = Session(daemon, **spec)
    for name, pace, noise in ("temperature", 40, 0.011), ("humidity", 9, 0.013):
        rows = [
            [T0 + 600 * k]
            + [
                smooth(node, k / pace + 0.3 * math.sin(k / 7)) + noise * math.sin(k * k + i * i)
                for i, node in enumerate(NODES)
            ]
            for k in range(150)
        ]
        table = "\n".join(",".join(map(str, row)) for row in [["time", *IDS], *rows])
        if name in spec["quantities"]:
            session.tell(table, f"?quantity={name}", content_type="text/csv")
    return session


def test_one_plan_meets_every_target_for_less_than_a_plan_each(daemon):
    goals = {"temperature": 0.1, "humidity": 0.2}
    alone = [drifting(daemon, **targets(**{name: sd})).get("/plan") for name, sd in goals.items()]
    plan = drifting(daemon, **targets(**goals)).get("/plan")
    rates = [own["readings_per_day"] for own in alone]
    assert 0.9 * max(rates) < plan["readings_per_day"] < 0.95 * sum(rates)
    for name, sd in goals.items():
        assert plan["quantities"][name]["expected_error"] < 1.1 * sd


# ---- Feeds ----


def taken(session):
    return sorted((r["quantity"], r["value"]) for r in session.readings())


def influx(session, text):
    session.client.post(f"/write?db={session.name}&precision=s", text, "text/plain")


def uplink(number, **payload):
    return {
        "deduplicationId": f"u{number}",
        "deviceInfo": {"deviceName": f"n{number}"},
        "fPort": 1,
        "object": payload,
    }


@pytest.mark.parametrize(
    "send",
    [
        lambda s: influx(s, f"air,node=n1 Temperature=20,humidity=60,battery=3 {T0}"),
        lambda s: influx(s, "temperature,node=n1 value=20\nhumidity,node=n1 value=60"),
        lambda s: s.post("/webhook", uplink(1, TempC_SHT=20, Hum_SHT=60, BatV=3)),
        lambda s: s.post("/webhook", {"node": "n1", "values": {"temperature": 20, "humidity": 60}}),
        lambda s: s.post(
            "/webhook",
            [
                {"node": "n1", "humidity": 60},
                {"node": "n1", "quantity": "temperature", "value": 20},
            ],
        ),
        lambda s: s.tell(
            [{"bn": "n1:", "n": "t", "u": "Cel", "v": 20}, {"n": "humidity", "u": "%RH", "v": 60}],
            content_type="application/senml+json",
        ),
    ],
)
def test_a_feed_brings_every_quantity(daemon, send):
    session = Session(daemon, quantities=BOTH)
    send(session)
    assert taken(session) == [("humidity", 60), ("temperature", 20)]
    assert (session.get("/waiting"), session.get()["rejected"]) == ({}, 0)


def test_a_field_in_another_unit_is_not_taken_for_its_name(daemon):
    session = Session(daemon, quantities=BOTH)
    pack = [{"n": "n1:temperature", "u": "K", "v": 293}]
    session.tell(pack, content_type="application/senml+json")
    assert taken(session) == []


def test_a_message_waits_only_for_the_quantity_that_is_in_doubt(daemon):
    session = Session(daemon, quantities=BOTH)
    for k in 1, 2:
        outcome = session.post("/webhook", uplink(k, TempC_SHT=20 + k, TempC_DS=9, Hum_SHT=60 + k))
        assert outcome["accepted"] == 1
        assert "quantities.temperature.feed.webhook.field" in outcome["rejected"][0]["reason"]
    daemon.restart()
    for field, waiting in ("TempC_typo", 2), ("TempC_SHT", None):
        session.patch("", {"quantities": {"temperature": {"feed": {"webhook": {"field": field}}}}})
        assert session.get("/waiting").get("webhook", {}).get("messages") == waiting
    expected = [("humidity", 61), ("humidity", 62), ("temperature", 21), ("temperature", 22)]
    assert taken(session) == expected


def test_messages_wait_for_each_quantity_in_turn(daemon):
    session = Session(daemon, quantities={"a": {}, "b": {}})
    session.post("/webhook", {"node": "n1", "x": 1, "deep": [2]})
    session.patch("", {"quantities": {"a": {"feed": {"webhook": {"field": "x"}}}}})
    assert taken(session) == [("a", 1)]
    session.patch("", {"quantities": {"b": {"feed": {"webhook": {"value": "/deep/0"}}}}})
    assert (taken(session), session.get("/waiting")) == ([("a", 1), ("b", 2)], {})


# ---- Commands ----


@pytest.mark.parametrize(
    "line", ["temperature=20 humidity=n/a", '{"temperature":20,"humidity":""}']
)
def test_the_gateway_posts_all_that_its_command_prints(daemon, tmp_path, line):
    session = Session(daemon, quantities=BOTH)
    command = "--", "sh", "-c", f"echo '{line}'"
    daemon.sonde("gateway", session.name, "--spool", tmp_path, "--limit", "1", *command)
    assert taken(session) == [("temperature", 20)]
    assert session.get("/gateways")["gateways"][0]["failures"] == 1


def test_status_and_export_take_a_quantity(daemon):
    session = surveyed(daemon)
    status = daemon.sonde("status", session.name, "--quantity", "humidity").stdout
    assert "temperature  sampling, 25 readings" in status
    assert "% expected" in status
    exported = daemon.sonde("export", session.name, "estimate", "--quantity", "humidity").stdout
    assert exported == session.get("/estimate.csv", quantity="humidity")


def test_an_export_of_several_quantities_imports_back(daemon):
    exported = surveyed(daemon).get("/readings.csv")
    copy = Session(daemon, quantities=BOTH)
    assert copy.tell(exported, content_type="text/csv")["accepted"] == 50
    assert copy.get("/readings.csv") == exported


def test_learning_and_sources_take_one_quantity(daemon):
    session = drifting(daemon, quantities={"temperature": {}, "wind": {}})
    assert "several" in session.post("/learning", {}, status=422)["detail"]
    for name, state in ("wind", "failed"), ("temperature", "done"):
        number = session.post("/learning", {"quantity": name, "method": "log"})["number"]
        wait_until(lambda n=number: session.get(f"/learning/{n}")["finished"], "the job")
        assert session.get(f"/learning/{number}")["state"] == state
    assert session.get("/sources", quantity="temperature", onset="false")["observed"] == 40


def test_each_is_refitted_in_the_background_under_the_wall_clock(daemon):
    session = drifting(daemon, quantities=BOTH, clock="wall")
    for name in BOTH:
        wait_until(lambda q=name: session.get(quantity=q)["fit"]["history_readings"], "its refit")
