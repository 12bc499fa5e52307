# SPDX-License-Identifier: BSD-2-Clause
"""Whether a short interval holds on a large fabric, in OpenSM on ibsim."""
import time
from collections.abc import Iterator
from statistics import median

from bench import Figure, Run, large_topology
from bench.stopwatch import started


def one_second(run: Run) -> Iterator[Figure]:
    """ten minutes at a 1 s interval with qmap and sqlite, on the fabric of `real`"""
    with started(run, large_topology(run), "ibpm", {"interval": "1s"}) as manager:
        manager.wait_until_up()
        first = manager.status()
        holds = manager.record.holds
        manager.record.longest_hold_ns = 0
        seen = [first]
        for _ in range(2 if run.quick else 600):
            time.sleep(1)
            seen.append(manager.status())
        last = seen[-1]
        sweeps = [status["last_sweep"] for status in seen[1:]]
        due = round(last["last_sweep"]["time"] - first["last_sweep"]["time"])
        yield Figure(f"sweeps of {manager.ports} ports", last["sweeps"] - first["sweeps"], "",
                     at_least=due)
        yield Figure("  overruns", last["overruns"] - first["overruns"], "", 0)
        yield Figure("  most ports missed", max(sweep["ports_missed"] for sweep in sweeps), "", 0)
        times = [1000 * sum(sweep["phases"].values()) for sweep in sweeps]
        yield Figure("  until published, median", median(times), "ms")
        yield Figure("  longest", max(times), "ms")
        for before, after in zip(first["plugins"], last["plugins"], strict=True):
            yield Figure(f"  dropped by {after['name']}", after["dropped"] - before["dropped"], "",
                         0)
        yield Figure("OpenSM's lock, taken to look for new names", manager.record.holds - holds,
                     "times")
        yield Figure("  longest hold", manager.record.longest_hold_ns / 1e6, "ms", 20)
