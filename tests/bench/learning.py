#!/usr/bin/python3
"""Prints the tables of docs/learning.md.

usage: tests/bench/learning.py PART... [FOLDER...]

The parts methods, signals, variations, sources, records and speed make their own data. The parts
approximation and sampling take recordings: folders with nodes.csv, readings.csv in wide
form and, if the graph is not to come from the coordinates, edges.csv.
"""

import csv
import itertools
import json
import resource
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import numpy as np

from support import diffusion, plumes
from support.daemon import sonde

Array = np.ndarray[Any, np.dtype[np.float64]]
KINDS = ("rbf", "er", "ba")
METHODS = ("heat", "palm", "accelerated", "log", "smooth", "templates")
SEEDS = range(10)
SCRATCH = tempfile.TemporaryDirectory()


def save(name: str, text: str) -> Path:
    path = Path(SCRATCH.name, name)
    path.write_text(text)
    return path


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: object) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def learn(table: str, *flags: str) -> list[dict[str, str]]:
    return list(csv.DictReader(sonde("learn", "-", *flags, input=table).stdout.splitlines()))


def scales(kind: str) -> tuple[float, float]:
    return (1, 4) if kind == "ba" else (2.5, 4)


def recovery(kind: str, snr: float | None, flags: Sequence[str], **change: Any) -> float:
    """Mean F over the seeds, in the published setting but for the changes."""
    setting = {"rows": 100, "spread": 1, "gaps": 0, "taus": scales(kind), "sources": 3} | change
    scores = []
    for seed in SEEDS:
        rng = np.random.default_rng([seed, KINDS.index(kind)])
        weights = diffusion.connected_graph(kind, 20, rng, setting["spread"])
        signals, _ = diffusion.diffuse(
            weights, setting["rows"], rng, setting["taus"], snr, setting["sources"]
        )
        signals[rng.random(signals.shape) < setting["gaps"]] = np.nan
        scores.append(diffusion.f_measure(learn(diffusion.table_text(signals), *flags), weights))
    return float(np.mean(scores))


def both(score: Callable[[float | None], float], digits: int = 2) -> str:
    return f"{score(None):.{digits}f} / {score(13):.{digits}f}"


def over_kinds(method: str, **change: Any) -> str:
    flags = [f"--method={method}"]
    return both(lambda snr: float(np.mean([recovery(k, snr, flags, **change) for k in KINDS])))


def best_palm(kind: str, snr: float | None) -> float:
    """From the true scales, at the penalties that suit the true graphs best."""
    tau = ",".join(map(str, scales(kind)))
    grid = itertools.product((10**-2.5, 0.01, 10**-1.5), (0.001, 0.01, 0.1))
    score, alpha, beta = max(
        (
            recovery(kind, snr, ["--method=palm", f"--tau={tau}", f"--alpha={a}", f"--beta={b}"]),
            a,
            b,
        )
        for a, b in grid
    )
    print(f"{kind}, SNR {snr}: alpha {alpha:.4f}, beta {beta}", file=sys.stderr)
    return score


def methods() -> None:
    heading("Method", "RBF", "ER", "BA")
    for method in METHODS:
        cells = [[recovery(k, snr, [f"--method={method}"]) for snr in (None, 13)] for k in KINDS]
        row(f"`{method}`", *(f"{clean:.3f} / {noisy:.3f}" for clean, noisy in cells))
    cells = [[best_palm(kind, snr) for snr in (None, 13)] for kind in KINDS]
    row("`palm`, best penalties", *(f"{clean:.3f} / {noisy:.3f}" for clean, noisy in cells))


def against(title: str, changes: Iterable[tuple[object, dict[str, Any]]]) -> None:
    compared = [method for method in METHODS if method != "palm"]
    heading(title, *(f"`{method}`" for method in compared))
    for name, change in changes:
        row(name, *(over_kinds(method, **change) for method in compared))


def signals() -> None:
    against("Signals", ((rows, {"rows": rows}) for rows in (10, 20, 50, 100, 500)))


def variations() -> None:
    changes: dict[str, dict[str, Any]] = {
        "Weights spread over a decade": {"spread": 10},
        "30% of values missing": {"gaps": 0.3},
        "τ = 0.5": {"taus": (0.5,)},
        "τ = 8": {"taus": (8,)},
        "Every node a source": {"sources": 40},
    }
    against("Change", changes.items())


def sources_found(tau: float, read: float, snr: float | None, told: bool) -> float:
    """The share of three true sources among the first three suspects."""
    flags = ["--sources=3", f"--tau={tau}", "--background=0"] if told else []
    hits = []
    for seed, kind in enumerate(KINDS * 3):
        rng = np.random.default_rng(seed)
        weights = diffusion.connected_graph(kind, 20, rng)
        values, amplitudes = diffusion.diffuse(weights, 20, rng, (tau,), snr)
        for signal in values:
            signal[rng.permutation(20)[round(20 * read) :]] = np.nan
        graph = save("edges.csv", diffusion.edges_text(weights))
        found = sonde("locate", graph, "-", "--top=3", *flags, input=diffusion.table_text(values))
        suspects = csv.DictReader(found.stdout.splitlines())
        hits += [amplitudes[int(s["row"]) - 1, int(s["node"][1:])] != 0 for s in suspects]
    return float(np.mean(hits))


def sources() -> None:
    heading("τ", "Nodes read", "Told τ, count and background", "Told nothing")
    for tau, read in [*((tau, 1.0) for tau in (0.1, 1, 2.5, 4, 10, 30)), (2.5, 0.75), (2.5, 0.5)]:
        shares = [[sources_found(tau, read, snr, t) for snr in (None, 13)] for t in (True, False)]
        row(tau, f"{read:.0%}", *(f"{clean:.2f} / {noisy:.2f}" for clean, noisy in shares))


def records() -> None:
    heading("Field", "Nodes", "First is right", "or next to it", "Claimed", "Sure and wrong")
    makers = plumes.plume, plumes.spreading, plumes.separate, plumes.weather, plumes.smog
    for make in (*makers, plumes.showers, plumes.cold_front, plumes.noise):
        for nodes in (40, 150):
            scores = []
            for seed in range(40):
                rng = np.random.default_rng([seed, nodes])
                points = rng.random((nodes, 2))
                values, truth = make(rng, points)
                graph = save("nodes.csv", plumes.nodes_text(points))
                table = diffusion.table_text(values, 1_700_000_000)
                found = sonde("locate", graph, "-", "--last", input=table, status=None)
                suspects = list(csv.DictReader(found.stdout.splitlines()))
                near = plumes.neighbour_weights(points)[truth].any(0)
                near[truth] = True
                named = [(int(s["node"][1:]), float(s["probability"])) for s in suspects]
                wrong = any(chance >= 0.5 and not near[node] for node, chance in named)
                first, chance = named[0] if named else (None, 0)
                scores.append((first in truth, bool(named) and near[first], chance, wrong))
            row(f"`{make.__name__}`", nodes, *(f"{x:.2f}" for x in np.mean(scores, axis=0)))


def timed(*arguments: object) -> tuple[str, str]:
    """A command's output and its CPU time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = sonde(*arguments, timeout=None).stdout
    return output, f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.3g} s"


def speed() -> None:
    heading("Nodes", "Signals", "`learn`", "F", "`locate`, one signal")
    for nodes, rows in ((20, 100), (100, 500), (300, 1000), (1000, 3000)):
        rng = np.random.default_rng(0)
        weights = diffusion.connected_graph("rbf", nodes, rng)
        values, _ = diffusion.diffuse(weights, rows, rng, (2.5, 4), 13)
        edges, learning = timed("learn", save("signals.csv", diffusion.table_text(values)))
        score = diffusion.f_measure(csv.DictReader(edges.splitlines()), weights)
        graph = save("edges.csv", diffusion.edges_text(weights))
        _, locating = timed("locate", graph, save("one.csv", diffusion.table_text(values[:1])))
        row(nodes, rows, learning, f"{score:.3f}", locating)


def given_graph(folder: Path) -> list[Path]:
    return [path for path in (folder / "nodes.csv", folder / "edges.csv") if path.exists()]


def weights_of(edges: Iterable[dict[str, str]], ids: list[str]) -> Array:
    weights = np.zeros((len(ids), len(ids)))
    for edge in edges:
        weights[ids.index(edge["source"]), ids.index(edge["target"])] = float(edge["weight"])
    return weights + weights.T


def pursue(kernel: Array, values: Array, atoms: int) -> Array:
    """The share of energy left after each step of orthogonal least squares."""
    left = np.zeros(atoms)
    for signal in values:
        rest, columns = signal[~np.isnan(signal)], kernel[~np.isnan(signal)]
        for step in range(atoms):
            norms = np.sqrt((columns**2).sum(0) + 1e-12)
            best = np.argmax(abs(rest @ columns) / norms)
            unit = columns[:, best] / norms[best]
            rest, columns = rest - unit * (unit @ rest), columns - np.outer(unit, unit @ columns)
            left[step] += rest @ rest
    return left / float(np.nansum(values**2))


def approximation(folder: Path) -> None:
    """Alternate rows are held out. Each graph gets the scale that suits its training rows best."""
    header, *lines = (folder / "readings.csv").read_text().splitlines(keepends=True)
    ids = header.strip().split(",")[1:]
    values = np.genfromtxt(lines, delimiter=",")[:, 1:]
    training = header + "".join(lines[::2])
    given = sonde("graph", "--to=edges", *given_graph(folder)).stdout
    nearest = sonde("graph", "--to=edges", folder / "nodes.csv").stdout
    graphs = {"nearest neighbours": list(csv.DictReader(nearest.splitlines()))}
    if given != nearest:
        graphs["given"] = list(csv.DictReader(given.splitlines()))
    graphs["`heat`"] = learn(training)
    for method in ("heat", "accelerated", "smooth"):
        raw = [f"--method={method}", "--centre=no", "--standardise=no"]
        graphs[f"`{method}`, raw"] = learn(training, *raw)
    heading(folder.name, "Edges", "τ", "2 atoms", "5", "10", "20")
    sample = values[::2][:: max(1, len(values) // 120)]
    for name, edges in graphs.items():
        weights = weights_of(edges, ids)
        kernels = {tau: diffusion.heat_kernel(weights, tau) for tau in 2.0 ** np.arange(-3, 4)}
        _, tau = min((pursue(kernel, sample, 5)[-1], tau) for tau, kernel in kernels.items())
        errors = pursue(kernels[tau], values[1::2], 20)
        row(name, len(edges), f"{tau:g}", *(f"{errors[k - 1]:.3f}" for k in (2, 5, 10, 20)))


def sampling(folder: Path) -> None:
    """The graph is learned from all but the last 100 rows, which are replayed."""
    readings = folder / "readings.csv"
    lines = readings.read_text().splitlines(keepends=True)
    learned = save("learned.csv", sonde("learn", "-", input="".join(lines[:-100])).stdout)
    budget = max(2, round(lines[0].count(",") / 10))
    flags = [f"--budgets={budget}", "--rounds=100", "--ways=polled", "--json=-"]
    heading(
        f"{folder.name}, {budget} a round", "Cold: `auto`", "in turn", "History: `auto`", "in turn"
    )
    for name, graph in (
        ("given", given_graph(folder)),
        ("learned", [folder / "nodes.csv", learned]),
    ):
        reports = (
            sonde("replay", *graph, readings, *flags, *h, timeout=None)
            for h in (["--no-history"], [])
        )
        runs = [s for report in reports for s in json.loads(report.stdout)["strategies"][:2]]
        row(name, *(f"{strategy['runs'][0]['error']:.4g}" for strategy in runs))


def main(words: list[str]) -> None:
    alone = {f.__name__: f for f in (methods, signals, variations, sources, records, speed)}
    recorded = {f.__name__: f for f in (approximation, sampling)}
    folders = [Path(word) for word in words if word not in alone and word not in recorded]
    if len(folders) == len(words):
        sys.exit(__doc__)
    for word in words:
        if word in alone:
            alone[word]()
        for folder in folders if word in recorded else []:
            recorded[word](folder)


if __name__ == "__main__":
    main(sys.argv[1:])
