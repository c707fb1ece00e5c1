"""Cuts a recording's readings off, and sets a session's intervals against what was not sent."""

from dataclasses import dataclass

import numpy as np

from support.record import arrays
from support.session import T0, Session, scatter

LEADS = 1, 4, 12, 36, 72  # rounds
SILENT_SHARE = 0.4
STEP = 600


@dataclass
class Recording:
    nodes: list
    times: np.ndarray
    values: np.ndarray  # by time and node; NaN where there is none

    def table(self, rows, silent=()):
        values = self.values[rows].copy()
        values[:, list(silent)] = np.nan
        lines = (
            f"{time:.0f}," + ",".join("" if np.isnan(x) else f"{x:.6g}" for x in row)
            for time, row in zip(self.times[rows], values, strict=True)
        )
        return "\n".join(["time," + ",".join(node["id"] for node in self.nodes), *lines]) + "\n"

    def west(self):
        east = np.argsort([node.get("x", node.get("lon")) for node in self.nodes])
        return east[: int(SILENT_SHARE * len(east))]


def simulated(kind, rounds, count=24, seed=0):
    """Of these, only `wander` is a field that the model's kernels describe."""
    nodes, draw = scatter(count, seed), np.random.default_rng(seed)
    x, y = np.array([(node["x"], node["y"]) for node in nodes]).T
    hours = np.arange(rounds)[:, None] * STEP / 3600
    patterns = np.cos(draw.normal(0, 2, (6, 2)) @ [x, y] + draw.uniform(0, 6.3, (6, 1)))
    strengths = draw.normal(0, 1, (rounds, 6))
    for row in range(1, rounds):
        strengths[row] = 0.95 * strengths[row - 1] + 0.312 * strengths[row]
    fields = {
        "wander": strengths @ patterns,
        "ramp": hours * (0.2 + 0.1 * x),
        "tide": (1 + 0.5 * x) * np.sin(2 * np.pi * hours / 12.42 + y),
        "swell": np.sin(hours / draw.uniform(2, 9, 6) + draw.uniform(0, 6.3, 6)) @ patterns,
    }
    values = 20 + patterns[0] + fields[kind] + draw.normal(0, 0.05, (rounds, count))
    return Recording(nodes, T0 + STEP * np.arange(rounds), values)


class Outage:
    """A session that has been sent `age` rounds, up to the row before `cut`. Each method gives, for
    each lead, a row of truths, one of lower ends and one of upper ends."""

    def __init__(self, client, recording, cut, age, **spec):
        self.recording, self.cut = recording, cut
        self.session = Session(client, nodes=recording.nodes, **spec)
        self.send(slice(cut - age, cut))

    def send(self, rows, silent=()):
        if not np.isnan(np.delete(self.recording.values[rows], list(silent), axis=1)).all():
            self.session.tell(self.recording.table(rows, silent), content_type="text/csv")

    def estimate(self, row):
        nodes = self.session.get("/estimate", time=self.recording.times[row])["nodes"]
        ends = [[node[end] for node in nodes] for end in ("lower", "upper")]
        return np.array([self.recording.values[row], *ends], float)

    def record(self, row):
        time = self.recording.times[row]
        record = arrays(self.session.get("/record", **{"from": time, "to": time + 1}))
        return np.array([self.recording.values[row], record["lower"][0], record["upper"][0]])

    def of_all(self):
        return [self.estimate(self.cut - 1 + lead) for lead in LEADS]

    def of_all_in_the_record(self):
        return [self.record(self.cut - 1 + lead) for lead in LEADS]

    def of_the_west(self):
        west, found = self.recording.west(), []
        for before, lead in zip((0, *LEADS), LEADS, strict=False):
            self.send(slice(self.cut + before, self.cut + lead), west)
            found.append(self.estimate(self.cut - 1 + lead)[:, west])
        return found

    def of_all_afterwards(self):
        """The outage is twice the longest lead, and as many rounds as that lead have come since."""
        self.send(slice(self.cut + 2 * LEADS[-1], self.cut + 3 * LEADS[-1]))
        return self.of_all_in_the_record()


def pooled(outages):
    """Of the same method's results for several outages: for each lead, all that has a truth."""
    leads = (np.hstack(lead) for lead in zip(*outages, strict=True))
    return [lead[:, ~np.isnan(lead[0])] for lead in leads]


def coverage(found):
    truth, lower, upper = found
    return np.mean((lower <= truth) & (truth <= upper))


def interval_score(found):
    """Gneiting and Raftery's, for 95%: the width, and 40 times any miss. Honesty minimises it."""
    truth, lower, upper = found
    return np.mean(upper - lower + 40 * np.maximum(np.maximum(lower - truth, truth - upper), 0))
