"""What is wrong comes first: silent gateways, suspect sensors, alerts and their rules, the plan."""

import pytest
from selenium.webdriver import Keys

from support.network import NODES, create, reading
from support.watch import MINUTE, Watched, let_pass


class TestAsTimePasses:
    @pytest.fixture
    def daemon(self, sabotaged):
        return sabotaged

    def test_a_stopped_gateway_leads_the_overview_and_its_nodes_are_not_green(self, page, daemon):
        daemon.post(f"{create(daemon, 'a')}/readings", {"node": "typo", "value": 1}, status=422)
        farm = Watched(daemon, "farm", stop={"target_sd": 50})
        for name, first in {"north": 0, "south": 8}.items():
            reach = list(farm.nodes)[first : first + 8]
            daemon.put(f"{farm.path}/gateways/{name}", {"reach": reach})
        for turn in range(10):
            for name in ("north", "south")[: 2 if turn < 6 else 1]:
                farm.push(
                    farm.ask(name, count=8) or ["n7" if name == "north" else "n8"],
                    f"?gateway={name}",
                )
            let_pass(daemon, 5 * MINUTE)

        page.open().see("2 with problems")
        first = page.texts(".session-card")[0]
        assert first.startswith("farm")
        assert "Gateway 'south' is silent" in first
        assert f"Expected error {farm.listed()['expected_error']:#.2g}"[:-1] in first
        page.click("Gateway 'south' is silent")
        assert page.rows(2)[0].startswith("south Silent")
        page.open("sessions/farm/nodes?find=n1")
        assert ["Out of reach: south is silent" in row for row in page.rows(3)] == [
            False,
            True,
            True,
        ]
        page.click("Force", "tbody tr:last-child")
        page.see("cannot be measured while south is silent", ".toast")
        page.click("Map")
        page.see("Wanted next n11", "aside")
        page.click("Alerts")
        page.see("Open Gateway 'south' is silent south", "[aria-label='Open alerts']")

    def test_the_plan_tells_asked_from_actual_intervals(self, page, daemon):
        farm = Watched(daemon, "farm", stop={"target_sd": 0.5})
        for node, interval in {"n0": 10 * MINUTE, "n1": 40 * MINUTE}.items():
            farm.post("/commands", {"node": node, "interval": interval})
        for _ in range(4):
            daemon.orders.passed += 10 * MINUTE
            farm.push()
        page.open("sessions/farm/plan").see("Kept")
        obeys, ignores = page.rows(12)[:2]
        assert " 10 min Kept 10 min " in obeys
        assert " 40 min Not yet kept 10 min " in ignores


def test_a_node_between_failed_tries_is_not_ready(page, daemon):
    path = create(daemon, readings=20)
    daemon.post(f"{path}/readings", {"node": "n4", "error": "no answer"})
    daemon.post(f"{path}/readings", reading(300))
    assert daemon.get(f"{path}/nodes?node=n4")["nodes"][0]["state"] == "ready"
    page.open("sessions/field/nodes?show=trouble")
    assert page.rows(1)[0].startswith("n4 Failing: missed 1 in a row")


def test_a_suspect_is_plotted_against_its_neighbours_and_judged_in_one_click(page, daemon):
    path = create(daemon, readings=100, unit="°C")
    later = [reading(k, **({"value": -9999} if k % 20 == 7 else {})) for k in range(100, 180)]
    for one in later:
        daemon.post(f"{path}/readings", one)
    page.open("sessions/field").click("1 of 20 nodes suspect, and estimated from their neighbours")
    page.see("the same impossible value", ".suspect")
    page.see("Held −9,999 °C", ".suspect")
    page.see("Held readings off the scale, at its edge: 4", ".suspect")
    page.see("The band holds", ".suspect")
    said = float(page.text(".suspect figcaption b").split()[0])
    assert said == pytest.approx(reading(7)["value"], abs=0.3)
    page.click("Mark broken")
    page.see("An operator has marked it broken", ".suspect")
    assert daemon.get(f"{path}/nodes?node=n7")["nodes"][0]["verdict"] == "broken"


def test_a_rule_is_written_opens_an_alert_and_is_removed(page, daemon):
    path = create(daemon, readings=60, unit="°C")
    page.refusals = [422, 404]
    page.open("sessions/field/alerts").click("New rule")
    for name, text in {"Name": "frost", "Limit (°C)": "20,2", "Nodes": "n0\nbarn"}.items():
        page.type(name, text)
    page.click("Save")
    page.see("'barn'", "dialog [role=alert]")
    assert "rules." not in page.text("dialog").lower()
    page.type("Nodes", "")
    page.confirm("Save")
    page.see("When any node is below 20.2 °C now, with a chance of 80%")
    assert page.rows(1, "[aria-label='Open alerts']")[0].count("n0") >= 1

    page.open().see("1 with problems")
    page.element(".problems a").click()
    page.element("[aria-label='Open alerts'] td a").click()
    page.see("1 node likely below 20.2 °C")

    page.click("Alerts")
    page.click("Change")
    page.control("Some node is").send_keys("Above")
    page.confirm("Save")
    rule = daemon.get(path)["settings"]["rules"]["frost"]
    assert (rule["above"], rule.get("below")) == (20.2, None)
    page.click("Remove")
    page.confirm("Remove")
    page.see("No alert is open")
    assert page.rows(1, "[aria-label='Resolved alerts']")


def test_the_plan_is_shown_for_any_goal(page, daemon):
    path = create(daemon, readings=200)
    page.open("sessions/field/plan").see("A plan needs a goal")
    audit = daemon.get(path)["audit"]
    page.see(f"Promised {audit['promised_error']:#.2g} Audited {audit['audited_error']:#.2g}")
    page.type("Readings a day to plan for", f"480{Keys.ENTER}")
    plan = daemon.get(f"{path}/plan?readings_per_day=480")
    page.see(f"Planned error {plan['expected_error']:#.2g}")
    page.click("Sort by Planned interval")
    slowest = max(plan["nodes"], key=lambda node: node["interval"])
    page.until(lambda: page.rows(len(NODES))[0].startswith(f"{slowest['id']} "))
    page.click("On change")
    delta = daemon.get(f"{path}/plan?readings_per_day=480&mode=on_change")["delta"]
    page.see(f"Send on a change of {delta:.3g}")


def test_a_node_that_reports_on_change_is_shown_in_its_band(page, daemon):
    path = create(daemon, readings=60, unit="°C")
    policy = {"delta": 0.5, "sample_interval": 60, "heartbeat": 6 * 3600}
    daemon.patch(f"{path}/nodes", {"id": "n0", "report_on_change": policy})
    daemon.post(f"{path}/readings", [reading(60, value=20), *map(reading, range(61, 79))])
    page.open("sessions/field?node=n0").see("Silent: within 19.5 to 20.5", ".node-panel")
    page.see("Must report on leaving 19.5 to 20.5 °C, or in ", ".node-panel")
    page.see("Silent above 19.5 °C and below 20.5 °C", ".record")
    page.see("Silent, so unchanged", ".legend")
    page.open("sessions/field/nodes?show=trouble").see("No such nodes")
