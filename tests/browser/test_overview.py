"""The list of sessions."""

from support.network import create, reading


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
