# SPDX-License-Identifier: BSD-2-Clause
"""cable, trend, audit and report over a week of a large fabric."""
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import Figure, Run, median_ms
from bench.week import DIMMING_PORTS, made_up_week
from sim import HarnessError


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
    with made_up_week(run) as (topology, feed):
        database = feed.database
    yield from time_commands(run, database, topology.hosts()[-1].name.split()[0])
