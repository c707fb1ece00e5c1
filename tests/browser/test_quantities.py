"""A session of several quantities, one at a time."""

from support.network import create, reading

QUANTITIES = {
    "heat": {"unit": "°C", "threshold": 21, "stop": {"target_sd": 0.3}},
    "damp": {"unit": "%", "stop": {"target_sd": 2}},
}


def visit(number):
    one = reading(number)
    heat = one.pop("value")
    return one | {"values": {"heat": heat, "damp": 260 - 9 * heat}}


def test_every_tab_follows_the_switch(page, daemon, downloads):
    path = create(daemon, quantities=QUANTITIES)
    daemon.post(f"{path}/readings", [visit(k) for k in range(100)])
    page.open().see("target 2 %")
    page.see("target 0.3 °C")
    page.open("sessions/field?quantity=heat&colour=threshold&node=n3")
    page.see("Chance above 21 °C", ".colour-legend")
    page.see(f"Last value {visit(83)['values']['heat']:.6g} °C", ".node-panel")
    page.click("Estimate")
    page.click("damp")
    page.see(f"Last value {visit(83)['values']['damp']:.6g} %", ".node-panel")
    page.see("Readings 100", ".vitals")
    assert "°C" not in page.text("main")

    page.click("Mark broken")
    page.see("is marked broken")
    page.click("Target")
    page.type("Expected error (%)", "3")
    page.confirm("Save")
    assert [one["target_sd"] for one in daemon.get(path)["quantities"].values()] == [0.3, 3]
    page.click("Alerts")
    page.click("New rule")
    page.type("Name", "mildew")
    page.type("Limit (%)", "90")
    page.confirm("Save")
    page.click("Data")
    page.click("Download estimate.csv")
    page.until((downloads / "field-damp-estimate.csv").exists, "the download")
    page.click("Graph")
    page.click("Learn")
    page.see("Learned 1")
    assert daemon.get(f"{path}/learning/1")["request"]["quantity"] == "damp"
    page.click("Sources")
    page.click("Locate")
    page.see("Likely sources")

    page.click("heat")
    for tab, text in {
        "Readings": "Value (°C)",
        "Alerts": "When damp at any node is below 90 %",
        "Suspects": "n3: damp",
        "Plan": "Planned error",
        "Activity": "Set the target of damp to 3",
    }.items():
        page.click(tab)
        page.see(text)
    page.see("Marked “n3” broken for damp.")
    assert daemon.get(f"{path}/nodes?node=n3&quantity=heat")["nodes"][0]["suspect"] is None
