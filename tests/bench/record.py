#!/usr/bin/python3
"""A year of 36 hourly nodes, imported, fitted and filled; then ten years, to show the memory.

usage: tests/bench/record.py [YEARS...]
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.daemon import BINARY, Daemon
from support.record import as_node_list, as_table, weather
from support.session import T0, Session, scatter

NODES = scatter(36)


def recording(years: int) -> str:
    """A twentieth of the cells is missing singly, and about a tenth in runs of 6 to 48 hours."""
    values, draw = weather(NODES, 8760 * years), np.random.default_rng(1)
    values[draw.random(values.shape) < 0.05] = np.nan
    for row, column in np.argwhere(draw.random(values.shape) < 0.1 / 27):
        values[row : row + draw.integers(6, 49), column] = np.nan
    return as_table(NODES, values)


def report(name: str, seconds: float, processor: float, memory: str) -> None:
    print(f"  {name:22}{seconds:7.1f} s{processor:7.1f} s of CPU   {memory}", flush=True)


def through_a_daemon(folder: Path, table: str) -> None:
    daemon = Daemon(folder).start()
    process = Path(f"/proc/{daemon.process.pid}")

    def mebibytes(name: str) -> float:
        return int(re.findall(rf"{name}:\s*(\d+)", (process / "status").read_text())[0]) / 1024

    def processor() -> float:
        return sum(map(int, (process / "stat").read_text().split()[13:15])) / 100

    def measure(name: str, job: Callable[[], object]) -> None:
        (process / "clear_refs").write_text("5")  # forgets the peak
        began, spent, before = time.perf_counter(), processor(), mebibytes("VmRSS")
        job()
        peak = mebibytes("VmHWM")
        memory = f"peak {peak:.0f} MiB, {peak - before:.0f} above the start"
        report(name, time.perf_counter() - began, processor() - spent, memory)

    def download(view: str) -> None:
        daemon.connection.request("GET", f"{session.path}/{view}")
        reply = daemon.connection.getresponse()
        assert reply.status == 200, reply.read()
        while reply.read(1 << 20):
            pass

    try:
        session = Session(daemon, nodes=NODES)
        measure("import and fit", lambda: session.tell(table, content_type="text/csv"))
        measure("study", lambda: download(f"record?to={T0 + 1}"))
        measure("GET /record.csv", lambda: download("record.csv"))
        measure("GET /record", lambda: download("record"))
    finally:
        daemon.stop()


def without_a_daemon(folder: Path, table: str) -> None:
    (folder / "nodes.csv").write_text(as_node_list(NODES))
    (folder / "readings.csv").write_text(table)
    command = [BINARY, "fill", "nodes.csv", "readings.csv", "--output", os.devnull]
    began, peak = time.perf_counter(), 0
    child = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    while not (ended := os.wait4(child.pid, os.WNOHANG))[
        0
    ]:  # its own tally would count this program
        status = Path(f"/proc/{child.pid}/status").read_text()
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.02)
    assert ended[1] == 0, ended
    spent = ended[2].ru_utime + ended[2].ru_stime
    report("sonde fill", time.perf_counter() - began, spent, f"peak {peak / 1024:.0f} MiB")


if __name__ == "__main__":
    for span in map(int, sys.argv[1:] or (1, 10)):
        print(f"{span} x 8760 hours of {len(NODES)} nodes")
        text = recording(span)
        with tempfile.TemporaryDirectory() as temporary:
            through_a_daemon(Path(temporary), text)
            without_a_daemon(Path(temporary), text)
