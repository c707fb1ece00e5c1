#!/usr/bin/python3
"""What a correction costs in a session of a million readings, and what others wait meanwhile.

usage: tests/bench/corrections.py
"""

import concurrent.futures
import time

from service import cpu_seconds, grid, running, table, timed

SESSION = "/v1/sessions/s"


def beside(daemon, label, method, suffix, body):
    """Runs the request while this session and another are each posted to."""

    def longest_wait(path):
        client, waits = daemon.client(checked=False), [0.0]
        while not job.done():
            reading = {"node": "n1", "value": time.time() % 1}
            waits.append(timed(lambda r=reading: client.post(f"{path}/readings?next=1", r)))
            time.sleep(0.02)
        return max(waits)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        job = pool.submit(timed, lambda: daemon.call(method, SESSION + suffix, body))
        own, other = pool.map(longest_wait, [SESSION, "/v1/sessions/other"])
    print(f"{label}: reply {job.result():.2f} s; longest post {own:.3f} s, elsewhere {other:.3f} s")


def points(daemon, label, offset):
    before = cpu_seconds(daemon)
    for step in range(500):
        line = (
            f"air,node=n{step % 100} value={values[step % 100] + offset} {latest + 1 + step // 100}"
        )
        daemon.post("/api/v2/write?bucket=s&precision=s", line, "text/plain")
    print(f"{label}: {2 * (cpu_seconds(daemon) - before):.2f} ms of CPU each")


with running("--rate-limit", 0) as daemon:
    daemon.put(SESSION, {"nodes": grid(100), "clock": "data"})
    daemon.put("/v1/sessions/other", {"nodes": grid(9), "model": {"preset": "paper"}})
    history = table(100, 0, 10000)
    rows = (history.decode() if isinstance(history, bytes) else history).splitlines()[1:]
    times = [int(row.split(",")[0]) for row in rows]
    latest, values = times[-1], [float(cell) for cell in rows[-1].split(",")[1:]]
    for label in ("import", "the same again"):
        before = cpu_seconds(daemon)
        daemon.post(f"{SESSION}/readings", history, "text/csv")
        print(f"{label}: {cpu_seconds(daemon) - before:.2f} s of CPU")
    points(daemon, "a new point", 0)
    points(daemon, "a rewritten point", 0.01)
    beside(daemon, "retract 1", "POST", "/retract", {"key": 5})
    beside(daemon, "retract 100,000", "POST", "/retract", {"from": times[8000], "to": times[8999]})
    beside(daemon, "add a node", "PATCH", "/graph", {"nodes": [{"id": "new", "x": 0.5, "y": 0.5}]})
    beside(daemon, "valid_range", "PATCH", "", {"valid_range": {"max": 1000}})
