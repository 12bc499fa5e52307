# SPDX-License-Identifier: BSD-2-Clause
"""How long OpenSM takes to route around a failed link, with ibpm and with no monitor."""
from collections.abc import Iterator
from statistics import median

from bench import Figure, Run, median_ratio
from bench.stopwatch import Timed, started
from bench.sweeps import tree


def _time_failure(manager: Timed) -> float:
    seconds = manager.time_reroute(manager.simulator.unlink)
    manager.time_reroute(manager.simulator.relink)
    return seconds


def link_failure(run: Run) -> Iterator[Figure]:
    """rerouting 11,664 ports, with a sweep each second and with no monitor"""
    fabric = tree(run, 192 if run.quick else 11664)
    without, beside = [], []
    with (started(run, fabric, "ibpm", {"interval": "1s"}) as ibpm,
          started(run, fabric, "alone") as alone):
        ibpm.wait_until_up()
        alone.wait_until_up()
        for _ in range(2 if run.quick else 25):
            ibpm.ibpm("pause")  # or it would slow the other too
            without.append(_time_failure(alone))
            ibpm.ibpm("resume")
            beside.append(_time_failure(ibpm))
    yield Figure("with no monitor", 1000 * median(without), "ms")
    yield Figure("  with ibpm, qmap and sqlite, over that", median_ratio(beside, without), "times",
                 1.1)
