"""Sources are found where a record shows them, and doubted where it does not."""

import csv

import numpy as np
import pytest

from support import diffusion, plumes
from support.daemon import sonde

START, HOUR = 1_700_000_000, 3600
GRID = np.array([(x, y) for y in range(7) for x in range(12)], dtype=float)
SOURCE = 3 * 12 + 1


def drifting_puff():
    """It leaves SOURCE after hour 4, and at any later hour looks like a diffusion from downwind."""
    age = np.maximum(np.arange(20) - 4, 0)[:, None]
    centres = GRID[SOURCE] + 0.6 * np.maximum(age - 1, 0) * [1, 0]
    variance = 0.2 + 0.15 * age
    squares = ((GRID - centres[:, None]) ** 2).sum(2)
    return ((age > 0) * 10 * np.exp(-squares / (2 * variance)) / variance).round(2)


def locate(tmp_path, points, rows, *flags):
    (tmp_path / "nodes.csv").write_text(plumes.nodes_text(points))
    table = diffusion.table_text(rows, START)
    done = sonde("locate", tmp_path / "nodes.csv", "-", "--last", *flags, input=table)
    found = csv.DictReader(done.stdout.splitlines())
    return [(int(s["node"][1:]), float(s["probability"]), float(s["amplitude"])) for s in found]


def test_a_plume_is_traced_back_from_any_hour(daemon):
    path = "/v1/sessions/plume"
    nodes = [{"id": f"n{i}", "x": x, "y": y} for i, (x, y) in enumerate(GRID)]
    daemon.put(path, {"nodes": nodes, "clock": "data"})
    daemon.post(f"{path}/readings", diffusion.table_text(drifting_puff(), START), "text/csv")
    for hour in 12, 19:
        found = daemon.get(f"{path}/sources?time={START + hour * HOUR}")
        assert found["onset"] in ("2023-11-15T03:13:20Z", "2023-11-15T04:13:20Z")
        assert found["credibility"] > 0.5
        assert np.linalg.norm(GRID[int(found["suspects"][0]["node"][1:])] - GRID[SOURCE]) <= 1
        assert all(suspect["amplitude"] >= 0 for suspect in found["suspects"])
    alone = daemon.get(f"{path}/sources?onset=false")
    assert (alone["onset"], alone["arrivals"]) == (None, 0)
    assert GRID[int(alone["suspects"][0]["node"][1:])][0] > 6


def test_no_single_reading_decides(tmp_path):
    rows = drifting_puff()
    rows[5:8, SOURCE] = np.nan
    rows[2, 10] = rows[5, 83] = 30
    suspects = locate(tmp_path, GRID, rows)
    far = [np.linalg.norm(GRID[node] - GRID[SOURCE]) > 1.5 for node, *_ in suspects]
    assert not far[0]
    assert sum(chance for (_, chance, _), wrong in zip(suspects, far, strict=True) if wrong) < 0.2


def test_a_puff_whose_beginning_was_missed_is_doubted(tmp_path):
    assert locate(tmp_path, GRID, drifting_puff()[17:])[0][1] < 0.5


def test_one_high_reading_is_first_but_not_sure(tmp_path):
    row = np.random.default_rng(0).normal(0, 0.01, (1, len(GRID)))
    row[0, 40] = 5
    node, chance, amplitude = locate(tmp_path, GRID, row)[0]
    assert (node, amplitude) == (40, pytest.approx(5, rel=0.1))
    assert 0.1 < chance <= 0.5


@pytest.mark.parametrize("nodes", [4, 5, 8])
def test_a_few_readings_of_noise_are_not_fitted_by_as_many_sources(tmp_path, nodes):
    rng = np.random.default_rng(nodes)
    points = rng.random((nodes, 2))
    rows = rng.normal(10, 1, (8, 1, nodes))
    assert np.mean([locate(tmp_path, points, row)[0][1] for row in rows]) < 0.3


@pytest.mark.parametrize("nodes", [5, 7, 12])
def test_a_slope_across_a_few_nodes_has_no_source(tmp_path, nodes):
    rng = np.random.default_rng(nodes)
    lattice = np.array([(i % 4, i // 4) for i in range(nodes)])
    for points in (lattice, *rng.random((6, nodes, 2))):
        row = 20 + points @ rng.normal(0, 3, 2)
        assert locate(tmp_path, points, row[None])[0][1] < 0.3


def trials(tmp_path, make, count):
    for seed in range(count):
        rng = np.random.default_rng([seed, 1])
        points = rng.random((50, 2))
        rows, truth = make(rng, points)
        near = plumes.neighbour_weights(points)[truth].any(0)
        near[truth] = True
        yield locate(tmp_path, points, rows), truth, near


@pytest.mark.simulation
@pytest.mark.parametrize("make", [plumes.spreading, plumes.separate])
def test_diffusions_are_found_with_confidence(tmp_path, make):
    firsts = [(found[0], truth) for found, truth, _ in trials(tmp_path, make, 6)]
    assert sum(node in truth and chance > 0.8 for (node, chance, _), truth in firsts) >= 5


@pytest.mark.simulation
def test_plumes_are_found_as_often_as_claimed(tmp_path):
    firsts = [(*found[0][:2], near) for found, _, near in trials(tmp_path, plumes.plume, 10)]
    hits = sum(near[node] for node, _, near in firsts)
    assert hits >= max(6, sum(chance for _, chance, _ in firsts))


@pytest.mark.simulation
def test_fields_without_a_source_name_none(tmp_path):
    makers = plumes.weather, plumes.smog, plumes.showers, plumes.cold_front, plumes.noise
    claims = [found[0][1] for make in makers for found, *_ in trials(tmp_path, make, 3)]
    assert np.mean(claims) < 0.15 and sum(claim > 0.5 for claim in claims) <= 1
