"""The disk fills, fails and rots."""

import contextlib
import errno
import itertools
import resource
import sqlite3

import pytest

from support.daemon import wait_until
from support.load import Load, query, stored
from support.network import NODES, create, estimate, reading

ACTIONS = {
    "post": ("POST", "/readings?gateway=g&next=1", [reading(30), reading(31)]),
    "lease": ("POST", "/next", {"gateway": "g", "count": 3}),
    "retract": ("DELETE", "/readings/r3", None),
    "snapshot": ("POST", "/snapshots", None),
    "create": ("PUT", "-new", {"nodes": NODES}),
    "delete": ("DELETE", "", None),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_a_failure_of_any_write_is_all_or_nothing(sabotaged, action):
    """The fault comes one system call later each time, until the request gets through."""
    daemon, orders = sabotaged, sabotaged.orders
    path = create(daemon, readings=30)
    method, suffix, body = ACTIONS[action]

    def state():
        counts = [session["readings"] for session in daemon.get("/v1/sessions")["sessions"]]
        return [len(stored(daemon.db)), *counts, *(estimate(daemon, path) if counts else [])]

    before, after_failures = state(), []
    for spared in itertools.count():
        orders.spared, orders.error = spared, (errno.ENOSPC, errno.EIO)[spared % 2]
        reply = daemon.request(method, path + suffix, body)
        orders.error = 0
        if reply.status != 503:
            break
        after_failures.append(state())
    for found in after_failures:
        assert found == pytest.approx(before, rel=1e-6)
    assert spared > 0
    assert reply.status // 100 == 2, reply.body
    if action == "post":
        assert (reply.json["accepted"] + reply.json["held"], reply.json["duplicates"]) == (2, 0)


def test_an_import_that_is_cut_short_shows_what_is_stored(sabotaged):
    """Its chunks are written behind its back, and the last repeats the first."""
    daemon, orders = sabotaged, sabotaged.orders
    rows = [f"{10**9 + t},n{t % 20},{20 + t % 3}\n" for t in range(22000)]
    table = "time,node,value\n" + "".join(rows + rows[:100])
    cuts = set()
    for spared in (0, 7, 14):
        path = create(daemon, f"s{spared}")
        orders.spared, orders.error = spared, errno.EIO
        daemon.post(f"{path}/readings", table, "text/csv", status=503)
        orders.error = 0
        kept = daemon.get(path)["readings"]
        assert kept == sum(row[0] == f"s{spared}" for row in stored(daemon.db))
        cuts.add(kept)
        again = daemon.post(f"{path}/readings", table, "text/csv")
        assert (again["accepted"] + again["held"], again["duplicates"]) == (
            22000 - kept,
            kept + 100,
        )
    assert len(cuts) > 1


def test_a_full_disk_gives_503_until_there_is_room(sabotaged):
    daemon, orders = sabotaged, sabotaged.orders
    path = create(daemon)
    with Load(daemon.client, ["field"]) as load:
        for _ in range(3):
            load.wait_for(30)
            orders.failed, orders.error = 0, errno.ENOSPC
            wait_until(lambda: orders.failed > 20)
            assert "full" in daemon.post(f"{path}/readings", reading(-1), status=503)["detail"]
            daemon.get("/healthz")
            assert "\nsonde_store_failing 1\n" in daemon.get("/metrics")
            orders.error = 0
        load.wait_for(30)
    daemon.get("/readyz")
    assert stored(daemon.db) == sorted(load.acknowledged)
    assert query(daemon.db, "PRAGMA integrity_check") == [("ok",)]


def test_bulk_transfers_survive_a_full_disk(daemon):
    """Here the kernel itself refuses the writes, by a limit on the size of files."""
    path = create(daemon, readings=30)
    archive = daemon.request("GET", f"{path}/archive").body
    table = "time,node,value\n" + "".join(
        f"{t},n{t % 20},{20 + t % 3}\n" for t in range(10**9, 10**9 + 70000)
    )
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (20000, unlimited[1]))
    daemon.post(f"{path}/readings", table, "text/csv", status=503)
    daemon.get(f"{path}/archive", status=503)
    daemon.put("/v1/sessions/copy/archive", archive, "application/vnd.sqlite3", status=503)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert daemon.get(path)["readings"] == 30
    daemon.put("/v1/sessions/copy/archive", archive, "application/vnd.sqlite3")
    assert all(
        file.name == "log" or file.suffix.startswith(".db") for file in daemon.folder.iterdir()
    )


DAMAGE = {
    "cut": lambda blob, chance: blob[: len(blob) // 2],
    "noise": lambda blob, chance: chance.randbytes(len(blob)),
    "one bit": lambda blob, chance: blob[:-9] + bytes([blob[-9] ^ 0x40]) + blob[-8:],
}


def damage(database, table, column, how, chance):
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        connection.create_function("damage", 1, lambda blob: DAMAGE[how](blob, chance))
        assert connection.execute(f"UPDATE {table} SET {column} = damage({column})").rowcount


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_model_is_rebuilt_from_the_readings(daemon, chance, how):
    path = create(daemon, readings=200)
    expected = estimate(daemon, path)
    daemon.stop()
    damage(daemon.db, "checkpoints", "state", how, chance)
    daemon.start()
    assert estimate(daemon, path) == pytest.approx(expected, abs=0.05)
    assert "event=model_rebuilt" in daemon.log
    daemon.post(f"{path}/readings", reading(200))


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_snapshot_is_rebuilt_from_the_readings(daemon, chance, how):
    path = create(daemon, readings=200)
    number = daemon.post(f"{path}/snapshots")["number"]

    def means():
        return [node["mean"] for node in daemon.get(f"{path}/snapshots/{number}")["nodes"]]

    expected = means()
    daemon.stop()
    damage(daemon.db, "snapshots", "field", how, chance)
    daemon.start()
    assert means() == pytest.approx(expected, abs=0.05)
