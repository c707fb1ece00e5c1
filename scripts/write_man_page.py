#!/usr/bin/python3
"""Installs the man page, filling in each command from the program's own --help.

usage: write_man_page.py PROGRAM TEMPLATE PATH-UNDER-PREFIX    (run by `meson install`)
"""

import os
import re
import subprocess
import sys
from pathlib import Path


def help_of(*command: str) -> str:
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


def escaped(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("…", "...")
    return re.sub(r"(?m)^(?=[.'])", r"\\&", text)


def paragraph(text: str) -> str:
    title, _, rest = text.partition("\n")
    if title == "Help Options:":
        return ""
    if title == "Usage:":
        return f".B {escaped(rest.strip())}\n"
    if title.endswith("Options:"):
        options = (re.split(r"\s{2,}", line.strip(), maxsplit=1) for line in rest.splitlines())
        return "".join(f".TP\n.B {escaped(name)}\n{escaped(use)}\n" for name, use in options)
    if re.search(r"(?m)^ ", text):
        return f".PP\n.EX\n{escaped(text)}\n.EE\n"
    return f".PP\n{escaped(text)}\n"


def section(program: str, command: str) -> str:
    paragraphs = re.split(r"\n{2,}", help_of(program, command).strip())
    return f".SS {command}\n" + "".join(map(paragraph, paragraphs))


def main(program: str, template: str, destination: str) -> None:
    commands = re.findall(r"(?m)^  (\w+) ", help_of(program))
    text = "".join(section(program, command) for command in commands)
    page = Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"], destination)
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(Path(template).read_text().replace("@COMMANDS@\n", text))


if __name__ == "__main__":
    main(*sys.argv[1:])
