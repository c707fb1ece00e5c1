#!/usr/bin/python3
"""Turns the dashboard in www/ into the table of src/api/page/files.h.

The files are served from assets/DIGEST/, so a browser may keep them for ever, and index.html lists
the modules that it needs to start, so that they load together and not one import after another.

usage: bundle_page.py FOLDER OUTPUT.c DEPFILE
"""

import gzip
import hashlib
import posixpath
import re
import sys
from pathlib import Path

PARTS = ("app", "styles", "vendor")
TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".woff2": "font/woff2",
}


def literal(data: bytes) -> str:
    return '{"' + "".join(f"\\{byte:o}" for byte in data) + f'", {len(data)}}}'


def entry(name: str, data: bytes) -> str:
    packed = gzip.compress(data, mtime=0)
    return f'{{"{name}", "{TYPES[Path(name).suffix]}", {literal(data)}, {literal(packed)}}}'


def needed_by(name: str, files: dict[str, bytes], found: set[str]) -> set[str]:
    """Adds to `found` that module and all that it imports, but for those it imports by a call."""
    if name not in found:
        found.add(name)
        for path in re.findall(r'\bfrom "(\.[^"]+)";', files[name].decode()):
            needed_by(posixpath.normpath(f"{posixpath.dirname(name)}/{path}"), files, found)
    return found


def main(folder: Path, output: Path, depfile: Path) -> None:
    found = sorted(path for part in PARTS for path in (folder / part).glob("**/*"))
    files = {str(p.relative_to(folder)): p.read_bytes() for p in found if p.suffix in TYPES}
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    modules = "".join(
        f'<link rel="modulepreload" href="assets/{name}" />'
        for name in sorted(needed_by("app/main.js", files, set()))
    )
    index = (folder / "index.html").read_text().replace("<!-- modules -->", modules)
    index = index.replace('"assets/', f'"assets/{digest}/')
    assets = "".join(f"{entry(f'{digest}/{name}', data)},\n" for name, data in files.items())
    output.write_text(
        '#include "src/api/page/files.h"\n'
        f"const struct page_file page_index = {entry('index.html', index.encode())};\n"
        f"const struct page_file page_assets[] = {{\n{assets}{{NULL}}}};\n"
    )
    # The folders are listed too, so that a new file is noticed.
    inputs = (folder / "index.html", *(folder / part for part in PARTS), *found)
    depfile.write_text(f"{output}: " + " ".join(str(p).replace(" ", "\\ ") for p in inputs) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
