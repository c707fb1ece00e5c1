"""Every format that was ever written still opens, as a database and as an archive."""

import contextlib
import gzip
import json
import sqlite3

import pytest

from support.daemon import ROOT, wait_until
from support.load import query
from support.network import reading

FIXTURES = ROOT / "tests/fixtures"
FORMATS = sorted(file.name.split(".")[0] for file in FIXTURES.glob("format-*.db.gz"))
SCHEMA = "SELECT sql FROM sqlite_schema ORDER BY name"


def unpacked(name):
    return gzip.decompress((FIXTURES / f"{name}.gz").read_bytes())


def assert_includes(found, expected, where):
    """A later release may add members to a reply."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_includes(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_includes(*pair, f"{where}[{index}]")
    elif "/snapshots/" in where and where.endswith(("mean", "sd", "lower", "upper")):
        assert found == pytest.approx(expected, rel=1e-14, abs=0), where  # maps have 15 digits
    else:
        assert found == expected, where


def check_maps(daemon, expected):
    for path, reply in expected["close"].items():
        for found, node in zip(daemon.get(path)["nodes"], reply["nodes"], strict=True):
            assert found["mean"] == pytest.approx(node["mean"], abs=0.1 + 2 * node["sd"])
    retracted_and_new = daemon.post("/v1/sessions/orchard/readings", [reading(7), reading(400)])
    assert retracted_and_new["duplicates"] == 1
    assert daemon.post("/v1/sessions/orchard/restore", {"id": "r7"}) == {"restored": 1}


def test_the_current_format_has_a_fixture_with_the_same_schema(daemon, tmp_path):
    old = tmp_path / "old"
    old.write_bytes(unpacked(f"format-{query(daemon.db, 'PRAGMA user_version')[0][0]}.db"))
    assert query(daemon.db, SCHEMA) == query(old, SCHEMA), "a new schema needs a new format"


@pytest.mark.parametrize("name", FORMATS)
def test_an_old_database_opens(start_daemon, tmp_path, name):
    (tmp_path / "sonde.db").write_bytes(unpacked(f"{name}.db"))
    daemon = start_daemon("--keep-snapshots", folder=tmp_path)
    expected = json.loads(unpacked(f"{name}.json"))
    for path, reply in expected["exact"].items():
        assert_includes(daemon.get(path), reply, path)
    check_maps(daemon, expected)
    assert query(daemon.db, SCHEMA) == query(start_daemon().db, SCHEMA)


@pytest.mark.parametrize("name", FORMATS)
def test_an_old_archive_loads(daemon, name):
    for session in "orchard", "paper":
        daemon.put(f"/v1/sessions/{session}/archive", unpacked(f"{name}.db"))
    check_maps(daemon, json.loads(unpacked(f"{name}.json")))


def test_a_live_session_of_format_1_is_watched_without_being_asked(start_daemon, tmp_path):
    (tmp_path / "sonde.db").write_bytes(unpacked("format-1.db"))
    with contextlib.closing(sqlite3.connect(tmp_path / "sonde.db")) as old, old:
        old.execute("UPDATE sessions SET settings = json_set(settings, '$.clock', 'wall')")
        old.execute("UPDATE sessions SET created = created - 1e8")
        old.execute("UPDATE progress SET last_received = last_received - 1e8")
    daemon = start_daemon(folder=tmp_path)

    def open_kinds():
        return {alert["kind"] for alert in daemon.get("/v1/sessions/orchard/alerts")["alerts"]}

    wait_until(lambda: "silent" in open_kinds(), "the review")
    listed = daemon.get("/v1/sessions")["sessions"][0]["expected_error"]
    assert listed == pytest.approx(daemon.get("/v1/sessions/orchard")["expected_error"], rel=0.01)
