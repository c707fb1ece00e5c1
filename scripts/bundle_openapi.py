#!/usr/bin/python3
"""Merges openapi/*.yaml into one JSON document, as a C array that the daemon serves.

Each file is a part of the same document: mappings merge, `tags` lists join, and every reference is
written "#/components/...", whichever file defines it. Defining anything else twice is an error.
Each operation gains the error replies that follow from its form; it lists only the others itself.

usage: bundle_openapi.py FOLDER OUTPUT.c DEPFILE
"""

import json
import sys
from pathlib import Path
from typing import Any

import yaml

METHODS = ("get", "put", "post", "patch", "delete")


def merge(whole: dict[str, Any], part: dict[str, Any], where: tuple[str, ...]) -> None:
    for key, value in part.items():
        if key not in whole:
            whole[key] = value
        elif not where and key == "tags":
            whole[key] += value
        elif len(where) < 2 and isinstance(value, dict):  # paths./x, components.schemas
            merge(whole[key], value, (*where, key))
        else:
            raise ValueError(f"{'.'.join((*where, key))} is defined twice")


def check_references(node: Any, document: dict[str, Any]) -> None:
    if isinstance(node, dict):
        if isinstance(reference := node.get("$ref"), str):
            target: Any = {"#": document}
            for key in reference.split("/"):
                if key not in target:
                    raise ValueError(f"nothing is defined at {reference}")
                target = target[key]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            check_references(child, document)


def general_errors(path: str, operation: dict[str, Any]) -> dict[str, str]:
    """By status, the names in components.responses."""
    errors = {"400": "Unreadable", "403": "Forbidden", "413": "TooLarge", "503": "Unavailable"}
    if operation.get("security") != []:
        errors |= {"401": "Unauthorized", "422": "Invalid", "429": "RateLimited"}
    if "{" in path:
        errors["404"] = "NotFound"
    if "requestBody" in operation:
        errors["415"] = "Unsupported"
    return errors


def add_errors(document: dict[str, Any]) -> None:
    for path, item in document["paths"].items():
        for operation in (item[method] for method in METHODS if method in item):
            general = {
                status: {"$ref": f"#/components/responses/{name}"}
                for status, name in general_errors(path, operation).items()
            }
            operation["responses"] = dict(sorted((general | operation["responses"]).items()))


def bundle(files: list[Path]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for file in files:
        merge(document, yaml.load(file.read_bytes(), yaml.CSafeLoader), ())
    add_errors(document)
    check_references(document, document)
    return document


def main(folder: Path, output: Path, depfile: Path) -> None:
    files = sorted(folder.glob("*.yaml"), key=lambda file: (file.stem != "openapi", file.stem))
    try:
        text = json.dumps(bundle(files), separators=(",", ":"), default=str).encode()
    except ValueError as fault:
        sys.exit(f"{folder}: {fault}")
    output.write_text(
        "#include <stddef.h>\n"
        f"const unsigned char openapi_json[] = {{{','.join(map(str, text))}}};\n"
        "const size_t openapi_json_size = sizeof openapi_json;\n"
    )
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in (folder, *files))
    depfile.write_text(f"{output}: {inputs}\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
