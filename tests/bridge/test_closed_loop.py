"""Sleeping nodes that do what the downlinks' bytes say, over a link that loses them."""

import numpy as np
import pytest

from support import sleepers
from support.session import T0, Session
from support.sleepers import DAY


@pytest.mark.simulation
def test_the_target_is_held_within_the_daily_limit(daemon, peer, join):
    """They start far too slow, are hurried for the session's first day, and then slowed again."""
    draw, count, days, target = np.random.default_rng(0), 10, 3, 0.4
    weather = sleepers.Weather(count, days, draw)
    client = daemon.client(checked=False)
    session = Session(client, nodes=weather.nodes, unit="°C", stop={"target_sd": target})
    join(session, "--source", "ttn", "--downlink", "dragino")
    outcome = sleepers.run(session, peer, weather, draw, interval=6 * 3600, loss=0.15)

    last_day = sum(now > T0 + (days - 1) * DAY for now in outcome.uplinks) / count
    print(outcome.error(DAY) / target, last_day, outcome.most_daily_downlinks())
    assert 0.5 * target < outcome.error(since=DAY) < 1.15 * target
    assert 4 < last_day < 24
    assert outcome.most_daily_downlinks() <= 8
    shown = [node["interval"] for node in session.get("/nodes")["nodes"]]
    # A new interval shows only once it has been slept, and a lost uplink delays that.
    recent = [sleeper.slept[-4:] for sleeper in outcome.sleepers]
    assert np.isclose(np.transpose([shown]), recent, rtol=0.05).any(axis=1).mean() >= 0.8
