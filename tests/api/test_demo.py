import re

from support.daemon import sonde


def test_the_demo_shows_the_error_falling_and_leaves_nothing(tmp_path):
    options = ["--listen", "127.0.0.1:0", "--nodes", 80, "--rate", 200, "--readings", 40]
    output = sonde("demo", *options, env={"TMPDIR": str(tmp_path)}).stdout
    assert re.match(r"Dashboard: http://127.0.0.1:\d+/#/sessions/demo\n", output)
    rows = re.findall(r"^ +(\d+) +([\d.]+) ", output, re.MULTILINE)
    assert rows[-1][0] == "40"
    assert float(rows[-1][1]) < 0.6 * float(rows[0][1])
    assert list(tmp_path.iterdir()) == []


def test_the_demo_refuses_nonsense():
    assert "nodes" in sonde("demo", "--nodes", 1, status=2).stderr
