# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm backup` and `restore`, and questions to a copy."""
import fcntl
import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from feeder import Feeder, query
from sim.installation import SANITIZER_ENVIRONMENT
from sim.process import PATIENCE, spawn, wait_for

HOST = "n02 HCA-1"


@contextmanager
def held_backup(installation, folder, database, to):
    """Its first line of progress waits for a full pipe, within its read of the database."""
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    with spawn([installation.command, "backup", to, "--run-dir", folder, "--state-dir", folder,
                "--db", database], env=SANITIZER_ENVIRONMENT, stdout=subprocess.DEVNULL,
               stderr=writing) as process, open(reading, "rb") as output:
        os.close(writing)
        try:
            wait_for((to / ".unfinished/ibpm.db").exists, "the backup to begin")
            yield process, output
        finally:
            process.kill()


def sweeps(database):
    return query(database, "SELECT max(id) AS n FROM sweeps")[0]["n"]


def test_a_backup_finishes_while_sweeps_go_on_past_the_wals_cap(installation, new_manager, folder):
    manager = new_manager(keys={"sqlite.max_size": "4M"}).start()
    before = sweeps(manager.database)
    skipped = manager.status()["sweeps"] - before  # while the plugin was starting
    wal = manager.database.with_name("ibpm.db-wal")
    with held_backup(installation, folder, manager.database, folder / "copy") as (backup, output):
        manager.sweep_until(lambda: wal.stat().st_size > 2 * (4 << 20) // 8)
        assert b"100 %" in output.read() and backup.wait(PATIENCE) == 0
    manager.sweep_until(lambda: wal.stat().st_size <= (4 << 20) // 8)
    assert sweeps(manager.database) == manager.status()["sweeps"] - skipped > before + 1
    assert manager.sql("SELECT * FROM events WHERE type = 'gap'") == []
    assert sweeps(folder / "copy/ibpm.db") == before
    assert query(folder / "copy/ibpm.db", "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert not list((folder / "copy").glob("ibpm.db-*"))


@pytest.fixture
def stored(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 64", "busy 0-63 2", "sweep 3")
    return folder / "ibpm.db"


def test_an_interrupted_backup_leaves_nothing(installation, folder, stored):
    to = folder / "copy"
    with held_backup(installation, folder, stored, to) as (backup, output):
        done = installation.run(folder, "backup", to, "--state-dir", folder)
        assert done.returncode == 3 and "another backup" in done.stderr
        backup.send_signal(signal.SIGTERM)
        assert b"no backup was made" in output.read() and backup.wait(PATIENCE) == 3
    assert not to.exists()

    with held_backup(installation, folder, stored, to):
        pass  # killed
    done = installation.run(folder, "restore", to, "--state-dir", folder / "state")
    assert done.returncode == 3 and "not a whole backup" in done.stderr
    assert installation.run(folder, "backup", to, "--state-dir", folder).returncode == 0
    done = installation.run(folder, "backup", to, "--state-dir", folder)
    assert done.returncode == 3 and "not empty" in done.stderr and sweeps(to / "ibpm.db") == 3


@pytest.mark.root
def test_a_full_disk_leaves_nothing_half_made(installation, folder, stored, small_disk):
    def fails(*words):
        done = installation.run(folder, *words)
        return done.returncode == 3 and ("full" in done.stderr or "No space" in done.stderr)

    assert not fails("backup", folder / "good", "--state-dir", folder)
    (small_disk / "mutes").write_text("as it was")
    (small_disk / "filler").write_bytes(bytes((4 << 20) - stored.stat().st_size // 2))
    assert fails("backup", small_disk / "copy", "--state-dir", folder)
    assert fails("restore", folder / "good", "--state-dir", small_disk)
    (small_disk / "filler").unlink()
    (folder / "incidents").write_bytes(bytes(4 << 20))  # the database fits, and this does not
    assert fails("backup", small_disk / "copy", "--state-dir", folder)
    assert [path.name for path in small_disk.iterdir() if path.suffix != ".lock"] == ["mutes"]
    assert (small_disk / "mutes").read_text() == "as it was"


def test_a_damaged_backup_is_not_restored(installation, folder, stored):
    installation.run(folder, "backup", folder / "copy", "--state-dir", folder)
    os.truncate(folder / "copy/ibpm.db", stored.stat().st_size // 2)
    done = installation.run(folder, "restore", folder / "copy")
    assert done.returncode == 3 and "nothing was restored" in done.stderr and sweeps(stored) == 3


def told(manager):
    return ([row["name"] for row in manager.json("mark", "list")],
            [(row["node_name"], row["port"]) for row in manager.json("mute")],
            [(row["state"], row["note"]) for row in manager.incidents("n03")
             if row["kind"] == "hosts_down"],
            [row["increase"] for row in manager.json("errors", HOST)])


def test_a_restore_brings_everything_back_and_can_be_taken_back(simulator, new_manager, folder):
    manager = new_manager(keys={"alerts.settle": "10ms"}).start()
    simulator.set_counter(simulator.topology.port(HOST), "symbol_errors", 7)
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    (incident,) = manager.sweep_until(
        lambda: [row for row in manager.incidents() if row["kind"] == "hosts_down"])
    manager.ibpm("ack", str(incident["id"]), "--note", "known")
    manager.ibpm("mute", "leaf02:1", "--for", "1d")
    manager.ibpm("mark", "start", "kept", "n01")
    first = told(manager)
    assert first == (["kept"], [("leaf02", 1)], [("acknowledged", "known")], [7])
    manager.ibpm("backup", folder / "copy")

    manager.ibpm("unack", str(incident["id"]))
    manager.ibpm("unmute", "leaf02:1")
    manager.ibpm("mark", "delete", "kept")
    second = told(manager)
    for words in [(), ("--state-dir", manager.state_dir, "--run-dir", folder)]:
        done = manager.try_ibpm("restore", folder / "copy", *words)
        assert done.returncode == 3 and "running" in done.stderr
    manager.kill()  # which leaves a WAL that is not the backup's

    manager.ibpm("restore", folder / "copy")
    (replaced,) = manager.state_dir.glob("replaced-*")
    assert told(manager.start()) == first
    assert not [row for row in manager.json("events") if "unmuted" in row["message"]]
    manager.stop()
    manager.ibpm("restore", replaced)
    assert told(manager.start()) == second != first
    assert [row for row in manager.json("events") if "unmuted" in row["message"]]


def test_a_copy_gives_its_own_data_or_a_refusal(simulator, manager, folder):
    port, copy = simulator.topology.port(HOST), folder / "copy/ibpm.db"
    simulator.set_counter(port, "symbol_errors", 7)
    manager.sweep()
    then = manager.json("dump")
    manager.ibpm("backup", folder / "copy")
    simulator.set_counter(port, "symbol_errors", 9)
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    manager.sweep_until(lambda: "down" in manager.ibpm("links"))

    for stored, live in zip(manager.json("dump", "--db", copy), then, strict=True):
        assert stored == {**live, "time": pytest.approx(live["time"], abs=1e-5)}
    assert "down" not in manager.ibpm("links", "--db", copy)
    assert "down" in manager.ibpm("links", "--db", manager.database)
    assert json.loads(manager.ibpm("top", HOST, "--db", copy, "--format=json"))[0]["errors"] == 7
    for command in ("dump", "links", "top"):
        done = manager.try_ibpm(command, "--db", folder / "absent.db")
        assert (done.returncode, done.stdout) == (3, "") and "no database" in done.stderr
    for command in ("health", "stat", "alerts", "pause"):
        done = manager.try_ibpm(command, "--db", copy)
        assert (done.returncode, done.stdout) == (2, "") and "running manager" in done.stderr
    manager.ibpm("alerts", "--db", manager.database)


def test_a_restore_of_a_database_elsewhere_is_taken_back(new_manager, folder):
    (folder / "disk").mkdir()
    manager = new_manager(keys={"sqlite.path": folder / "disk/ibpm.db"})
    manager.database = folder / "disk/ibpm.db"
    manager.start().ibpm("backup", folder / "copy")
    manager.sweep()
    assert manager.try_ibpm("congestion", "--db", folder / "absent.db").returncode == 3
    manager.stop()
    sweeps = query(manager.database, "SELECT * FROM sweeps")
    manager.ibpm("restore", folder / "copy")
    assert query(manager.database, "SELECT * FROM sweeps") != sweeps
    manager.ibpm("restore", *manager.state_dir.glob("replaced-*"))
    assert query(manager.database, "SELECT * FROM sweeps") == sweeps
