# SPDX-License-Identifier: BSD-2-Clause
"""What benchmarks are made of. To add one, write a function and list it in __main__.py."""
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sim import Installation, fat_tree

BRING_UP_SECONDS = 900


@dataclass(frozen=True)
class Run:
    installation: Installation
    folder: Path  # empty, and removed afterwards
    quick: bool


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.value > self.at_most


Benchmark = Callable[[Run], Iterator[Figure]]


def median_ms(action: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def large_topology(run: Run) -> Path:
    if run.quick:
        return fat_tree().write(run.folder / "fabric.topo")
    if folder := os.environ.get("IBPM_TOPOLOGIES"):
        return max(Path(folder).glob("*.topo"), key=lambda file: file.stat().st_size)
    # 25,704 ports
    return fat_tree(leaves=153, hosts_per_leaf=42, spines=42).write(run.folder / "fabric.topo")
