# SPDX-License-Identifier: BSD-2-Clause
"""Whether anything slows or grows over many sweeps, in OpenSM on ibsim."""
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import Figure, Run
from bench.stopwatch import Timed, placed, started
from sim import HarnessError, fat_tree
from sim.metrics import Endpoint
from sim.process import spawn

SWEEPS_PER_CHANGE = 10
# So low that whatever is meant to fill up is full by the second thousand.
LIMITS = {"sqlite.max_size": "4M", "sqlite.keep_sweeps": "1m", "sqlite.keep_minutes": "1m",
          "sqlite.keep_hours": "1m"}


class Stage(NamedTuple):
    sweeps_a_second: float
    time_over_bare_loop: float
    heap: float  # these three and the database in MB
    resident: float
    plugins_resident: float
    descriptors: int
    database: float


@contextmanager
def _following(manager: Timed, host: str) -> Iterator[None]:
    command = [manager.installation.command, "stat", host, "--run-dir", manager.run_dir]
    with spawn([str(word) for word in command], stdout=subprocess.DEVNULL) as reader:
        try:
            yield
            if reader.poll() is not None:
                raise HarnessError("ibpm stat has ended")
        finally:
            reader.kill()


def _read(manager: Timed, endpoint: Endpoint) -> None:
    endpoint.get("/metrics")
    manager.sql("SELECT count(*) FROM current_rates")
    manager.ibpm("dump")
    manager.ibpm("db", "qmap", "dump")


def _time_sweep(manager: Timed) -> float:
    """Until every consumer has had it. Starting `ibpm sweep` would take as long again."""
    manager.record.mads = 0
    began = time.perf_counter()
    with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
        client.connect(str(manager.run_dir / "control"))
        client.sendall(b"ibpm 1 1\nsweep\n")
        if not (reply := replies.read()).startswith(b"ok 1\n1ok "):
            raise HarnessError(f"a sweep failed: {reply!r}")
    return time.perf_counter() - began


def _resident_mb(pid: int) -> float:
    """Memory that no file backs."""
    kib = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]
    return 1024 * int(kib) / 1e6


def _run_stage(manager: Timed, endpoint: Endpoint, sweeps: int) -> Stage:
    """Links go down and come back in turn, while readers ask."""
    simulator, topology = manager.simulator, manager.topology
    ports = [port for port in topology.links if topology.name(port) == "spine01"]
    record = manager.record
    seconds, ratios = 0.0, []
    with ThreadPoolExecutor(1) as readers:
        for turn in range(sweeps // SWEEPS_PER_CHANGE):
            record.subnet_up_ns = 0
            (simulator.relink if turn % 2 else simulator.unlink)(ports[turn // 2 % len(ports)])
            manager.console("resweep light")  # OpenSM ignores a switch that sends many traps
            reading = readers.submit(_read, manager, endpoint)
            taken = sum(_time_sweep(manager) for _ in range(SWEEPS_PER_CHANGE))
            reading.result()
            seconds += taken
            manager.wait_for(lambda: bool(record.subnet_up_ns and not record.in_heavy_sweep))
            ratios.append(taken / SWEEPS_PER_CHANGE / manager.time_bare_loop())
    assert manager.process
    children = [plugin["pid"] for plugin in manager.plugins().values() if plugin["pid"]]
    descriptors = [fd for pid in (manager.process.pid, *children)
                   for fd in Path(f"/proc/{pid}/fd").iterdir()]
    return Stage(sweeps / seconds, median(ratios), manager.memory() / 1e6,
                 _resident_mb(manager.process.pid), sum(map(_resident_mb, children)),
                 len(descriptors), manager.database.stat().st_size / 1e6)


def many_sweeps(run: Run) -> Iterator[Figure]:
    """10,000 sweeps of 1,296 ports, one upon another, with links flapping and readers attached"""
    sweeps, count = (40, 3) if run.quick else (1000, 10)
    fabric = fat_tree(18, 18, 18).write(run.folder / "fabric.topo")
    stages = []
    with Endpoint() as endpoint, started(run, fabric, "ibpm", {
            "plugins": "qmap,sqlite,prometheus", "prometheus.listen": endpoint.address,
            **LIMITS}) as manager:
        manager.wait_until_up()
        with placed(run, manager), _following(manager, manager.topology.hosts()[1].name):
            for done in range(sweeps, sweeps * count + 1, sweeps):
                stage = _run_stage(manager, endpoint, sweeps)
                stages.append(stage)
                yield Figure(f"to sweep {done}", stage.sweeps_a_second, "a second")
                yield Figure(f"  heap {stage.heap:.2f} MB, resident {stage.resident:.1f} MB and"
                             f" {stage.plugins_resident:.1f} MB in plugins, database"
                             f" {stage.database:.2f} MB", stage.descriptors, "descriptors")
        if len(manager.events("link_down")) < 2:
            raise HarnessError("no link flapped")
        if any(plugin["restarts"] or plugin["fault"] for plugin in manager.plugins().values()):
            raise HarnessError(f"a plugin failed: {manager.plugins()}")
    for name, last, second in zip(Stage._fields, stages[-1], stages[1]):
        # The rate follows the machine's noise, so the target is on the ratio to the bare loop.
        yield Figure(f"the last over the second: {name.replace('_', ' ')}", last / second, "times",
                     None if name == "sweeps_a_second" else 1.05)
