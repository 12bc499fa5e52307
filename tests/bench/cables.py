# SPDX-License-Identifier: BSD-2-Clause
"""cable, trend, audit and report over a week of a large fabric."""
import json
import random
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import Figure, Run, median_ms
from bench.stopwatch import started
from bench.sweeps import tree
from feeder import START, Feeder
from feeder.readings import Reading, write_table
from sim import HarnessError, Topology

HOUR = 3600
HOURS = 168
STEADY_PORTS = 100  # have errors in every sweep
DIMMING_PORTS = 5


def _interval_in(hour: int) -> int:
    """As the default tiers leave a week of that size."""
    return 10 if hour >= HOURS - 2 else 60 if hour >= HOURS - 11 else HOUR


def write_week(run: Run, topology: Topology) -> Path:
    """It ends now. Every port is busy, corrects blocks, and has a module that is read hourly."""
    ports = [(int(port.guid, 16), port.number) for port in sorted(topology.links)]
    start, chance = round(time.time()) - HOURS * HOUR, random.Random(1)
    dimming = set(chance.sample(ports, DIMMING_PORTS))
    with Feeder(run.installation, run.folder / "ibpm.db") as feed:
        feed("open", f"adopt {run.folder}/snapshot", f"step {start - START - 10}",
             f"busy 0-{len(ports) - 1} 1", f"set 0-{len(ports) - 1} fec_corrected_blocks 0",
             "sweep")
        for hour in range(HOURS):
            interval = _interval_in(hour)
            feed(f"interval {interval}")
            for _ in range(HOUR // interval):
                feed(f"add 0-{len(ports) - 1} fec_corrected_blocks {1000 * interval}",
                     f"add 0-{STEADY_PORTS - 1} symbol_errors {interval}", "sweep")
            table = write_table(run.folder / "table", start + (hour + 1) * HOUR, (
                Reading(*port, f"SN{index}", chance.gauss(-1, 0.1) - hour / 30 * (port in dimming))
                for index, port in enumerate(ports)))
            feed(f"table {table}")
        if feed.fault:
            raise HarnessError(feed.fault)
    return feed.database


def time_commands(run: Run, database: Path, host: str) -> Iterator[Figure]:
    def ask(*words: str) -> str:
        done = run.installation.run(run.folder, *words, "--db", database)
        if done.returncode:
            raise HarnessError(done.stderr)
        return str(done.stdout)

    signals = [row["signal"] for row in json.loads(ask("trend", "--format=json"))]
    if signals != ["rx_power"] * DIMMING_PORTS:
        raise HarnessError(f"trend found {signals[:20]}")
    yield Figure("the database", database.stat().st_size / 1e9, "GB")
    for words in (("cable", host), ("trend",), ("audit",), ("report",),
                  ("report", "--format=html"), ("report", "--since=7d")):
        yield Figure(" ".join(words), median_ms(partial(ask, *words)), "ms", 2000)


def week(run: Run) -> Iterator[Figure]:
    """cable, trend, audit and report on 69,984 ports, with a week of history and diagnostics"""
    with started(run, tree(run, 192 if run.quick else 69984), "ibpm",
                 {"plugins": "none"}) as manager:
        manager.wait_until_up()
        shutil.copy(manager.run_dir / "snapshot", run.folder)
    database = write_week(run, manager.topology)
    yield from time_commands(run, database, manager.topology.hosts()[-1].name.split()[0])
