# SPDX-License-Identifier: BSD-2-Clause
"""Whenever the sqlite plugin's child dies, each event is stored exactly once."""
import os
import random
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest


@pytest.fixture
def manager(new_manager, probe, compile_c):
    manager = new_manager(keys={"plugins": f"sqlite,{probe}"})
    manager.preloads.append(compile_c("interpose/die_at.c", "die_at.so"))
    manager.environment["DIE_AT_FOLDER"] = str(manager.folder)
    return manager.start()


def post(manager, *texts):
    for text in texts:
        manager.ibpm("db", "probe", "post", text)


def stored(manager):
    """The custom events and gaps, once nothing is on its way any more."""
    manager.wait_for(lambda: manager.plugins()["sqlite"]["queued"] == 0)
    return [row["message"] for row in manager.sql(
        "SELECT message FROM events WHERE type IN ('custom', 'gap') ORDER BY id")]


def kill_child(manager):
    pid = manager.plugins()["sqlite"]["pid"]
    os.kill(pid, signal.SIGKILL)
    manager.try_ibpm("db", "probe", "post", f"after {pid}")
    manager.wait_for(lambda: manager.plugins()["sqlite"]["pid"] not in (None, pid))
    return f"after {pid}"


@contextmanager
def locked(manager):
    with closing(sqlite3.connect(manager.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_killed_with_events_that_it_could_not_write(manager):
    with locked(manager):
        post(manager, "one", "two")
        manager.wait_for(lambda: "locked" in (manager.plugins()["sqlite"]["fault"] or ""))
        last = kill_child(manager)
    assert stored(manager) == ["one", "two", last]


def test_killed_between_its_commit_and_its_acknowledgement(manager):
    assert stored(manager) == []
    (manager.folder / "die-at-acknowledgement").touch()
    post(manager, "one")
    manager.wait_for(lambda: manager.plugins()["sqlite"]["restarts"] == 1)
    post(manager, "two")
    assert stored(manager) == ["one", "two"]


def test_reloaded_with_events_that_it_could_not_write(manager):
    with locked(manager):
        post(manager, "one")
        manager.keys["sqlite.keep_sweeps"] = "1h"
        manager.write_options()
        manager.ibpm("reload")
        post(manager, "two")
        manager.wait_for(lambda: manager.plugins()["sqlite"]["pid"])
    assert stored(manager) == ["one", "two"]


@pytest.mark.slow
def test_killed_at_random_moments_of_a_flood(manager):
    chance = random.Random(1)
    posted = 0
    for _ in range(20):
        count = chance.randrange(1, 8000)
        manager.ibpm("db", "probe", "flood", str(count))
        kill_child(manager)
        posted += count + 1
        assert len(stored(manager)) == posted
        manager.sweep()
