# SPDX-License-Identifier: BSD-2-Clause
"""A large, full database of the first release is migrated under that release's manager."""
import shutil
import time
from collections.abc import Iterator

from bench import Figure, Run
from feeder import START, Feeder
from sim import HarnessError, Installation, Simulator, SubnetManager, fat_tree

SUMS = ("SELECT sum(xmit_bytes), sum(xmit_wait), (SELECT sum(increase) FROM port_errors)"
        " FROM port_rates WHERE node_name = 'node7' AND port = 1")


def fill(feed: Feeder, ports: int) -> None:
    """Until hours are being deleted, which is when every tier has its share."""
    feed("open", "interval 3600", f"ports {ports} 4", f"busy 0-{ports - 1} 1", "sweep")
    while feed.rows("SELECT min(id) FROM sweeps") == [(1,)]:
        feed(f"add 0-{ports // 20} symbol_errors 1", "sweep")
    feed("close")


def under_released_manager(run: Run, feed: Feeder, max_size: int) -> Iterator[Figure]:
    release = Installation.of_release("0.1.0")
    installed = Installation(shutil.copytree(release.prefix, run.folder / "mixed", symlinks=True))
    shutil.copy(run.installation.lib / "ibpm/sqlite.so", installed.lib / "ibpm")
    keys = {"sqlite.path": feed.database, "sqlite.max_size": max_size, "interval": "200ms",
            **{f"sqlite.keep_{tier}": "1y" for tier in ("sweeps", "minutes", "hours")}}
    with (Simulator(fat_tree().write(run.folder / "fabric.topo"), run.folder / "sim") as simulator,
          SubnetManager(simulator, run.folder / "sm", installation=installed,
                        keys=keys) as manager):
        start = time.perf_counter()
        manager.start(wait=False)
        manager.wait_for(lambda: feed.rows("PRAGMA user_version") == [(2,)], "the migration")
        yield Figure("from OpenSM's start until it is migrated", time.perf_counter() - start, "s",
                     10)
        manager.wait_until_swept()
        manager.wait_for(lambda: feed.rows("SELECT count(*) < 100 FROM current_rates"
                                           " HAVING count(*)") == [(1,)], "a stored sweep")
        plugin = manager.plugins()["sqlite"]
        if plugin["fault"]:
            raise HarnessError(plugin["fault"])
        yield Figure("restarts of the plugin", plugin["restarts"], "", 0)
        yield Figure("sweeps that overran", manager.status()["overruns"], "", 0)


def full_file(run: Run) -> Iterator[Figure]:
    """Migrates 3 GB of 70,000 ports at their size limit, and goes on in that file."""
    ports = 2000 if run.quick else 70000
    keys = {"max_size": 56000 * ports,
            **{f"keep_{tier}": 365 * 86400 * 10**9 for tier in ("sweeps", "minutes", "hours")}}
    with Feeder(Installation.of_release("0.1.0"), run.folder / "ibpm.db", keys) as old:
        fill(old, ports)
    size, before = old.database.stat().st_size, old.rows(SUMS)
    yield Figure("the file of version 1", size / 1e9, "GB")
    yield from under_released_manager(run, old, keys["max_size"])
    if old.rows(SUMS) != before:
        raise HarnessError("the migration changed a port's sums")
    with Feeder(run.installation, old.database, keys) as feed:
        feed("open", "interval 3600", f"step {time.time() - START}", f"ports {ports} 4",
             f"busy 0-{ports - 1} 1", "sweep 100")
        if feed.fault:
            raise HarnessError(feed.fault)
        yield Figure("a hundred more sweeps: the longest commit or pruning",
                     max(max(t.commit, t.flush) for t in feed.timings), "s", 5)
        yield Figure("  the file then, over its old size", feed.database.stat().st_size / size,
                     "times")
