"""The list of sessions, and making one."""

import json

import pytest

from support.network import NODES, create, reading

NODE_FILE = "id,lat,lon\ngate,48.39,-4.49\nbarn,48.40,-4.48\npond,48.38,-4.47\n"
EDGE_FILE = "source;target;weight\ngate;barn;1\nbarn;pond;2\n"
TABLE = "time,gate,barn,pond\n2026-03-01 06:00,9.5,11.4,10\n2026-03-01 07:00,9.9,11.8,\n"


def write(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return [folder / name for name in files]


def test_cards_show_each_session_with_problems_first(page, daemon):
    path = create(daemon, "calm", 60, title="Calm orchard", unit="°C", stop={"target_sd": 5})
    daemon.post(f"{create(daemon, 'noisy')}/readings", {"node": "nowhere", "value": 1}, status=422)
    page.open().see("2 sessions · 1 with problems")
    noisy, calm = page.texts(".session-card")
    assert "Warming up" in noisy
    assert "Input was rejected" in noisy
    assert "Resting" in calm
    assert f"{daemon.get(path)['expected_error']:#.2g} °C target 5 °C" in calm

    daemon.post(f"{path}/readings", reading(60))
    page.see("61 readings")
    page.type("Find a session", "ORCH")
    page.until(lambda: len(page.texts(".session-card")) == 1)
    page.click("Calm orchard")
    page.wait_for_map()
    assert page.driver.current_url.endswith("#/sessions/calm")


def test_an_overdue_node_and_a_failing_gateway_are_named_and_can_be_found(page, daemon):
    path = create(daemon, clock="wall")
    daemon.patch(f"{path}/nodes", {"id": "n9", "max_silence": 0.01})
    failures = [{"node": f"n{i}", "value": None} for i in range(5)]
    daemon.post(f"{path}/readings?gateway=mast", failures)
    page.open().see("Node 'n9' is overdue")
    page.click("Gateway 'mast' is failing at one node after another")
    page.until(lambda: page.texts("table .badge") == ["Failing"])
    page.click("Node 'n9' is overdue")
    page.until(lambda: "Overdue" in page.texts("table .badge"))


def test_many_sessions_are_paged(page, daemon):
    for number in range(26):
        create(daemon, f"s{number:02}")
    page.open().click("Next page")
    page.until(lambda: page.texts(".session-card h2") == ["s24", "s25"])


def test_the_first_session_is_made_from_files_in_any_order(page, daemon, tmp_path):
    page.open().see("Make your first session")
    page.choose_files(*write(tmp_path, a=TABLE, b=EDGE_FILE, c=NODE_FILE))
    for name, text in {"Name": "farm", "Unit": "°C", "Target error": "0.3"}.items():
        page.type(name, text)
    page.type("Time zone", "Europe/Paris")
    page.control("This is").send_keys("A rec")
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
        (json.dumps({"nodes": NODES}), 20, 0),
    ],
    ids=["readings", "spreadsheet", "json"],
)
def test_one_dropped_file_is_enough(page, daemon, text, nodes, readings):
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
