# SPDX-License-Identifier: BSD-2-Clause
"""What routes cost OpenSM, and how fast they answer for a job."""
import json
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from bench import Figure, Run, median_ms
from bench.stopwatch import Timed, started
from bench.sweeps import tree
from feeder import START, Feeder, query
from sim import HarnessError

INTERVAL = 10
FAILING_PORTS = 100


def _keep_routes(manager: Timed, path: Path) -> None:
    """Waits for routes that differ from all that have been kept beside `path`."""
    file = manager.run_dir / "routes.table"
    earlier = [kept.read_bytes() for kept in path.parent.glob("*.table")]
    manager.wait_for(lambda: file.exists() and file.read_bytes() not in earlier, "new routes")
    shutil.copy(file, path)


def _cost_of_routes(run: Run, manager: Timed) -> Iterator[Figure]:
    _keep_routes(manager, run.folder / "before.table")
    shutil.copy(manager.run_dir / "snapshot", run.folder)
    size = (run.folder / "before.table").stat().st_size
    yield Figure(f"routes of {manager.ports} ports", size / 1e6, "MB")
    manager.record.longest_hold_ns = 0
    manager.time_reroute(manager.simulator.unlink)
    _keep_routes(manager, run.folder / "after.table")
    yield Figure("  OpenSM's lock, longest hold in a reroute",
                 manager.record.longest_hold_ns / 1e6, "ms", 5)
    yield Figure("  path", median_ms(lambda: manager.ibpm(
        "path", *(manager.topology.hosts()[at].guid for at in (1, -1)))), "ms", 2000)
    with_routes = manager.memory()
    manager.keys["routes"] = "off"
    manager.write_options()
    manager.ibpm("reload")
    manager.wait_for(lambda: (manager.run_dir / "routes.table").stat().st_size < 1000, "no routes")
    yield Figure("  heap in OpenSM", (with_routes - manager.memory()) / 1e6, "MB")


def _write_history(run: Run, ports: int, sweeps: int) -> Path:
    """Every port is busy, and some have errors. One waits until routes change, in the middle."""
    with Feeder(run.installation, run.folder / "ibpm.db") as feed:
        feed("open", f"adopt {run.folder}/snapshot", f"table {run.folder}/before.table",
             f"busy 0-{ports - 1} 1")
        for sweep in range(sweeps):
            if sweep < sweeps // 2:
                feed(f"add 0 xmit_wait {10 ** 9}")
            if sweep == sweeps // 2:
                feed(f"table {run.folder}/after.table")
            feed(f"add 0-{FAILING_PORTS - 1} symbol_errors 3", "sweep")
        if feed.fault:
            raise HarnessError(feed.fault)
    return feed.database


def large_job(run: Run) -> Iterator[Figure]:
    """routes on 69,984 ports, and a job of 1,024 hosts that ran there for an hour"""
    with started(run, tree(run, 192 if run.quick else 69984), "ibpm",
                 {"plugins": "none"}) as manager:
        manager.wait_until_up()
        yield from _cost_of_routes(run, manager)
    sweeps = 12 if run.quick else 372
    database = _write_history(run, manager.ports, sweeps)
    for what, size in zip(("stored, whole", "and a link's failure"), (
            row["bytes"] for row in query(database, "SELECT bytes FROM routing ORDER BY id"))):
        yield Figure(f"  {what}", size / 1e3, "kB")
    names = [host.name.split()[0] for host in manager.topology.hosts()]
    count = min(1024, len(names) // 2)

    def ask(hosts: list[str]) -> None:
        done = run.installation.run(run.folder, "job", ",".join(hosts), "--db", database,
                                    f"--since={START + 2 * INTERVAL}", "--format=json",
                                    f"--until={START + (sweeps - 1) * INTERVAL}")
        answer = json.loads(done.stdout)
        if answer["hosts"] != count or not answer["routed_links"] or answer["unread"]:
            raise HarnessError(done.stdout[:1000])

    yield Figure(f"job of {count} neighbours", median_ms(lambda: ask(names[:count])), "ms", 2000)
    scattered = random.Random(1).sample(names, count)
    yield Figure("  of as many from all over", median_ms(lambda: ask(scattered)), "ms", 2000)
