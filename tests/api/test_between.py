"""Estimates at points, rasters as GDAL reads them, coordinate systems and elevation."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.network import NODES, T0, create, reading
from support.record import recorded, weather

HOUR = 3600
UTM = {"crs": "EPSG:32611"}
UTM_NODES = [{**n, "x": 500_000 + 100 * n["x"], "y": 5_180_000 + 100 * n["y"]} for n in NODES]


def at(daemon, path, points, **more):
    """Each member of the reply's points, as an array."""
    found = daemon.post(f"{path}/estimate", {"points": points, **more})["points"]
    return {key: np.array([point[key] for point in found]) for key in found[0]}


def places(points, **more):
    return [
        {"id": f"p{i}", "x": x, "y": y} | {key: values[i] for key, values in more.items()}
        for i, (x, y) in enumerate(points.tolist())
    ]


def feed(daemon, path, rows):
    """A row for each hour, for the first nodes."""
    lines = [f"{T0 + HOUR * t}," + ",".join(map(str, row)) for t, row in enumerate(rows)]
    head = "time," + ",".join(f"p{i}" for i in range(len(rows[0])))
    daemon.post(f"{path}/readings", "\n".join([head, *lines]), "text/csv")


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def gdal(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def saved(daemon, path, file, query=""):
    file.write_bytes(daemon.request("GET", f"{path}/raster{query}").body)
    return json.loads(gdal("gdalinfo", "-json", file))


def cell(file, *where):
    return [float(x) for x in gdal("gdallocationinfo", "-valonly", file, *map(str, where)).split()]


def test_a_point_at_a_node_is_that_node_and_doubt_grows_away_from_them(daemon):
    path = create(daemon, readings=40, nodes=[*NODES, {"id": "unread", "x": 1.5, "y": 1.5}])
    nodes = daemon.get(f"{path}/estimate?threshold=21")["nodes"]
    points = [{"id": "a", "x": 2, "y": 1}, {"id": "b", "x": 1.5, "y": 1.5}]
    found = daemon.post(f"{path}/estimate", {"points": points, "threshold": 21})["points"]
    assert found[0] == pytest.approx(nodes[7] | {"id": "a"}, rel=1e-3, abs=1e-3)
    assert found[1] == pytest.approx(nodes[20] | {"id": "b"}, rel=1e-3, abs=1e-3)

    away = at(daemon, path, [{"x": x, "y": 1.2} for x in (2.5, 6, 20, 2000, 1e100)])
    assert away["mean"][0] == pytest.approx(20 + np.sin(1.25) + 0.4, abs=0.1)
    assert all(np.diff(away["sd"]) > 0)
    assert all(away["upper"][2:] - away["lower"][2:] > np.ptp([n["mean"] for n in nodes]))


@pytest.mark.simulation
def test_points_and_unread_nodes_are_close_and_honest_in_the_past(daemon):
    draw, read, hours = np.random.default_rng(1), 50, 80
    points = draw.random((120, 2))
    distances = np.linalg.norm((points[:, None] - points) * [1, 3], axis=2)
    root = np.linalg.cholesky(np.exp(-distances) + 0.02 * np.eye(len(points)))
    rows = root @ draw.standard_normal(len(points)) + draw.standard_normal((hours, 120)) @ root.T
    few = create(daemon, "few", nodes=places(points[:read]))
    every = create(daemon, "every", nodes=places(points))
    inside, errors, times = [[], []], [[], []], range(5, hours, 7)
    for path in few, every:
        feed(daemon, path, rows[:, :read])
    for t in times:
        for k, path in enumerate((few, every)):
            found = at(daemon, path, places(points[read:]), time=T0 + HOUR * t)
            truth = rows[t, read:]
            inside[k].append((found["lower"] <= truth) & (truth <= found["upper"]))
            errors[k].append(found["mean"] - truth)
    covariance = root @ root.T
    weights = np.linalg.solve(covariance[:read, :read], covariance[:read, read:])
    best = rms(rows[times, :read] @ weights - rows[times, read:])
    for k in range(2):
        assert rms(errors[k]) < 1.08 * best
        assert 0.9 < np.mean(inside[k]) < 0.99


def test_points_keep_to_the_range_and_go_round_with_a_direction(daemon):
    points = np.random.default_rng(0).random((30, 2))
    far = places(np.array([[-3, 0.5], [0.25, 0.5], [0.5, 0.5], [4, 0.5]]))
    path = create(daemon, "share", nodes=places(points), valid_range={"min": 0, "max": 1})
    feed(daemon, path, [points[:, 0]])
    found = at(daemon, path, far)
    assert found["lower"].min() == 0
    assert found["upper"].max() == 1

    path = create(daemon, "wind", nodes=places(points), model={"period": 360})
    feed(daemon, path, [(80 * points[:, 0] - 40) % 360])
    assert (at(daemon, path, far)["mean"][1:3] + 180) % 360 - 180 == pytest.approx([-20, 0], abs=2)


@pytest.mark.parametrize("lapse", [0, -0.0065])
def test_elevation_counts_as_far_as_the_readings_bear_it_out(daemon, lapse):
    draw = np.random.default_rng(2)
    points, heights = draw.random((90, 2)), draw.uniform(200, 1200, 90).round(1).tolist()
    truth = 15 + np.sin(3 * points[:, 0]) + lapse * np.array(heights)
    everywhere = places(points, elevation=heights)
    path = create(daemon, nodes=everywhere[:40])
    feed(daemon, path, [truth[:40] + 0.03 * draw.standard_normal(40)])
    daemon.restart()
    assert rms(at(daemon, path, everywhere[40:])["mean"] - truth[40:]) < 0.12
    blind = at(daemon, path, places(points[40:]))
    assert np.mean((blind["lower"] <= truth[40:]) & (truth[40:] <= blind["upper"])) > 0.85


def test_elevation_is_kept_edited_and_exported(daemon):
    path = create(daemon, nodes=[n | {"elevation": 100.25} for n in NODES[:4]])
    edits = [{"id": "n0", "elevation": 7}, {"id": "n1", "elevation": None}, NODES[2] | {"y": 9}]
    daemon.patch(f"{path}/graph", {"nodes": [*edits, NODES[3]]})
    nodes = daemon.get(f"{path}/graph")["nodes"]
    assert [n.get("elevation") for n in nodes] == [7, None, None, 100.25]
    for file, kind in ("nodes.csv", "text/csv"), ("graph.graphml", "application/graphml+xml"):
        daemon.put(f"/v1/sessions/{file}", daemon.get(f"{path}/{file}"), kind)
        assert daemon.get(f"/v1/sessions/{file}/graph")["nodes"] == nodes


def test_a_projected_session_is_placed_on_the_globe(start_daemon, tmp_path):
    daemon = start_daemon(env={"PROJ_NETWORK": "ON", "PROJ_NETWORK_ENDPOINT": "file:///nowhere"})
    path = create(daemon, readings=40, nodes=UTM_NODES, unit="°C <&>", threshold=21, **UTM)
    features = json.loads(daemon.request("GET", f"{path}/estimate.geojson").body)["features"]
    assert features[0]["geometry"]["coordinates"] == pytest.approx([-117, 46.77355], abs=1e-4)
    lon, lat = features[7]["geometry"]["coordinates"]
    middle = at(daemon, path, [{"x": 500_200, "y": 5_180_100.001}, {"lon": lon, "lat": lat + 1e-8}])
    assert middle["mean"][0] == pytest.approx(middle["mean"][1], abs=1e-4)

    file = tmp_path / "map.tif"
    info = saved(daemon, path, file, "?bbox=499990,5179990,500410,5180310&resolution=20")
    assert info["stac"]["proj:epsg"] == 32611
    assert (info["size"], info["geoTransform"]) == ([21, 16], [499_990, 20, 0, 5_180_310, 0, -20])
    assert [(b["description"], b.get("unit")) for b in info["bands"]] == [
        ("mean", "°C <&>"),
        ("sd", "°C <&>"),
        ("above", None),
    ]
    assert info["metadata"][""]["threshold"] == "21"
    node = features[7]["properties"]
    wanted = [node["mean"], node["sd"], node["above"]]
    assert cell(file, "-wgs84", lon, lat) == pytest.approx(wanted, rel=1e-3, abs=1e-4)


def test_a_raster_across_the_date_line_and_its_json_agree(daemon, tmp_path):
    nodes = [{"id": n["id"], "lon": (n["x"] + 358) % 360 - 180, "lat": n["y"] - 61} for n in NODES]
    path, file = create(daemon, readings=40, nodes=nodes), tmp_path / "map.tif"
    daemon.sonde("export", "field", "raster", "--cells", 30, "--time", T0 + 1500, "-o", file)
    info = json.loads(gdal("gdalinfo", "-json", file))
    grid = daemon.get(f"{path}/raster.json?cells=30&time={T0 + 1500}")
    assert (info["stac"]["proj:epsg"], grid["crs"]) == (4326, "EPSG:4326")
    assert info["size"] == [grid["width"], grid["height"]] == [21, 30]
    assert grid["bbox"] == pytest.approx([177.7, -61.15, 182.3, -57.85], abs=0.01)
    wanted = [grid[band][21 * 4 + 17] for band in ("mean", "sd")]
    assert cell(file, 17, 4) == pytest.approx(wanted, abs=0.02 * wanted[1])
    assert grid["mean"][21 * 4 + 17] == pytest.approx(20 + np.sin(1.77) + 0.89, abs=0.1)


@pytest.mark.parametrize("nodes", [NODES[:1], NODES[:5], [n | {"x": 3, "y": 4} for n in NODES]])
@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_degenerate_networks_have_a_raster(daemon, tmp_path, nodes, preset):
    path = create(daemon, nodes=nodes, model={"preset": preset})
    assert daemon.get(f"{path}/raster.json?cells=3")["warming_up"]
    assert "no reading" in daemon.get(f"{path}/raster", status=409)["detail"]
    daemon.post(f"{path}/readings", [reading(k) for k in range(len(nodes))])
    assert "coordinateSystem" not in saved(daemon, path, tmp_path / "map.tif", "?cells=8")
    assert 19 < min(daemon.get(f"{path}/raster.json?cells=8")["mean"]) < 22


@pytest.mark.parametrize("count", [1, 3])
def test_one_place_says_nothing_of_others(daemon, count):
    nodes = [node | {"x": 3, "y": 4} for node in NODES[:count]]
    session = recorded(daemon, weather(nodes, 60), nodes)
    assert not session.get("/estimate")["warming_up"]
    assert session.post("/estimate", {"points": [{"x": 4, "y": 4}]})["warming_up"]
    assert session.get("/raster.json", cells=3)["warming_up"]


def test_each_quantity_has_its_own_surface(daemon):
    path = create(daemon, quantities={"warm": {}, "wet": {"threshold": 50}})
    visits = [{"node": n["id"], "values": {"warm": n["x"], "wet": 50 + n["y"]}} for n in NODES]
    daemon.post(f"{path}/readings", visits)
    body = {"points": [{"x": 1.5, "y": 2.5}]}
    assert "quantity" in daemon.post(f"{path}/estimate", body, status=422)["detail"]
    point = daemon.post(f"{path}/estimate?quantity=wet", body)["points"][0]
    assert (point["mean"], point["above"]) == pytest.approx((52.5, 1), abs=0.1)


def test_points_keep_to_the_budget_for_bodies(start_daemon):
    """Two of the smaller bodies do not fit it together, so they take turns."""
    daemon = start_daemon("--memory", 32)
    path, point = create(daemon, readings=20), {"x": 1, "y": 1, "elevation": 0, "id": "p"}
    refusal = daemon.post(f"{path}/estimate", {"points": [point] * 50_000}, status=413)
    assert "may take 32" in refusal["detail"]

    def ask(_):
        body = {"points": [point] * 30_000}
        return len(daemon.client(checked=False).post(f"{path}/estimate", body)["points"])

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, range(3))) == [30_000] * 3


def test_bad_requests_name_their_fault(daemon):
    path = create(daemon, readings=20)
    for body, status, words in [
        ({}, 422, "points must be an array"),
        ({"points": [{"x": 1, "y": 1}] * 50_001}, 413, "1 to 50000"),
        ({"points": [{"x": 1, "y": 1}, {"x": 1}]}, 422, "points[1] needs"),
        ({"points": [None]}, 422, "points[0]"),
        ({"points": [{"x": "1", "y": 1}]}, 422, "points[0].x"),
        ({"points": [{"lat": 1, "lon": 1}]}, 422, "set the session's crs"),
        ({"points": [{"x": 1, "y": 1}], "time": "soon"}, 422, "time"),
    ]:
        assert words in daemon.post(f"{path}/estimate", body, status=status)["detail"]
    for query, status, words in [
        ("bbox=1,2,3", 422, "four numbers"),
        ("bbox=3,0,1,1", 422, "less than its opposite"),
        ("resolution=0.001", 413, "at most 1048576 cells"),
        ("resolution=1&cells=5", 422, "not both"),
    ]:
        assert words in daemon.get(f"{path}/raster?{query}", status=status)["detail"]
    for crs, words in [
        ("+proj=utm +zone=11", "by its code"),
        ("EPSG:99999", "unknown"),
        ("EPSG:5703", "not a projected"),
        ("EPSG:4326", "lat and lon"),
    ]:
        assert words in daemon.patch(path, {"crs": crs}, status=422)["detail"]
    bare = create(daemon, "bare", nodes=[{"id": "a"}, {"id": "b"}])
    assert "coordinates" in daemon.get(f"{bare}/raster.json", status=422)["detail"]
