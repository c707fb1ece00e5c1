#!/usr/bin/python3
"""Readings a second through each way in and out, beside pandas writing the same to SQLite.

Each is given by the clock, and by processor time, which other work on the machine disturbs less.

usage: tests/bench/imports.py [READINGS]
"""

import functools
import io
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.daemon import Daemon

NODES = 200
BATCH = 50_000  # lines a request: enough to be taken as history
LIVE = 1000  # as Telegraf sends them; each is then screened for glitches


def make_table(count: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    rows = count // NODES
    field = 15 + random.normal(0, 0.1, (rows, 1)).cumsum(0) + np.sin(np.arange(NODES) / 20)
    times = pd.date_range("2020-01-01", periods=rows, freq="5min", name="time")
    values = (field + random.normal(0, 0.2, field.shape)).round(2)
    return pd.DataFrame(values, times, [f"n{i}" for i in range(NODES)])


def with_pandas(text: bytes, path: Path) -> None:
    """Stores the rows durably and indexes them, but checks nothing and fits no model."""
    long = pd.read_csv(io.BytesIO(text)).melt("time", var_name="node")
    with sqlite3.connect(path) as database:
        long.to_sql("readings", database, index=False)
        database.execute("CREATE INDEX by_time ON readings (time, node)")


def post_all(daemon: Daemon, path: str, bodies: list[bytes]) -> None:
    for body in bodies:
        daemon.post(path, body, "text/csv")


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(pid: int, name: str, job: Callable[[], object], size: int) -> None:
    used = -1.0
    while used != (used := processor_seconds(pid)):  # the last job's refit may still be running
        time.sleep(1)
    began = time.perf_counter()
    job()
    clock, processor = time.perf_counter() - began, max(processor_seconds(pid) - used, 0.01)
    print(f"{name:28}{size / clock:12,.0f}/s{size / processor:12,.0f}/processor s", flush=True)


def main(count: int, folder: Path) -> None:
    def report(name: str, job: Callable[[], object], size: int = count) -> None:
        measure(daemon.process.pid, name, job, size)

    table = make_table(count)
    wide = table.to_csv().encode()
    long = table.stack().rename_axis(["time", "node"]).rename("value")
    melted = long.sort_index(level="node").to_csv().encode()
    newest_first = table[::-1].to_csv().encode()
    lines = [f"air,node={node} t={value} {when.value}" for (when, node), value in long.items()]
    batches = ["\n".join(lines[i : i + BATCH]).encode() for i in range(0, count, BATCH)]
    nodes = [{"id": f"n{i}", "x": i % 20, "y": i // 20} for i in range(NODES)]
    daemon = Daemon(folder).start()
    try:
        for session in ("wide", "long", "melted", "reversed", "lines"):
            daemon.put(f"/v1/sessions/{session}", {"nodes": nodes})
        for name, path, bodies in (
            ("wide CSV", "/v1/sessions/wide/readings", [wide]),
            ("the same again (duplicates)", "/v1/sessions/wide/readings", [wide]),
            ("long CSV", "/v1/sessions/long/readings", [long.to_csv().encode()]),
            ("long CSV, sorted by node", "/v1/sessions/melted/readings", [melted]),
            ("wide CSV, newest first", "/v1/sessions/reversed/readings", [newest_first]),
            ("line protocol", "/api/v2/write?bucket=lines", batches),
        ):
            report(name, functools.partial(post_all, daemon, path, bodies))
        for session in daemon.get("/v1/sessions")["sessions"]:
            assert session["readings"] == count, session
        report("export", lambda: daemon.request("GET", "/v1/sessions/wide/readings.csv"))
        live = ["\n".join(lines[i : i + LIVE]).encode() for i in range(0, 20 * LIVE, LIVE)]
        daemon.put("/v1/sessions/live", {"nodes": nodes})
        feed = functools.partial(post_all, daemon, "/api/v2/write?bucket=live", live)
        report("line protocol, live batches", feed, 20 * LIVE)
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        print("daemon's peak memory:", *status.split("VmHWM:")[1].split()[:2])
    finally:
        daemon.stop()
    measure(os.getpid(), "pandas to SQLite", lambda: with_pandas(wide, folder / "pandas.db"), count)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000, Path(scratch))
