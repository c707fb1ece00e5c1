#!/usr/bin/python3
"""How well the daemon keeps a target on a recording when a sensor breaks, which no replay shows.

Six runs of ROUNDS rows start at even steps through READINGS (wide CSV). Every other one has up to
500 earlier rows as history. Each is made two ways:

  polled   a gateway reads what /next asks for
  broken   the same, but from a quarter of the way one sensor is four deviations too high, and
           one reading in fifty is -9999

The error is over all recorded values after the first fifth of a run, with sound readings as exact.

usage: tests/bench/faults.py NODES READINGS TARGET ROUNDS
"""

import csv
import json
import random
import statistics
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import Daemon, sonde
from support.session import Session

RUNS, HISTORY = 6, 500


def post(session, time, sent):
    session.tell([{"node": node, "value": value, "time": time} for node, value in sent.items()])


def polled(session, target, rounds):
    session.patch("", {"stop": {"target_sd": target}})
    for time, values in rounds:
        left, sent = dict(values), {}
        while left and (asked := session.ask(time=time, candidates=list(left))):
            sent[asked[0]] = left.pop(asked[0])
            post(session, time, {asked[0]: sent[asked[0]]})
        yield sent


def broken(session, target, rounds):
    draw, onset = random.Random(0), len(rounds) // 4
    offset = 4 * statistics.pstdev(value for _, values in rounds for value in values.values())
    bad = draw.choice(list(rounds[onset][1]))

    def spoil(values):
        return {n: -9999 if draw.random() < 0.02 else v + offset * (n == bad) for n, v in values}

    spoilt = [(time, spoil(values.items())) for time, values in rounds[onset:]]
    return polled(session, target, rounds[:onset] + spoilt)


def score(session, way, target, rounds):
    """Returns the error over the target, the share of values read, and the others' coverage."""
    misses, read, inside = [], [], []
    for number, sent in enumerate(way(session, target, rounds)):
        time, values = rounds[number]
        estimate = session.estimate(time=time) if number >= len(rounds) // 5 else {}
        for node in values.keys() & estimate.keys():
            value, guess = values[node], estimate[node]
            read.append(node in sent)
            if sent.get(node) == value:
                misses.append(0)
            else:
                misses.append(guess["mean"] - value)
                inside.append(guess["lower"] <= value <= guess["upper"])
    return np.sqrt(np.mean(np.square(misses))) / target, np.mean(read), np.mean(inside or [1])


def read_rounds(lines):
    for row in csv.DictReader(lines):
        time = datetime.fromisoformat(row.pop("time"))
        time = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        yield time, {node: float(text) for node, text in row.items() if text}


def main(nodes, readings, target, length):
    graph = json.loads(sonde("graph", nodes).stdout)
    header, *lines = Path(readings).read_text().splitlines()
    starts = np.linspace(0, len(lines) - int(length), RUNS).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder).start()
        try:
            for way in (polled, broken):
                scores = []
                for run, start in enumerate(starts):
                    session = Session(daemon.client(checked=False), **graph)
                    if run % 2:
                        history = lines[max(start - HISTORY, 0) : start]
                        session.tell("\n".join([header, *history]), content_type="text/csv")
                    rounds = list(read_rounds([header, *lines[start : start + int(length)]]))
                    scores.append(score(session, way, float(target), rounds))
                errors, read, inside = np.transpose(scores)
                print(
                    f"{way.__name__:8} error over target {np.sqrt(np.mean(errors**2)):.2f},"
                    f" at worst {errors.max():.2f}; read {read.mean():.0%},"
                    f" coverage {inside.mean():.0%}"
                )
        finally:
            daemon.kill()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
