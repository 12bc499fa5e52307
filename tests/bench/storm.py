# SPDX-License-Identifier: BSD-2-Clause
"""Reports while errors rise on thousands of ports."""
import time
from collections.abc import Iterator
from statistics import median

from bench import Figure, Run, median_ms
from bench.dashboard import TIMER, load_ms
from feeder import START, Feeder
from sim import HarnessError
from sim.browser import Browser
from sim.dashboard import Dashboard
from sim.process import require_success


def write_storm(feed: Feeder, ports: int, sweeps: int, *counters: str) -> None:
    feed("open", f"ports {ports} 36", f"busy 0-{ports - 1} 1",
         f"step {time.time() - START - 10 * (sweeps + 1)}", "sweep")
    for _ in range(sweeps):
        feed(*(f"add 0-{ports - 1} {counter} 3" for counter in counters), "sweep")
    if feed.fault:
        raise HarnessError(feed.fault)


def error_storm(run: Run) -> Iterator[Figure]:
    """One port's errors beside the fabric's, and the overview, after an hour of errors."""
    def errors_ms(*nodes: str) -> float:
        return median_ms(lambda: require_success(run.installation.run(
            run.folder, "errors", *nodes, "--since", "2h", "--db", feed.database)))

    ports = 144 if run.quick else 3456
    with Feeder(run.installation, run.folder / "small.db", {"max_size": 200 << 20}) as feed:
        write_storm(feed, ports, 300, "symbol_errors", "rcv_errors")
        fabric, port = errors_ms(), errors_ms("node1:1")
    yield Figure(f"the errors of {ports} ports", fabric, "ms")
    yield Figure("one port's errors", port, "ms")
    yield Figure("  over the fabric's", port / fabric, "times", 0.25)

    ports, times = 144 if run.quick else 4000, []
    with (Feeder(run.installation, run.folder / "ibpm.db") as feed,
          Browser(run.folder / "browser") as browser):
        write_storm(feed, ports, 360, "xmit_discards")
        browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": TIMER})
        for _ in range(3):
            with Dashboard(run.installation, feed.database, run.folder) as dashboard:
                times.append(load_ms(browser, dashboard.address))
    yield Figure(f"the overview, after an hour of errors on {ports} ports", median(times), "ms",
                 2000)
