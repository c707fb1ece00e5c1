"""The wall clock jumps, as it does on a gateway computer without a battery; and time passes."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.daemon import wait_until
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


def test_a_long_poll_ends_when_time_passes_and_not_when_the_clock_is_set(sabotaged):
    daemon = sabotaged
    path = create(daemon, clock="wall")
    daemon.patch(path, {"paused": True})
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(daemon.client().post, f"{path}/next", {"gateway": "g", "wait": 300})
        wait_until(lambda: daemon.get(f"{path}/gateways")["gateways"], "the poll")
        daemon.orders.clock_shift = HOUR
        time.sleep(0.5)  # two turns of the timers
        assert not poll.done()
        daemon.orders.passed += 300
        assert poll.result(timeout=60)["assignments"] == []


def test_housekeeping_forgets_an_idempotency_key_after_a_day(sabotaged):
    daemon = sabotaged
    path = create(daemon, clock="wall")

    def stored_after_a_retry():
        item = {"node": reading(0)["node"], "value": 1}
        daemon.post(f"{path}/readings", item, headers={"Idempotency-Key": "k"})
        return daemon.get(path)["readings"]

    assert stored_after_a_retry() == 1
    daemon.orders.passed += 23 * HOUR
    time.sleep(0.5)
    assert stored_after_a_retry() == 1
    daemon.orders.passed += 2 * HOUR
    wait_until(lambda: stored_after_a_retry() == 2, "the key to expire")
