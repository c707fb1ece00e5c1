"""Backups, archives of one session, and the thinning of snapshots."""

import contextlib
import fcntl
import os
import sqlite3
import stat
import time
from pathlib import Path

import pytest

from support.daemon import sonde, wait_until
from support.load import Load, query, stored
from support.network import NODES, T0, create, estimate, reading

DAY = 86400


def edit(database, script):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def test_a_backup_under_load_restores_on_another_machine(daemon, start_daemon, tmp_path):
    path = create(daemon.require_tokens())
    with Load(daemon.client, ["field"], retry=False) as load:
        load.wait_for(100)
        before = set(load.acknowledged)
        copy = Path(sonde("backup", tmp_path, "--db", daemon.db).stdout.strip())
        load.wait_for(20)
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert before <= set(stored(copy)) < set(load.acknowledged)

    sonde("restore", copy, "--db", tmp_path / "other/sonde.db")
    other = start_daemon(folder=tmp_path / "other")
    other.get(path, status=401)
    other.token = daemon.token
    assert other.get(path)["readings"] == len(stored(copy))
    assert other.post(f"{path}/readings", reading(10**5))["duplicates"] == 0


def test_a_restore_keeps_what_it_replaces_and_revives_no_token(daemon, tmp_path):
    path = create(daemon.require_tokens(), readings=30)
    expected, leaked = estimate(daemon, path), daemon.create_token("leaked", "admin")
    sonde("backup", tmp_path / "copy", "--db", daemon.db)
    sonde("token", "revoke", "leaked", "--db", daemon.db)
    daemon.post(f"{path}/readings", reading(30))
    restore = ("restore", tmp_path / "copy", "--db", daemon.db)
    assert "stop the daemon" in sonde(*restore, status=1).stderr
    daemon.kill()  # which leaves the last reading in the log
    replaced = sonde(*restore).stderr.split()[-1].rstrip(".")
    daemon.start()
    assert estimate(daemon, path) == pytest.approx(expected, rel=1e-6)
    assert (len(stored(daemon.db)), len(stored(replaced))) == (30, 31)
    daemon.client(leaked).get(path, status=401)


def spoil(file, how):
    whole = file.read_bytes()
    if how == "newer":
        edit(file, "PRAGMA user_version = 99")
    else:
        middle = len(whole) // 8192 * 4096
        rest = {"cut": b"", "zeroed": bytes(8192) + whole[middle + 8192 :]}
        file.write_bytes(whole[:middle] + rest[how] if how in rest else how.encode())


@pytest.mark.parametrize("how", ["cut", "zeroed", "newer", "", "time,node,value\n" * 99])
def test_a_bad_copy_is_refused_and_changes_nothing(daemon, tmp_path, how):
    create(daemon, readings=1000)
    copy = tmp_path / "copy"
    sonde("backup", copy, "--db", daemon.db)
    spoil(copy, how)
    assert "cannot be loaded" in daemon.sonde("load", "new", copy, status=1).stderr
    daemon.stop()
    files = {file: file.read_bytes() for file in daemon.folder.iterdir()}
    assert "cannot copy" in sonde("restore", copy, "--db", daemon.db, status=1).stderr
    assert files == {file: file.read_bytes() for file in daemon.folder.iterdir()}


def test_backups_rotate_and_overwrite_nothing(daemon, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    (folder / "sonde-precious.db").touch()
    daemon.require_tokens()
    made = [
        sonde("backup", folder, "--keep", 2, "--db", daemon.db).stdout.strip() for _ in range(4)
    ]
    kept = {name + suffix for name in made[2:] for suffix in ("", ".tokens")}
    assert set(map(str, folder.iterdir())) == kept | {str(folder / "sonde-precious.db")}
    assert "exists" in sonde("backup", daemon.db, "--db", daemon.db, status=1).stderr
    assert "No such file" in sonde("backup", folder, "--db", tmp_path / "no", status=1).stderr


def test_a_backup_removes_the_drafts_of_killed_ones(daemon, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    dated = "sonde-20270102T030000.000000Z.db"
    dead = [f"{dated}.draft-Ab12Cd", f"{dated}.tokens.draft-Ab12Cd", "named.db.draft-Ab12Cd"]
    others = ["export.csv.draft-Ab12Cd", "sonde.db.draft-Ab12Cd"]
    for name in dead + others:
        (folder / name).touch()

    def drafts_after_backup(target):
        sonde("backup", target, "--db", daemon.db)
        return {file.name for file in folder.glob("*.draft-*")}

    running = os.open(folder, os.O_RDONLY)
    fcntl.flock(running, fcntl.LOCK_SH)  # as a backup under way does
    assert drafts_after_backup(folder) == {*dead, *others}
    os.close(running)
    assert drafts_after_backup(folder) == {dead[2], *others}
    assert drafts_after_backup(folder / "named.db") == {*others}


def rows_of(database, name):
    """Every row of a session, in every table, without the session's number and name."""
    found = {}
    for (table,) in query(database, "SELECT name FROM sqlite_schema WHERE sql LIKE '%session %'"):
        columns = query(database, "SELECT name FROM pragma_table_info(?)", table)
        if names := ",".join(
            c for (c,) in columns if c != "session" and (table, c) != ("sessions", "name")
        ):
            own = "session = (SELECT session FROM sessions WHERE name = ?)"
            found[table] = query(database, f"SELECT {names} FROM {table} WHERE {own}", name)
    return found


def test_a_session_moves_whole(daemon, start_daemon, tmp_path):
    create(daemon, "neighbour", readings=5)
    path = create(daemon, readings=5000, stop={"target_sd": 0.001})
    daemon.delete(f"{path}/readings/r7")
    daemon.post(
        f"{path}/readings",
        [reading(5000), {"node": "nobody", "value": 1}],
        headers={"Idempotency-Key": "k"},
    )
    daemon.post(f"{path}/snapshots")
    lease = daemon.post(f"{path}/next", {"gateway": "g", "count": 2})["assignments"]
    daemon.sonde("dump", "field", tmp_path / "dump")
    assert query(tmp_path / "dump", "SELECT name FROM sessions") == [("field",)]

    other = start_daemon()
    assert "5000 readings" in other.sonde("load", "copy", tmp_path / "dump").stdout
    original, copy = rows_of(daemon.db, "field"), rows_of(other.db, "copy")
    copy["events"].pop()  # that it was loaded
    assert copy == original
    assert all(original[table] for table in ("snapshots", "rejects", "receipts", "checkpoints"))
    moved = "/v1/sessions/copy"
    assert estimate(other, moved) == pytest.approx(estimate(daemon, path), rel=1e-6)
    assert other.post(f"{moved}/next", {"gateway": "g", "count": 2})["assignments"] == lease
    assert other.post(f"{moved}/readings", [reading(7), reading(8)])["duplicates"] == 2
    assert "exists" in other.sonde("load", "copy", tmp_path / "dump", status=1).stderr
    assert "exists" in other.sonde("dump", "copy", tmp_path / "dump", status=1).stderr


def test_one_session_comes_back_from_a_backup(daemon, tmp_path):
    for name, readings in ("a", 3), ("b", 4):
        create(daemon, name, readings)
    sonde("backup", tmp_path / "copy", "--db", daemon.db)
    daemon.delete("/v1/sessions/b")
    assert "4 readings" in daemon.sonde("load", "b", tmp_path / "copy").stdout
    assert "3 readings" in daemon.sonde("load", "c", tmp_path / "copy", "--from", "a").stdout
    assert "no session 'd'" in daemon.sonde("load", "d", tmp_path / "copy", status=1).stderr
    daemon.put(
        "/v1/sessions/not%20a%20name/archive?from=a", (tmp_path / "copy").read_bytes(), status=422
    )


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE readings SET status = 99",
        "UPDATE progress SET state = -1",
        "UPDATE progress SET last_key = 1",
        "UPDATE readings SET value = 9e999",
        "DELETE FROM graphs",
        "DROP TABLE receipts",
    ],
)
def test_an_edited_archive_leaves_no_trace(daemon, tmp_path, change):
    create(daemon, readings=30)
    daemon.sonde("dump", "field", tmp_path / "dump")
    edit(tmp_path / "dump", change)
    daemon.put("/v1/sessions/copy/archive", (tmp_path / "dump").read_bytes(), status=422)
    daemon.get("/v1/sessions/copy", status=404)
    assert query(daemon.db, "SELECT count(*) FROM readings") == [(30,)]


def test_an_import_cut_short_by_a_crash_is_cleared_away(daemon):
    create(daemon, readings=30)
    daemon.stop()
    edit(daemon.db, "UPDATE sessions SET name = '/importing/x'; DELETE FROM progress")
    draft = daemon.folder / "sonde.db.draft-abcdef"
    draft.touch()
    assert daemon.start().get("/v1/sessions")["sessions"] == []
    wait_until(lambda: query(daemon.db, "SELECT count(*) FROM readings") == [(0,)])
    assert not draft.exists()


def test_a_frozen_session_takes_nothing(daemon):
    path = create(daemon, readings=3)
    daemon.put(f"{path}/frozen")
    daemon.post(f"{path}/readings", reading(3), status=503)
    daemon.delete(f"{path}/frozen")
    assert daemon.post(f"{path}/readings", reading(3))["duplicates"] == 0


def test_old_snapshots_are_thinned_and_readings_kept(start_daemon):
    daemon = start_daemon("--keep-snapshots")
    daemon.post(f"{create(daemon, readings=len(NODES))}/snapshots")
    daemon.stop()
    # Two weeks of snapshots ten minutes apart, four times over: new, and 3, 40 and 400 days old.
    count, week = 14 * 144, T0 // (7 * DAY) * 7 * DAY
    script = "CREATE TEMP TABLE one AS SELECT * FROM snapshots LIMIT 1; DELETE FROM snapshots;"
    for age in 400, 40, 3, 0:
        first = (400 - age) * count
        script += f"""INSERT INTO snapshots (session, number, time, created, cause, field)
            WITH RECURSIVE n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i + 1 < {count})
            SELECT session, {first} + i + 1, {week} + 600 * i, {time.time() - age * DAY},
                iif(i = 0, 'request', 'periodic'), field FROM n, one;"""
    edit(daemon.db, script)
    census = "SELECT count(*) FROM snapshots GROUP BY created ORDER BY created"
    daemon.start().stop()
    assert query(daemon.db, census) == [(count,)] * 4
    daemon.flags = ()
    daemon.start()
    wait_until(lambda: "snapshots_thinned" in daemon.log)
    assert query(daemon.db, census) == [(2 + 1,), (14 + 1,), (14 * 24 + 1,), (count,)]
    assert len(stored(daemon.db)) == len(NODES)
