# SPDX-License-Identifier: BSD-2-Clause
"""The two steps of an upgrade: the files change under a running OpenSM, and later it restarts."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from mib import Mib
from sim import Installation
from sim.metrics import Endpoint
from sim.snmp import Snmpd

from .trouble import GB, about, cause_trouble, pull_cable, pulled_hosts

ISOLATED = ("sqlite", "prometheus", "snmp")
IN_PROCESS = ("text", "qmap")


@pytest.fixture
def host(simulator):
    return simulator.topology.port("n02 HCA-1")


@pytest.fixture
def endpoint():
    with Endpoint() as reserved:
        yield reserved


@pytest.fixture
def snmpd(folder):
    daemon = Snmpd(folder / "snmpd")
    daemon.start()
    yield daemon
    daemon.stop()


def replace_files(installed, new):
    """As dpkg does it: a running program keeps its old file, which loses its name."""
    shutil.rmtree(installed.prefix)
    shutil.copytree(new.prefix, installed.prefix, symlinks=True)


def replaced_files(pid):
    """The names of the files that a process still runs from, though they have been replaced.

    Only code counts: ASan maps each library's debug information, and never lets go of it.
    """
    return {Path(line.split()[-2]).name
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
            if " r-xp " in line and "/installed/" in line and line.endswith("(deleted)")}


def reload_with(manager, plugins):
    manager.keys["plugins"] = ",".join(plugins)
    manager.write_options()
    manager.ibpm("reload")


def error_rises(manager):
    return [row["increase"] for row in manager.sql(
        "SELECT increase FROM port_errors WHERE counter = 'symbol_errors' ORDER BY time")]


def test_an_old_manager_runs_the_new_plugins(simulator, endpoint, snmpd, new_manager, installation,
                                             release, folder, host):
    def is_running_again(name):
        plugin = manager.plugins()[name]
        return plugin["state"] == "running" and plugin["restarts"] and not plugin["fault"]

    installed = Installation(shutil.copytree(release.prefix, folder / "installed", symlinks=True))
    # The new plugins may need a sanitizer's runtime, which only a starting process can load.
    installed.sanitizer_preloads = installation.sanitizer_preloads
    manager = new_manager(keys={"plugins": ",".join(ISOLATED + IN_PROCESS),
                                "prometheus.listen": endpoint.address, "snmp.agentx": snmpd.agentx})
    manager.installation = installed
    cause_trouble(simulator, manager.start())
    epoch = manager.status()["epoch"]

    replace_files(installed, installation)
    for name in ISOLATED:
        pid = manager.plugins()[name]["pid"]
        assert replaced_files(pid) == {"ibpm-plugin-host", f"{name}.so"}
        os.kill(pid, signal.SIGTERM)
    for name in ISOLATED:
        manager.wait_for(lambda: is_running_again(name), f"a new child for {name}")
        assert replaced_files(manager.plugins()[name]["pid"]) == set()
    reload_with(manager, ISOLATED)
    reload_with(manager, ISOLATED + IN_PROCESS)
    manager.sweep()
    assert replaced_files(manager.process.pid) == {"libibpm.so"}

    simulator.set_counter(host, "symbol_errors", 105)
    pull_cable(simulator, manager, "n06 HCA-1")
    assert manager.status()["epoch"] == epoch
    assert {(row["state"], row["fault"]) for row in manager.plugins().values()} == {
        ("running", None)}

    assert error_rises(manager) == [100, 5]
    assert pulled_hosts(manager) == ["n03 HCA-1", "n06 HCA-1"]
    assert manager.sql("SELECT * FROM events WHERE type = 'gap'") == []

    page = endpoint.scrape()
    assert page.value("infiniband_hca_port_symbol_error_total", hca="n02 HCA-1") == 105
    assert page.value("ibpm_events_total", type="link_down") == 1

    assert snmpd.get(Mib(release).oid("ibpmSymbolErrors", host)) == 105

    heading, *lines = (manager.run_dir / "totals.txt").read_text().splitlines()
    column = heading.split().index("symbol_errors")
    assert [line.split()[column] for line in lines if line.endswith("n02 HCA-1")] == ["105"]

    in_qmap = manager.json("db", "qmap", "dump")
    assert sum(row["symbol_errors"] for row in in_qmap["ports"]) == 105
    assert ["n06 HCA-1" in event["message"] for event in in_qmap["events"]
            if event["type"] == "link_down"] == [True]


@pytest.mark.parametrize("end", ["stop", "kill", "kill-at-a-clear"])
def test_a_new_manager_goes_on_where_the_old_one_ended(simulator, new_manager, attach_faults,
                                                       installation, release, host, end):
    manager = new_manager()
    manager.installation = release
    set_fault = attach_faults(manager)
    cause_trouble(simulator, manager.start())
    epoch, mutes = manager.status()["epoch"], manager.json("mute")

    # A counter that is this full is cleared, so the hardware no longer has its total.
    simulator.set_counter(host, "symbol_errors", 60000)
    if end == "kill-at-a-clear":
        # Then only the journal in run_dir has it.
        set_fault("killed after the Set")
        manager.try_ibpm("sweep")
        assert manager.process.wait() == -signal.SIGKILL
        assert (manager.run_dir / "journal").stat().st_size > 0
        set_fault("")
    else:
        manager.sweep()
    if end == "stop":
        manager.stop()
    else:
        manager.kill()

    simulator.set_counters(host, symbol_errors=5, xmit_bytes=7 * GB)
    manager.installation = installation
    status = manager.start().status()
    assert (status["epoch"], status["faults"]) == (epoch, [])
    assert not [*manager.folder.rglob("*.damaged*")]
    totals = manager.dump()[host]
    assert totals["symbol_errors"] == 60005 and totals["xmit_bytes"] in about(7 * GB)
    assert [{field: row[field] for field in mutes[0]} for row in manager.json("mute")] == mutes

    manager.ibpm("mark", "stop", "open")
    for window, errors, sent in ("closed", 100, 4 * GB), ("open", 59905, 3 * GB):
        (row,) = manager.json("mark", "report", window)["rows"]
        assert row["symbol_errors"] == errors and row["xmit_bytes"] in about(sent)

    assert manager.plugins()["sqlite"]["fault"] is None
    assert sum(error_rises(manager)) == 60005
    (row,) = manager.sql("SELECT sum(xmit_bytes) AS sent FROM port_rates WHERE guid = ?", host.guid)
    assert row["sent"] in about(7 * GB)
    assert pulled_hosts(manager) == ["n03 HCA-1"]
