"""The commands of an operator's day."""

import json
import socket

import pytest

from support.daemon import sonde


@pytest.fixture
def recording(tmp_path):
    folder = tmp_path / "recording"
    folder.mkdir()
    (folder / "nodes.csv").write_text("id,x,y\n01,0,0\n02,1,0\n03,0,1\n")
    (folder / "edges.csv").write_text("source,target\n01,02\n02,01\n")
    (folder / "readings.csv").write_text(
        "time,01,02,03\n2024-07-01 12:00,1,2,\n2024-07-02 12:00,3,4,5\n"
    )
    return folder


@pytest.mark.parametrize(
    "command", ["graph", "create", "list", "status", "import", "export", "delete", "gateway"]
)
def test_help_has_examples(command):
    assert f"sonde {command}" in sonde(command, "--help").stdout.split("Example")[1]
    assert "--help" in sonde(command, "--nonsense", status=2).stderr


def test_graph_prints_a_body_and_reports_what_it_tidied(daemon, recording):
    done = sonde("graph", recording / "edges.csv", recording / "nodes.csv")
    assert "3 nodes, 1 edge, 2 components" in done.stderr
    assert "merged to the larger weight: 1" in done.stderr
    assert json.loads(done.stdout)["edges"] == [{"source": "01", "target": "02", "weight": 1}]
    daemon.put("/v1/sessions/s", done.stdout, status=201)
    assert sonde("graph", "-", "--to", "edges", input="b a 0.5").stdout.endswith("\nb,a,0.5\n")
    assert "negative" in sonde("graph", "-", input="a b -1", status=1).stderr
    assert "nowhere.csv" in sonde("graph", recording / "nowhere.csv", status=1).stderr


def test_a_recording_loads_with_one_command_and_again_changes_nothing(daemon, recording):
    command = [
        "create",
        "s",
        recording,
        "--zone",
        "Europe/Paris",
        "--unit",
        "°C",
        "--target-sd",
        "0.5",
    ]
    assert "5 accepted" in daemon.sonde(*command).stdout
    assert "5 duplicates" in daemon.sonde(*command).stdout
    session = json.loads(daemon.sonde("status", "s", "--json").stdout)
    assert (session["readings"], session["edge_count"], session["target_sd"]) == (5, 1, 0.5)
    assert (session["first_time"], session["unit"]) == ("2024-07-01T10:00:00Z", "°C")
    assert daemon.sonde("list").stdout.splitlines()[1].split()[:4:3] == ["s", "5"]
    daemon.sonde("create", "s", recording / "nodes.csv", status=1)


def test_readings_alone_name_the_nodes(daemon, recording):
    daemon.sonde("create", "s", "--readings", recording / "readings.csv")
    assert daemon.sonde("export", "s", "nodes").stdout == "id\n01\n02\n03\n"


def test_import_lists_bad_rows_and_keeps_the_good(daemon, recording):
    daemon.sonde("create", "s", recording / "nodes.csv", "--title", "a\x1b[2Jb")
    table = "Time;Node;Value\n03/04/2024;01;1,5\n04/04/2024;04;2\n"
    assert "ambiguous" in daemon.sonde("import", "s", "-", input=table, status=1).stderr
    done = daemon.sonde("import", "s", "-", "--dates", "dmy", input=table, status=4)
    assert "line 3: there is no node '04'" in done.stderr
    assert daemon.sonde("export", "s", "readings").stdout.endswith("2024-04-03T00:00:00Z,01,1.5,\n")
    status = daemon.sonde("status", "s").stdout
    assert "there is no node '04'" in status
    assert "\x1b" not in status


def test_a_failed_export_leaves_the_file_alone(daemon, recording, tmp_path):
    daemon.sonde("create", "s", recording)
    folder = tmp_path / "out"
    folder.mkdir()
    daemon.sonde("export", "s", "estimate.geojson", "-o", folder / "map")
    daemon.sonde("export", "s", "estimate", "--time", "never", "-o", folder / "map", status=1)
    daemon.sonde("export", "s", "est", status=2)
    assert [path.name for path in folder.iterdir()] == ["map"]
    assert len(json.loads((folder / "map").read_text())["features"]) == 3


def test_delete_needs_a_yes(daemon, recording):
    daemon.sonde("create", "s", recording / "nodes.csv")
    assert "--yes" in daemon.sonde("delete", "s", input="s\n", status=1).stderr
    daemon.sonde("delete", "s", "--yes")
    assert json.loads(daemon.sonde("list", "--json").stdout) == {"sessions": []}


def test_the_token_comes_from_the_environment_or_a_file(daemon, tmp_path):
    (tmp_path / "token").write_text(daemon.require_tokens().token + "\n")
    daemon.sonde("list")
    assert "SONDE_TOKEN" in sonde("list", "--url", daemon.url, status=1).stderr
    sonde("list", "--url", daemon.url, "--token-file", tmp_path / "token")
    sonde("list", "--url", daemon.url, env={"SONDE_TOKEN_FILE": str(tmp_path / "token")})


def test_no_answer_has_an_exit_status_of_its_own():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert (
            "no answer"
            in sonde("list", "--url", "{}:{}".format(*deaf.getsockname()), status=3).stderr
        )
