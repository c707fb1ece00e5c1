#!/usr/bin/python3
"""What the daemon can take: ingest, cached answers, imports, long histories, many sessions.

Each figure stands beside a yardstick from the same run, and the daemon's own CPU time. Needs wrk.

usage: tests/bench/service.py [PART...]
"""

import contextlib
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import Daemon

START = 1_700_000_000
POSTER = """
local number, sent = 0, 0
function setup(thread) number = number + 1; thread:set("name", number .. os.time()) end
function request()
  sent = sent + 1
  local node = math.random(0, NODES - 1)
  local body = string.format('{"node":"n%d","value":%.3f,"id":"%s-%09d"}', node,
    20 + 3 * math.sin(node % SIDE / 4) + math.random() / 5, name, sent)
  return wrk.format("POST", "/v1/sessions/s" .. sent % SESSIONS .. "/readings?gateway=g",
    {["Content-Type"] = "application/json"}, body)
end
"""


@contextlib.contextmanager
def running(*flags):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, *flags).start()
        daemon.contract = None
        try:
            yield daemon
        finally:
            daemon.kill()


def side_of(count):
    return math.ceil(math.sqrt(count))


def grid(count):
    return [
        {"id": f"n{i}", "x": i % side_of(count), "y": i // side_of(count)} for i in range(count)
    ]


def value(node, count, moment=0):
    wave = math.sin(node % side_of(count) / 4 + moment / 40_000)
    return round(20 + 3 * wave + 2 * math.sin(moment * math.tau / 86400) + random.random() / 5, 2)


def table(count, first, rows):
    lines = ["time," + ",".join(f"n{i}" for i in range(count))]
    for moment in range(START + 600 * first, START + 600 * (first + rows), 600):
        lines.append(f"{moment}," + ",".join(str(value(i, count, moment)) for i in range(count)))
    return "\n".join(lines).encode()


def cpu_seconds(daemon):
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1024


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def wrk(daemon, path, connections, seconds, *options):
    """Returns requests a second, and the daemon's CPU microseconds for each."""
    before = cpu_seconds(daemon)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=10", *options]
    text = subprocess.check_output([*command, daemon.url + path], text=True)
    assert "Non-2xx" not in text, text
    assert "Socket errors" not in text, text
    count = int(re.search(r"(\d+) requests in", text)[1])
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", text)[1])
    return rate, 1e6 * (cpu_seconds(daemon) - before) / count


def post_load(daemon, sessions, count, seconds):
    script = daemon.folder / "post.lua"
    script.write_text(f"SESSIONS, NODES, SIDE = {sessions}, {count}, {side_of(count)}\n{POSTER}")
    return wrk(daemon, "/", 64, seconds, "-s", script)


def ingest():
    with running() as daemon, (daemon.folder / "sync").open("wb", buffering=0) as file:
        sync = statistics.median(
            timed(lambda: (os.pwrite(file.fileno(), bytes(4096), 0), os.fdatasync(file)))
            for _ in range(200)
        )
        print(f"one page written and synced: {1e3 * sync:.2f} ms")
        for number in range(100):
            daemon.put(f"/v1/sessions/s{number}", {"nodes": grid(300)})
        for _ in range(6):
            rate, cpu = post_load(daemon, 100, 300, 5)
            stored = daemon.get("/v1/sessions/s0")["readings"]
            print(
                f"100 sessions of 300 nodes, up to {stored} readings each: "
                f"{rate:.0f} durable readings/s, {cpu:.0f} µs of CPU each"
            )


def cached():
    with running() as daemon:
        daemon.put("/v1/sessions/s0", {"nodes": grid(300)})
        readings = [{"node": f"n{i}", "value": value(i, 300)} for i in range(0, 300, 3)]
        daemon.post("/v1/sessions/s0/readings", readings)
        for connections in (16, 128, 256, 1000):
            health, _ = wrk(daemon, "/healthz", connections, 2)
            rate, cpu = wrk(daemon, "/v1/sessions/s0/next", connections, 2)
            print(
                f"{connections} connections: GET next {rate:.0f}/s, {cpu:.1f} µs of CPU each; "
                f"{rate / health:.2f} of /healthz"
            )


def history():
    with running() as daemon:
        path, rows = "/v1/sessions/s0", 0
        daemon.put(path, {"nodes": grid(50)})
        for total in (200, 2000, 20000):
            body, added = table(50, rows, total - rows), 50 * (total - rows)
            seconds = timed(lambda b=body: daemon.post(f"{path}/readings", b, "text/csv"))
            rows = total
            time.sleep(4)  # for the refit that follows an import
            moment, node, exchanges = START + 600 * rows - 599, "n0", []
            for step in range(300):
                reading = {"node": node, "value": value(int(node[1:]), 50, moment)}
                start = time.perf_counter()
                reply = daemon.post(f"{path}/readings?next=1", {**reading, "time": moment + step})
                exchanges.append(time.perf_counter() - start)
                node = reply["assignments"][0]["node"]
            daemon.kill()
            restart = timed(lambda: daemon.start().request("GET", f"{path}/estimate"))
            daemon.contract = None
            print(
                f"{50 * rows} readings: import {added / seconds:.0f}/s, exchange "
                f"{1e3 * statistics.median(exchanges):.2f} ms, first estimate after a kill "
                f"{1e3 * restart:.0f} ms, then {resident_mb(daemon):.0f} MB"
            )


def sessions():
    with running("--memory", "256") as daemon:
        body = json.dumps({"nodes": grid(300)})
        for number in range(1000):
            readings = [{"node": f"n{i}", "value": value(i, 300)} for i in range(0, 300, 10)]
            daemon.put(f"/v1/sessions/s{number}", body)
            daemon.post(f"/v1/sessions/s{number}/readings", readings)
        print(f"1,000 sessions made with a budget of 256 MB: {resident_mb(daemon):.0f} MB")
        daemon.kill()
        ready = timed(daemon.start)
        daemon.contract = None
        listing = timed(lambda: daemon.request("GET", "/v1/sessions"))
        loads = [timed(lambda n=n: daemon.get(f"/v1/sessions/s{n}/next")) for n in range(1000)]
        print(
            f"ready in {1e3 * ready:.0f} ms, listed in {1e3 * listing:.0f} ms, each loaded in "
            f"{1e3 * statistics.median(loads):.1f} ms; after all: {resident_mb(daemon):.0f} MB"
        )


def large():
    for count in (10_000, 100_000):
        with running() as daemon:
            path, body = "/v1/sessions/s0", json.dumps({"nodes": grid(count)})
            times = {"create": timed(lambda p=path, b=body: daemon.put(p, b))}
            some = random.sample(range(count), 100)
            daemon.post(
                f"{path}/readings", [{"node": f"n{i}", "value": value(i, count)} for i in some]
            )
            daemon.get(f"{path}/next")
            for view in ("estimate", "estimate?layout=columns", "nodes", "graph"):
                times[view] = timed(lambda p=f"{path}/{view}": daemon.request("GET", p))
            print(f"{count} nodes: " + ", ".join(f"{k} {1e3 * t:.0f} ms" for k, t in times.items()))


def run_parts(doc, *functions):
    """Runs those named on the command line, or all."""
    parts = {function.__name__: function for function in functions}
    if set(sys.argv[1:]) - set(parts):
        sys.exit(f"{doc}\nparts: {' '.join(parts)}")
    for name in sys.argv[1:] or parts:
        print(f"== {name}", flush=True)
        random.seed(1)
        parts[name]()


if __name__ == "__main__":
    run_parts(__doc__, ingest, cached, history, sessions, large)
