"""Drives real Chromium as an operator would: by what is written on the page."""

import shutil
import time

from selenium import webdriver
from selenium.common import exceptions
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.daemon import PATIENCE

DESKTOP, PHONE = (1440, 940), (390, 844)
NOT_YET = (
    exceptions.StaleElementReferenceException,
    exceptions.ElementNotInteractableException,
    exceptions.ElementClickInterceptedException,
)

# While a dialog is open, nothing else can be used.
CONTROL = """
const [name, within] = arguments;
const scope = document.querySelector("dialog[open]") ?? document.querySelector(within);
const label = (e) => e.labels?.[0]?.querySelector("span")?.textContent;
const names = (e) => [e.ariaLabel, e.textContent, label(e)];
return [...(scope?.querySelectorAll("a, button, input, select, textarea, summary") ?? [])].find(
  (e) => !e.disabled && names(e).some((text) => text?.trim() === name));
"""


def start_chromium():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox refuses to run as root, which is how CI runs.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "hide-scrollbars", "lang=en-US"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, driver, url):
        self.driver, self.url, self.run = driver, url, driver.execute_script
        self.emulate()

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def emulate(self, size=DESKTOP, scheme="light"):
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.devtools("Emulation.setDeviceMetricsOverride", **screen)
        self.devtools("Emulation.setTimezoneOverride", timezoneId="UTC")
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.devtools("Emulation.setEmulatedMedia", features=[preference])

    def open(self, view=""):
        self.driver.get(f"{self.url}/#/{view}")
        return self

    def until(self, condition, what="the condition"):
        """Returns the first true value of condition()."""
        deadline = time.monotonic() + PATIENCE / 2
        while time.monotonic() < deadline:
            try:
                if value := condition():
                    return value
            except NOT_YET:
                pass
            time.sleep(0.03)
        raise AssertionError(f"waited too long for {what}; the page says:\n{self.text()}")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def see(self, text, within="body"):
        self.until(lambda: text in self.text(within), f"'{text}' in {within}")

    def rows(self, count, within="body"):
        """The table's rows, once there are that many."""
        self.until(lambda: len(self.texts(f"{within} tbody tr")) == count, f"{count} rows")
        return self.texts(f"{within} tbody tr")

    def element(self, selector):
        return self.until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def control(self, name, within="body"):
        return self.until(lambda: self.run(CONTROL, name, within), f"the control '{name}'")

    def click(self, name, within="body"):
        def attempt():
            control = self.control(name, within)
            # The driver's own scrolling would leave it under the top bar.
            self.run("arguments[0].scrollIntoView({block: 'nearest'})", control)
            control.click()
            return True

        self.until(attempt, f"a click on '{name}'")

    def double_click(self, name, within="body"):
        """Slowly enough for the first click to have had its effect."""
        place = self.control(name, within).rect
        point = {"x": place["x"] + 9, "y": place["y"] + 9, "button": "left"}
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                self.devtools("Input.dispatchMouseEvent", type=kind, clickCount=count, **point)
            time.sleep(0.25)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def set_time(self, name, text):
        script = """arguments[0].value = arguments[1];
                    arguments[0].dispatchEvent(new Event("change"))"""
        self.run(script, self.control(name), text)

    def confirm(self, name):
        self.element("dialog[open]")
        self.click(name)
        self.until(lambda: not self.texts("dialog"), "the dialog to close")

    def type(self, name, text):
        """Replaces a field's text by keys alone: clear() would not tell the page."""
        self.control(name).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def choose_files(self, *paths):
        self.element("input[type=file]").send_keys("\n".join(map(str, paths)))

    def wait_for_map(self):
        """Returns the milliseconds from the page's start to its first coloured map."""
        script = "return performance.getEntriesByName('map')[0]?.startTime"
        return self.until(lambda: self.run(script), "the map")

    def complaints(self):
        """What the console has had to say since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
