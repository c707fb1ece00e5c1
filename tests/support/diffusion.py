"""Signals that spread over a known graph, and the files that carry them."""

import numpy as np


def draw_weights(kind, n, rng):
    """One of the graph learning literature's families: rbf, er or ba."""
    if kind == "rbf":
        points = rng.random((n, 2)) * max(1, n / 20) ** 0.5
        weights = np.exp(-2 * ((points[:, None] - points) ** 2).sum(2))
        return np.triu(weights * (weights >= 0.75), 1)
    if kind == "er":
        return np.triu(rng.random((n, n)) < max(4, 1.1 * np.log(n)) / n, 1).astype(float)
    weights = np.zeros((n, n))
    weights[0, 1] = 1
    for node in range(2, n):
        degrees = weights.sum(0) + weights.sum(1)
        weights[rng.choice(n, p=degrees / degrees.sum()), node] = 1
    return weights


def laplacian(weights):
    """Scaled to trace N."""
    return (np.diag(weights.sum(1)) - weights) * len(weights) / weights.sum()


def connected_graph(kind, n, rng, spread=1):
    """Symmetric weights, each multiplied by a factor between 1 and `spread`."""
    while True:
        weights = draw_weights(kind, n, rng) * spread ** rng.random((n, n))
        if weights.any() and np.linalg.eigvalsh(laplacian(weights + weights.T))[1] > 1e-9:
            return weights + weights.T


def heat_kernel(weights, tau):
    values, vectors = np.linalg.eigh(laplacian(weights))
    return (vectors * np.exp(-tau * values)) @ vectors.T


def diffuse(weights, count, rng, taus=(2.5,), snr=None, sources=3):
    """Returns signals and their sources, one row each."""
    atoms = np.vstack([heat_kernel(weights, tau) for tau in taus])
    amplitudes = np.zeros((count, len(atoms)))
    for row in amplitudes:
        row[rng.choice(len(atoms), sources, replace=False)] = rng.standard_normal(sources)
    signals = amplitudes @ atoms
    if snr is not None:
        noise = np.sqrt((signals**2).mean() / 10 ** (snr / 10))
        signals += noise * rng.standard_normal(signals.shape)
    return signals, amplitudes


def table_text(signals, start=None, step=3600):
    """A wide table of nodes n0, n1, ...; with `start` it has times."""
    lines = [[f"n{i}" for i in range(signals.shape[1])]]
    lines += [["" if np.isnan(value) else repr(value) for value in row] for row in signals.tolist()]
    if start is not None:
        times = ["time", *(str(start + step * t) for t in range(len(signals)))]
        lines = [[time, *line] for time, line in zip(times, lines, strict=True)]
    return "".join(",".join(line) + "\n" for line in lines)


def edge_list(weights):
    return [
        {"source": f"n{i}", "target": f"n{j}", "weight": weights[i, j]}
        for i, j in zip(*np.nonzero(np.triu(weights)), strict=True)
    ]


def edges_text(weights):
    lines = (f"{e['source']},{e['target']},{e['weight']}\n" for e in edge_list(weights))
    return "source,target,weight\n" + "".join(lines)


def pairs(edges):
    return {frozenset((edge["source"], edge["target"])) for edge in edges}


def f_measure(edges, weights):
    found, truth = pairs(edges), pairs(edge_list(weights))
    return 2 * len(found & truth) / (len(found) + len(truth))
