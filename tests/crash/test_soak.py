"""Memory, files and threads stay flat under steady use. `--soak 600` is the long form."""

import os
import time
from statistics import median

import pytest

from support.load import Load, query
from support.network import create

SESSIONS = ["a", "b", "c", "d"]
READS = ["", "/estimate", "/next", "/readings?limit=50", "/snapshots", "/gateways", "/absent"]


def usage(pid):
    """MiB of heap, open files and threads."""
    with open(f"/proc/{pid}/status") as status:
        heap = next(int(line.split()[1]) / 1024 for line in status if line.startswith("RssAnon"))
    return heap, len(os.listdir(f"/proc/{pid}/fd")), len(os.listdir(f"/proc/{pid}/task"))


@pytest.mark.unsanitized
def test_memory_is_flat(daemon, request):
    seconds = request.config.getoption("--soak")
    paths = [create(daemon, name, readings=5000, clock="wall") for name in SESSIONS]
    samples, deadline = [], time.monotonic() + seconds
    with Load(lambda: daemon.client(checked=False), SESSIONS, retry=False, first=5000) as load:
        while time.monotonic() < deadline:
            client = daemon.client(checked=False)
            for read in READS:
                client.request("GET", paths[len(samples) % len(paths)] + read)
            client.get("/metrics")
            client.post(f"{paths[0]}/readings", "{", status=400)
            passing = create(client, "passing", readings=40)
            archive = client.request("GET", f"{passing}/archive").body
            client.delete(passing)
            client.put(f"{passing}/archive", archive)
            client.delete(passing)
            client.close()
            load.wait_for(20)
            samples.append(usage(daemon.process.pid))

    quarter = len(samples) // 4
    early, late = (
        [median(x) for x in zip(*part, strict=True)]
        for part in (samples[quarter : 2 * quarter], samples[-quarter:])
    )
    print(f"{len(load.acknowledged)} readings; MiB, files, threads: {early} then {late}")
    print("MiB by tenths:", [round(sample[0]) for sample in samples[:: len(samples) // 10 or 1]])
    # SQLite's page caches fill in the first minutes, and refits move the heap by about 10 MiB.
    assert late[0] - early[0] < (15 if seconds >= 240 else 40)
    assert late[1] - early[1] < 20
    assert late[2] - early[2] < 8
    assert query(daemon.db, "PRAGMA quick_check") == [("ok",)]
