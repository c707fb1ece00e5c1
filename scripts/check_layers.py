#!/usr/bin/python3
"""Checks the program's shape: a module of src/ includes only those listed for it here, no source
files call each other in a circle, and no folder has more than 16 sources.

usage: scripts/check_layers.py [ROOT]    (calls are read from the objects in ROOT/build)
"""

import graphlib
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).resolve().parent.parent).resolve()
MOST_SOURCES = 16

# Each module may also use whatever the modules that it names may use.
USES: dict[str, list[str]] = {
    "base": [],
    "linalg": ["base"],
    "graph": ["linalg"],
    "model": ["graph"],
    "learn": ["graph"],
    "formats": ["graph"],
    "study": ["model", "learn", "formats"],
    "record": ["study"],
    "store": ["model"],
    "session": ["store", "formats"],
    "runtime": ["session", "study"],
    "http": ["formats"],
    "api": ["http", "runtime", "record"],
    "client": ["base"],
    "bridge": ["client", "formats"],
    "cli": ["api", "bridge"],
}


def reach(module: str) -> set[str]:
    return {module}.union(*map(reach, USES[module]))


def module_of(path: Path) -> str:
    """The folder of src/ or of include/sonde/ that the file is in."""
    parts = path.resolve().relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[2]


def wrong_includes() -> Iterator[str]:
    for path in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("include/**/*.h")]):
        module = module_of(path)
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            public = name.startswith("sonde/")
            used = module_of((ROOT / "include" if public else path.parent) / name)
            if used not in (reach(module) if public else {module}):
                yield f"{path.relative_to(ROOT)}: {module} may not use {name} of {used}"


def full_folders() -> Iterator[str]:
    for folder, count in Counter(path.parent for path in ROOT.glob("src/**/*.c")).items():
        if count > MOST_SOURCES:
            yield f"{folder.relative_to(ROOT)} has {count} sources, and may have {MOST_SOURCES}"


def read_calls() -> dict[Path, dict[Path, str]]:
    """For each source, those that it calls, each with one of the functions."""
    build = ROOT / "build"
    commands = json.loads((build / "compile_commands.json").read_text())
    objects = {(build / each["file"]).resolve(): build / each["output"] for each in commands}
    home: dict[str, Path] = {}
    uses: dict[Path, list[str]] = {}
    for source in sorted(ROOT.glob("src/**/*.c")):
        if source not in objects or not objects[source].exists():
            sys.exit(f"{source.relative_to(ROOT)} is not built")
        listing = subprocess.check_output(["nm", "-gP", objects[source]], text=True)
        symbols = [line.split()[:2] for line in listing.splitlines()]
        home |= {name: source for name, kind in symbols if kind == "T"}
        uses[source] = [name for name, kind in symbols if kind == "U"]
    return {source: {home[n]: n for n in names if n in home} for source, names in uses.items()}


def circles() -> Iterator[str]:
    calls = read_calls()
    while True:
        try:
            graphlib.TopologicalSorter(calls).prepare()
            return
        except graphlib.CycleError as error:
            ring = error.args[1][::-1]
            steps = zip(ring, ring[1:], strict=False)
            named = [f"{a.relative_to(ROOT)} calls {calls[a][b]}()" for a, b in steps]
            yield f"a circle: {', '.join(named)}"
            del calls[ring[0]][ring[1]]


def main() -> None:
    sys.exit("\n".join([*wrong_includes(), *full_folders(), *circles()]) or None)


if __name__ == "__main__":
    main()
