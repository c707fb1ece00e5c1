"""A session under the wall clock of a daemon whose time is driven, as an operator would see it."""

import math
import random
import re
import time

from support.daemon import wait_until
from support.load import query
from support.session import NODES, Session, smooth

MINUTE, HOUR, DAY = 60, 3600, 86400


def now(daemon):
    return time.time() + daemon.orders.passed + daemon.orders.clock_shift


def let_pass(daemon, seconds):
    """Returns once every review that fell due is stored and shown."""
    daemon.orders.passed += math.ceil(seconds)
    due = "SELECT count(*) FROM progress WHERE due IS NULL OR due <= ?1 OR updated > ?1 + 600"
    wait_until(lambda: query(daemon.db, due, now(daemon)) == [(0,)], "the reviews")
    wait_until(lambda: metric(daemon, "reviews_under_way") == 0, "the last review")


def metric(daemon, series, query=""):
    """The value of the series, or None."""
    found = re.search(rf"^sonde_{re.escape(series)} (\S+)$", daemon.get(f"/metrics{query}"), re.M)
    return found and float(found[1])


class Watched(Session):
    """Twelve nodes of a field that drifts over hours."""

    def __init__(self, daemon, name=None, **spec):
        super().__init__(daemon, name, **{"nodes": NODES[:12], "clock": "wall", **spec})
        self.nodes = {node["id"]: node for node in NODES[:12]}
        self.noise, self.began = random.Random(5), now(daemon)

    def reading(self, node, time=None):
        hours = ((time or now(self.client)) - self.began) / HOUR
        drift = math.sin(hours / 5) + 0.6 * math.sin(hours / 1.7 + 1)
        value = smooth(self.nodes[node], drift / 2) + drift + self.noise.gauss(0, 0.02)
        return {"node": node, "value": value} | ({"time": time} if time else {})

    def push(self, nodes=None, query=""):
        self.tell([self.reading(node) for node in nodes or self.nodes], query)

    def with_history(self):
        """Two days of it, and the refit that follows."""
        refits, end = metric(self.client, "refits_total"), now(self.client)
        times = [end - 30 * MINUTE * step for step in reversed(range(96))]
        self.tell([self.reading(node, time) for time in times for node in self.nodes])
        wait_until(lambda: metric(self.client, "refits_total") > refits, "the refit")
        return self

    def at_rest(self):
        """Sets a target that the history meets."""
        self.patch("", {"stop": {"target_sd": max(4 * self.get()["expected_error"], 0.2)}})
        assert self.get()["state"] == "done"
        return self

    def serve(self, gateway="g"):
        """Does a gateway's work until there is none. Returns how long it may then sleep."""
        while (reply := self.next(gateway))["assignments"]:
            self.push([reply["assignments"][0]["node"]], f"?gateway={gateway}")
        return reply["ask_again_in"]

    def listed(self):
        """Unlike a GET of the session, this does not wake it."""
        sessions = self.client.get("/v1/sessions")["sessions"]
        return next(session for session in sessions if session["id"] == self.name)

    def troubles(self):
        return {problem["kind"]: problem["detail"] for problem in self.listed()["problems"]}

    def alerts(self, **query):
        return self.get("/alerts", **query)["alerts"]

    def history(self):
        return [(alert["rule"] or alert["kind"], alert["state"]) for alert in self.alerts()]
