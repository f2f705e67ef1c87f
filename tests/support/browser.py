"""The system's Chromium and Firefox behind one interface, with no network."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_CHROMIUM_FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-first-run",
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "layout.css.prefers-color-scheme.content-override": 0,  # dark, where Chromium is light
}
# Runs before each page's own scripts.
_WATCH = """() => {
  window.problems = [];
  addEventListener("error", (event) => problems.push(event.message ?? event.target.src), true);
  const [timers, now] = [[], Date.now];
  window.setInterval = (action) => timers.push(action);
  window.runTimersAt = (time) => {
    Date.now = () => time;
    timers.forEach((action) => action());
    Date.now = now;
  };
}"""


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {names[0]} on PATH")
    return path


def _chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _CHROMIUM_FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.preferences.update(_FIREFOX_PREFERENCES)
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


@contextmanager
def open_browser(name):
    with {"chromium": _chromium, "firefox": _firefox}[name]() as driver:
        driver.script.add_preload_script(_WATCH)
        yield Tab(driver)


class Tab:
    """Elements are named by CSS selectors."""

    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def resize(self, width):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": 800}
        )
        self.wait_for(lambda: self.run("return innerWidth") == width)

    def find(self, selector):
        element = self.driver.find_element(By.CSS_SELECTOR, selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        """Of the visible elements, with single spaces."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((one) => one.checkVisibility())
            .map((one) => one.innerText ?? one.textContent)"""
        return [" ".join(words.split()) for words in self.run(script, selector)]

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .map((one) => one.getBoundingClientRect().toJSON())"""
        return self.run(script, selector)

    def wait_for(self, condition):
        return WebDriverWait(self.driver, 30, poll_frequency=0.05).until(lambda _: condition())

    def type(self, selector, keys):
        """Key by key, where `send_keys` would set a date's value whole."""
        self.run("arguments[0].focus()", self.find(selector))
        ActionChains(self.driver, duration=0).send_keys(keys).perform()

    def point(self, x, y):
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y))
        actions.perform()

    def drag(self, kind, y, *strokes):
        """Each stroke is a start and an end for one "mouse" or "touch" pointer, all at once."""
        actions = ActionBuilder(self.driver, duration=0)
        for number, (start, end) in enumerate(strokes):
            pointer = actions.add_pointer_input(kind, f"{kind} {number}")
            pointer.create_pointer_move(0, round(start), round(y))
            pointer.create_pointer_down(button=0)
            pointer.create_pointer_move(0, round(end), round(y))
            pointer.create_pointer_up(0)
        actions.perform()
