#!/usr/bin/python3
"""What it costs to watch many sessions that nobody uses, through days of driven time.

usage: tests/bench/watch.py [SESSIONS]
"""

import mmap
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from service import cpu_seconds

from conftest import Orders
from support.daemon import ROOT, Daemon
from support.load import query
from support.watch import DAY, MINUTE, Watched, let_pass, metric


def driven_daemon(folder):
    library, orders = folder / "saboteur.so", folder / "orders"
    source = ROOT / "tests/crash/saboteur.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    orders.write_bytes(bytes(Orders()))
    daemon = Daemon(folder, env={"LD_PRELOAD": library, "SABOTAGE": orders}).start()
    daemon.contract = None
    with orders.open("r+b") as file:
        daemon.orders = Orders.from_buffer(mmap.mmap(file.fileno(), 0))
    return daemon


def report(daemon, what, action):
    cpu, start = cpu_seconds(daemon), time.monotonic()
    action()
    cpu, took = cpu_seconds(daemon) - cpu, time.monotonic() - start
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    memory = int(status.split("VmRSS:")[1].split()[0]) / 1024
    print(f"{what}: {took:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MB", flush=True)


def review(daemon, seconds):
    """Waits at leisure, so that the waiting itself is not what is measured."""
    daemon.orders.passed += seconds
    time.sleep(0.5)
    due = "SELECT EXISTS (SELECT 1 FROM progress WHERE due <= ?)"
    while query(daemon.db, due, time.time() + daemon.orders.passed) != [(0,)]:
        time.sleep(0.25)


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as folder:
        daemon = driven_daemon(Path(folder))
        try:
            for _ in range(count):
                session = Watched(
                    daemon, stop={"target_sd": 0.05}, node_defaults={"max_silence": DAY}
                )
                session.push(query="?gateway=g&next=1")
                session.push(query="?gateway=g")
            let_pass(daemon, 2 * MINUTE)
            daemon.restart()
            daemon.contract = None
            report(daemon, "ten idle seconds", lambda: time.sleep(10))
            report(daemon, "three days in one leap", lambda: review(daemon, 3 * DAY))
            for name in "reviews_total", "loaded_sessions":
                print(f"  {name}: {metric(daemon, name):.0f}")
            print("  alerts:", query(daemon.db, "SELECT count(*) FROM alerts")[0][0])
            report(daemon, "a year more", lambda: review(daemon, 365 * DAY))
            for path in "/v1/sessions", "/metrics", "/v1/alerts?limit=1000":
                report(daemon, f"GET {path}", lambda path=path: daemon.request("GET", path))
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
