"""The daemon dies at random moments under load. `--kills 200` is the long form."""

import subprocess
import time

import pytest

from support.daemon import BINARY, environment
from support.load import Load, query, stored
from support.network import create, estimate

SESSIONS = ["a", "b", "c"]


def test_nothing_acknowledged_is_lost_or_doubled(daemon, chance, request):
    paths = [create(daemon, name) for name in SESSIONS]
    with Load(lambda: daemon.client(checked=False), SESSIONS) as load:
        for _ in range(request.config.getoption("--kills")):
            load.wait_for(chance.randrange(30))  # at times while sessions are still loading
            time.sleep(chance.random() * 0.05)
            daemon.kill()
            if chance.random() < 0.3:  # and again while it recovers the log
                command = [BINARY, "serve", "--listen", "127.0.0.1:0", "--db", daemon.db]
                with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as run:
                    time.sleep(chance.random() * 0.03)
                    run.kill()
            daemon.start()
        load.wait_for(10)

    print(len(load.acknowledged), "readings acknowledged")
    assert stored(daemon.db) == sorted(load.acknowledged)
    assert sum(daemon.get(path)["readings"] for path in paths) == len(load.acknowledged)
    assert query(daemon.db, "PRAGMA integrity_check") == [("ok",)]
    before = [estimate(daemon, path) for path in paths]
    daemon.kill()
    daemon.start()
    for path, expected in zip(paths, before, strict=True):
        assert estimate(daemon, path) == pytest.approx(expected, rel=1e-6)


def test_stopping_under_load_is_clean(daemon):
    for name in SESSIONS:
        create(daemon, name)
    with Load(lambda: daemon.client(checked=False), SESSIONS) as load:
        for _ in range(5):
            load.wait_for(20)
            daemon.restart()
    assert stored(daemon.db) == sorted(load.acknowledged)
    assert "replies_abandoned" not in daemon.log
