"""Where to add sensors, and which can go."""

import json

import numpy as np
import pytest

from support.network import NODES, T0, create, reading

GRID = [{"id": f"g{i}", "x": i % 7, "y": i // 7} for i in range(49)]


def feed(daemon, path, nodes, rows):
    lines = [f"{T0 + 3600 * t}," + ",".join(map(str, row)) for t, row in enumerate(rows)]
    head = "time," + ",".join(node["id"] for node in nodes)
    daemon.post(f"{path}/readings", "\n".join([head, *lines]), "text/csv")


def covariance(nodes):
    points = np.array([[node["x"], node["y"]] for node in nodes])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return np.exp(-distances / 4) + 0.01 * np.eye(len(nodes))


def error_given(whole, known, wanted):
    cross = whole[np.ix_(known, wanted)]
    explained = (cross * np.linalg.solve(whole[np.ix_(known, known)], cross)).sum(0)
    return np.sqrt(np.mean(whole[wanted, wanted] - explained))


def test_sensors_are_added_in_the_hole_and_the_errors_are_true(daemon):
    hole = [k for k, node in enumerate(GRID) if 3 <= node["x"] <= 5 and 1 <= node["y"] <= 3]
    known, whole = [k for k in range(49) if k not in hole], covariance(GRID)
    rows = np.random.default_rng(0).multivariate_normal(np.zeros(49), whole, 150)
    path = create(daemon, nodes=[GRID[k] for k in known])
    feed(daemon, path, [GRID[k] for k in known], rows[:, known])

    anywhere = daemon.post(f"{path}/placement", {"add": 4})
    first, *others = anywhere["add"]
    assert (first["x"], first["y"]) == pytest.approx((4, 2), abs=0.6)
    assert min(np.hypot(o["x"] - first["x"], o["y"] - first["y"]) for o in others) > 0.7
    errors = [anywhere["expected_error"]] + [site["expected_error"] for site in anywhere["add"]]
    assert np.diff(errors) == pytest.approx([site["change"] for site in anywhere["add"]])
    assert max(np.diff(errors)) < 0

    sites = [GRID[k] for k in hole]
    reply = daemon.post(f"{path}/placement", {"add": 9, "candidates": sites, "points": sites})
    assert (reply["add"][0]["id"], reply["add"][0]["candidate"]) == ("g18", 4)
    assert reply["expected_error"] == pytest.approx(error_given(whole, known, hole), rel=0.2)
    after = error_given(whole, [*known, 18], hole)
    assert reply["add"][0]["expected_error"] == pytest.approx(after, rel=0.2)
    assert reply["add"][-1]["expected_error"] < 0.4 * reply["expected_error"]


def test_twins_go_first_however_far_apart_and_without_coordinates(daemon):
    draw, nodes = np.random.default_rng(1), [{"id": f"n{i}"} for i in range(12)]
    rows = draw.standard_normal((200, 12))
    rows[:, 9:] = rows[:, :3] + 0.1 * draw.standard_normal((200, 3))
    edges = [{"source": f"n{i}", "target": f"n{i + 1}"} for i in range(11)]
    path = create(daemon, nodes=nodes, edges=edges)
    feed(daemon, path, nodes, rows)
    gone = daemon.post(f"{path}/placement", {"remove": 4, "keep": ["n0", "n1", "n11"]})["remove"]
    assert {choice["node"] for choice in gone[:3]} == {"n9", "n10", "n2"}
    errors = [choice["expected_error"] ** 2 for choice in gone]
    assert errors[3] - errors[2] == pytest.approx(1 / 12, rel=0.35)
    assert errors[2] < errors[3] - errors[2]

    daemon.patch(f"{path}/nodes", [{"id": "n9", "disabled": True}])
    daemon.patch(f"{path}/nodes", [{"id": "n5", "importance": 0}])
    gone = [choice["node"] for choice in daemon.post(f"{path}/placement", {"remove": 3})["remove"]]
    assert gone[0] == "n5"
    assert not {"n0", "n9"} & set(gone)
    assert "coordinates" in daemon.post(f"{path}/placement", {"add": 1}, status=422)["detail"]


@pytest.mark.simulation
def test_a_large_network_is_planned_part_by_part(daemon):
    nodes = [{"id": f"n{i}", "x": i % 50, "y": i // 50} for i in range(2500)]
    path = create(daemon, nodes=nodes)
    assert "bbox" in daemon.post(f"{path}/placement", {"add": 1}, status=413)["detail"]
    reply = daemon.post(f"{path}/placement", {"add": 1, "remove": 1, "bbox": [10, 20, 12, 22]})
    for place in reply["add"][0], nodes[int(reply["remove"][0]["node"][1:])]:
        assert (place["x"], place["y"]) == pytest.approx((11, 21), abs=1)


@pytest.mark.parametrize("nodes", [NODES[:1], NODES[:5], [n | {"x": 3, "y": 4} for n in NODES]])
def test_degenerate_networks_have_an_answer(daemon, nodes):
    path = create(daemon, nodes=nodes)
    daemon.post(f"{path}/readings", [reading(k) for k in range(len(nodes))])
    reply = daemon.post(f"{path}/placement", {"add": 2, "remove": len(nodes) - 1})
    assert (len(reply["add"]), len(reply.get("remove", []))) == (2, len(nodes) - 1)


def test_bad_requests_name_their_fault(daemon):
    path = create(daemon, readings=20)
    for body, words in [
        ({}, "give add or remove"),
        ({"add": 201}, "add"),
        ({"add": 2, "candidates": NODES[:1]}, "only 1 candidates"),
        ({"add": 1, "points": [{"x": 1}]}, "points[0]"),
        ({"remove": 20}, "at most 19"),
        ({"remove": 1, "keep": ["nobody"]}, "nobody"),
        ({"remove": 1, "bbox": [1, 2, 3]}, "four numbers"),
        ({"remove": 1, "bbox": [50, 50, 60, 60]}, "at most 0"),
    ]:
        assert words in daemon.post(f"{path}/placement", body, status=422)["detail"]


def test_the_command_reads_candidates_and_shows_both_answers(daemon, tmp_path):
    create(daemon, readings=40)
    (tmp_path / "posts.csv").write_text("id,x,y\nfar,90,90\nmiddle,2.5,1.5\n")
    options = ["--add", 1, "--candidates", tmp_path / "posts.csv", "--bbox", "0,0,4,3"]
    shown = daemon.sonde("place", "field", *options, "--remove", 2, "--keep", "n7").stdout
    assert "middle  x 2.5, y 1.5" in shown
    reply = json.loads(
        daemon.sonde("place", "field", "--remove", 2, "--keep", "n7", "--json").stdout
    )
    assert shown.endswith(f"  {reply['remove'][1]['node']}\n")
    assert "--add" in daemon.sonde("place", "field", status=2).stderr
