#!/usr/bin/python3
"""Points, rasters and placements, by HTTP and by command, up to their limits.

Each is timed just after a new reading, so that no remembered reply serves it.

usage: tests/bench/space.py [NODES...]
"""

import itertools
import json
import os
import statistics
import sys

from service import running, timed

from support.record import HOUR, recorded, weather
from support.session import T0, scatter

ROWS, REPEATS = 100, 3


def measure(count):
    with running() as daemon:
        nodes = scatter(count)
        values = weather(nodes, ROWS)
        session, ticks = recorded(daemon, values, nodes), itertools.count(1)

        def route(method, view, body=None):
            text = body and json.dumps(body)

            def action():
                reply = daemon.request(method, session.path + view, text)
                assert reply.status == 200, reply.body

            return action

        def points(number):
            return route("POST", "/estimate", {"points": scatter(number, 5)})

        def command(name, *arguments):
            return lambda: daemon.sonde(name, session.name, *arguments)

        def after_a_reading(action):
            moment = T0 + HOUR * (ROWS - 1) + next(ticks)
            session.tell({"node": "n0", "time": moment, "value": values[-1, 0]})
            return timed(action)

        jobs = {
            "1 point": points(1),
            "50,000 points": points(50_000),
            "Raster of 256² cells": route("GET", "/raster"),
            "The same as JSON": route("GET", "/raster.json"),
            "The same by `sonde export`": command("export", "raster", "-o", os.devnull),
            "Raster of 1,024² cells": route("GET", "/raster?cells=1024&threshold=15"),
        }
        if count <= 2000:
            jobs |= {
                "Add 3": route("POST", "/placement", {"add": 3}),
                "Add 200": route("POST", "/placement", {"add": 200}),
                "Remove half": route("POST", "/placement", {"remove": count // 2}),
                "`sonde place`, 3 and 3": command("place", "--add", 3, "--remove", 3),
            }
        return {
            name: statistics.median(after_a_reading(job) for _ in range(REPEATS))
            for name, job in jobs.items()
        }


if __name__ == "__main__":
    sizes = list(map(int, sys.argv[1:] or (50, 500, 2000, 20_000)))
    columns = [measure(size) for size in sizes]
    print("| ms |", " | ".join(f"{size:,} nodes" for size in sizes), "|")
    for job in columns[0]:
        cells = (f"{1e3 * column[job]:,.0f}" if job in column else "" for column in columns)
        print(f"| {job} |", " | ".join(cells), "|")
