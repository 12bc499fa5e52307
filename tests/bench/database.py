# SPDX-License-Identifier: BSD-2-Clause
"""The sqlite plugin, fed with random traffic. Queries are timed through the sqlite3 program."""
from collections.abc import Iterator
from statistics import median

from bench import Figure, Run, median_ms
from feeder import Feeder
from sim import HarnessError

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


def timed(feed: Feeder, what: str, sql: str, at_most: float | None = None) -> Figure:
    rows = len(feed.sql(sql))
    if feed.fault or not rows:
        raise HarnessError(f"{what}: {feed.fault or 'no rows'}")
    return Figure(f"{what} ({rows} rows)", median_ms(lambda: feed.sql(sql)), "ms", at_most)


def bytes_a_sample(feed: Feeder, table: str) -> float:
    """The table has no index."""
    return float(feed.rows(f"SELECT 1.0 * sum(pgsize) / (SELECT count(*) FROM {table})"
                           f" FROM dbstat WHERE name = '{table}'")[0][0])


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
    max_size = 22000 * ports  # pruning starts just after the first hundred sweeps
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
        yield Figure("a busy port's sample", bytes_a_sample(feed, "sample"), "bytes", 52)
        yield Figure("  merged into a minute", bytes_a_sample(feed, "minute_sample"), "bytes")
        yield Figure("  merged into an hour", bytes_a_sample(feed, "hour_sample"), "bytes")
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
