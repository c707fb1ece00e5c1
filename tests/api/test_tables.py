"""Dry runs, rejects and quantities of imported tables, over HTTP and from the command line."""

import pytest

SESSION = "/v1/sessions/s"
READINGS = f"{SESSION}/readings"
PORTAL = """site,lat,lon,when (UTC+1),parameter,unit,value
a,48,2,2024-03-14 13:00,PM2.5,µg/m³,12
a,48,2,2024-03-14 13:00,NO2,ppb,30
b,49,3,2024-03-14 13:00,PM2.5,µg/m³,9
"""


@pytest.fixture
def session(daemon):
    daemon.put(SESSION, "id,x,y\na,0,0\nb,1,0\n", "text/csv")
    return daemon


def stored(daemon):
    rows = daemon.get(READINGS)["readings"]
    return [(row["node"], row.get("quantity"), row["time"], row["value"]) for row in rows]


def test_a_dry_run_foretells_the_import_and_changes_nothing(session):
    session.post(READINGS, "time,a,b\n2024-03-14,1,2\n", "text/csv")
    before = stored(session)
    rows = [f"{1710000000 + 60 * i};{i},5;" for i in range(6000)]
    table = "\n".join(["time;a;b", "1710374400;1;3", *rows, rows[0], "2024-03-15;warm;"])
    dry = session.post(f"{READINGS}?dry_run=true", table, "text/csv")
    assert stored(session) == before
    assert session.get(SESSION)["rejected"] == 0
    assert len(session.get(f"{SESSION}/imports")["imports"]) == 1
    assert [column["role"] for column in dry["table"]["columns"]] == ["time", "value", "value"]
    assert (dry["table"]["decimal"], dry["table"]["dates"]) == ("comma", "unix")
    assert dry["table"]["first"][1] == {
        "line": 2,
        "node": "b",
        "time": "2024-03-14T00:00:00Z",
        "value": 3,
    }

    real = session.post(READINGS, table, "text/csv")
    assert (dry["accepted"], dry["duplicates"], dry["replaced"]) == (6001, 2, 1)
    assert dry["accepted"] == real["accepted"] + real["held"]
    assert all(dry[name] == real[name] for name in ("duplicates", "replaced", "rejected", "causes"))


def test_a_refused_dry_run_offers_the_choices(session):
    table = session.post(f"{READINGS}?dry_run=true", PORTAL, "text/csv", status=422)["table"]
    assert table["needs"] == {"option": "where", "choices": ["parameter=PM2.5", "parameter=NO2"]}
    assert (table["zone"], table["zone_from"]) == ("UTC+1", "heading")
    table = session.post(f"{READINGS}?dry_run=true", b"time,\xe9\n", "text/csv", status=400)[
        "table"
    ]
    assert table["needs"]["option"] == "encoding"
    session.post(f"{READINGS}?dry_run=true", {"node": "a", "value": 1}, status=422)
    assert session.get(SESSION)["rejected"] == 0
    assert stored(session) == []


def test_rejects_are_counted_by_cause_and_once(session):
    rows = ["time,a", "2024-03-14,1", *(f"2024-03-15,x{i}" for i in range(150)), "never,1"]
    rows += ["2024-03-16,y"] * 20
    for _ in range(2):
        outcome = session.post(READINGS, "\n".join(rows), "text/csv")
        assert [(cause["count"], cause["line"]) for cause in outcome["causes"]] == [
            (170, 3),
            (1, 153),
        ]
        assert outcome["rejected"][-1]["line"] == 153
        assert session.get(SESSION)["rejected"] == outcome["rejected_count"] == 171
    session.post(READINGS, "\n".join([*rows, "2024-03-17,z", "2024-03-18,z"]), "text/csv")
    assert session.get(SESSION)["rejected"] == 173


def test_a_table_makes_a_session_of_its_quantities_and_places(daemon, tmp_path):
    path = tmp_path / "portal.csv"
    path.write_bytes(PORTAL.encode("utf-16"))
    create = ("create", "s", "--readings", path)
    assert f"{path}: line 1 is not UTF-8" in daemon.sonde(*create, status=1).stderr
    create += ("--encoding", "utf-16")
    assert "option quantities" in daemon.sonde(*create, status=1).stderr
    assert "2: PM2.5, NO2" in daemon.sonde(*create, "--quantities", "all", "--dry-run").stdout
    dry = daemon.put(f"{SESSION}?format=readings&quantities=all&dry_run=true", PORTAL, "text/csv")
    assert dry["quantities"] == {"PM2.5": {"unit": "µg/m³"}, "NO2": {"unit": "ppb"}}
    assert daemon.get("/v1/sessions")["sessions"] == []

    daemon.sonde(*create, "--quantities", "all")
    noon = "2024-03-14T12:00:00Z"
    assert stored(daemon) == [
        ("a", "PM2.5", noon, 12),
        ("a", "NO2", noon, 30),
        ("b", "PM2.5", noon, 9),
    ]
    assert daemon.get(SESSION)["quantities"]["NO2"]["unit"] == "ppb"
    assert daemon.get(f"{SESSION}/graph")["nodes"][1] == {"id": "b", "lat": 49, "lon": 3}
    assert daemon.post(READINGS, daemon.get(f"{READINGS}.csv"), "text/csv")["duplicates"] == 3


def test_import_takes_options_and_previews(session, tmp_path):
    path = tmp_path / "portal.csv"
    path.write_text(PORTAL)
    command = ("import", "s", path, "--where", "parameter=pm2.5", "--where", "site=b")
    shown = session.sonde(*command, "--dry-run").stdout
    assert "line 4: 2024-03-14T12:00:00Z  b  9" in shown
    assert "1 would be new" in shown
    assert stored(session) == []
    session.sonde(*command)
    assert stored(session) == [("b", None, "2024-03-14T12:00:00Z", 9)]


def test_an_ambiguous_history_creates_no_session(daemon, tmp_path):
    (tmp_path / "nodes.csv").write_text("id,x,y\na,0,0\nb,1,0\n")
    (tmp_path / "readings.csv").write_text("time,a temp,b temp,a rh\n03/04/2024,1,2,80\n")
    create = ("create", "s", tmp_path, "--quantities", "temp,rh")
    assert "option dates" in daemon.sonde(*create, status=1).stderr
    assert daemon.get("/v1/sessions")["sessions"] == []
    daemon.sonde(*create, "--dates", "dmy")
    assert [row[:2] for row in stored(daemon)] == [("a", "temp"), ("b", "temp"), ("a", "rh")]


@pytest.mark.parametrize(
    ("code", "place", "crs"),
    [
        (7844, {"lon": 147.25, "lat": -42.5}, None),
        (6668, {"lon": 147.25, "lat": -42.5}, None),
        (4647, {"x": 147.25, "y": -42.5}, "EPSG:4647"),
        (999999, {"x": 147.25, "y": -42.5}, None),
    ],
)
def test_a_file_says_what_its_coordinates_are(daemon, code, place, crs):
    point = {"id": "a", "geometry": {"type": "Point", "coordinates": [147.25, -42.5]}}
    system = {"properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    daemon.put(SESSION, {"crs": system, "features": [point]})
    assert daemon.get(f"{SESSION}/graph")["nodes"] == [{"id": "a", **place}]
    assert daemon.get(SESSION)["settings"].get("crs") == crs
