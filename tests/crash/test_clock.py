"""The wall clock jumps, as it does on a gateway computer without a battery."""

import math
import time

import pytest

from support.network import NODES, create, estimate, reading

HOUR, YEAR = 3600, 365 * 86400


def post_now(daemon, path, numbers):
    """Readings without a time, one by one."""
    for number in numbers:
        item = reading(number)
        del item["time"]
        reply = daemon.post(f"{path}/readings?gateway=g&next=1", item)
        assert reply["accepted"] + reply["held"] == 1
        assert reply["assignments"]


def error(daemon, path):
    means = estimate(daemon, path)[::2]
    return max(abs(mean - reading(number)["value"]) for number, mean in enumerate(means))


@pytest.mark.parametrize("shift", [HOUR, -HOUR, 10 * YEAR, -10 * YEAR, -50 * YEAR])
def test_sampling_goes_on_through_a_jump_and_its_correction(sabotaged, shift):
    daemon = sabotaged
    path = create(daemon, clock="wall")
    for stage, daemon.orders.clock_shift in enumerate([0, shift, 0]):
        post_now(daemon, path, range(40 * stage, 40 * stage + 40))
        assert all(map(math.isfinite, estimate(daemon, path)))
        assert error(daemon, path) < 0.3
    daemon.kill()
    daemon.start()
    assert daemon.get(path)["readings"] == 120
    assert error(daemon, path) < 0.3


def test_a_lease_does_not_outlast_a_jump_back(sabotaged):
    daemon = sabotaged
    path = create(daemon, clock="wall")
    daemon.orders.clock_shift = YEAR
    daemon.post(f"{path}/next", {"gateway": "gone", "count": len(NODES)})
    daemon.orders.clock_shift = 0
    daemon.post(f"{path}/next", {"gateway": "here"})
    daemon.orders.clock_shift = HOUR
    assert daemon.post(f"{path}/next", {"gateway": "here"})["assignments"]


def test_a_jump_closes_no_connection(sabotaged):
    connection = sabotaged.connection.sock
    sabotaged.orders.clock_shift = YEAR
    time.sleep(0.3)  # a turn of the server's loop
    sabotaged.get("/healthz")
    assert sabotaged.connection.sock is connection
