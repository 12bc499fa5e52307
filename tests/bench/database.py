# SPDX-License-Identifier: BSD-2-Clause
"""The sqlite plugin, fed with random traffic. Queries are timed through the sqlite3 program."""
from collections.abc import Iterator
from statistics import median

from bench import Figure, Run, median_ms, median_ratio
from feeder import START, Feeder, query_text
from sim import HarnessError, Installation

LAST_DAY = "time > (SELECT max(time) FROM sweeps) - 86400"
PORT_DAY = ("SELECT time, xmit_bytes_per_s, rcv_bytes_per_s FROM port_rates"
            f" WHERE node_name = 'node7' AND port = 1 AND {LAST_DAY} ORDER BY time")
NODE_DAY = ("SELECT time, xmit_bytes_per_s, rcv_bytes_per_s FROM node_rates"
            f" WHERE node_name = 'node7' AND {LAST_DAY} ORDER BY time")
FABRIC_DAY = f"SELECT time, xmit_bytes_per_s FROM fabric_rates WHERE {LAST_DAY} ORDER BY time"
BUSIEST = ("SELECT node_name, port, xmit_bytes_per_s FROM current_rates"
           " ORDER BY xmit_bytes_per_s DESC LIMIT 20")
ERRORS = (f"SELECT node_name, port, total(increase) FROM port_errors WHERE {LAST_DAY}"
          " GROUP BY guid, port")
FAILING_PORTS = 20
MINUTE = 60 * 10**9


def timed(feed: Feeder, what: str, sql: str, at_most: float | None = None) -> Figure:
    rows = len(feed.sql(sql))
    if feed.fault or not rows:
        raise HarnessError(f"{what}: {feed.fault or 'no rows'}")
    took = median_ms(lambda: query_text(feed.database, sql))
    return Figure(f"{what} ({rows} rows)", took, "ms", at_most)


def commit_figures(feed: Feeder) -> Iterator[Figure]:
    first, last = feed.timings[1:101], feed.timings[-100:]
    early, late = median(t.commit for t in first), median(t.commit for t in last)
    yield Figure("first sweep of a new file", 1000 * feed.timings[0].commit, "ms")
    yield Figure("commit, median of the first hundred", 1000 * early, "ms", 250)
    yield Figure("commit, median of the last hundred", 1000 * late, "ms", 250)
    yield Figure("  over the first hundred", late / early, "times", 1.2)
    yield Figure("  the fastest of each, which noise moves least",
                 min(t.commit for t in last) / min(t.commit for t in first), "times")
    early, late = median(t.commit_cpu for t in first), median(t.commit_cpu for t in last)
    yield Figure("commit's CPU time, median of the last hundred", 1000 * late, "ms")
    yield Figure("  over the first hundred", late / early, "times")
    yield Figure("pruning after a commit, mean of the last hundred",
                 1000 * sum(t.flush for t in last) / len(last), "ms")
    yield Figure("pruning after a commit, longest", 1000 * max(t.flush for t in feed.timings), "ms")


def large_fabric(run: Run) -> Iterator[Figure]:
    """1,100 sweeps of 70,000 busy ports, in a size that has all three tiers in use."""
    ports = 2000 if run.quick else 70000
    max_size = 6000 * ports  # pruning starts after the first hundred sweeps
    largest = 0
    with Feeder(run.installation, run.folder / "ibpm.db", {"max_size": max_size}) as feed:
        feed("open", f"ports {ports} 4", f"busy 0-{ports - 1} 1")
        for _ in range(1100):
            feed(f"add 0-{FAILING_PORTS - 1} symbol_errors 1", "sweep")
            largest = max(largest, sum(file.stat().st_size for file in run.folder.iterdir()))
        if feed.fault:
            raise HarnessError(feed.fault)
        yield from commit_figures(feed)
        yield Figure("files at their largest, of sqlite.max_size", largest / max_size, "times", 1)
        yield timed(feed, "the busiest ports now", BUSIEST, 200)
        yield timed(feed, "ports with errors in the last day", ERRORS, 200)
        yield timed(feed, "one port's history", PORT_DAY, 100)


def one_day(run: Run) -> Iterator[Figure]:
    """A day of 500 busy ports, at the default interval and tiers."""
    ports = 40 if run.quick else 500
    with Feeder(run.installation, run.folder / "ibpm.db") as feed:
        feed("open", f"ports {ports} 4", f"busy 0-{ports - 1} 1", "sweep 8641")
        yield timed(feed, "one port's day", PORT_DAY, 100)
        yield timed(feed, "one node's day", NODE_DAY)
        yield timed(feed, "the fabric's day", FABRIC_DAY)


def bytes_a_sample(feed: Feeder, table: str, ports: int) -> float:
    """The table has no index. The oldest and newest periods may be partial, and are left out."""
    tier = ("packed_sweep", "packed_minute", "packed_hour").index(table)
    ((pages, data),) = feed.rows(f"SELECT sum(pgsize), (SELECT sum(length(data)) FROM {table})"
                                 f" FROM dbstat WHERE name = '{table}'")
    ((whole,),) = feed.rows(
        f"SELECT avg(size) FROM (SELECT sum(length(data)) AS size FROM {table} JOIN period"
        f" ON id = key >> 15 WHERE period.ns = {(10, 60, 3600)[tier]}e9 GROUP BY id)")
    return float(pages / data * whole / ports)


def density(run: Run) -> Iterator[Figure]:
    """The size of samples in each tier, and a commit beside the first release's."""
    ports, hours = (320, 2) if run.quick else (3200, 12)
    for busy, packets in (1, "2 kB packets"), (2, "mixed packets"):
        keys = {"keep_sweeps": 5 * MINUTE, "keep_minutes": 20 * MINUTE}
        with Feeder(run.installation, run.folder / f"busy-{busy}.db", keys) as feed:
            feed("open", f"step {-START % 3600 - 10}", f"ports {ports} 4",
                 f"busy 0-{ports - 1} {busy}", f"sweep {360 * hours + 120}")
            hour = bytes_a_sample(feed, "packed_hour", ports)
            yield Figure(f"a busy port's sample, {packets}",
                         bytes_a_sample(feed, "packed_sweep", ports), "bytes", 26)
            yield Figure("  merged into a minute", bytes_a_sample(feed, "packed_minute", ports),
                         "bytes")
            yield Figure("  merged into an hour", hour, "bytes")
            yield Figure("  a year of such hours of 70,000 ports", hour * 70000 * 8760 / 1e9, "GB",
                         25)
    ports = 2000 if run.quick else 70000
    with (Feeder(run.installation, run.folder / "new.db") as new,
          Feeder(Installation.of_release("0.1.0"), run.folder / "old.db") as old):
        for command in "open", f"ports {ports} 4", f"busy 0-{ports - 1} 1", *["sweep"] * 41:
            new(command)
            old(command)
        yield Figure(f"commit of {ports} ports, over the first release's", median_ratio(
            *([timing.commit for timing in feed.timings[1:]] for feed in (new, old))), "times", 1)
