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
    "service": ["store", "study"],
    "http": ["formats"],
    "api": ["http", "service"],
    "cli": ["api"],
}


def reach(module: str) -> set[str]:
    return {module}.union(*map(reach, USES[module]))


def module_of(path: Path) -> str:
    return path.resolve().relative_to(ROOT / "src").parts[0]


def owner(header: Path, sources: dict[Path, str]) -> str | None:
    """The module that defines the first thing a public header declares; None if it is all types."""
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    for name in re.findall(r"^(?!typedef|static)\w[^(;{\n]*?(\w+)[(\[]", text, re.MULTILINE):
        definition = re.compile(rf"^(?!static)\w[^(;\n]*\b{name}(\([^;{{]*\)\s*{{|\[\w*\] =)", re.M)
        for path, source in sources.items():
            if name in source and definition.search(source):
                return module_of(path)
    return None


def main() -> None:
    sources = {path: path.read_text() for path in sorted(ROOT.glob("src/**/*.[ch]"))}
    owners = {header: owner(header, sources) for header in ROOT.glob("include/sonde/*.h")}
    faults = []
    for path, module in [*((path, module_of(path)) for path in sources), *owners.items()]:
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            public = name.startswith("sonde/")
            used = owners[ROOT / "include" / name] if public else module_of(path.parent / name)
            if module and used and used not in (reach(module) if public else {module}):
                faults.append(f"{path.relative_to(ROOT)}: {module} may not use {name} of {used}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
