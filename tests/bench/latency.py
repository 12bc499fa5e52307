# SPDX-License-Identifier: BSD-2-Clause
"""The limits on MADs in flight, against scripted agents that are slow. latency.c does the work."""
from collections.abc import Iterator

from bench import BRING_UP_SECONDS, Figure, Run
from sim.process import output_of

PROGRAM = "tests/bench/latency"
LIMITS = [(16, 2), (32, 2), (64, 1), (64, 2), (64, 4), (128, 2), (256, 2)]


def slow_agents(run: Run) -> Iterator[Figure]:
    """simulated agents that take 100 µs to 1 ms a request, under several limits"""
    build = run.installation.prefix.parent
    output_of(["make", "-C", build, PROGRAM], timeout=BRING_UP_SECONDS)
    for lids in (97, 2100) if run.quick else (97, 2100, 12570):
        for outstanding, per_node in LIMITS:
            nanoseconds, ports = output_of([
                build / PROGRAM, str(lids), f"ibpm.interval=10s ibpm.max_outstanding={outstanding}"
                f" ibpm.max_per_node={per_node}"]).split()
            yield Figure(f"{ports} ports, max_outstanding={outstanding} max_per_node={per_node}",
                         int(nanoseconds) / 1e6, "ms")
