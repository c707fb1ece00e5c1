#!/usr/bin/python3
"""Judges POST /placement on rows that it has not seen.

Of each recording (wide CSV, beside its nodes.csv) the first 700 rows at most are history, and as
many again are held out. Only nodes that have four fifths of both take part.

  remove  Three quarters, or half, of the sensors go. The peers keep a random set (mean of 20), or
          the pivots of a QR factorisation of the history's leading modes.
  add     A random third of the nodes is the network, in each of five draws. A quarter of the others
          joins it, chosen without their history. The peer chooses at random.

Every choice is scored alike: by regression on the history's covariance, as the root mean square
error over all held-out values, with those of chosen sensors as exact.

usage: tests/bench/placement.py READINGS...
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import Daemon

MOST_ROWS, RANDOM_DRAWS, NETWORKS = 700, 20, 5


class Recording:
    def __init__(self, file):
        nodes = pd.read_csv(file.parent / "nodes.csv", dtype={"id": str})
        table = pd.read_csv(file, index_col=0)[nodes.id]
        table = table[table.notna().sum(axis=1) > 0.8 * table.notna().sum(axis=1).max()]
        rows = min(MOST_ROWS, len(table) // 2)
        past, future = table[:rows], table[rows : 2 * rows]
        whole = (np.minimum(past.notna().mean(), future.notna().mean()) >= 0.8).to_numpy()
        self.nodes, self.past = nodes[whole].to_dict("records"), past.loc[:, whole]
        self.future = (future.loc[:, whole] - self.past.mean()).to_numpy()
        spectrum, self.modes = np.linalg.eigh(self.past.cov())
        covariance = (self.modes * np.maximum(spectrum, 0)) @ self.modes.T
        self.covariance = covariance + np.diag(0.01 * np.diag(covariance) + 1e-12)

    def error(self, chosen):
        present, misses = np.isfinite(self.future), []
        read = present & np.isin(np.arange(len(self.nodes)), chosen)
        patterns, which = np.unique(read, axis=0, return_inverse=True)
        for k, known in enumerate(patterns):
            rows = self.future[which == k]
            weights = np.linalg.solve(self.covariance[known][:, known], self.covariance[known])
            misses.append(rows[:, known] @ weights - rows)
        return np.sqrt(np.nanmean(np.vstack(misses) ** 2))

    def pivots(self, count):
        left, chosen = self.modes[:, -count:].copy(), []
        for _ in range(count):
            chosen.append(np.argmax((left**2).sum(1)))
            axis = left[chosen[-1]] / np.linalg.norm(left[chosen[-1]])
            left -= np.outer(left @ axis, axis)
        return chosen

    def placement(self, daemon, network, body):
        path = "/v1/sessions/trial"
        daemon.put(path, {"nodes": [self.nodes[k] for k in network], "clock": "data"})
        daemon.post(f"{path}/readings", self.past.iloc[:, network].to_csv(), "text/csv")
        reply = daemon.post(f"{path}/placement", body)
        daemon.delete(path)
        return reply


def removals(daemon, recording, draw):
    count = len(recording.nodes)
    gone = recording.placement(daemon, range(count), {"remove": count - count // 4})["remove"]
    for kept in count // 4, count // 2:
        names = {choice["node"] for choice in gone[: count - kept]}
        ours = recording.error([k for k, n in enumerate(recording.nodes) if n["id"] not in names])
        chance = [recording.error(draw.permutation(count)[:kept]) for _ in range(RANDOM_DRAWS)]
        stated = gone[count - kept - 1]["expected_error"]
        yield (
            f"keep {kept}: error {ours:.3g}, stated {stated:.3g}, "
            f"{ours / np.mean(chance):.2f} of random, "
            f"{ours / recording.error(recording.pivots(kept)):.2f} of QR"
        )


def additions(daemon, recording, draw):
    ours, chance, count = [], [], len(recording.nodes)
    for _ in range(NETWORKS):
        network, others = np.split(draw.permutation(count), [count // 3])
        sites, more = [recording.nodes[k] for k in others], len(others) // 4
        body = {"add": more, "candidates": sites, "points": sites}
        added = [site["candidate"] for site in recording.placement(daemon, network, body)["add"]]
        ours.append(recording.error([*network, *others[added]]))
        for _ in range(RANDOM_DRAWS // 2):
            chance.append(recording.error([*network, *draw.permutation(others)[:more]]))
    return f"add {more}: {np.mean(ours) / np.mean(chance):.2f} of random"


def main(files):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder))
        daemon.start()
        try:
            for file in files:
                recording, draw = Recording(file), np.random.default_rng(0)
                parts = [*removals(daemon, recording, draw), additions(daemon, recording, draw)]
                name = f"{file.parent.name}/{file.stem}, {len(recording.nodes)} nodes"
                print(name, *parts, sep="; ", flush=True)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]] or sys.exit(__doc__))
