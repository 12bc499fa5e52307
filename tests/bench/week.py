# SPDX-License-Identifier: BSD-2-Clause
"""A made-up week of a fabric of 69,984 ports, with the routes that OpenSM gave it."""
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bench import Run
from bench.stopwatch import started
from bench.sweeps import tree
from feeder import START, Feeder, incidents
from feeder.readings import Reading, write_table
from sim import HarnessError, Topology

HOUR = 3600
HOURS = 168
STEADY_PORTS = 100  # have errors, and are congested, in every sweep
DIMMING_PORTS = 5
EVENTS_AN_HOUR = 300
OPEN_INCIDENTS = 20
WINDOW, WINDOW_HOSTS = "job", 48
# What ibsim's ports support, so that no link counts as slow.
WORKING = f"active 4 HDR {25 * 10 ** 9}"


def _take_fabric(run: Run) -> Topology:
    """Leaves a snapshot, its routes and a running window in the folder."""
    with started(run, tree(run, 192 if run.quick else 69984), "ibpm",
                 {"plugins": "none"}) as manager:
        manager.wait_until_up()
        routes = manager.run_dir / "routes.table"
        manager.wait_for(lambda: routes.exists() and routes.stat().st_size > 1000, "routes")
        manager.ibpm("mark", "start", WINDOW,
                     *(host.guid for host in manager.topology.hosts()[:WINDOW_HOSTS]))
        for file in (manager.run_dir / "snapshot", routes):
            shutil.copy(file, run.folder)
        shutil.copytree(manager.state_dir / "windows", run.folder / "windows")
    return manager.topology


def _interval_in(hour: int) -> int:
    """As the default tiers leave a week of that size."""
    return 10 if hour >= HOURS - 2 else 60 if hour >= HOURS - 11 else HOUR


def sweep(feed: Feeder, ports: int, interval: int = 10) -> None:
    feed(f"add 0-{ports - 1} fec_corrected_blocks {1000 * interval}",
         f"add 0-{STEADY_PORTS - 1} symbol_errors {interval}",
         f"add 0-{STEADY_PORTS - 1} xmit_wait {interval * 3 * 10 ** 8}", "sweep")


def _write(run: Run, feed: Feeder, topology: Topology) -> None:
    """Every port is busy, corrects blocks, and has a module that is read hourly."""
    ports = [(int(port.guid, 16), port.number) for port in sorted(topology.links)]
    start, chance = round(time.time()) - HOURS * HOUR, random.Random(1)
    dimming = set(chance.sample(ports, DIMMING_PORTS))
    feed("open", f"adopt {run.folder}/snapshot", f"step {start - START - 10}",
         f"table {run.folder}/routes.table", f"busy 0-{len(ports) - 1} 1",
         f"link 0-{len(ports) - 1} {WORKING}",
         f"set 0-{len(ports) - 1} fec_corrected_blocks 0", "sweep")
    for hour in range(HOURS):
        interval, end = _interval_in(hour), start + (hour + 1) * HOUR
        feed(f"interval {interval}")
        for _ in range(HOUR // interval):
            sweep(feed, len(ports), interval)
        feed(*(f"event port_error warning {n % STEADY_PORTS} symbol_errors +{n}"
               for n in range(EVENTS_AN_HOUR)))
        table = write_table(run.folder / "table", end, (
            Reading(*port, f"SN{index}", chance.gauss(-1, 0.1) - hour / 30 * (port in dimming))
            for index, port in enumerate(ports)))
        feed(f"table {table}")
    table = incidents.write_table(run.folder / "table", (
        incidents.Incident(hour + 1, start + hour * HOUR, "errors", ports[hour:hour + 36],
                           *() if hour >= HOURS - OPEN_INCIDENTS else (
                               incidents.CLOSED, start + hour * HOUR + 600))
        for hour in range(HOURS)))
    feed(f"table {table}")


@contextmanager
def made_up_week(run: Run) -> Iterator[tuple[Topology, Feeder]]:
    """It ends when this was called. The feeder can go on from there."""
    topology = _take_fabric(run)
    with Feeder(run.installation, run.folder / "ibpm.db") as feed:
        _write(run, feed, topology)
        if feed.fault:
            raise HarnessError(feed.fault)
        yield topology, feed
