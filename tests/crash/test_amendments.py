"""A large correction is all or nothing, wherever it is cut short; and old readings expire."""

import errno
import itertools
import math
import time

import pytest

from support.daemon import wait_until
from support.load import query
from support.network import NODES, T0, create, estimate

DAY = 86400


def table(times, offset=0):
    rows = (
        [
            t,
            *(
                20 + offset + n["x"] / 3 + math.sin(t / 9e4 + n["y"]) + t * k % 7 / 99
                for k, n in enumerate(NODES)
            ),
        ]
        for t in times
    )
    lines = [["time", *(node["id"] for node in NODES)], *rows]
    return "\n".join(",".join(map(str, line)) for line in lines)


def count(daemon, path, status):
    return len(daemon.get(f"{path}/readings?status={status}&limit=10000")["readings"])


CHANGES = {
    "retract": ("POST", "/retract", {"from": T0, "to": T0 + 10**6}, "retracted"),
    "undo": ("DELETE", "/imports/2", None, "undone"),
    "range": ("PATCH", "", {"valid_range": {"max": 0}}, "out_of_range"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_failing_disk_and_a_kill_leave_all_or_nothing(sabotaged, change):
    daemon, orders = sabotaged, sabotaged.orders
    method, suffix, body, status = CHANGES[change]
    half_written = 0
    for attempt, spared in enumerate((0, 1, 2, 4, 6, 8, 12, 24, 1000)):
        path = create(daemon, f"s{attempt}")
        for offset in (0.5, 0):
            daemon.post(f"{path}/readings", table(range(T0, T0 + 60 * 120, 60), offset), "text/csv")
        orders.spared, orders.error = spared, errno.EIO
        reply = daemon.request(method, path + suffix, body)
        orders.error = 0
        assert reply.status in (200, 503)
        expected = 2400 * (reply.status == 200)
        assert count(daemon, path, status) == expected
        if not expected:  # a commit whose sync failed lies in the log until the next overwrites it
            daemon.post(f"{path}/snapshots")
        daemon.kill()
        half_written += query(daemon.db, "SELECT count(*) FROM amendments WHERE next_key")[0][0]
        daemon.start()
        assert count(daemon, path, status) == expected
        standing = 0 if expected and change == "retract" else 2400
        assert daemon.get(path)["readings"] == standing
        assert count(daemon, path, status) == expected
        assert query(daemon.db, "SELECT * FROM amendments") == []
    assert half_written


def test_a_rebuild_that_was_cut_short_is_taken_up_unasked(sabotaged):
    daemon, orders = sabotaged, sabotaged.orders
    path = create(daemon, readings=100)
    for spared in itertools.count():
        orders.spared, orders.error = spared, errno.EIO
        if daemon.request("POST", f"{path}/retract", {"node": "n3"}).status == 200:
            break
    daemon.kill()
    orders.error = 0
    assert query(daemon.db, "SELECT outdated FROM progress") == [(1,)]
    daemon.start()
    orders.passed += 60
    wait_until(lambda: daemon.get("/v1/sessions")["sessions"][0]["readings"] == 95)


def test_old_readings_expire_only_where_that_is_asked_for(sabotaged):
    daemon, now = sabotaged, int(time.time())
    readings = table(range(now - 10 * DAY, now, 3600))
    paths = [create(daemon, "all", clock="wall")]
    paths.append(path := create(daemon, clock="wall", retention_seconds=8 * DAY + 1800))
    for each in paths:
        daemon.post(f"{each}/readings", readings, "text/csv")
    daemon.post(f"{path}/readings", {"node": "n1", "value": 850, "time": now - 9 * DAY - 5})
    daemon.post(f"{path}/retract", {"key": 1})
    assert daemon.get(path)["held"] == 1

    daemon.orders.passed += 8 * DAY + 3600
    wait_until(lambda: daemon.get(path).get("expired") == 4780)
    assert count(daemon, paths[0], "in_map") == 4800
    left = daemon.get(f"{path}/readings")["readings"]
    assert sorted(reading["node"] for reading in left) == sorted(node["id"] for node in NODES)

    outcome = daemon.post(f"{path}/readings", readings, "text/csv")
    assert (outcome["accepted"], outcome["duplicates"], outcome["rejected_count"]) == (0, 20, 4780)
    before = estimate(daemon, path)
    daemon.restart()
    assert estimate(daemon, path) == pytest.approx(before, rel=1e-3)
    daemon.post(f"{path}/retract", {"key": left[0]["key"]})  # which counts them all anew
    status = daemon.get(path)
    assert (status["readings"], status["held"], status["expired"]) == (4799, 0, 4780)
    assert sum(node["readings"] for node in daemon.get(f"{path}/nodes")["nodes"]) == 4799
