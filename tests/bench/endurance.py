# SPDX-License-Identifier: BSD-2-Clause
"""Long runs in OpenSM on ibsim."""
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench import Figure, Run, large_topology
from bench.stopwatch import Timed, placed, started
from sim import HarnessError, fat_tree
from sim.metrics import Endpoint
from sim.process import spawn

SWEEPS_PER_CHANGE = 50


def hold_interval(run: Run) -> Iterator[Figure]:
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


def _flap(manager: Timed, endpoint: Endpoint, sweeps: int) -> None:
    """Each link in turn goes down and comes back, while readers ask."""
    simulator, topology = manager.simulator, manager.topology
    ports = [port for port in topology.links if topology.name(port) == "spine01"]
    with ThreadPoolExecutor(1) as readers:
        for turn in range(sweeps // SWEEPS_PER_CHANGE):
            (simulator.relink if turn % 2 else simulator.unlink)(ports[turn // 2 % len(ports)])
            reading = readers.submit(_read, manager, endpoint)
            for _ in range(SWEEPS_PER_CHANGE):
                manager.sweep()
            reading.result()


def _resident(pid: int) -> int:
    """Memory that no file backs."""
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def _resources(manager: Timed) -> dict[str, float]:
    assert manager.process
    children = [plugin["pid"] for plugin in manager.plugins().values() if plugin["pid"]]
    return {
        "OpenSM's heap, MB": manager.memory() / 1e6,
        "OpenSM's resident memory, MB": _resident(manager.process.pid) / 1e6,
        "plugins' resident memory, MB": sum(map(_resident, children)) / 1e6,
        "descriptors": sum(len(list(Path(f"/proc/{pid}/fd").iterdir()))
                           for pid in (manager.process.pid, *children)),
        "database, MB": manager.sql("SELECT page_count * page_size / 1e6 AS size"
                                    " FROM pragma_page_count, pragma_page_size")[0]["size"],
    }


def soak(run: Run) -> Iterator[Figure]:
    """10,000 sweeps of 1,296 ports, one upon another, with links flapping and readers attached"""
    stage, stages = (100, 2) if run.quick else (1000, 10)
    fabric = fat_tree(18, 2 if run.quick else 18, 18).write(run.folder / "fabric.topo")
    rows = []
    with Endpoint() as endpoint, started(run, fabric, "ibpm", {
            "plugins": "qmap,sqlite,prometheus", "prometheus.listen": endpoint.address,
            "sqlite.max_size": "32M"}) as manager:
        manager.wait_until_up()
        with placed(run, manager), _following(manager, manager.topology.hosts()[1].name):
            for done in range(stage, stage * stages + 1, stage):
                began = time.monotonic()
                _flap(manager, endpoint, stage)
                rows.append({"sweeps a second": stage / (time.monotonic() - began),
                             **_resources(manager)})
                yield from (Figure(f"to {done}: {what}", value, "")
                            for what, value in rows[-1].items())
        if len(manager.events("link_down")) < 2:
            raise HarnessError("no link flapped")
        if any(plugin["restarts"] or plugin["fault"] for plugin in manager.plugins().values()):
            raise HarnessError(f"a plugin failed: {manager.plugins()}")
    for what, value in rows[-1].items():
        limit = {"at_least": 0.95} if what == "sweeps a second" else {"at_most": 1.05}
        yield Figure(f"the last over the second: {what.split(',')[0]}", value / rows[1][what],
                     "times", **limit)
