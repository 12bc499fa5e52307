# SPDX-License-Identifier: BSD-2-Clause
"""The dashboard's pages in Chromium, over a made-up week of a large fabric."""
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from bench import Figure, Run
from bench.week import HOURS, WINDOW, WINDOW_HOSTS, WORKING, made_up_week, sweep
from sim import HarnessError, Topology
from sim.browser import Browser
from sim.dashboard import Dashboard

TARGET_MS = 500
# From the start of navigation until the page has been drawn.
TIMER = """new MutationObserver(() => {
  if (!window.drawnAt && document.querySelector('main[aria-busy=false]'))
    requestAnimationFrame(() => setTimeout(() => { window.drawnAt ||= performance.now(); }));
}).observe(document, { subtree: true, attributeFilter: ['aria-busy'] })"""


def load_ms(browser: Browser, address: str) -> float:
    """It waits within the page, since polling would take one of few cores from it."""
    browser.driver.get(address)
    drawn_at = browser.driver.execute_async_script(
        "const wait = () => window.drawnAt ? arguments[0](drawnAt) : setTimeout(wait, 50); wait()")
    if "cannot be shown" in browser.driver.title or browser.console_errors():
        raise HarnessError(f"{address}: {browser.texts('main')}")
    return float(drawn_at)


def follow_ms(browser: Browser, page: str) -> float:
    """From a link within the dashboard until that page has been drawn."""
    return float(browser.driver.execute_async_script("""
        const start = performance.now(), done = arguments[1];
        new MutationObserver(() => document.querySelector('main[aria-busy=false]') &&
          requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)))
        ).observe(document, { subtree: true, attributeFilter: ['aria-busy'] });
        location.hash = arguments[0]""", f"/{page}"))


def addresses(topology: Topology) -> dict[str, str]:
    hosts = [host.name.split()[0] for host in topology.hosts()]
    switch = topology.peer(topology.port(topology.hosts()[0].name)).guid
    return {"overview": "overview?", "incident": f"incident?id={HOURS - 1}", "map": "map?",
            "path": f"path?from={hosts[0]}&to={hosts[-2]}", "switch": f"node?guid={switch}",
            "host": f"host?name={hosts[0]}", "cable": f"link?guid={switch}&port=1",
            "events": "events?", "events of a host": f"events?text={hosts[-1]}",
            "windows": "windows?", "running window": f"windows?name={WINDOW}",
            "job": f"job?hosts={','.join(hosts[1000:][:WINDOW_HOSTS] or hosts[-4:])}",
            "congested job": f"job?hosts={','.join(hosts[:WINDOW_HOSTS])}"}


def time_pages(run: Run, topology: Topology, database: Path,
               move_on: Callable[[], None]) -> Iterator[Figure]:
    ranges = {"an hour": "since=1h", "a week": "since=7d", "a pinned hour":
              f"since={time.time() - 5400:.0f}&until={time.time() - 1800:.0f}"}
    with (Browser(run.folder / "browser") as browser,
          Dashboard(run.installation, database, run.folder) as dashboard):
        browser.hold_refreshes()
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": TIMER})
        for (name, page), (span, query) in itertools.product(addresses(topology).items(),
                                                             ranges.items()):
            followed, loaded = [], []
            for _ in range(3):
                browser.open(f"{dashboard.address}#/nowhere")
                move_on()
                followed.append(follow_ms(browser, f"{page}&{query}"))
                browser.driver.get("about:blank")
                move_on()
                loaded.append(load_ms(browser, f"{dashboard.address}#/{page}&{query}"))
            yield Figure(f"{name}, {span}: by a link", median(followed), "ms", TARGET_MS)
            yield Figure("  loaded afresh", median(loaded), "ms", TARGET_MS)


def pages(run: Run) -> Iterator[Figure]:
    """each page of the dashboard on 69,984 ports with a week of history"""
    with made_up_week(run) as (topology, feed):
        ports, states = len(topology.links), itertools.cycle(("down 0 unknown 0", WORKING))

        def move_on() -> None:
            """A new sweep and a link that has changed, so that the server's last answer is old."""
            feed(f"link {ports - 1} {next(states)}")
            while (behind := time.time() - feed.rows("SELECT max(time) FROM sweeps")[0][0]) > 10:
                feed("interval 10")
                sweep(feed, ports)
            feed(f"interval {behind}")
            sweep(feed, ports, 1)

        yield from time_pages(run, topology, feed.database, move_on)
