# SPDX-License-Identifier: BSD-2-Clause
"""What benchmarks are made of. To add one, write a function and list it in __main__.py."""
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sim import Installation, fat_tree

BRING_UP_SECONDS = 900


@dataclass(frozen=True)
class Run:
    installation: Installation
    folder: Path  # empty, and removed afterwards
    tmpfs: Path  # likewise, for what belongs in /run
    quick: bool
    cores: str  # a key of stopwatch.PLACEMENTS


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str:
        limits = {"at least": self.at_least, "at most": self.at_most}
        return ", ".join(f"{how} {limit:g}" for how, limit in limits.items() if limit is not None)

    @property
    def missed(self) -> bool:
        return ((self.at_most is not None and self.value > self.at_most)
                or (self.at_least is not None and self.value < self.at_least))


Benchmark = Callable[[Run], Iterator[Figure]]


def median_ms(action: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def median_ratio(times: Sequence[float], others: Sequence[float]) -> float:
    return statistics.median(one / other for one, other in zip(times, others, strict=True))


def large_topology(run: Run) -> Path:
    if run.quick:
        return fat_tree().write(run.folder / "fabric.topo")
    if folder := os.environ.get("IBPM_TOPOLOGIES"):
        return max(Path(folder).glob("*.topo"), key=lambda file: file.stat().st_size)
    # 25,704 ports
    return fat_tree(leaves=153, hosts_per_leaf=42, spines=42).write(run.folder / "fabric.topo")
