"""Files: their previews, making a session from them, and importing them."""

import json

import pytest
from selenium.webdriver import Keys

from support.network import NODES, T0, create

NODE_FILE = "id,lat,lon\ngate,48.39,-4.49\nbarn,48.40,-4.48\npond,48.38,-4.47\n"
EDGE_FILE = "source;target;weight\ngate;barn;1\nbarn;pond;2\n"
TABLE = "time,gate,barn,pond\n2026-03-01 06:00,9.5,11.4,10\n2026-03-01 07:00,9.9,11.8,\n"


def write(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return [folder / name for name in files]


def test_the_first_session_is_made_from_files_in_any_order(page, daemon, tmp_path):
    page.open().see("Make your first session")
    page.choose_files(*write(tmp_path, a=TABLE, b=EDGE_FILE, c=NODE_FILE))
    for name, text in {"Name": "farm", "Unit": "°C", "Target error": "0.3"}.items():
        page.type(name, text)
    page.type("Time zone", "Europe/Paris")
    page.see("3 nodes and 2 edges", ".file[aria-label=c]")
    page.click("Make it a recording")
    page.see("from Mar 1, 2026, 06:00:00 GMT+1 to", ".file[aria-label=a]")
    page.click("Create session")
    page.see("5 accepted")
    page.wait_for_map()
    made = daemon.get("/v1/sessions/farm")
    assert (made["node_count"], made["edge_count"], made["target_sd"]) == (3, 2, 0.3)
    assert (made["unit"], made["time"]) == ("°C", "2026-03-01T06:00:00Z")


@pytest.mark.parametrize(
    ("text", "nodes", "readings"),
    [
        (TABLE, 3, 5),
        ("Station export\n\nZeit;Tor;Teich\n13.03.2026 06:00;9,5;11,4\n", 2, 2),
        (f"id,lat,lon,time,value\na,48,4,{T0},1\nb,48,5,{T0},2\na,48,4,{T0 + 60},3\n", 2, 3),
        ("id,lat,lon,date\na,48,4,2020-01-01\nb,48,5,2021-01-01\n", 2, 0),
        (json.dumps({"nodes": NODES}), 20, 0),
    ],
    ids=["readings", "spreadsheet", "placed readings", "dated nodes", "json"],
)
def test_one_dropped_file_is_enough(page, daemon, text, nodes, readings):
    page.refusals = [422]
    drop = """
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([arguments[1]], "dropped"));
    arguments[0].dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    """
    page.run(drop, page.open("new").element(".drop-zone"), text)
    page.type("Name", "farm")
    page.type("Unit", "K")
    page.click("Create session")
    page.see("Created farm")
    made = daemon.get("/v1/sessions/farm")
    assert (made["node_count"], made["readings"], made["unit"]) == (nodes, readings, "K")


def test_a_refused_file_is_explained_and_the_form_kept(page, daemon, tmp_path):
    page.refusals = [422]
    page.open().choose_files(*write(tmp_path, edges="source,target,weight\na,b,-1\n"))
    page.type("Name", "farm")
    page.click("Create session")
    page.see("negative", "form [role=alert]")
    assert page.control("Name").get_property("value") == "farm"
    assert not daemon.get("/v1/sessions")["sessions"]


def test_a_failed_creation_leaves_nothing_and_touches_no_other_session(page, daemon, tmp_path):
    page.refusals = [412, 422]
    daemon.put("/v1/sessions/taken", NODE_FILE, "text/csv")
    before = daemon.get("/v1/sessions/taken")
    page.open("new").choose_files(
        *write(tmp_path, nodes=NODE_FILE, log="time,gate,barn\n03/04/2026 06:00,9,8\n")
    )
    page.type("Name", "taken")
    page.click("Create session")
    page.see("A session has that name already", "form [role=alert]")
    page.type("Name", "farm")
    page.click("Create session")
    page.see("No session was made", "form [role=alert]")
    assert [one["id"] for one in daemon.get("/v1/sessions")["sessions"]] == ["taken"]

    page.see("is ambiguous: set “Dates”", ".file")
    page.click("Month first")
    page.see("Mar 4, 2026, 06:00:00 UTC gate 9", ".file tbody")
    page.click("Create session")
    page.see("Created farm")
    assert daemon.get("/v1/sessions/farm")["first_time"] == "2026-03-04T06:00:00Z"
    after = daemon.get("/v1/sessions/taken")
    assert (after["settings"], after["readings"]) == (before["settings"], 0)


def test_loggers_with_a_file_each_make_a_session_of_several_quantities(page, daemon, tmp_path):
    page.refusals = [422]
    log = "Date Time,Temp (°C),RH (%)\n2026-03-01 06:00,9.5,71\n2026-03-01 07:00,9.9,70\n"
    page.open("new").choose_files(*write(tmp_path, gate=log, barn=log))
    for name in ("gate", "barn"):
        within = f".file[aria-label={name}]"
        page.see("“Its one node”", within)
        page.control("Its one node", within).send_keys(name, Keys.ENTER)
        page.control("Quantities", within).send_keys("all", Keys.ENTER)
        page.see("4 readings of", within)
    page.type("Name", "farm")
    page.click("Create session")
    page.see("Created farm")
    made = daemon.get("/v1/sessions/farm")
    assert (made["node_count"], made["readings"]) == (2, 8)
    assert [one["unit"] for one in made["quantities"].values()] == ["°C", "%"]


def test_an_import_is_previewed_warns_of_held_rows_and_is_undone(page, daemon, tmp_path):
    page.refusals = [400, 422]
    path = create(daemon, valid_range={"max": 50})
    rows = [("n1", "4,5", 60), ("n2", "85", 61), ("typo", "6", 62), ("Mühle", "6", 63)]
    text = "time;node;temp;hum\n" + "".join(f"{T0};{n};{t};{h}\n" for n, t, h in rows)
    (tmp_path / "march.csv").write_bytes(text.encode("cp1252"))
    page.open("sessions/field/data").choose_files(tmp_path / "march.csv")
    page.click("windows-1252")
    page.see("“Value column”", ".file [role=alert]")
    page.click("temp", ".offers")
    page.see("If imported: 1 accepted, 1 held out of the map, 2 rejected.")
    page.see("Line 4 and 1 more: there is no node 'typo'.")
    page.see("n1 4.5", ".file tbody")
    assert (daemon.get(path)["readings"], daemon.get(path)["rejected"]) == (0, 0)

    page.click("Import")
    page.see("See what was held", ".notice.warn")
    page.click("Undo")
    page.see("The 2 readings of march.csv", "dialog")
    page.confirm("Undo import")
    page.see("march.csv Undone")
    assert daemon.get(path)["readings"] == 0
