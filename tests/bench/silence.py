#!/usr/bin/python3
"""Nodes that report on change: a message, the present map and the record, at several sizes.

Each node measures once a minute, at a moment of its own, and about a tenth of its measurements are
sent. Two hours of messages come first, with or without dense history before them.

usage: tests/bench/silence.py [NODES...]
"""

import itertools
import statistics
import sys

import numpy as np
from service import running, timed

from support.record import as_table
from support.session import T0, Session, scatter

POLICY = {"delta": 0.25, "sample_interval": 60, "heartbeat": 6 * 3600}
HISTORY, WARM, MINUTES, REPEATS = 100, 120, 160, 5


def field(nodes, minutes):
    """Waves of several lengths, whose strengths wander, and a little noise."""
    draw, waves = np.random.default_rng(0), 64
    places = np.array([(node["x"], node["y"]) for node in nodes])
    numbers = draw.normal(0, 1, (waves, 2)) * np.geomspace(2, len(nodes) ** 0.5, waves)[:, None]
    patterns = np.cos(numbers @ places.T + draw.uniform(0, 6.3, (waves, 1))) * (2 / waves) ** 0.5
    strengths = draw.normal(0, 1, (minutes, waves))
    for row in range(1, minutes):
        strengths[row] = 0.997 * strengths[row - 1] + 0.077 * strengths[row]
    return 20 + strengths @ patterns + draw.normal(0, 0.01, (minutes, len(nodes)))


class Network:
    def __init__(self, daemon, count, history):
        self.nodes = scatter(count)
        values = field(self.nodes, HISTORY + MINUTES).round(3)
        self.values, self.phases = values[HISTORY:], 60 * np.arange(count) / count
        self.session = Session(daemon, nodes=self.nodes, node_defaults={"report_on_change": POLICY})
        if history:
            table = as_table(self.nodes, values[:HISTORY], T0 - 60 * HISTORY, 60)
            self.session.tell(table, content_type="text/csv")
        self.held, self.now, self.coming = np.full(count, np.inf), T0, self.messages()
        while self.now < T0 + 60 * WARM:
            self.send(500 if count > 500 else 20)

    def messages(self):
        for minute, row in enumerate(self.values):
            for i in np.flatnonzero(abs(row - self.held) >= POLICY["delta"]):
                self.held[i], self.now = row[i], T0 + 60 * minute + self.phases[i]
                yield {"node": self.nodes[i]["id"], "time": self.now, "value": row[i]}

    def send(self, count=1):
        self.session.tell(list(itertools.islice(self.coming, count)))

    def go_on(self, seconds):
        until, batch = self.now + seconds, []
        while self.now < until:
            batch.append(next(self.coming))
        self.session.tell(batch)

    def fetch(self, view):
        assert self.session.client.request("GET", self.session.path + view).status == 200

    def score(self):
        """The map's error over that of holding, and its coverage, at each node's latest sample."""
        minutes = ((self.now + 1e-4 - T0 - self.phases) // 60).astype(int)
        truth = self.values[minutes, np.arange(len(minutes))]
        nodes = self.session.get("/estimate")["nodes"]
        mean, lower, upper = np.array([(n["mean"], n["lower"], n["upper"]) for n in nodes]).T
        ratio = np.linalg.norm(mean - truth) / np.linalg.norm(self.held - truth)
        return ratio, np.mean((lower <= truth) & (truth <= upper))


def measure(count, history):
    with running() as daemon:
        net, scores = Network(daemon, count, history), []

        def after(change, action):
            return statistics.median((change(), timed(action))[1] for _ in range(REPEATS))

        def present():
            net.fetch("/estimate")

        def a_minute():
            """With its post, since a snapshot that falls due there does the map's work."""
            net.go_on(60)
            present()

        hour = f"/record.csv?from={T0 + 3600}&to={T0 + 7200}&step=60"
        seconds = [
            after(present, net.send),
            after(net.send, present),
            after(lambda: net.go_on(2), present),
            after(lambda: scores.append(net.score()), a_minute),
            after(net.send, lambda: daemon.sonde("export", net.session.name, "estimate")),
            after(net.send, lambda: net.fetch(f"/estimate?time={T0 + 3600}")),
            timed(lambda: net.fetch(hour)),
        ]
    cells = [f"{count:,}", "yes" if history else "no", *(f"{1e3 * s:,.1f}" for s in seconds)]
    print("|", " | ".join(cells + [f"{x:.3f}" for x in np.mean(scores, 0)]), "|", flush=True)


if __name__ == "__main__":
    print(
        "| Nodes | History | A message, ms | The map after it | After 2 s | A minute's, "
        "and the map "
        "| `sonde export` | A past map | An hour's record | Error over holding's | Coverage |"
    )
    for size in map(int, sys.argv[1:] or (50, 500, 5000)):
        for with_history in False, True:
            measure(size, with_history)
