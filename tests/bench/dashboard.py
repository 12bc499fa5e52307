# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard's pages in Chromium, over a real topology with made-up history."""
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench import BRING_UP_SECONDS, Figure, Run, large_topology
from feeder import START, Feeder
from sim import HarnessError, Simulator, SubnetManager
from sim.browser import Browser
from sim.dashboard import Dashboard

DAY = 86400
FAILING_PORTS = 5
# From the start of navigation until the page has been drawn.
TIMER = """new MutationObserver(() => {
  if (!window.drawnAt && document.querySelector('main[aria-busy=false]'))
    requestAnimationFrame(() => setTimeout(() => { window.drawnAt ||= performance.now(); }));
}).observe(document, { subtree: true, attributeFilter: ['aria-busy'] })"""


def write_day(run: Run) -> Path:
    """As the default tiers leave it: a sample a minute, and one each 10 s for the last 6 hours."""
    with (Simulator(large_topology(run), run.folder / "sim") as simulator,
          SubnetManager(simulator, run.folder / "sm", installation=run.installation,
                        keys={"plugins": "none"}) as manager):
        manager.start(wait=False).wait_until_swept(BRING_UP_SECONDS)
    with Feeder(run.installation, run.folder / "ibpm.db") as feed:
        feed("open", f"adopt {manager.run_dir}/snapshot", f"step {time.time() - DAY - START}",
             f"busy 0-{len(simulator.topology.links) - 1} 1")
        for minute in range(1440):
            interval = 60 if minute < 1080 else 10
            feed(f"interval {interval}", f"add 0-{FAILING_PORTS - 1} symbol_errors 3",
                 f"event port_error warning {minute % FAILING_PORTS} errors",
                 f"sweep {60 // interval}")
        if feed.fault:
            raise HarnessError(feed.fault)
    return feed.database


def load_ms(browser: Browser, address: str) -> float:
    browser.open(address)
    if "cannot be shown" in browser.driver.title or browser.console_errors():
        raise HarnessError(f"{address}: {browser.texts('main')}")
    return float(browser.driver.execute_async_script(
        "const wait = () => window.drawnAt ? arguments[0](drawnAt) : setTimeout(wait, 10); wait()"))


def time_pages(run: Run, database: Path) -> Iterator[Figure]:
    with Browser(run.folder / "browser") as browser:
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": TIMER})
        with Dashboard(run.installation, database, run.folder) as dashboard:
            ports = dashboard.api("ports", limit=100000)
        switch = next(row for row in ports if row["node_type"] == "switch")
        host = next(row for row in ports if row["node_type"] == "hca")
        pages = {"overview": "overview?", "map": "map?", "switch": f"node?guid={switch['guid']}&",
                 "host": f"node?guid={host['guid']}&",
                 "link": f"link?guid={switch['guid']}&port={switch['port']}&",
                 "events": "events?", "windows": "windows?"}
        for name, page in pages.items():
            times = []
            for _ in range(3):
                # A new server has nothing in its cache, as after each sweep.
                with Dashboard(run.installation, database, run.folder) as dashboard:
                    times.append(load_ms(browser, f"{dashboard.address}#/{page}since=1d"))
            yield Figure(f"{name}, a day of {len(ports)} ports", median(times), "ms", 1000)


def pages(run: Run) -> Iterator[Figure]:
    """Each page of the dashboard over a day, on the largest of $IBPM_TOPOLOGIES or 25,704 ports"""
    yield from time_pages(run, write_day(run))
