# SPDX-License-Identifier: BSD-2-Clause
"""The installed Debian packages. The last test purges them, so only scripts/check-packages runs
this file, as root, with the folder of the *.deb files in IBPM_PACKAGED."""
import ctypes
import json
import os
import pwd
import re
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sim.dashboard import Dashboard
from sim.process import PATH, PATIENCE, output_of, run
from test_docs import require_whole_manual

DEBS = sorted(Path(os.environ["IBPM_PACKAGED"]).glob("*.deb"))
HISTORY = Path("/var/lib/ibpm")
CONFIG = Path("/etc/ibpm/ibpm.conf")
PR_CAPBSET_DROP = 24


def dpkg(*words):
    return output_of(["dpkg", *words], env={"PATH": PATH}, timeout=300)


def field(package, name):
    return output_of(["dpkg-query", "-W", "-f", f"${{{name}}}", package])


def test_the_packages_have_the_version_of_the_source():
    assert field("ibpm", "Version") == output_of(["pkg-config", "--modversion", "ibpm"]).strip()


@pytest.mark.parametrize("version, allowed", [
    ("{}-1", True), ("{}-99+b1", True), ("{}~rc1-1", False), ("{}.1-1", False), ("{}0-1", False)])
def test_the_plugin_depends_on_one_upstream_version_of_opensm(version, allowed):
    version = version.format(field("opensm", "source:Upstream-Version"))
    bounds = [need.strip(" )").partition("(")[2].split()
              for need in field("ibpm-opensm", "Depends").split(",") if need.split()[0] == "opensm"]
    assert allowed == all(run(["dpkg", "--compare-versions", version, *bound]).returncode == 0
                          for bound in bounds)


def test_the_package_has_the_whole_manual(folder):
    # Unpacked here, since dpkg may be set up to install no documentation.
    dpkg("--extract", *(deb for deb in DEBS if deb.name.startswith("ibpm_")), folder)
    require_whole_manual(folder / "usr/share/doc/ibpm")


def test_a_program_links_with_the_reader(folder):
    source = folder / "main.c"
    source.write_text("#include <ibpm/reader.h>\n"
                      "int main(void) { void *volatile used = ibpm_reader_open; return !used; }\n")
    flags = output_of(["pkg-config", "--cflags", "--libs", "ibpm-reader"]).split()
    output_of(["cc", source, "-o", folder / "main", *flags])
    output_of([folder / "main"])


def test_the_ibpm_user_serves_the_dashboard(manager, installation, folder):
    user = pwd.getpwnam("ibpm")
    with Dashboard(installation, manager.database, folder, user=user.pw_uid, group=user.pw_gid,
                   extra_groups=[]) as dashboard:
        assert dashboard.api("status")[0]["ports"] == len(manager.dump())
        assert dashboard.request("/dygraph.js").status == 200


def keep_only(capabilities):
    """Limits the programs that this thread starts, as CapabilityBoundingSet= does."""
    header = Path("/usr/include/linux/capability.h").read_text()
    numbers = dict(re.findall(r"^#define (CAP_\w+)\s+(\d+)$", header, re.M))
    for name, number in numbers.items():
        if name not in capabilities:
            ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, int(number), 0, 0, 0)
    return sum(1 << int(numbers[name]) for name in capabilities)


def test_ibpmd_works_with_the_command_and_capabilities_of_its_unit(new_manager, simulator,
                                                                   installation, folder):
    unit = dict(re.findall(r"^(\w+)=(.*)", Path("/lib/systemd/system/ibpmd.service").read_text(),
                           re.M))
    program, *words = unit["ExecStart"].split()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        listen = "%s:%d" % spare.getsockname()
    for option in (f"run_dir={folder}/run", f"state_dir={folder}/state", "interval=200ms",
                   "plugins=qmap,sqlite,prometheus", f"prometheus.listen={listen}"):
        words += ["-o", option]
    opensm = new_manager(options={"event_plugin_name": None}).start(wait=False)
    opensm.wait_for_log("SUBNET UP")

    def ibpm(*words):
        return installation.run(folder / "run", *words)

    with ThreadPoolExecutor(1) as thread:
        allowed = thread.submit(keep_only, unit["CapabilityBoundingSet"].split()).result()
        daemon = thread.submit(simulator.spawn_client, program, words,
                               simulator.topology.hosts()[1], {}, [], cwd=folder).result()
        opensm.wait_for(lambda: ibpm("sweep").returncode == 0, "ibpmd's first sweep")
        assert f"CapEff:\t{allowed:016x}" in Path(f"/proc/{daemon.pid}/status").read_text()
        assert len(json.loads(ibpm("dump", "--format", "json").stdout)) == len(
            simulator.topology.links)
        plugins = {plugin["name"]: plugin for plugin
                   in json.loads(ibpm("status", "--format", "json").stdout)["plugins"]}
        assert {plugin["state"] for plugin in plugins.values()} == {"running"}
        child = Path(f"/proc/{plugins['prometheus']['pid']}/status").read_text()
        assert f"Uid:\t{pwd.getpwnam('ibpm').pw_uid}\t" in child
        daemon.terminate()
        assert daemon.wait(PATIENCE) == 0


def test_opensm_sweeps_through_an_upgrade_and_a_purge_keeps_the_history(new_manager, simulator):
    manager = new_manager(keys={"state_dir": HISTORY, "config": CONFIG, "interval": "200ms"})
    manager.database = HISTORY / "ibpm.db"
    manager.start()

    def is_recorded(errors):
        return manager.sql("SELECT * FROM port_totals WHERE symbol_errors = ?", errors)

    def count(errors):
        simulator.set_counter(simulator.topology.port("n03 HCA-1"), "symbol_errors", errors)
        manager.wait_for(lambda: is_recorded(errors), f"{errors} errors in the database")

    count(3)
    edited = CONFIG.read_text() + "plugins qmap,sqlite\n"
    CONFIG.write_text(edited)
    dpkg("--install", *DEBS)
    assert "libibpm.so (deleted)" in Path(f"/proc/{manager.process.pid}/maps").read_text()
    assert CONFIG.read_text() == edited
    count(5)

    # The plugin that OpenSM still holds starts the new package's child.
    os.kill(manager.plugins()["sqlite"]["pid"], signal.SIGTERM)
    manager.wait_for(lambda: manager.plugins()["sqlite"]["restarts"])
    count(7)

    dpkg("--purge", *(deb.name.partition("_")[0] for deb in DEBS))
    assert not manager.installation.command.exists() and not CONFIG.exists()
    count(9)
    manager.stop()
    assert is_recorded(9)
    assert [row["increase"] for row in manager.sql(
        "SELECT increase FROM port_errors ORDER BY time")] == [3, 2, 2, 2]
