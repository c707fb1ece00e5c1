#!/usr/bin/python3
"""Checks that includes point one way: a module of src/ uses only those listed for it here."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each module may also use whatever the modules that it names may use.
USES: dict[str, list[str]] = {
    "base": [],
    "linalg": ["base"],
    "graph": ["linalg"],
    "model": ["graph"],
    "learn": ["graph"],
    "formats": ["graph"],
    "study": ["model", "learn", "formats"],
    "store": ["model"],
    "session": ["store", "formats"],
    "runtime": ["session", "study"],
    "http": ["formats"],
    "api": ["http", "runtime"],
    "cli": ["api"],
}


def reach(module: str) -> set[str]:
    return {module}.union(*map(reach, USES[module]))


def module_of(path: Path) -> str:
    """The folder of src/ or of include/sonde/ that the file is in."""
    parts = path.resolve().relative_to(ROOT).parts
    return parts[1] if parts[0] == "src" else parts[2]


def main() -> None:
    faults = []
    for path in sorted([*ROOT.glob("src/**/*.[ch]"), *ROOT.glob("include/**/*.h")]):
        module = module_of(path)
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            public = name.startswith("sonde/")
            used = module_of((ROOT / "include" if public else path.parent) / name)
            if used not in (reach(module) if public else {module}):
                faults.append(f"{path.relative_to(ROOT)}: {module} may not use {name} of {used}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
