#!/usr/bin/python3
"""Replays every recording in a folder, and rewrites the tables of docs/replay.md.

A recording is a folder with nodes.csv, perhaps edges.csv, and tables in wide form: readings.csv,
or else one for each quantity. Those are replayed each alone, and then together. Any run in which
holding the last value is ahead of the model is named on standard error.

usage: tests/bench/replay.py FOLDER [NAME...]    (with names, the tables are only printed)
"""

import csv
import json
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.daemon import sonde

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "replay.md"
WAYS = "auto", "plan", "on_change"
FULL_ROUNDS = 100  # a shorter replay is no part of the mean
Json = dict[str, Any]


@dataclass
class Recording:
    name: str
    arguments: list[object]
    several: bool = False

    def replay(self, *flags: str) -> dict[str, Json]:
        """Each way's figures, by its name."""
        report = json.loads(
            sonde("replay", *self.arguments, *flags, "--json=-", timeout=None).stdout
        )
        ways = {way["name"]: way | way["runs"][0] for way in report["strategies"]}
        for name, way in ways.items():
            rival = ways["on_change_hold" if name == "on_change" else "hold_last"]
            if "hold" in name:
                continue
            if way["saving"] < 1:
                print(f"{self.name} {flags}: {name} saves {way['saving']:.2f}", file=sys.stderr)
            if name == "on_change" or not report["target_sd"]:
                for quantity, error in errors(way).items():
                    if (ratio := error / errors(rival)[quantity]) > 1:
                        what = f"{name} has {ratio:.2f} of {rival['name']}'s error {quantity}"
                        print(f"{self.name} {flags}: {what}", file=sys.stderr)
        return ways | {"report": report}


def errors(way: Json) -> dict[str, float]:
    return dict(way.get("errors") or {"": way["error"]})


def join(tables: list[Path], path: Path) -> Path:
    with path.open("w") as out:
        out.write("time,node,quantity,value\n")
        for table in tables:
            (_, *nodes), *rows = csv.reader(table.read_text().splitlines())
            for time, *values in rows:
                cells = zip(nodes, values, strict=True)
                out.writelines(f"{time},{node},{table.stem},{v}\n" for node, v in cells if v)
    return path


def recordings(folder: Path, scratch: Path) -> Iterator[Recording]:
    graph = [path for path in (folder / "nodes.csv", folder / "edges.csv") if path.exists()]
    if (folder / "readings.csv").exists():
        yield Recording(f"`{folder.name}`", [*graph, folder / "readings.csv"])
        return
    tables = sorted(set(folder.glob("*.csv")) - set(graph))
    for table in tables:
        yield Recording(f"`{folder.name}` {table.stem}", [*graph, table])
    joined = join(tables, scratch / "joined.csv")
    name = f"`{folder.name}`, all {len(tables)}"
    yield Recording(name, [*graph, joined, "--quantities=all"], several=True)


def saving(way: Json) -> str:
    digits = 1 if way["saving"] >= 1 else 2
    return f"{way['saving_bound']} {way['saving']:.{digits}f}".removeprefix("about ")


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*cells: str) -> list[str]:
    return [line(*cells), "|" + "---|" * len(cells)]


class Tables:
    def __init__(self) -> None:
        ways = (f"`{way}`" for way in ("auto", "round_robin", *WAYS[1:], "on_change_hold"))
        self.budget = heading("Recording", "Budget", "Error", *ways, "Cold", "Coverage")
        self.target = heading("Recording", "Target", *(f"`{way}`" for way in WAYS))
        self.savings: list[list[float]] = []

    def add(self, recording: Recording) -> None:
        warm = recording.replay()
        cold = recording.replay("--no-history", "--ways=polled", "--strategies=auto")
        names = "auto", "round_robin", *WAYS[1:], "on_change_hold"
        compared = [*(warm[name] for name in names), cold["auto"]]
        size = f"{warm['report']['budget']} of {warm['report']['nodes']}"
        error = "" if recording.several else f"{warm['auto']['error']:.3g}"
        coverage = ", ".join(f"{100 * warm[way]['coverage']:.0f}" for way in WAYS)
        self.budget.append(line(recording.name, size, error, *map(saving, compared), coverage))
        if not recording.several and warm["report"]["rounds"] >= FULL_ROUNDS:
            self.savings.append([way["saving"] for way in compared])

        targets = {name: float(f"{error:.2g}") for name, error in errors(warm["auto"]).items()}
        option = ",".join(f"{name}={sd}".removeprefix("=") for name, sd in targets.items())
        closed = recording.replay(f"--target-sd={option}", "--strategies=auto")
        cells = (
            f"{max(error / targets[name] for name, error in errors(closed[way]).items()):.2f}; "
            f"{closed[way]['messages']:.1f}"
            for way in WAYS
        )
        self.target.append(line(recording.name, f"{targets['']:g}" if error else "", *cells))
        print(self.budget[-1], self.target[-1], sep="\n", flush=True)

    def write(self) -> None:
        means = (f"{statistics.geometric_mean(c):.1f}" for c in zip(*self.savings, strict=True))
        self.budget.append(line(f"Geometric mean of {len(self.savings)}", "", "", *means, ""))
        text = MANUAL.read_text()
        for table in (self.budget, self.target):
            start = re.escape(table[0].split(" | ")[1])
            old = re.compile(rf"^\| Recording \| {start} .*\n(\|.*\n)*", re.M)
            text, found = old.subn("\n".join([*table, ""]), text)
            assert found == 1, table[0]
        MANUAL.write_text(text)


def main(folder: str, *names: str) -> None:
    tables = Tables()
    with tempfile.TemporaryDirectory() as scratch:
        for nodes in sorted(Path(folder).glob("*/nodes.csv")):
            if not names or nodes.parent.name in names:
                for recording in recordings(nodes.parent, Path(scratch)):
                    tables.add(recording)
    if not tables.savings:
        sys.exit(f"{folder} has no such recordings")
    if not names:
        tables.write()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
