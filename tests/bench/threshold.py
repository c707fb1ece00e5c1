#!/usr/bin/python3
"""How often each strategy puts an unread node on the wrong side of a limit, on a recording.

The first half of READINGS (wide CSV) is history. Each of the next ROUNDS rows is one round, in
which BUDGET nodes are read.

usage: tests/bench/threshold.py NODES READINGS LIMIT BUDGET [ROUNDS]
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import Daemon, sonde
from support.session import Session


def score(session, rows, limit, budget):
    """Returns the share of all values that are misjudged, and the Brier score."""
    wrong = brier = count = 0
    for row in rows:
        values = {node: float(text) for node, text in row.items() if text and node != "time"}
        read = session.ask(time=row["time"], count=budget, candidates=list(values))
        session.tell([{"node": node, "value": values[node], "time": row["time"]} for node in read])
        estimate = session.estimate()
        count += len(values)
        for node in values.keys() - set(read):
            miss = abs(estimate[node]["above"] - (values[node] > limit))
            wrong += miss > 0.5
            brier += miss**2
    return wrong / count, brier / count


def main(nodes, readings, limit, budget, rounds="300"):
    graph, lines = json.loads(sonde("graph", nodes).stdout), Path(readings).read_text().splitlines()
    history = len(lines) // 2
    rows = list(csv.DictReader([lines[0], *lines[history : history + int(rounds)]]))
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder).start()
        try:
            for strategy in ("round_robin", "auto", "threshold"):
                client = daemon.client(checked=False)
                session = Session(client, **graph, strategy=strategy, threshold=float(limit))
                session.tell("\n".join(lines[:history]), content_type="text/csv")
                wrong, brier = score(session, rows, float(limit), int(budget))
                print(f"{strategy:12} {100 * wrong:.2f}% misjudged, Brier score {brier:.4f}")
        finally:
            daemon.kill()


if __name__ == "__main__":
    if len(sys.argv) not in (5, 6):
        sys.exit(__doc__)
    main(*sys.argv[1:])
