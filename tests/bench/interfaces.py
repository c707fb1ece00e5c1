#!/usr/bin/python3
"""Times every route and every command, on a network and on one ten times its size.

The networks have 100 and 1,000 nodes, with 200 readings of each. Graph learning and the analyses,
whose cost grows with the cube, get a fifth of those nodes. A route that changes nothing is timed
just after a new reading, so that no remembered reply serves it. Needs HAProxy, for `rebalance`.
The bridge has bridge.py.

usage: tests/bench/interfaces.py [routes] [commands]
"""

import contextlib
import itertools
import re
import statistics
import tempfile
from pathlib import Path

from service import START, grid, run_parts, running, table, timed, value

from crash.test_sharding import Cluster
from support.daemon import ROOT, Daemon, sonde, wait_until

SIZES, ROWS, REPEATS = (100, 1000), 200, 5
SESSION = "/v1/sessions/{id}"
VIEWS = """/next /plan?readings_per_day=1000 /estimate /readings /trace /rejects /events /snapshots
    /snapshots/{number} /nodes /gateways /graph /graph/versions /trial /estimate.csv
    /estimate.geojson /readings.csv /nodes.csv /edges.csv /graph.graphml /archive /tally
    /waiting /alerts /latest /imports /site-plan /site-plan/image /record?step=600
    /record.csv?step=600 /raster /raster.json"""
GENERAL = """/healthz /readyz /v1/sessions /openapi.json /v1/routes /v1/whoami /metrics / /ping
    /health /v1/alerts /v1/map-tiles /query?q=SHOW%20DATABASES"""
PICTURE = (ROOT / "docs/dashboard.png").read_bytes()


def print_table(heading, small, large):
    print(f"| {heading} | {SIZES[0]} nodes, ms | {SIZES[1]} nodes, ms | Ratio |\n|---|---|---|---|")
    for name in sorted(small, key=large.get, reverse=True):
        a, b = small[name], large[name]
        print(f"| `{name}` | {1e3 * a:.2f} | {1e3 * b:.2f} | {b / a:.1f} |")


def create(client, name, count):
    """With its history, and under the data clock, so that no refit runs behind a later timing."""
    nodes = [{"id": n["id"], "lon": n["x"] / 100, "lat": n["y"] / 100} for n in grid(count)]
    client.put(f"/v1/sessions/{name}", {"nodes": nodes, "clock": "data"})
    client.post(f"/v1/sessions/{name}/readings", table(count, 0, ROWS), "text/csv")


class RouteTimer:
    def __init__(self, daemon, count):
        self.daemon, self.count, self.seconds = daemon, count, {}
        self.numbers = itertools.count()
        self.parameters = {"id": "s", "number": 1, "gateway": "g", "job": 1, "reading": "r0"}
        self.parameters["import"] = 1

    def reading(self):
        number = next(self.numbers)
        node, moment = 7 * number % self.count, 600 * (ROWS - 1) + number + 1
        measured = value(node, self.count, START + moment)
        return {"id": f"r{number}", "node": f"n{node}", "value": measured, "time": START + moment}

    def once(self, method, path, *body, note="", **parameters):
        url, replies = path.format(**{**self.parameters, **parameters}), []
        took = timed(lambda: replies.append(self.daemon.request(method, url, *body)))
        assert replies[0].status < 300, f"{method} {url}: {replies[0].body[:300]}"
        self.seconds.setdefault(f"{method} {path.split('?')[0]}{note}", []).append(took)
        return replies[0]

    def views(self):
        self.once("PUT", f"{SESSION}/site-plan?west=0&south=0&east=1&north=1", PICTURE, "image/png")
        asset = re.search(r'assets/([^"]+\.js)"', self.daemon.request("GET", "/").text)[1]
        paths = [*GENERAL.split(), "/assets/{file}", SESSION, *(SESSION + v for v in VIEWS.split())]
        for path in paths * REPEATS:
            self.once("POST", f"{SESSION}/readings", self.reading())
            self.once("GET", path, file=asset)
        for day in range(REPEATS):
            self.once("GET", f"{SESSION}/estimate?time={START + 9000 * day}", note=" (the past)")

    def small_changes(self):
        for _ in range(REPEATS):
            self.once("POST", f"{SESSION}/next", {})
            self.once("POST", f"{SESSION}/readings?next=1", self.reading(), note=" (and next)")
            for write in "/api/v2/write?bucket=s", "/write?db=s":
                line = "air,node={node} value={value} {time}".format(**self.reading())
                self.once("POST", f"{write}&precision=s", line, "text/plain")
            self.once("POST", "/query?q=CREATE%20DATABASE%20s")
            for rest in "", "/", "/{event}":
                self.once("POST", f"{SESSION}/webhook{rest}", self.reading(), event="up")
            self.once("DELETE", f"{SESSION}/waiting")
            self.once("POST", f"{SESSION}/commands", {"node": "n1", "interval": 600})
            self.once("POST", f"{SESSION}/estimate", {"points": [{"lon": 0.01, "lat": 0.02}] * 100})
            self.once("POST", f"{SESSION}/snapshots")
            self.once("PATCH", SESSION, {"title": "A field"})
            self.once("PATCH", f"{SESSION}/nodes", {"id": "n1", "cost": 2})
            self.once("PUT", f"{SESSION}/gateways/{{gateway}}", {"reach": ["n1", "n2"]})
            self.once("DELETE", f"{SESSION}/gateways/{{gateway}}")

    def large_changes(self):
        self.once("DELETE", f"{SESSION}/site-plan")
        self.once("POST", f"{SESSION}/placement", {"add": 3, "remove": 3})
        self.once("DELETE", f"{SESSION}/readings/{{reading}}")
        self.once("POST", f"{SESSION}/restore", {"id": "r0"})
        self.once("POST", f"{SESSION}/accept", {"id": "r0"})
        self.once("POST", f"{SESSION}/retract", {"node": "n1"})
        self.once("PUT", f"{SESSION}/graph", self.once("GET", f"{SESSION}/graph").body)
        self.once("PATCH", f"{SESSION}/graph", {"retire": ["n1"]})
        self.once("POST", f"{SESSION}/graph/rollback")
        archive = self.once("GET", f"{SESSION}/archive").body
        self.once("PUT", f"{SESSION}/archive?from=s", archive, "application/vnd.sqlite3", id="copy")
        self.once("GET", f"{SESSION}/next", id="copy", note=" (loading the model)")
        self.once("PUT", f"{SESSION}/frozen", id="copy")
        self.once("DELETE", f"{SESSION}/frozen", id="copy")
        self.once("DELETE", SESSION, id="copy")
        self.once("PUT", SESSION, {"nodes": grid(self.count)}, id="new")
        history = table(self.count, 0, ROWS)
        self.once("POST", f"{SESSION}/readings", history, "text/csv", id="new", note=" (CSV)")
        self.once("DELETE", f"{SESSION}/imports/{{import}}", id="new")

    def learning(self):
        create(self.daemon, "few", self.count // 5)
        self.parameters["id"], job = "few", f"{SESSION}/learning/{{job}}"
        self.once("GET", f"{SESSION}/sources?sources=1")
        self.once("POST", f"{SESSION}/learning", {})
        wait_until(lambda: self.once("GET", job).json["state"] not in ("queued", "running"))
        self.once("GET", f"{SESSION}/learning")
        self.once("POST", f"{job}/adopt")
        self.once("POST", f"{job}/rollback")
        self.once("POST", f"{SESSION}/learning", {})
        self.once("POST", f"{job}/cancel", job=2)


def time_routes(count):
    with running() as daemon:
        create(daemon, "s", count)
        pointers = {name: f"/{name}" for name in ("node", "value", "time", "id")}
        daemon.patch("/v1/sessions/s", {"feed": {"webhook": pointers}})
        timer = RouteTimer(daemon, count)
        timer.views()
        timer.small_changes()
        timer.learning()
        timer.parameters["id"] = "s"
        timer.large_changes()
        for path, item in daemon.get("/openapi.json")["paths"].items():
            for method in item.keys() - {"parameters"}:
                assert f"{method.upper()} {path}" in timer.seconds, f"{method} {path} is not timed"
    return {name: statistics.median(times) for name, times in timer.seconds.items()}


def routes():
    print_table("Route", *map(time_routes, SIZES))


def write_files(folder, name, count):
    nodes, readings = folder / f"{name}-nodes.csv", folder / f"{name}-readings.csv"
    nodes.write_text("id,x,y\n" + "".join("{id},{x},{y}\n".format(**n) for n in grid(count)))
    readings.write_bytes(table(count, 0, ROWS))
    return nodes, readings


def time_rebalance(folder, count):
    """Of one session, off a shard that is being emptied."""
    with contextlib.ExitStack() as stack:

        def start(*flags):
            shard = Daemon(tempfile.mkdtemp(dir=folder), *flags).start()
            stack.callback(shard.kill)
            return shard

        cluster = Cluster(folder, start)
        stack.callback(lambda: [(proxy.kill(), proxy.wait()) for proxy in cluster.proxies])
        cluster.add_shard()
        cluster.reload()
        cluster.rebalance()
        create(cluster.client(), "s", count)
        cluster.add_shard()
        cluster.reload()
        return timed(lambda: cluster.rebalance("--empty", "shard1"))


def time_commands(count):
    with running() as daemon:
        folder = daemon.folder
        nodes, readings = write_files(folder, "all", count)
        few_nodes, few_readings = write_files(folder, "few", count // 5)
        signal = folder / "signal.csv"
        signal.write_bytes(table(count // 5, 0, 1))
        measure = ["--interval", 0, "--limit", 20, "--spool", folder / "spool", "--", "echo", 20]
        lines = {
            "graph": [nodes],
            "create": ["s", nodes, "--clock", "data"],
            "import": ["s", readings],
            "imports": ["s"],
            "place": ["s", "--add", 3],
            "fill": [nodes, readings],
            "list": [],
            "status": ["s"],
            "export": ["s", "readings"],
            "gateway": ["s", *measure],
            "dump": ["s", folder / "dump"],
            "load": ["copy", folder / "dump", "--from", "s"],
            "delete": ["copy", "--yes"],
            "backup": [folder / "backup.db", "--db", daemon.db],
            "restore": [folder / "backup.db", "--db", folder / "restored.db"],
            "token": ["create", "a", "--role", "admin", "--tokens", folder / "other.tokens"],
            "demo": ["--listen", "127.0.0.1:0", "--nodes", count, "--rate", 1e6, "--readings", 20],
            "learn": [few_readings],
            "locate": ["--sources", 1, few_nodes, signal],
            "replay": ["--rounds", 10, "--strategies", "round_robin", few_nodes, few_readings],
            "simulate": ["--nodes", count // 5, "--signals", 2, "--readings", 20],
        }
        seconds = {n: timed(lambda n=n: daemon.sonde(n, *lines[n])) for n in lines}
        daemon.stop()
        seconds["serve"] = timed(daemon.start)
        seconds["rebalance"] = time_rebalance(Path(tempfile.mkdtemp(dir=folder)), count)
    listed = re.findall(r"^  (\w+)  ", sonde("--help").stdout, re.MULTILINE)
    assert set(listed) == {*seconds, "bridge"}, listed
    return {f"sonde {name}": took for name, took in seconds.items()}


def commands():
    print_table("Command", *map(time_commands, SIZES))


if __name__ == "__main__":
    run_parts(__doc__, routes, commands)
