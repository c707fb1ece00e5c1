"""The map, read back from the canvas's pixels."""

import math

import pytest
from selenium.webdriver import ActionChains, Keys

from support.canvas import PICTURE, find, pixel, point
from support.network import NODES, T0, create, reading

CERTAIN, DEAD, LEASED = (160, 23, 42), (204, 36, 52), (33, 96, 212)
ACCENT = (15, 118, 110)
ONLY_THE_PEAK = "sessions/field?colour=threshold&threshold=9.5"


@pytest.fixture
def peak(page, daemon):
    """A grid whose north-east corner, n19, is alone above the threshold."""
    path = create(daemon, unit="°C")
    values = [{"node": n["id"], "value": 3 + n["x"] + n["y"], "time": T0} for n in NODES]
    daemon.post(f"{path}/readings", values)
    page.open(ONLY_THE_PEAK).wait_for_map()
    return path


@pytest.mark.usefixtures("peak")
def test_nodes_are_placed_coloured_and_clickable(page):
    x, y = find(page, CERTAIN)
    assert x > 100
    assert y < -100
    assert page.text(".colour-legend") == "Chance above 9.5 °C (%) 0 20 40 60 80 100"
    point(page, (x, y)).perform()
    page.see("n19", ".tooltip")
    point(page, (x, y)).click().perform()
    page.see("Last value 10 °C", ".node-panel")
    page.until(lambda: page.driver.current_url.endswith("&node=n19"))


@pytest.mark.usefixtures("peak")
def test_pan_and_zoom_by_mouse_and_keyboard(page):
    x, y = find(page, CERTAIN)

    def moved_to(*offset):
        page.until(lambda: math.dist(find(page, CERTAIN), offset) < 4, offset)

    point(page, (0, 0)).click_and_hold().move_by_offset(-80, 50).release().perform()
    moved_to(x - 80, y + 50)
    page.element(".surface").send_keys(Keys.ARROW_RIGHT)
    moved_to(x - 140, y + 50)
    page.click("Show all")
    moved_to(x, y)
    page.element(".surface").send_keys("-")
    moved_to(x / 1.6, y / 1.6)
    page.click("Nodes")
    page.see("Chance above 9.5 °C", "thead")
    page.click("Map")
    moved_to(x / 1.6, y / 1.6)


def test_each_layer_has_its_legend_and_address(page, peak, daemon):
    where, pictures = find(page, CERTAIN), {page.run(PICTURE)}
    page.open("sessions/field")
    for layer, legend in {
        "Estimate": "Estimate (°C)",
        "Uncertainty": "Standard deviation (°C)",
        "Age": "Since last read (s)",
        "Threshold": "Chance above 6.5 °C (%)",
    }.items():
        page.click(layer)
        page.see(legend, ".colour-legend")
        page.until(lambda: page.run(PICTURE) not in pictures, layer)
        pictures.add(page.run(PICTURE))

    corner = daemon.get(f"{peak}/estimate")["nodes"][19]
    halfway = corner["mean"] - (corner["mean"] - corner["lower"]) / 1.96
    daemon.post(f"{peak}/snapshots")
    for past in ("", "&time=2023-11-15T00:00:00Z&known=then"):
        page.open(f"sessions/field?colour=threshold&threshold={halfway}{past}")
        page.until(lambda: bool(page.texts(".map-hint.past")) == bool(past))  # noqa: B023
        point(page, where).perform()
        page.see("84% chance above", ".tooltip")


def test_frost_is_counted_listed_and_told_for_each_node(page, peak, daemon):
    page.click("Below")
    page.type("Threshold value", f"4,5{Keys.ENTER}")
    page.see("Chance below 4.5 °C", ".colour-legend")
    page.see("3 nodes likely below 4.5 °C", ".risk")
    assert sorted(text.split()[0] for text in page.texts(".risk li")) == ["n0", "n1", "n5"]
    page.type("Threshold value", f"cold{Keys.ENTER}{Keys.TAB}")
    page.until(lambda: page.control("Threshold value").get_property("value") == "4.5")

    page.click("List")
    assert page.rows(3)[0].startswith("n0 ")
    below = daemon.get(f"{peak}/estimate?threshold=4")["nodes"][1]["below"]
    page.type("Threshold value", f"4{Keys.ENTER}")
    page.click("All")
    page.see(f" {below:.0%} 4 ", "tbody")
    page.click("n1")
    page.see(f"Chance below 4 °C {below:.0%}", ".node-panel")
    page.press(Keys.ESCAPE)
    page.until(lambda: not page.texts(".node-panel"), "the panel to close")


def test_marks_and_the_next_pick_follow_the_daemon(page, peak, daemon):
    page.see(daemon.get(f"{peak}/next")["assignments"][0]["node"], ".pick")
    page.see("Most informative", ".next")
    for day in range(1, 6):
        daemon.post(f"{peak}/next", {"candidates": ["n4"], "time": T0 + 86400 * day})
        daemon.post(f"{peak}/readings", {"node": "n4", "error": "no answer"})
    daemon.post(f"{peak}/next", {"gateway": "north", "candidates": ["n0"]})
    daemon.patch(f"{peak}/nodes", {"id": "n7", "forced": True})
    page.see("n7 Forced by an operator", ".next")
    page.see("n4 Dead", "aside")
    page.see("Leased Forced", ".keys")
    x, y = find(page, DEAD)
    assert min(x, y) > 100  # the south-east corner
    assert find(page, LEASED)[0] < 0


def test_search_shows_readings_in_their_band_and_the_charts(page, daemon):
    path = create(daemon, readings=100, stop={"target_sd": 0.01})
    page.open("sessions/field").wait_for_map()
    page.type("Find a node", "zz")
    page.see("No node has that")
    page.type("Find a node", f"N13{Keys.ENTER}")
    last = daemon.get(f"{path}/readings?node=n13&order=desc")["readings"][0]
    page.see(f"Read {last['value']:.4g}", ".node-panel")
    end = daemon.get(f"{path}/trace")["trace"][-1]
    page.see(f"Expected {end['expected_error']:#.2g} Target 0.01", ".trends")
    page.see(f"1/√α {end['alpha'] ** -0.5:.3g} Noise 1/√β {end['beta'] ** -0.5:.3g}", ".trends")
    page.see(f"Inside their interval {end['coverage']:.0%}", ".trends")

    daemon.post(f"{path}/next", {"time": T0 + 86400})  # a day without readings
    grown = daemon.get(path)["expected_error"]
    assert grown > 1.2 * end["expected_error"]
    page.see(f"Expected {grown:#.2g} ", ".trends")
    page.see(f"Expected error {grown:#.2g} ", ".vitals")


def test_the_raster_fills_the_site_and_fades_where_no_sensor_is(page, daemon):
    nodes = [*NODES, *({"id": f"far{y}", "x": 30, "y": y} for y in (0, 3))]
    path = create(daemon, readings=60, nodes=nodes)
    page.open("sessions/field").see("Faint where unsure", ".legend")
    step = page.element(".surface").rect["width"] / 33
    among_sensors, beyond_them = (-13.4 * step, 3), (6 * step, 3)
    page.until(lambda: pixel(page, among_sensors)[3] > 120, "the raster")
    assert pixel(page, beyond_them)[3] < pixel(page, among_sensors)[3] / 2

    page.click("Uncertainty")
    page.until(lambda: pixel(page, beyond_them)[3] > 120, "the raster of uncertainty")
    assert sum(pixel(page, beyond_them)[:3]) < sum(pixel(page, among_sensors)[:3]) - 150
    before = pixel(page, beyond_them)
    daemon.post(f"{path}/readings", [reading(k, node="far0") for k in (60, 80, 100)])
    page.until(lambda: pixel(page, beyond_them) != before, "the next raster")
    page.click("Age")
    page.until(lambda: pixel(page, beyond_them)[3] == 0, "no raster")


def test_search_prefers_the_whole_name(page, daemon):
    names = ["Old barn 1", "Barn 10", "Barn 1"]
    create(daemon, nodes=[{"id": name, "x": x, "y": 0} for x, name in enumerate(names)])
    page.open("sessions/field").see("No readings yet", ".map")
    page.type("Find a node", f"barn 1{Keys.ENTER}")
    page.until(lambda: page.text(".node-panel h2") == "Barn 1")


def test_a_past_map_has_nothing_of_the_present_about_it(page, daemon):
    path = create(daemon, readings=19, time_zone="Asia/Tokyo")
    daemon.post(
        f"{path}/readings", [reading(20 * k, time=T0 + 1200 + 10 * k) for k in range(1, 99)]
    )
    daemon.post(f"{path}/readings", [reading(k, value=21.9, time=T0 + 60 * k) for k in (43, 63)])
    page.open("sessions/field").see("times in Asia/Tokyo")
    page.set_time("The map's time", "2023-11-15T07:53:20")
    page.see("Past map of Nov 15, 2023, 07:53:20 GMT+9", ".map")
    page.see("No reading by then 1 of 20 nodes", ".vitals")
    page.see("Readings by then All n0 ", "aside")
    assert page.text(".link-state") == "Not live"
    assert not any(word in page.text(".vitals, aside") for word in ("Next", "Expected", "21.9"))

    page.type("Find a node", f"n3{Keys.ENTER}")
    page.see("37 min earlier", ".node-panel")
    then = daemon.get(f"{path}/estimate?time={T0 + 2400}")["nodes"][3]
    shown = float(page.text(".node-panel .value").split()[0])
    assert shown == pytest.approx(then["mean"], abs=then["sd"] / 5)
    page.click("times in Asia/Tokyo")
    page.see("Past map of Nov 14, 2023, 22:53:20 UTC", ".map")

    page.control("Time").send_keys(Keys.ARROW_LEFT)
    page.until(lambda: "time=2023-11-14T22%3A53%3A" in page.driver.current_url)
    page.see("Past map of Nov 14, 2023, 22:53:00 UTC", ".map")
    page.click("Now")
    page.see("Last value 21.9")
    assert (page.text(":focus"), page.text(".link-state")) == ("Now", "Live")


def test_a_stored_map_is_on_the_graph_of_its_time(page, daemon):
    path = create(daemon, readings=20, snapshot_seconds=1e6)
    number = daemon.post(f"{path}/snapshots")["number"]
    then = daemon.get(f"{path}/snapshots/{number}")["nodes"][3]["mean"]
    daemon.patch(f"{path}/graph", {"retire": ["n0"]})
    daemon.post(f"{path}/readings", [reading(k, value=21.9) for k in (23, 43, 63)])
    page.open("sessions/field?node=n3&time=2023-11-14T22:35:00Z").see("Past map of")
    page.click("As known then")
    page.see("As stored at Nov 14, 2023, 22:32:20 UTC")
    assert float(page.text(".node-panel .value").split()[0]) == pytest.approx(then, abs=0.01)
    assert "20 nodes" in page.element(".surface").get_attribute("aria-label")


@pytest.mark.parametrize(
    "graph",
    [
        {"nodes": [{"id": "a"}]},
        {"nodes": [{"id": name, "x": 1, "y": 1} for name in "abc"]},
        {"nodes": [{"id": n, "lat": -17, "lon": x} for n, x in (("a", -179.9), ("b", 179.9))]},
        {
            "nodes": [{"id": name} for name in "abcdefg"],
            "edges": [{"source": s, "target": t} for s, t in ("ab", "bc", "ca", "cd", "ef")],
        },
    ],
    ids=["one node", "one spot", "date line", "no coordinates"],
)
def test_awkward_networks_are_drawn(page, daemon, graph):
    daemon.put("/v1/sessions/odd", graph)
    daemon.post("/v1/sessions/odd/next", {"candidates": ["a"]})
    page.open("sessions/odd").see("No readings yet")
    x, y = find(page, LEASED)
    point(page, (x, y)).click().perform()
    page.see("a Leased", ".node-panel")
    if "lon" in graph["nodes"][0]:
        assert x > 0  # just across the line is east


def test_a_large_map_is_painted_again_after_a_gesture_and_search_zooms_in(page, daemon):
    nodes = [{"id": f"n{i}", "x": i % 70, "y": i // 70} for i in range(4900)]
    daemon.post(f"{create(daemon, nodes=nodes)}/next", {"candidates": ["n700"]})
    x, y = find(page.open("sessions/field"), LEASED)
    point(page, (0, 0)).click_and_hold().move_by_offset(90, -40).release().perform()
    page.until(lambda: math.dist(find(page, LEASED), (x + 90, y - 40)) < 4, "the new picture")
    page.type("Find a node", f"n700{Keys.ENTER}")
    page.until(lambda: math.dist(find(page, LEASED), (0, 0)) < 4, "the node in the middle")


def test_a_nodes_chart_is_its_record_and_old_history_does_not_squeeze_it(page, daemon):
    path = create(daemon, unit="°C", valid_range={"min": -50})
    year = 365 * 86400
    daemon.post(f"{path}/readings", [reading(k, time=T0 - year + 60 * k) for k in range(60)])
    daemon.post(f"{path}/readings", [reading(k) for k in range(60, 300)])
    daemon.post(f"{path}/readings", reading(283, id="bad", value=-9999, time=T0 + 60 * 290))
    page.open("sessions/field?node=n3").see("4 h", ".chart-tools")
    page.see("Held −9,999 °C", ".record")
    page.see("off the scale, at its edge: 1", ".record")
    page.see("The band holds", ".record")
    now = daemon.get(f"{path}/estimate")["nodes"][3]
    assert float(page.text(".record b").split()[0]) == pytest.approx(now["mean"], abs=0.1)

    def span():
        return page.text(".chart-tools .note")

    page.click("Longer span")
    page.until(lambda: span() == "12 h")
    plot = page.element(".record .u-over")
    tenth = plot.rect["width"] / 10
    drag = ActionChains(page.driver, 0).move_to_element(plot).click_and_hold()
    drag.move_by_offset(tenth, 0).move_by_offset(tenth, 0).release().perform()
    page.until(lambda: span() == "2 h")


def test_places_to_add_and_sensors_to_remove_are_listed_and_marked(page, daemon):
    nodes = [*NODES, *({"id": f"far{y}", "x": 12, "y": y} for y in (0, 3))]
    path = create(daemon, readings=100, nodes=nodes)
    page.open("sessions/field/placement").type("Sensors to add", "1")
    page.click("Suggest")
    found = daemon.post(f"{path}/placement", {"add": 1, "remove": 3})
    removed = page.rows(3, "[aria-label=Remove]")
    assert [row.split()[1] for row in removed] == [one["node"] for one in found["remove"]]
    assert page.rows(1, "[aria-label=Add]")[0].endswith(
        f" {found['add'][0]['expected_error']:#.3g}"
    )
    step = page.element(".surface").rect["width"] / 14.6
    assert find(page, ACCENT)[0] == pytest.approx((found["add"][0]["x"] - 6) * step, abs=step / 2)
