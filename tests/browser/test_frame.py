"""What holds on every view: signing in, outages, themes, phones, prefixes, and names as text."""

import os
import signal
import socket
import subprocess

from selenium.webdriver import Keys

from support.browser import PHONE
from support.daemon import wait_until
from support.network import NODES, create, reading

TABS = (
    *("", "nodes", "readings", "suspects", "alerts", "plan", "placement"),
    *("gateways", "graph", "sources", "activity", "data"),
)
SCROLLS_SIDEWAYS = """
return [...document.querySelectorAll(".scroller")].some((e) => e.scrollWidth > e.clientWidth)
"""
PROXY = """
defaults
    mode http
    timeout connect 60s
    timeout client 60s
    timeout server 60s
listen page
    bind fd@{socket}
    http-request deny unless {{ path_beg /farm/sonde/ }}
    http-request replace-path /farm/sonde(/.*) \\1
    server sonde 127.0.0.1:{port}
"""


def test_sign_in_roles_and_revocation(page, daemon):
    page.refusals = [401]
    create(daemon, readings=20)
    daemon.require_tokens()
    page.open("sessions/field/nodes")
    page.type("Token", f"wrong{Keys.ENTER}")
    page.see("unknown or revoked")
    page.type("Token", daemon.create_token("north", "gateway") + Keys.ENTER)
    page.see("gateway's token")

    page.type("Token", daemon.create_token("guest", "viewer", "field") + Keys.ENTER)
    page.rows(20)
    assert not {"Pause", "Force", "Disable"} & set(page.texts("button"))
    page.click("Sign out")
    assert page.run("return sessionStorage.length") == 0

    page.type("Token", daemon.token + Keys.ENTER)
    page.see("admin (admin)")
    page.driver.refresh()
    page.click("Pause")
    page.see("Paused", ".titled")
    addresses = page.run("return performance.getEntries().map((entry) => entry.name).join()")
    assert daemon.token not in addresses + page.run("return JSON.stringify(localStorage)")
    page.click("Target")
    daemon.sonde("token", "revoke", "admin", "--db", daemon.db)
    page.see("You were signed out, as the token is unknown or revoked")
    assert not page.texts("dialog")


def test_an_outage_is_announced_and_recovered_from(page, daemon):
    page.refusals = ["net::ERR_"]
    path = create(daemon, readings=20)
    page.open("sessions/field").wait_for_map()
    os.kill(daemon.process.pid, signal.SIGSTOP)
    try:
        page.see("This data is stale")
    finally:
        daemon.kill()
    page.see("The daemon is unreachable. What you see is from")
    page.see("Readings 20")
    daemon.start().post(f"{path}/readings", reading(20))
    page.see("Readings 21")
    page.see("Live", ".link-state")
    page.open("new").see("New session")
    daemon.kill()
    page.see("Offline", ".link-state")


def test_wrong_addresses_say_so(page, daemon):
    page.refusals = [404, 422]
    create(daemon, readings=5)
    page.open("nowhere").see("There is no such page")
    page.open("sessions/absent").see("'absent'")
    page.open("sessions/field/nowhere").see("There is no such tab")
    page.open("sessions/field?time=never&colour=x&node=x").see("never", ".map")
    page.click("Now")
    page.see("Estimate", ".colour-legend")


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def is_dark():
        colour = page.element("body").value_of_css_property("background-color")
        return int(colour.split(",")[1]) < 128

    page.open().see("Make your first session")
    assert not is_dark()
    page.emulate(scheme="dark")
    page.until(is_dark)
    page.click("Use the light theme")
    page.driver.refresh()
    page.control("Use the dark theme")
    assert not is_dark()


def test_names_stay_text_and_every_view_fits_a_phone(page, daemon):
    name = "<b id=markup>&amp; a/b?c=%#" + "w" * 90
    nodes = [{"id": name, "x": 9, "y": 9}, *NODES]
    path = create(daemon, readings=20, nodes=nodes, title=name, unit="<b id=markup>")
    daemon.post(f"{path}/next", {"gateway": name, "candidates": [name]})
    daemon.post(f"{path}/readings", [reading(20, node=name), reading(21, node=f"{name}!")])
    daemon.post(f"{path}/retract", {"key": 1, "reason": name})
    daemon.patch(f"{path}/nodes", {"id": name, "verdict": "broken"})
    daemon.patch(path, {"stop": {"target_sd": 1}, "rules": {"warm": {"above": 1, "nodes": [name]}}})
    page.emulate(PHONE)

    def check(view):
        page.until(lambda: not page.texts(".loading"), view)
        assert not page.texts("#markup"), view
        assert page.run("return document.documentElement.scrollWidth") <= PHONE[0], view
        assert not page.run(SCROLLS_SIDEWAYS), view

    for view in ("", *(f"sessions/field/{tab}" for tab in (*TABS, "readings?show=rejected"))):
        page.open(view).see(name)
        check(view)
    page.open("sessions/field/nodes").click(name)
    page.see(name, ".node-panel h2")
    check("the node")
    for view, title in {"new": "New session", "api?operation=postReadings": "Body"}.items():
        page.open(view).see(title)
        check(view)


def test_the_keyboard_reaches_an_action_and_its_dialog(page, daemon):
    path = create(daemon)
    page.open("sessions/field").control("Target")
    press = page.press
    page.until(lambda: press(Keys.TAB) or page.text(":focus") == "Target")
    press(Keys.ENTER)
    page.element("dialog input:focus")
    press("3", Keys.ENTER)
    page.until(lambda: page.text(":focus") == "Target", "the focus to come back")
    assert daemon.get(path)["target_sd"] == 3


def test_the_reference_has_every_route(page, daemon):
    page.open("api").see("API reference")
    listed = {tuple(text.split()[:2]) for text in page.texts(".operation > button")}
    assert listed == set(daemon.contract.operations)
    unfold_each = """
    for (const button of document.querySelectorAll(".operation > button")) {
      button.click();
      await new Promise(setTimeout);
      if (!button.nextSibling.textContent.includes("Reply 2")) return button.textContent;
    }
    """
    assert page.run(unfold_each) is None
    page.open("api?operation=leaseNext").see("count integer · default 1 · ≥ 0 · ≤ 1000")
    page.click("Members")
    page.see("gain | confirm | probe")


def test_it_works_behind_a_path_prefix(page, daemon, tmp_path):
    daemon.put("/v1/sessions/field", {"nodes": [{"id": "n0"}, {"id": "n1"}]})
    daemon.post("/v1/sessions/field/readings", {"node": "n0", "value": 1})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = tmp_path / "haproxy.cfg"
        settings.write_text(PROXY.format(socket=listener.fileno(), port=daemon.port))
        page.url = f"http://127.0.0.1:{listener.getsockname()[1]}/farm/sonde"
        command = ["/usr/sbin/haproxy", "-q", "-f", settings]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as proxy:
            try:
                page.open("sessions/field").wait_for_map()
                page.click("Pause")
                wait_until(lambda: daemon.get("/v1/sessions/field")["state"] == "paused")
                loaded = page.run("return performance.getEntriesByType('resource')")
                assert all(entry["name"].startswith(page.url) for entry in loaded)
            finally:
                page.driver.get("about:blank")
                proxy.terminate()
