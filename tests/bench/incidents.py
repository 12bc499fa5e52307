# SPDX-License-Identifier: BSD-2-Clause
"""How soon a loss becomes an incident, and how long a node check takes."""
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

from bench import BRING_UP_SECONDS, Figure, Run, median_ms
from bench.stopwatch import Timed, started
from bench.sweeps import TREES
from sim import HarnessError, Port, Topology
from sim.process import output_of

PROGRAM = "tests/bench/loss"
RAILS = 8
# For each of loss.c's steps: what it is, and how many incidents it must leave open.
STEPS = {"subnet": ("all but one leaf is lost", 1), "hosts": ("every host is lost", 1),
         "rails": ("every host loses a rail", 1), "return": ("it all returns; the slowest", 0),
         "first": ("the first snapshot", 0), "quiet": ("a sweep that changes nothing", 0)}


def full_subnet(run: Run) -> Iterator[Figure]:
    """grouping the loss of 48,576 made-up LIDs; loss.c does the work"""
    build = run.installation.prefix.parent
    output_of(["make", "-C", build, PROGRAM], timeout=BRING_UP_SECONDS)
    times = defaultdict(list)
    for _ in range(1 if run.quick else 5):
        with tempfile.TemporaryDirectory(dir=run.folder) as folder:
            lines = output_of([build / PROGRAM, folder, "4" if run.quick else "44"]).splitlines()
        steps = [json.loads(line) for line in lines]
        for name, (what, incidents) in STEPS.items():
            taken = [step for step in steps if step["step"] == name]
            if any(step["incidents"] != incidents for step in taken):
                raise HarnessError(f"{what}, and that gives {taken}")
            times[name].append(max(step["ns"] for step in taken) / 1e6)
    for name, (what, _) in STEPS.items():
        yield Figure(f"{steps[0]['ports']} ports: {what}", median(times[name]), "ms", 1000)


def _with_rails(topology: Topology) -> Topology:
    for index, node in enumerate(topology.hosts()):
        name = f"g{index // RAILS + 1} HCA-{index % RAILS + 1}"
        topology.nodes[node.guid] = replace(node, name=name)
    return topology


def _time_page(manager: Timed, pages: Path, switch: str, cables: Callable[[Port], bool]) -> float:
    """Seconds from the end of OpenSM's discovery until notify.exec has run."""
    def heard() -> list[str]:
        return pages.read_text().splitlines()

    before = len(heard())
    guid = manager.topology.node(switch).guid
    manager.console("sweep off")
    for port in manager.topology.links:
        if port.guid == guid and cables(port):
            manager.simulator.unlink(port)
    manager.record.discovered_ns = manager.record.subnet_up_ns = 0
    manager.console("sweep on")
    manager.console("resweep heavy")
    manager.wait_for(lambda: heard()[before:], "a page", BRING_UP_SECONDS)
    paged_ns = pages.stat().st_mtime_ns - time.time_ns() + time.monotonic_ns()
    manager.wait_until_still(lambda: bool(manager.record.subnet_up_ns), "the subnet")
    if [json.loads(page)["kind"] for page in heard()[before:]] != ["switch_down"]:
        raise HarnessError(f"one loss gave the pages {heard()[before:]}")
    return float(paged_ns - manager.record.discovered_ns) / 1e9


def _time_check(manager: Timed, what: str, host: str, status: int) -> Figure:
    def check() -> None:
        done = manager.try_ibpm("health", host, "--expect-ports", str(RAILS))
        if done.returncode != status:
            raise HarnessError(done.stdout + done.stderr)

    return Figure(f"health HOST --expect-ports 8, {what}", median_ms(check, 21), "ms", 50)


def simulated(run: Run) -> Iterator[Figure]:
    """pages and node checks on 69,984 ports of ibsim, with a sweep each hour"""
    topology = _with_rails(TREES[192 if run.quick else 69984](spare_ports=0))
    leaves = [node.name for node in topology.nodes.values() if node.name.startswith("leaf")]
    last_host = f"g{len(topology.hosts()) // RAILS}"
    pages, pager = run.folder / "pages", run.folder / "pager"
    pages.touch()
    pager.write_text(f"#!/bin/sh\ncat >>{pages}\n")
    for path, mode in ((run.folder, 0o755), (pager, 0o755), (pages, 0o666)):
        path.chmod(mode)
    keys = {"interval": "1h", "plugins": "sqlite,notify", "notify.exec": pager,
            "baseline": run.folder / "cables.csv"}
    with started(run, topology.write(run.folder / "fabric.topo"), "ibpm", keys) as manager:
        manager.wait_until_up()
        # The cables are slower than ibsim's ports say that they could be.
        manager.ibpm("links", "--save", run.folder / "cables.csv")
        manager.wait_for(lambda: all(json.loads(page)["state"] == "closed" for page in
                                     pages.read_text().splitlines()[-1:])
                         and not manager.incidents(), "a quiet fabric")
        manager.record.longest_hold_ns = 0
        yield _time_check(manager, "all well", last_host, 0)
        yield Figure("a leaf dies, until notify.exec has run",
                     _time_page(manager, pages, leaves[-1], lambda _: True), "s", 5)
        yield _time_check(manager, "its leaf dead", last_host, 1)
        yield Figure("all but the subnet manager's leaf dies, likewise", _time_page(
            manager, pages, leaves[0],
            lambda port: topology.nodes[topology.peer(port).guid].kind == "switch"), "s", 5)
        yield _time_check(manager, "all lost", last_host, 1)
        yield Figure("OpenSM's lock, longest hold", manager.record.longest_hold_ns / 1e6, "ms", 20)
