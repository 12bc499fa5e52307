# SPDX-License-Identifier: BSD-2-Clause
"""Headless Chromium on the dashboard."""
import os
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .installation import SOURCE
from .process import HarnessError, find_program, wait_for

_AXE = SOURCE / "build/axe/node_modules/axe-core/axe.min.js"
_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
          "--disable-background-networking", "--disable-component-update", "--disable-sync",
          "--disable-dev-shm-usage", "--no-proxy-server", "--window-size=1400,1200",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, folder: Path) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = find_program("chromium")
        # Chromium does not start as root with its sandbox.
        for flag in [*_FLAGS, f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self._hold: Any = None
        self.driver: Any = webdriver.Chrome(options=options,
                                            service=Service(find_program("chromedriver")))

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.driver.quit()

    def open(self, address: str) -> None:
        """Loads it afresh, and returns once the page is drawn."""
        self.driver.get("about:blank")
        self.driver.get(address)
        self.wait_until_shown()

    def wait_until_shown(self, title: str = "") -> None:
        wait_for(lambda: self.find("main[aria-busy=false]") and title in self.driver.title,
                 f"the page {title}")

    def find(self, selector: str) -> list[Any]:
        return list(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def texts(self, selector: str) -> list[str]:
        """In one step, so that a refresh cannot come between."""
        return list(self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)",
            selector))

    def click(self, selector: str, text: str) -> None:
        next(each for each in self.find(selector)
             if text in each.get_attribute("textContent")).click()

    def tick(self) -> None:
        """The page does at once what it does every few seconds."""
        self.driver.execute_script("document.dispatchEvent(new Event('visibilitychange'))")

    def refresh(self) -> None:
        """Returns once the page has drawn itself again."""
        self.driver.execute_script("document.querySelector('main').append('old page')")

        def is_new() -> bool:
            """In one step, or a tick just after the drawing would start a second refresh."""
            return bool(self.driver.execute_script("""
                const isOld = document.querySelector('main').textContent.endsWith('old page');
                if (isOld) document.dispatchEvent(new Event('visibilitychange'));
                return !isOld"""))

        wait_for(is_new, "a refresh")

    def card(self, title: str) -> list[list[str]]:
        """The cells of that card's table, or its notes if it has none."""
        return list(self.driver.execute_script("""
            const card = [...document.querySelectorAll('h2')]
              .find(heading => heading.textContent.startsWith(arguments[0])).closest('section');
            const rows = [...card.querySelectorAll('tbody tr')].map(row => [...row.children]);
            return (rows.length ? rows : [[...card.querySelectorAll(':scope > p')]])
              .map(cells => cells.map(cell => cell.textContent))""", title))

    def resize(self, width: int, height: int = 800) -> None:
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def set_zone(self, name: str) -> None:
        self.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": name})

    def hold_refreshes(self) -> None:
        """From now on pages refresh only at tick(), so that none comes between two steps."""
        self._hold = self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
            "source": "const every = setInterval;"
                      "window.setInterval = (action, ms) => ms < 5000 && every(action, ms)"})

    def reset(self) -> None:
        if self._hold:
            self.driver.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", self._hold)
            self._hold = None
        self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        self.set_zone("")

    def violations(self) -> list[str]:
        """What axe-core finds wrong with the page's accessibility."""
        if not _AXE.exists():
            raise HarnessError("axe-core is missing: run scripts/install-axe")
        if not self.driver.execute_script("return 'axe' in window"):
            self.driver.execute_script(_AXE.read_text())
        return list(self.driver.execute_async_script("""
            axe.run({ resultTypes: ['violations'] }).then(found => arguments[0](
              found.violations.flatMap(rule => rule.nodes.map(node =>
                `${rule.id}: ${node.html}: ${node.failureSummary}`))))"""))

    def console_errors(self) -> list[str]:
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] in ("SEVERE", "WARNING")]
