#!/usr/bin/python3
"""How often a reading that an outage kept back lies inside its interval.

Each recording (wide CSV, beside its nodes.csv) is cut at six times, spread evenly. A cell has the
mean coverage of the recordings, and the lowest. One of under 520 rows is passed over.

usage: tests/bench/outages.py READINGS...
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import Daemon
from support.outages import LEADS, Outage, Recording, coverage, pooled

AGES, CUTS, FIRST_CUT = (290, 36), 6, 300
KINDS = {
    "All nodes": Outage.of_all,
    "The western 40%": Outage.of_the_west,
    "All, in the record afterwards": Outage.of_all_afterwards,
}


def load(file):
    nodes = pd.read_csv(file.parent / "nodes.csv", dtype={"id": str})
    table = pd.read_csv(file, index_col=0)[nodes.id]
    times = pd.to_datetime(table.index, utc=True).astype("int64").to_numpy() / 1e9
    return Recording(nodes.to_dict("records"), times, table.to_numpy(float))


def coverages(recording):
    """By age and kind of outage, then by lead."""
    cuts = np.linspace(FIRST_CUT, len(recording.times) - 3 * LEADS[-1] - 1, CUTS).astype(int)
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder)).start()
        daemon.contract = None
        try:
            return [
                list(map(coverage, pooled(kind(Outage(daemon, recording, c, age)) for c in cuts)))
                for age in AGES
                for kind in KINDS.values()
            ]
        finally:
            daemon.stop()


def main(files):
    recordings = [load(Path(file)) for file in files]
    long_enough = [r for r in recordings if len(r.times) > FIRST_CUT + 3 * LEADS[-1] + 3]
    with multiprocessing.Pool() as pool:
        percent = 100 * np.array(pool.map(coverages, long_enough, chunksize=1))
    print(f"{len(long_enough)} recordings, at leads of {LEADS} rounds")
    names = (f"{age} | {kind}" for age in AGES for kind in KINDS)
    for name, means, lowest in zip(names, percent.mean(0), percent.min(0), strict=True):
        cells = (f"{mean:.0f} ({low:.0f})" for mean, low in zip(means, lowest, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
