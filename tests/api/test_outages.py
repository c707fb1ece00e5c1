"""Intervals hold through an outage, also of fields that the model's kernels do not describe."""

import time

import numpy as np
import pytest

from support.daemon import wait_until
from support.outages import STEP, Outage, coverage, interval_score, pooled, simulated
from support.record import arrays

CUTS = range(300, 700, 67)


def outages(daemon, kind, age):
    recording = simulated(kind, 1000, seed=5)
    return [Outage(daemon.client(checked=False), recording, cut, age) for cut in CUTS]


@pytest.mark.simulation
@pytest.mark.parametrize("age", [36, 200])
@pytest.mark.parametrize("kind", ["ramp", "tide", "swell"])
@pytest.mark.parametrize("view", [Outage.of_all, Outage.of_all_in_the_record])
def test_forecasts_cover_what_the_nodes_would_have_read(daemon, view, kind, age):
    for found in pooled(map(view, outages(daemon, kind, age))):
        assert coverage(found) > 0.85


@pytest.mark.simulation
def test_the_record_covers_an_outage_that_has_ended(daemon):
    for found in pooled(map(Outage.of_all_afterwards, outages(daemon, "tide", 200))):
        assert coverage(found) > 0.9


@pytest.mark.simulation
def test_a_field_that_the_kernels_describe_keeps_useful_intervals(daemon):
    """Nothing can be forecast 72 rounds ahead, so the best interval is each node's usual range."""
    cut = outages(daemon, "wander", 200)
    lower, upper = np.quantile(cut[0].recording.values, [0.025, 0.975], axis=0)
    usual = np.hstack([[o.recording.values[o.cut + 71], lower, upper] for o in cut])
    first, *_, last = pooled(map(Outage.of_all, cut))
    assert interval_score(first) < 0.5 * interval_score(usual)
    assert interval_score(last) < 2 * interval_score(usual)


def wayward():
    """Each node also has a slow swing of its own."""
    recording = simulated("wander", 1000, seed=5)
    draw, rounds = np.random.default_rng(1), np.arange(1000)[:, None]
    recording.values += np.sin(rounds / draw.uniform(15, 40, 24) + draw.uniform(0, 6.3, 24))
    return recording


def stated_error(session):
    return np.sqrt(np.mean([node["sd"] ** 2 for node in session.estimate().values()]))


@pytest.mark.simulation
def test_silent_nodes_that_go_their_own_way_are_covered_while_the_rest_are_read(daemon):
    cut = [Outage(daemon.client(checked=False), wayward(), row, 200) for row in CUTS]
    long_leads = pooled(map(Outage.of_the_west, cut))[2:]
    assert coverage(np.hstack(long_leads)) > 0.87


def test_a_dead_node_does_not_keep_the_rest_from_resting(daemon):
    outage = Outage(daemon, wayward(), 200, 200, stop={"target_sd": 0.2})
    for first in range(200, 700, 10):
        outage.send(slice(first, first + 10), silent=[0])
    assert stated_error(outage.session) > 0.25
    assert outage.session.get()["state"] == "done"


def test_the_expected_error_grows_with_the_real_one_while_all_are_silent(daemon):
    recording = simulated("ramp", 172)
    recording.times += round(time.time()) - recording.times[-1]
    session = Outage(daemon, recording, 100, 100, clock="wall").session
    wait_until(lambda: session.get()["fit"]["history_readings"], "the fit to history")
    errors = [node["mean"] for node in session.estimate().values()] - recording.values[-1]
    expected = session.get()["expected_error"]
    assert expected == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.5)
    assert expected == pytest.approx(stated_error(session), rel=0.02)


def test_doubt_alone_does_not_raise_the_mean_of_a_skewed_field(daemon):
    recording = simulated("swell", 100, count=12)
    recording.values = np.exp(recording.values - 20)
    session = Outage(daemon, recording, 100, 100).session
    times = recording.times[-1] + 86400 * np.array([70, 210])  # the prior has long forgotten
    mapped = [session.estimate(time=t)["n0"] for t in times]
    recorded = [arrays(session.get("/record", **{"from": t, "to": t + 1})) for t in times]
    for sooner, later in mapped, recorded:
        assert np.all(later["upper"] > 1.02 * sooner["upper"])
        assert np.all(abs(later["mean"] - sooner["mean"]) < 0.002 * later["sd"])  # as rounded


@pytest.mark.parametrize("shape", [np.exp, lambda x: np.clip(80 + 15 * x, 0, 100)])
@pytest.mark.parametrize("rounds", [72, 5000])
def test_a_point_beside_a_node_goes_through_an_outage_as_the_node_does(daemon, shape, rounds):
    recording = simulated("swell", 200)
    recording.values = shape(recording.values - 20)
    session = Outage(daemon, recording, 200, 200).session
    when = int(recording.times[-1]) + rounds * STEP
    beside = [{"x": node["x"] + 1e-5, "y": node["y"]} for node in recording.nodes]
    points = session.post("/estimate", {"points": beside, "time": when})["points"]
    for point, node in zip(points, session.estimate(time=when).values(), strict=True):
        assert point["mean"] == pytest.approx(node["mean"], rel=0.1)
        assert point["upper"] - point["lower"] == pytest.approx(
            node["upper"] - node["lower"], rel=0.15
        )
