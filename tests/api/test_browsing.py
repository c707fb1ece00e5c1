"""What the dashboard asks of the daemon: searches, latest readings, the audit and site plans."""

import csv
import math

import pytest

from support.network import NODES, T0, create, reading

PNG = b"\x89PNG\r\n\x1a\n and the rest"
EDGES = "west=0&south=-1&east=4.5&north=3"


def surprise(one):
    known = one["predicted"] is not None
    return abs(one["value"] - one["predicted"]) / one["predictive_sd"] if known else -1


def every_page(daemon, path):
    found, cursor = [], 0
    while cursor is not None:
        page = daemon.get(f"{path}&limit=7&cursor={cursor}")
        found, cursor = found + page["readings"], page["next_cursor"]
    return found


def test_readings_are_searched_and_sorted_across_pages(daemon):
    path = create(daemon, readings=45)
    ties = [reading(k, value=21, time=T0 + 600) for k in range(45, 57)]
    daemon.post(f"{path}/readings", ties)
    daemon.post(f"{path}/retract", {"key": 50})
    stored = daemon.get(f"{path}/readings")["readings"]
    orders = {
        "arrival": lambda one: 0,
        "time": lambda one: (one["time"], one["node"]),
        "node": lambda one: (one["node"], one["time"]),
        "value": lambda one: one["value"],
        "surprise": surprise,
    }
    filters = {
        "": lambda one: True,
        "min_value=21&max_value=21.5&status=in_map": lambda one: (
            21 <= one["value"] <= 21.5 and one["status"] == "in_map"
        ),
        f"min_surprise=0.5&from={T0 + 600}": lambda one: surprise(one) >= 0.5 and one["key"] > 10,
        "node=n5&max_value=99": lambda one: one["node"] == "n5",
    }
    for sort, key in orders.items():
        for query, keep in filters.items():
            expected = sorted(filter(keep, stored), key=key)
            assert len(expected) > 2
            asked = f"{path}/readings?sort={sort}{query and '&'}{query}"
            assert every_page(daemon, asked) == expected, asked
            assert every_page(daemon, f"{asked}&order=desc") == expected[::-1], asked
    assert "surprise" in daemon.get(f"{path}/readings?sort=size", status=422)["detail"]


def test_each_nodes_latest_reading_is_found_however_long_ago(daemon):
    path = create(daemon, readings=19)
    daemon.post(f"{path}/readings", [reading(20 * k) for k in range(1, 200)])
    daemon.post(f"{path}/retract", {"id": "r2000"})
    latest = daemon.get(f"{path}/latest?time={T0 + 60 * 2000}")["readings"]
    assert [(one["node"], one["value"]) for one in latest] == [
        (one["node"], one["value"]) for one in map(reading, [1980, *range(18, 0, -1)])
    ]
    assert daemon.get(f"{path}/latest?time={T0 - 1}")["readings"] == []


def test_the_latest_readings_are_of_one_quantity(daemon):
    path = create(daemon, quantities={"heat": {}, "damp": {}})
    daemon.post(f"{path}/readings", {"node": "n1", "time": T0, "values": {"heat": 1, "damp": 2}})
    daemon.post(f"{path}/readings", {"node": "n1", "time": T0 + 60, "values": {"heat": 1.5}})
    for name, value in {"heat": 1.5, "damp": 2}.items():
        assert [
            one["value"] for one in daemon.get(f"{path}/latest?quantity={name}")["readings"]
        ] == [value]


def test_a_session_can_be_created_only_if_its_name_is_free(daemon):
    only_new = {"body": {"nodes": NODES}, "headers": {"If-None-Match": "*"}}
    daemon.put("/v1/sessions/farm", status=201, **only_new)
    assert "already" in daemon.put("/v1/sessions/farm", status=412, **only_new)["detail"]
    daemon.put("/v1/sessions/farm", {"nodes": NODES}, status=200)


def test_a_map_without_readings_exports_no_numbers(daemon):
    path = create(daemon, valid_range={"max": 50})
    daemon.post(f"{path}/readings", reading(0, value=85))
    rows = list(csv.DictReader(daemon.get(f"{path}/estimate.csv?threshold=1").splitlines()))
    assert {row[name] for row in rows for name in ("mean", "sd", "above", "lower")} == {""}
    assert daemon.get(f"{path}/estimate.geojson")["features"][0]["properties"].get("mean") is None
    daemon.post(f"{path}/readings", reading(1))
    assert next(csv.DictReader(daemon.get(f"{path}/estimate.csv").splitlines()))["mean"]


def test_a_small_table_is_no_live_traffic_unless_a_gateway_sends_it(daemon):
    path = create(daemon, clock="wall")
    daemon.post(f"{path}/readings", f"time,n1,n2\n{T0},4,5\n", "text/csv")
    assert daemon.get(path)["readings_per_hour"] == 0
    daemon.post(f"{path}/readings?gateway=mast", f"time,n1\n{T0 + 60},4\n", "text/csv")
    assert daemon.get(path)["readings_per_hour"] > 0


def test_the_audit_tells_misses_from_what_was_promised(daemon):
    path = create(daemon)
    assert daemon.get(path)["audit"] == {
        "promised_error": None,
        "audited_error": None,
        "readings": 0,
    }
    daemon.post(f"{path}/readings", [reading(k) for k in range(300)])
    calm, last = daemon.get(path)["audit"], daemon.get(f"{path}/readings?order=desc")["readings"]
    misses = math.sqrt(sum((one["value"] - one["predicted"]) ** 2 for one in last) / len(last))
    assert calm["audited_error"] == pytest.approx(misses, rel=0.5)
    daemon.post(
        f"{path}/readings",
        [reading(k, value=reading(k)["value"] + 3 * misses * (-1) ** k) for k in range(300, 320)],
    )
    rough = daemon.get(path)["audit"]
    assert rough["audited_error"] > 1.2 * max(rough["promised_error"], calm["audited_error"])


def test_sources_leave_out_what_came_before_a_time(daemon):
    path = create(daemon, readings=20)
    assert daemon.get(f"{path}/sources")["observed"] == 20
    assert daemon.get(f"{path}/sources?from={T0 + 60 * 12}")["observed"] == 8


def test_a_site_plan_is_kept_archived_and_removed(daemon):
    plan = f"{create(daemon)}/site-plan"
    assert daemon.get(plan) == {"site_plan": None}
    assert "PNG" in daemon.put(f"{plan}?{EDGES}", b"<svg/>", "image/png", status=422)["detail"]
    assert "edges" in daemon.put(f"{plan}?west=0&east=1", PNG, "image/png", status=422)["detail"]
    daemon.put(f"{plan}?{EDGES}", PNG, "text/html")
    archive = daemon.request("GET", "/v1/sessions/field/archive").body
    daemon.delete(plan)
    daemon.get(f"{plan}/image", status=404)

    daemon.put("/v1/sessions/copy/archive", archive, "application/vnd.sqlite3")
    assert daemon.get("/v1/sessions/copy/site-plan")["site_plan"]["east"] == 4.5
    image = daemon.request("GET", "/v1/sessions/copy/site-plan/image")
    assert (image.type, image.body) == ("image/png", PNG)
