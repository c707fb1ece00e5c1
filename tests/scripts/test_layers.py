"""scripts/check_layers.py passes a sound program, and names each kind of fault."""

import json
import subprocess

import pytest

from support.daemon import ROOT

pytestmark = pytest.mark.unsanitized
SOUND = {
    "src/base/a.c": "void a(void) {}",
    "src/graph/b.c": '#include "sonde/base/a.h"\nvoid b(void) { a(); }',
    "src/graph/c.c": "void b(void); void c(void) { b(); }",
    "include/sonde/base/a.h": "void a(void);",
    "include/sonde/graph/c.h": "void c(void);",
    **{f"src/base/filler{k}.c": "" for k in range(15)},
}


def check(root, files):
    commands = []
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
        if name.endswith(".c"):
            commands.append({"file": f"../{name}", "output": f"{(root / name).stem}.o"})
    (root / "build").mkdir()
    (root / "build/compile_commands.json").write_text(json.dumps(commands))
    sources = [command["file"] for command in commands]
    subprocess.run(["cc", "-c", "-I../include", *sources], cwd=root / "build", check=True)
    return subprocess.run([ROOT / "scripts/check_layers.py", root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("change", "complaints"),
    [
        ({}, []),
        ({"src/base/more.c": ""}, ["src/base has 17 sources"]),
        ({"src/base/filler0.c": '#include "sonde/graph/c.h"'}, ["base may not use sonde/graph"]),
        (
            {"src/base/a.c": "void c(void); void a(void) { c(); }"},
            ["a circle", "a.c calls c()", "c.c calls b()", "b.c calls a()"],
        ),
    ],
)
def test_the_shape_of_a_program_is_checked(tmp_path, change, complaints):
    done = check(tmp_path, SOUND | change)
    assert done.returncode == len(done.stderr.splitlines()) == bool(complaints), done.stderr
    assert all(complaint in done.stderr for complaint in complaints)
