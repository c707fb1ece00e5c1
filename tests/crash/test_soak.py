"""Memory, files and threads stay flat under steady use. `--soak 600` is the long form."""

import os
import re
from collections import namedtuple
from itertools import pairwise
from statistics import median, mode

import pytest

from support.load import query
from support.network import create, reading

READS = ["", "/estimate", "/next", "/readings?limit=50", "/snapshots", "/gateways", "/absent"]
HISTORY, EXCHANGES, WARM_UP = 5000, 40, 10
# The allocators' caches would count as memory in use.
EXACT_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "G_SLICE": "always-malloc"}
Usage = namedtuple("Usage", "store models rest files threads")


def usage(daemon):
    """Bytes of SQLite's pages, of the models and of the rest of the heap; files and threads."""
    metrics = dict(re.findall(r"(?m)^sonde_(\w+) (\S+)$", daemon.get("/metrics")))
    heap, store, models = (float(metrics[f"{x}_bytes"]) for x in ("heap", "store_cache", "loaded"))
    files, threads = (len(os.listdir(f"/proc/{daemon.process.pid}/{x}")) for x in ("fd", "task"))
    return Usage(store, models, heap - store - models, files, threads)


def one_round(daemon, path, number):
    client = daemon.client(checked=False)
    for k in range(EXCHANGES):
        next_reading = reading(HISTORY + number * EXCHANGES + k)
        client.post(f"{path}/readings?gateway=g{k % 4}&next=1", next_reading)
        client.request("GET", path + READS[k % len(READS)])
    for _ in range(5):
        client.post(f"{path}/readings", "{", status=400)
    passing = create(client, "passing", readings=40)
    archive = client.request("GET", f"{passing}/archive").body
    client.delete(passing)
    client.put(f"{passing}/archive", archive)
    client.delete(passing)
    client.close()


@pytest.mark.unsanitized
def test_memory_is_flat(start_daemon, request):
    """It counts the bytes in use, which show a small leak that the resident size hides."""
    daemon = start_daemon(env=EXACT_HEAP)
    path = create(daemon, readings=HISTORY)
    samples = []
    for number in range(WARM_UP + request.config.getoption("--soak")):
        one_round(daemon, path, number)
        samples.append(usage(daemon))

    # Now and then a read connection opens, and stays. Compare samples that have the same ones.
    assert samples[-1].files - samples[WARM_UP].files <= 4
    files = mode(sample.files for sample in samples[WARM_UP:])
    steady = [sample for sample in samples[WARM_UP:] if sample.files == files]
    part = len(steady) // 4
    early, late = (  # the least of several, since work in the background comes and goes
        Usage(*map(min, zip(*some, strict=True))) for some in (steady[:part], steady[-part:])
    )
    exchanges = (len(steady) - part) * EXCHANGES
    print(f"{early}, and {exchanges} exchanges later {late}")
    # A leak grows in every round, and no block from malloc is under 32 bytes. What is set up on
    # first use, as a connection's statements are, grows once.
    assert median(b.rest - a.rest for a, b in pairwise(steady)) < 32 * EXCHANGES
    assert late.rest - early.rest < 500_000 + 16 * exchanges
    assert late.models < 1.4 * early.models  # the working set grows and is shed by turns
    assert late.threads == early.threads
    # Each of SQLite's connections may cache the whole file, up to its limit.
    stored = sum(file.stat().st_size for file in daemon.folder.glob("sonde.db*"))
    assert late.store < min(2 * stored, 32 << 20)
    assert query(daemon.db, "PRAGMA quick_check") == [("ok",)]
