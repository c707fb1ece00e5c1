"""Graph files in, and every kind of file out, over HTTP."""

import csv
import io
import json
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

SESSION = "/v1/sessions/s"
NODES = "id,lat,lon,cost\n001,48,2,3\n002,49,2,\n003,49,3,\n"
EDGES = "source,target,km\n001,002,10\n002,001,30\n002,003,20\n003,003,1\n"
AWKWARD = ["007", "=1+1", "+x", "-", "@a", "'", "'="]
AWKWARD += [" pad ", 'a,"b";c', "two\nlines", "\ttab", "#1", "NA", "<é>&"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def graph_of(daemon, session):
    graph = daemon.get(f"{session}/graph")
    return graph["nodes"], graph["edges"]


@pytest.fixture
def awkward(daemon):
    nodes = [{"id": name, "lat": i / 3, "lon": 350.1 - i} for i, name in enumerate(AWKWARD)]
    nodes[1]["cost"] = 2.5
    daemon.put(SESSION, {"nodes": nodes, "clock": "data"})
    readings = [
        {"node": name, "value": -1 / (i + 3), "time": -1e9 + i * 2e8 + i / 7, "id": name}
        for i, name in enumerate(AWKWARD)
    ]
    daemon.post(f"{SESSION}/readings", [*readings, {"node": "007", "value": 0.1, "time": 1 / 3}])
    return daemon


def test_a_graph_file_creates_a_session(daemon):
    path = f"{SESSION}?distance=km&settings=" + quote('{"unit": "mm"}')
    reply = daemon.put(path, NODES + EDGES, "text/csv", status=201)
    assert (reply["node_count"], reply["edge_count"], reply["unit"]) == (3, 2, "mm")
    assert (reply["self_loops_dropped"], reply["edges_merged"], reply["component_count"]) == (
        1,
        1,
        1,
    )
    assert "self-loops dropped: 1" in reply["notes"]
    assert [edge["weight"] for edge in graph_of(daemon, SESSION)[1]] == [0.8, 0.5]
    assert rows_of(daemon.get(f"{SESSION}/nodes.csv")) == rows_of(NODES)
    daemon.put(path, f"{EDGES}\x1e{NODES}", "application/x-www-form-urlencoded", status=200)


def test_foreign_json_and_readings_create_sessions(daemon):
    links = {
        "directed": True,
        "nodes": [{"id": 1}, {"id": 2}],
        "links": [{"source": 2, "target": 1}],
    }
    links |= {"multigraph": False, "graph": {"area": float("nan")}}
    assert daemon.put(SESSION, links)["edge_count"] == 1
    table = "time,a,b,c\n03/04/2024,1,2,3\n"
    assert (
        daemon.put("/v1/sessions/t?format=readings&dates=dmy", table, "text/csv")["node_count"] == 3
    )


@pytest.mark.parametrize(
    ("query", "body", "cause"),
    [
        ("", "a,b,1\nb,c,-2\n", "line 2: the edge from 'b' to 'c' has a negative weight"),
        ("", b"id,x,y\n\xe9,1,2\n", "line 2 is not UTF-8"),
        ("?settings=[]", NODES, "settings must be"),
        ("?settings=" + quote('{"clok": 1}'), NODES, "clok"),
        ("?distance=km", '{"nodes": [{"id": "a"}]}', "for graph files"),
    ],
)
def test_a_bad_graph_file_is_refused_with_its_cause(daemon, query, body, cause):
    reply = daemon.request("PUT", SESSION + query, body, "text/csv")
    assert reply.status in (400, 422)
    assert cause in reply.json["detail"]
    daemon.get(SESSION, status=404)


def test_the_graph_comes_back_from_csv_and_from_graphml(awkward):
    graphml = awkward.get(f"{SESSION}/graph.graphml")
    tree = ElementTree.fromstring(graphml)
    assert [node.get("id") for node in tree.findall(".//{*}node")] == AWKWARD
    tables = awkward.get(f"{SESSION}/nodes.csv") + awkward.get(f"{SESSION}/edges.csv")
    for name, body in (("xml", graphml), ("csv", tables)):
        awkward.put(f"/v1/sessions/{name}", body, "text/plain")
        assert graph_of(awkward, f"/v1/sessions/{name}") == graph_of(awkward, SESSION)
        assert awkward.get(f"/v1/sessions/{name}/graph.graphml") == graphml


def test_readings_import_back_unchanged(awkward):
    table = awkward.get(f"{SESSION}/readings.csv")
    outcome = awkward.post(f"{SESSION}/readings", table, "text/csv")
    assert (outcome["duplicates"], outcome["rejected"]) == (len(AWKWARD) + 1, [])
    awkward.put("/v1/sessions/copy", awkward.get(f"{SESSION}/graph.graphml"), "text/plain")
    awkward.post("/v1/sessions/copy/readings", table, "text/csv")
    assert awkward.get("/v1/sessions/copy/readings.csv") == table
    copied = awkward.get("/v1/sessions/copy/readings")["readings"]
    assert [(r["node"], r["id"], r["value"]) for r in copied[:-1]] == [
        (name, name, -1 / (i + 3)) for i, name in enumerate(AWKWARD)
    ]


@pytest.mark.parametrize("file", ["readings", "estimate", "nodes", "edges"])
def test_no_cell_runs_as_a_formula(awkward, file):
    rows = rows_of(awkward.get(f"{SESSION}/{file}.csv"))
    names = [row[key] for row in rows for key in ("id", "node", "source", "target") if key in row]
    assert "'=1+1" in names
    assert not [name for name in names if name.lstrip(" ").startswith(tuple("=+-@\t\r"))]


def test_the_estimate_is_the_same_in_every_form(awkward):
    query = "?time=2030-01-01&threshold=-0.1"
    nodes = awkward.get(f"{SESSION}/estimate{query}")["nodes"]
    rows = rows_of(awkward.get(f"{SESSION}/estimate.csv{query}"))
    features = awkward.get(f"{SESSION}/estimate.geojson{query}")["features"]
    for node, row, feature in zip(nodes, rows, features, strict=True):
        assert feature["id"] == node["id"]
        for key in ("mean", "sd", "predictive_sd", "above"):
            assert float(row[key]) == feature["properties"][key] == pytest.approx(node[key])
    assert features[0]["geometry"]["coordinates"] == pytest.approx([-9.9, 0])
    assert rows[0]["time"] == "2030-01-01T00:00:00Z"
    body = json.dumps({"type": "FeatureCollection", "features": features})
    assert awkward.put("/v1/sessions/map", body, "application/geo+json")["node_count"] == len(
        AWKWARD
    )


def test_a_large_export_streams_whole_and_can_be_narrowed(daemon):
    daemon.put(f"{SESSION}?settings=" + quote('{"model": {"preset": "paper"}}'), NODES, "text/csv")
    table = "time,001,002\n" + "".join(f"{10**9 + i},{i % 11},{i % 7}\n" for i in range(10000))
    daemon.post(f"{SESSION}/readings", table, "text/csv")
    daemon.post(f"{SESSION}/retract", {"key": 1})
    rows = rows_of(daemon.get(f"{SESSION}/readings.csv"))
    assert len({(row["time"], row["node"]) for row in rows}) == len(rows) == 19999
    narrow = rows_of(daemon.get(f"{SESSION}/readings.csv?node=002&from={10**9 + 9998}"))
    assert [row["value"] for row in narrow] == ["2", "3"]
    assert len(rows_of(daemon.get(f"{SESSION}/readings.csv?status=retracted"))) == 1
    assert daemon.get(f"{SESSION}/readings.csv?to=0") == "time,node,value,id\n"
