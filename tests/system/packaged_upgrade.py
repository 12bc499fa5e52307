# SPDX-License-Identifier: BSD-2-Clause
"""From a release's Debian packages to the new ones, under a running OpenSM. It ends with a purge,
so only scripts/check-packages runs this file, as root, and last."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from compatibility.trouble import GB, about, cause_trouble, pulled_hosts
from debs import CONFIG, DEBS, HISTORY, PACKAGES, RELEASES, dpkg, field
from sim.process import run

PAST = ("events", "port_errors", "port_rates", "sweeps")


def require_rows(manager, views):
    for view, rows in views.items():
        now = manager.sql(f"SELECT {', '.join(rows[0])} FROM {view}")
        assert [row for row in rows if row not in now] == [], view


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_history_is_whole_after_an_upgrade_and_a_purge(new_manager, simulator, installation,
                                                       release):
    host = simulator.topology.port("n02 HCA-1")

    def count(errors):
        simulator.raise_counter(host, "symbol_errors", errors)
        manager.sweep()

    dpkg("--purge", *PACKAGES)
    shutil.rmtree(HISTORY, ignore_errors=True)
    dpkg("--install", *RELEASES[release])
    old_version, old_command = field("ibpm", "Version"), installation.command.read_bytes()
    edited = CONFIG.read_text() + "plugins qmap,sqlite\n"
    CONFIG.write_text(edited)
    manager = new_manager(keys={"state_dir": HISTORY, "config": CONFIG})
    manager.database = HISTORY / "ibpm.db"
    cause_trouble(simulator, manager.start())
    past = {view: manager.sql(f"SELECT * FROM {view}") for view in PAST}
    epoch, mutes = manager.status()["epoch"], manager.json("mute")

    # The two versions may be equal. dpkg then takes the same steps, and the files tell them apart.
    dpkg("--install", *DEBS)
    assert run(["dpkg", "--compare-versions", field("ibpm", "Version"), "ge",
                old_version]).returncode == 0
    assert installation.command.read_bytes() != old_command
    assert "libibpm.so (deleted)" in Path(f"/proc/{manager.process.pid}/maps").read_text()
    assert CONFIG.read_text() == edited
    count(1)
    assert [row["increase"] for row in manager.json("errors", "n02")] == [101, 7]

    # The old manager starts the new package's child, which migrates the database.
    os.kill(manager.plugins()["sqlite"]["pid"], signal.SIGTERM)
    manager.wait_for(lambda: (plugin := manager.plugins()["sqlite"])["restarts"]
                     and plugin["state"] == "running", "the new child")
    count(2)

    manager.stop()
    manager.start()
    count(3)
    assert (manager.status()["epoch"], manager.status()["faults"]) == (epoch, [])
    assert [{name: row[name] for name in mutes[0]} for row in manager.json("mute")] == mutes
    manager.ibpm("mark", "stop", "open")
    assert [manager.json("mark", "report", window)["rows"][0]["symbol_errors"]
            for window in ("closed", "open")] == [100, 6]

    # With the command gone, only the manager's own timer can start a sweep.
    manager.keys["interval"] = "200ms"
    manager.write_options()
    manager.ibpm("reload")
    dpkg("--purge", *PACKAGES)
    assert not installation.command.exists() and not CONFIG.exists()
    simulator.raise_counter(host, "symbol_errors", 4)
    manager.wait_for(lambda: manager.sql("SELECT * FROM port_totals WHERE symbol_errors = 110"),
                     "a sweep after the purge")
    manager.stop()

    require_rows(manager, past)
    assert [row["increase"] for row in manager.sql(
        "SELECT increase FROM port_errors WHERE counter = 'symbol_errors' ORDER BY time")] == [
            100, 1, 2, 3, 4]
    (row,) = manager.sql("SELECT sum(xmit_bytes) AS sent FROM port_rates WHERE guid = ?", host.guid)
    assert row["sent"] in about(6 * GB)
    assert pulled_hosts(manager) == ["n03 HCA-1"]
    assert manager.sql("SELECT * FROM events WHERE type = 'gap'") == []
    assert manager.sql("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
