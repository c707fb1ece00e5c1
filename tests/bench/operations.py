#!/usr/bin/python3
"""What the HTTP layer, tokens, backups and archives cost. Needs wrk.

usage: tests/bench/operations.py
"""

import contextlib
import os
import socket
import subprocess

from service import cpu_seconds, grid, resident_mb, running, table, timed, wrk

from support.daemon import sonde


def requests():
    with running("--rate-limit", 0) as daemon:

        def report(label, connections, path="/healthz", *options):
            rate, cpu = wrk(daemon, path, connections, 2, *options)
            print(f"{label}: {rate:.0f}/s, {cpu:.1f} µs of CPU each")

        for connections in 1, 64, 128, 256, 1000:
            report(f"/healthz on {connections} connections", connections)
        with contextlib.ExitStack() as stack:
            for _ in range(1000):
                stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
            report("/healthz on 1 connection, beside 1000 idle ones", 1)
        report("/v1/whoami without tokens", 64, "/v1/whoami")
        header = f"Authorization: Bearer {daemon.require_tokens().token}"
        report("/v1/whoami with a token", 64, "/v1/whoami", "-H", header)


def cost(daemon, step):
    def cpu():
        return cpu_seconds(daemon) + os.times().children_user + os.times().children_system

    before = cpu()
    return f"{timed(step):.2f} s ({cpu() - before:.2f} of CPU)"


def copies(rows):
    with running() as daemon:
        daemon.put("/v1/sessions/s", {"nodes": grid(100), "clock": "data"})
        daemon.post("/v1/sessions/s/readings", table(100, 0, rows), "text/csv")
        backup, archive = daemon.folder / "backup", daemon.folder / "archive"
        steps = {
            "backup": lambda: sonde("backup", backup, "--db", daemon.db),
            "cp": lambda: subprocess.run(["cp", backup, daemon.folder / "plain"], check=True),
            "restore": lambda: sonde("restore", backup, "--db", daemon.folder / "restored"),
            "dump": lambda: daemon.sonde("dump", "s", archive),
            "load": lambda: daemon.sonde("load", "copy", archive),
        }
        times = ", ".join(f"{name} {cost(daemon, step)}" for name, step in steps.items())
        size = backup.stat().st_size / 1e6
        print(f"{100 * rows} readings, {size:.0f} MB: {times}; heap {resident_mb(daemon):.0f} MB")


if __name__ == "__main__":
    requests()
    copies(1000)
    copies(10000)
