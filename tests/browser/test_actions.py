"""The tables, and each thing that an operator can do."""

import numpy as np
import pytest
from selenium.webdriver import Keys

from support.diffusion import connected_graph, diffuse, edge_list, heat_kernel, table_text
from support.network import T0, create, reading


def test_pause_and_target(page, daemon):
    path = create(daemon, readings=30, unit="K")
    page.refusals = [422]
    page.open("sessions/field").click("Pause")
    page.see("Sampling is paused")
    assert daemon.get(path)["state"] == "paused"
    page.click("Resume")
    page.see("Sampling", ".titled")

    page.click("Target")
    for typed, refusal in {
        "0": "must be above zero",
        "1,500": "read two ways",
        "1e200": "The target must be from",
    }.items():
        page.type("Expected error (K)", f"{typed}{Keys.ENTER}")
        page.see(refusal, "dialog [role=alert]")
    page.type("Expected error (K)", "2,5")
    page.confirm("Save")
    page.see("target 2.5 K")
    page.see("Resting")
    page.click("Target")
    page.type("Expected error (K)", "")
    page.confirm("Save")
    assert daemon.get(path)["target_sd"] is None
    page.click("Activity")
    assert [row.split(". ")[0] for row in page.rows(5)[:4]] == [
        "Cleared the target",
        "Set the target to 2.5",
        "Resumed sampling",
        "Paused sampling",
    ]


def test_force_and_disable_a_node(page, daemon):
    path = create(daemon, readings=20)

    def node():
        return daemon.get(f"{path}/nodes?node=n7")["nodes"][0]

    page.open("sessions/field?node=n7").double_click("Force")
    page.see("will be measured next")
    assert node()["forced"]
    page.click("Unforce")
    page.see("no longer forced")
    assert "forced" not in node()
    page.click("Pause")
    page.see("Paused", ".titled")
    page.click("Force")
    page.see("nothing is measured while sampling is paused")
    page.click("Disable")
    page.confirm("Cancel")
    assert node()["state"] == "ready"
    page.click("Disable")
    page.confirm("Disable")
    assert node()["state"] == "disabled"

    page.click("Nodes")
    page.rows(20)
    page.click("Needs attention")
    assert page.rows(1)[0].startswith("n7 Disabled")
    page.click("Enable")
    page.see("No such nodes")
    page.click("Activity")
    page.see("Forced “n7” to be measured next.")


def test_overrule_a_sensors_health(page, daemon):
    path = create(daemon, readings=20)
    page.open("sessions/field?node=n7").click("Mark broken")
    page.see("Suspect sensor: marked broken", "aside")
    page.click("No longer broken")
    page.see("judged by its readings again")
    assert daemon.get(f"{path}/nodes?node=n7")["nodes"][0]["suspect"] is None


def test_accept_retract_and_restore_a_reading(page, daemon):
    path = create(daemon, readings=60, valid_range={"max": 50})
    daemon.post(f"{path}/readings?gateway=north", reading(60, value=85))

    def status():
        return daemon.get(f"{path}/readings?order=desc")["readings"][0]["status"]

    page.open("sessions/field/readings").rows(50)
    page.click("Next page")
    page.rows(11)
    page.click("Held (1)")
    assert "Out of range north" in page.rows(1)[0]
    page.click("Accept")
    page.see("No such readings")
    assert status() == "in_map"

    page.open("sessions/field/readings?node=n0").rows(4)
    page.click("Retract")
    page.see("85 from n0", "dialog")
    page.type("Reason", "in the sun")
    page.confirm("Retract")
    assert status() == "retracted"
    page.click("Restore")
    page.until(lambda: status() == "in_map")
    page.click("Activity")
    page.see("Retracted 85 from “n0” at Nov 14, 2023, 23:13:20 UTC. Reason: in the sun")
    assert "in all" not in page.text("tbody")


def test_a_double_click_accepts_one_reading_and_a_restored_one_is_held_again(page, daemon):
    path = create(daemon, readings=20, valid_range={"max": 50})
    daemon.post(f"{path}/readings", [reading(k, value=65 + k) for k in (20, 21, 22)])
    page.open("sessions/field/readings?show=held").rows(3)
    page.double_click("Accept")
    page.rows(2)
    page.click("Retract")
    page.confirm("Retract")
    page.click("Retracted")
    page.click("Restore")
    page.see("No such readings")
    latest = daemon.get(f"{path}/readings?order=desc&limit=3")["readings"]
    assert [one["status"] for one in latest] == ["in_map", "out_of_range", "out_of_range"]


def test_readings_are_searched_and_sorted(page, daemon):
    path = create(daemon, readings=120, time_zone="+02:00")
    daemon.post(f"{path}/readings", reading(120, value=20.4))
    page.open("sessions/field/readings").click("Next page")
    page.click("Sort by Value")
    highest = max(map(reading, range(120)), key=lambda one: one["value"])
    page.until(lambda: f" {highest['node']} {highest['value']:.10g} " in page.rows(50)[0])
    page.see("Page 1")
    page.set_time("From", "2023-11-15T01:53:20")
    page.rows(21)
    page.click("Sort by Surprise")
    page.until(lambda: page.rows(21)[0].startswith("Nov 15, 2023, 02:13:20 GMT+2 n0 20.4 "))
    page.type("Greatest value", f"20,3{Keys.ENTER}")
    page.rows(1)
    page.click("Clear")
    page.type("Find a node", f"N1{Keys.ENTER}")
    assert all(" n1 " in row for row in page.rows(6))


def test_gateways_and_rejected_input(page, daemon):
    path = create(daemon)
    daemon.post(f"{path}/readings?gateway=north", [reading(0), reading(1, node="typo")])
    daemon.post(f"{path}/next", {"gateway": "north", "candidates": ["n9"]})
    page.open("sessions/field/gateways")
    assert page.rows(1)[0].endswith("n9 Every node 1 0 0 0 0")
    assert "never" not in page.rows(1)[0]
    page.click("Input was rejected in the last hour")
    page.see(daemon.get(f"{path}/rejects")["rejects"][0]["reason"][1:], "tbody")


def test_import_export_delete_and_load(page, daemon, tmp_path, downloads):
    path = create(daemon)
    (tmp_path / "march.csv").write_text(f"time,node,value\n{T0},n1,4\n{T0},n2,5\n{T0},typo,6\n")
    page.open("sessions/field/data").choose_files(tmp_path / "march.csv")
    page.click("Import")
    page.see("2 accepted, 1 rejected. Line 4")

    names = {"archive": "field.sonde", "raster": "field-raster.tif"}
    for part in page.texts(".exports code"):
        page.click(f"Download {part}")
        if part == "record.csv":
            page.confirm("Download")
        saved = downloads / names.get(part, f"field-{part}")
        page.until(saved.exists, saved.name)
        assert (
            part == "archive" or saved.read_bytes() == daemon.request("GET", f"{path}/{part}").body
        )

    page.refusals = [404]  # a poll may cross the deletion
    page.click("Delete session")
    page.type("Type its name to confirm", f"wrong{Keys.ENTER}")
    page.see("The name is", "dialog")
    page.type("Type its name to confirm", "field")
    page.confirm("Delete")
    daemon.get(path, status=404)

    page.see("Make your first session")
    page.choose_files(saved)
    page.type("Name", f"again{Keys.ENTER}")
    page.see("Created again")
    assert daemon.get("/v1/sessions/again")["readings"] == 2


def spreading(daemon, size, signals, edges):
    nodes = [{"id": f"n{i}"} for i in range(size)]
    daemon.put("/v1/sessions/heat", {"nodes": nodes, "edges": edges, "clock": "data"})
    daemon.post("/v1/sessions/heat/readings", table_text(signals, T0), "text/csv")
    return "/v1/sessions/heat"


@pytest.fixture
def truth():
    return connected_graph("rbf", 12, np.random.default_rng(1))


def test_learn_compare_adopt_and_go_back(page, daemon, truth):
    chain = [{"source": f"n{i}", "target": f"n{i + 1}"} for i in range(11)]
    path = spreading(daemon, 12, diffuse(truth, 60, np.random.default_rng(2))[0], chain)
    page.open("sessions/heat/graph").click("Learn")
    page.see("Learned graph 1 against version 1")
    job = daemon.get(f"{path}/learning/1")
    both, learned = job["comparison"]["shared_edge_count"], job["edge_count"]
    page.see(f"Only version 1 {11 - both} In both {both} Only learned {learned - both}")
    page.see(f"Learned {job['comparison']['learned_error']:.3g}", ".bars")

    page.click("Adopt")
    page.confirm("Adopt")
    assert daemon.get(path)["edge_count"] == learned
    page.see("The learned graph is in use", ".map-card")
    assert "current" not in page.text(".map-card, .bars").lower()
    page.click("Undo adoption")
    page.confirm("Undo adoption")
    assert daemon.get(path)["edge_count"] == 11
    page.see("3 In use")
    daemon.patch(f"{path}/graph", {"nodes": [{"id": "late"}]})
    page.driver.refresh()
    page.click("Go back", "tbody tr:nth-child(3):has(.actions)")
    page.see("This drops 1 node from the map and from sampling: late.", "dialog")
    page.confirm("Go back")
    assert daemon.get(path)["edge_count"] == learned


def test_learning_shows_progress_and_can_be_cancelled(page, daemon):
    path = spreading(daemon, 40, np.random.default_rng(3).standard_normal((30, 40)), [])
    daemon.post(f"{path}/learning", {"method": "palm", "iterations": 100_000})
    page.open("sessions/heat/graph").see("%", "[role=progressbar]")
    page.click("Cancel")
    page.see("Cancelled", "tbody")


def test_locate_sources(page, daemon, truth):
    spreading(daemon, 12, 10 * heat_kernel(truth, 0.7)[[5]], edge_list(truth))
    page.open("sessions/heat/sources").click("Locate")
    page.until(lambda: page.text("tbody").startswith("n5 "))
    page.see("Chance of being a source")
    page.refusals = [422, 409]
    page.set_time("Leave out readings before", "2023-11-16T00:00")
    page.see("and there are 0", "aside")
    page.set_time("Leave out readings before", "")
    page.set_time("Readings up to", "2023-11-15T00:00")
    page.see("From the readings up to Nov 15, 2023, 00:00:00 UTC")
