#!/usr/bin/python3
"""One durable reading in and the next node out, over HTTP: against peers, and at scale.

The peers run in this process on one thread and store nothing. Needs numpy and scikit-learn.

usage: tests/bench/sampling.py [PART...]
"""

import json
import math
import os
import re
import time
import warnings
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
from scipy.linalg import cho_factor, cho_solve
from service import cpu_seconds, run_parts, running, timed
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

PATH = "/v1/sessions/s"
rng = np.random.default_rng(2)


def placed(points):
    return [{"id": str(i), "x": x, "y": y} for i, (x, y) in enumerate(points.tolist())]


def listed(count, pairs):
    edges = [{"source": str(a), "target": str(b)} for a, b in pairs]
    return {"nodes": [{"id": str(i)} for i in range(count)], "edges": edges}


def terrain(points):
    x, y = points.T
    return np.cos(6 * x * y) + np.sin(4 * y - 3 * x) * (1 - x)


def exchange(daemon, count, measure):
    """measure(step, node) gives the reading. Returns the nodes, values and seconds taken."""
    node, log = daemon.get(f"{PATH}/next")["assignments"][0]["node"], []
    for step in range(count):
        reading = {"node": node, **measure(step, int(node))}
        start = time.perf_counter()
        reply = daemon.post(f"{PATH}/readings?gateway=g&next=1", reading)
        log.append((int(node), reading["value"], time.perf_counter() - start))
        node = reply["assignments"][0]["node"]
    return map(np.array, zip(*log, strict=True))


def noisy(field, share=0.2):
    sd = share * field.std()
    return lambda _, node: {"value": field[node] + sd * rng.standard_normal()}


def relative_error(daemon, field):
    mean = [node["mean"] for node in daemon.get(f"{PATH}/estimate")["nodes"]]
    return np.sqrt(np.mean((mean - field) ** 2)) / field.std()


def peak_mb(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def report(label, seconds, peer, peer_seconds):
    ours, theirs = seconds[-50:].mean(), np.median(peer_seconds[1:])
    print(f"{label}: {1e3 * ours:.2f} ms; {peer} {1e3 * theirs:.1f} ms, {theirs / ours:.0f}x")


def against_scikit_learn(count, readings):
    points = rng.random((count, 2))
    with running() as daemon:
        daemon.put(PATH, {"nodes": placed(points)})
        nodes, values, seconds = exchange(daemon, readings + 25, noisy(terrain(points)))
    peer = GaussianProcessRegressor(ConstantKernel() * Matern(0.3) + WhiteKernel(0.1))

    def refit_and_pick(seen):
        peer.kernel = peer.fit(points[nodes[:seen]], values[:seen]).kernel_
        return peer.predict(points, return_std=True)[1].argmax()

    with warnings.catch_warnings(action="ignore"):
        theirs = [timed(lambda m=readings + k: refit_and_pick(m)) for k in range(-4, 5)]
    report(f"{count} nodes, {readings} readings", seconds, "scikit-learn", theirs)


def against_equations(count, readings):
    pairs = {(i, (i + k) % count) for i in range(count) for k in (1, 2, 17)}
    adjacency = np.zeros((count, count))
    adjacency[tuple(zip(*pairs, strict=True))] = 1
    adjacency += adjacency.T
    h = 0.02 * np.eye(count) + 0.08 * (np.diag(adjacency.sum(1)) - adjacency)
    field, h2 = np.linalg.solve(h, rng.standard_normal(count)), h @ h
    with running() as daemon:
        model = {"preset": "paper", "filter": {"polynomial": [0.02, 0.08]}}
        daemon.put(PATH, {**listed(count, pairs), "model": model})
        nodes, values, seconds = exchange(daemon, readings + 25, noisy(field, 0.3))
    precisions = np.ones(2)

    def em(seen):
        """From the last values, to a relative change of 1e-4 or 200 iterations."""
        at, y = nodes[:seen], values[:seen]
        for _ in range(200):
            alpha, beta = before = precisions.copy()
            factor = cho_factor(alpha * h2 + beta * np.diag(np.bincount(at, minlength=count)))
            covariance = cho_solve(factor, np.eye(count))
            mean = beta * covariance @ np.bincount(at, y, count)
            precisions[0] = count / (np.vdot(h2, covariance) + mean @ h2 @ mean)
            precisions[1] = seen / (np.sum((y - mean[at]) ** 2) + covariance[at, at].sum())
            if np.allclose(precisions, before, rtol=1e-4, atol=0):
                return

    theirs = [timed(lambda m=readings + k: em(m)) for k in range(-4, 5)]
    report(f"paper preset, {count} nodes, {readings} readings", seconds, "equations", theirs)


def peers():
    against_scikit_learn(300, 100)
    against_scikit_learn(2500, 500)
    against_equations(300, 100)


def weather(points, moment):
    """Travelling waves, a daily swing that differs from place to place, and fixed relief."""
    x, y = points.T
    waves = np.sin(7 * x - moment / 9e3) + np.cos(5 * y + 3 * x + moment / 23e3)
    return 15 + waves + (2 + y) * math.sin(math.tau * moment / 86400) + terrain(points)


def drift(count, rows):
    points, step = rng.random((count, 2)), 1800
    start = int(time.time()) - (rows + 30) * step
    lines = ["time," + ",".join(map(str, range(count)))]
    for moment in range(start, start + rows * step, step):
        row = weather(points, moment) + 0.1 * rng.standard_normal(count)
        lines.append(f"{moment}," + ",".join(f"{value:.2f}" for value in row))

    def measure(turn, node):
        moment = start + rows * step + 30 * turn  # every reading moves the time on
        value = weather(points[[node]], moment)[0] + 0.1 * rng.standard_normal()
        return {"value": value, "time": moment}

    with running() as daemon:
        daemon.put(PATH, {"nodes": placed(points)})
        daemon.post(f"{PATH}/readings", "\n".join(lines), "text/csv")
        while not daemon.get(PATH)["fit"]["history_readings"]:
            time.sleep(0.1)
        daemon.put(f"{PATH}2", {"nodes": placed(points[:300])})
        some = [",".join(line.split(",")[:301]) for line in lines]
        daemon.post(f"{PATH}2/readings", "\n".join(some), "text/csv")
        daemon.post(f"{PATH}2/learning", {})
        *_, seconds = exchange(daemon, 1500, measure)
    median, p99 = 1e3 * np.percentile(seconds, [50, 99])
    print(f"{count} nodes, {rows} rounds of history: median {median:.2f} ms, p99 {p99:.1f} ms")


def drifting():
    drift(300, 600)
    drift(5000, 100)


def networks(count):
    """Each with a field that is smooth on it."""
    points = rng.random((count, 2))
    yield "coordinates", {"nodes": placed(points)}, terrain(points)
    side = math.isqrt(count)
    cells = np.arange(side * side).reshape(side, side)
    streets = np.r_[
        np.c_[cells[:, :-1].ravel(), cells[:, 1:].ravel()],
        np.c_[cells[:-1].ravel(), cells[1:].ravel()],
    ]
    streets = streets[rng.random(len(streets)) < 0.8]
    corners = np.c_[cells.ravel() % side, cells.ravel() // side] / side
    yield "roads", listed(side * side, streets.tolist()), terrain(corners)
    ring = np.array([(i, (i + k) % count) for i in range(count) for k in (1, 2, 3)])
    rewired = rng.random(len(ring)) < 0.1
    ring[rewired, 1] = rng.integers(count, size=rewired.sum())
    yield "small world", listed(count, ring.tolist()), np.sin(np.arange(count) / 20)


def batches():
    for count, size, rounds in (1000, 1000, 24), (5000, 1000, 24), (5000, 5000, 6):
        points, first = rng.random((count, 2)), int(time.time()) - 60 * rounds
        peer = GaussianProcessRegressor(Matern(0.3) + WhiteKernel(0.01), optimizer=None)
        ours, theirs = [], []
        with running() as daemon:
            daemon.put(PATH, {"nodes": placed(points)})
            for step in range(rounds):
                read, moment = rng.permutation(count)[:size], first + 60 * step
                values = terrain(points[read] + step / 50) + 0.05 * rng.standard_normal(size)
                pairs = zip(read, values, strict=True)
                lines = (f"m,node={i} value={v:.3f} {moment}" for i, v in pairs)
                body, start = "\n".join(lines).encode(), time.perf_counter()
                daemon.post("/api/v2/write?bucket=s&precision=s", body, "text/plain")
                daemon.get(f"{PATH}/estimate?layout=columns")
                ours.append(time.perf_counter() - start)
                peer.fit(points[read], values).predict(points, return_std=True)
                theirs.append(time.perf_counter() - start - ours[-1])
        mean, median = np.mean(ours[rounds // 3 :]), np.median(theirs)
        print(
            f"{count} nodes, batches of {size}: {1e3 * mean:.0f} ms; "
            f"scikit-learn {1e3 * median:.0f} ms, {median / mean:.1f}x"
        )


def survey(count, readings, kinds=3):
    for (name, network, field), _ in zip(networks(count), range(kinds), strict=False):
        body = json.dumps(network)
        with running() as daemon:
            first = timed(lambda b=body, d=daemon: (d.put(PATH, b), d.get(f"{PATH}/next")))
            *_, seconds = exchange(daemon, readings, noisy(field))
            median, p99 = 1e3 * np.percentile(seconds, [50, 99])
            many = timed(lambda d=daemon: d.post(f"{PATH}/next", {"gateway": "h", "count": 100}))
            print(
                f"{name}, {len(field)} nodes, {readings} readings: first pick {first:.2f} s, "
                f"median {median:.1f} ms, p99 {p99:.0f} ms, 100 picks {many:.2f} s, "
                f"{cpu_seconds(daemon):.1f} s of CPU, "
                f"peak {peak_mb(daemon):.0f} MB, error {relative_error(daemon, field):.2f}"
            )


def scale():
    survey(2500, 300, 1)
    survey(10_000, 300)
    survey(100_000, 300)


def long_survey():
    survey(100_000, 2000, 1)


if __name__ == "__main__":
    run_parts(__doc__, peers, batches, drifting, scale, long_survey)
