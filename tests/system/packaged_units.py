# SPDX-License-Identifier: BSD-2-Clause
"""The packages' units under the real systemd, in a container. scripts/check-packages runs this."""
import csv
import json
import re
import shutil
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from debs import CONFIG, DEBS, DPKG, PACKAGES, RELEASES
from sim import wait_for
from sim.network import network_of
from sim.process import PATIENCE, read_text
from sim.snmp import ROOT, Snmpd
from sim.systemd import Systemd

UNITS = ("ibpmd", "ibpm-serve")
LOG = "/run/units.log"


@pytest.fixture(autouse=True)
def systemd(folder):
    """Without ibpm. All that the test starts is in its network, so the default ports are free."""
    with Systemd(folder / "container") as container, network_of(container.pid):
        # Images for containers have this, to keep packages from starting or stopping services.
        container.run("rm", "-f", "/usr/sbin/policy-rc.d")
        container.run(*DPKG, "--purge", *PACKAGES)
        for unit in UNITS:
            add_settings(container, unit, "log", f"StandardOutput=append:{LOG}")
        yield container
        print(read_text(container.path(LOG)))


@pytest.fixture
def fabric(systemd, simulator, new_manager):
    """OpenSM runs without ibpm, and ibpmd.service will find itself on a simulated host."""
    new_manager(options={"event_plugin_name": None}).start(wait=False).wait_for_log("SUBNET UP")
    variables = simulator.run_tool("env", host=simulator.topology.hosts()[1]).splitlines()
    # The simulator's library writes to the working folder.
    add_settings(systemd, "ibpmd", "simulator", "WorkingDirectory=/tmp",
                 *(f"Environment={line}" for line in variables if not line.startswith("PATH=")))
    return simulator


def add_settings(systemd, unit, name, *lines):
    folder = systemd.path(f"/etc/systemd/system/{unit}.service.d")
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.conf").write_text("\n".join(["[Service]", *lines, ""]))
    systemd.run("systemctl", "daemon-reload")


def install(systemd, debs):
    copies = [Path("/run", deb.name) for deb in debs]
    for deb, copy in zip(debs, copies):
        shutil.copy(deb, systemd.path(copy))
    systemd.run(*DPKG, "--install", *copies)


def configure(systemd, *lines):
    systemd.path(CONFIG).write_text("\n".join([*lines, ""]))


def ibpm(systemd, *words):
    return json.loads(systemd.run("ibpm", *words, "--format", "json"))


def sweep(systemd):
    wait_for(lambda: systemd.try_run("ibpm", "sweep").returncode == 0, "a sweep")


def states(systemd):
    return [systemd.show(unit, "ActiveState") for unit in UNITS]


def fetch(address):
    def attempt():
        try:
            with build_opener(ProxyHandler({})).open(address, timeout=PATIENCE) as reply:
                return reply.read().decode()
        except OSError as error:
            if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
                raise
            return None

    return wait_for(attempt, address)


def errors_on_the_dashboard():
    return [row["increase"] for row in json.loads(fetch("http://127.0.0.1:9316/api/errors"))]


def count_errors(systemd, fabric, errors):
    fabric.raise_counter(fabric.topology.port("n03 HCA-1"), "symbol_errors", errors)
    sweep(systemd)


def test_the_units_start_reload_and_stop(systemd, fabric):
    install(systemd, DEBS)
    assert states(systemd) == ["inactive", "inactive"]
    configure(systemd, "interval 1d")
    # With Type=notify this fails unless ibpmd says that it is ready.
    systemd.run("systemctl", "enable", "--now", "ibpmd")
    assert systemd.show("ibpmd", "Type") == "notify"
    sweep(systemd)
    assert len(ibpm(systemd, "dump")) == len(fabric.topology.links)
    count_errors(systemd, fabric, 3)
    systemd.run("systemctl", "enable", "--now", "ibpm-serve")
    assert errors_on_the_dashboard() == [3]
    assert "Dygraph" in fetch("http://127.0.0.1:9316/dygraph.js")

    pid, epoch = systemd.show("ibpmd", "MainPID"), ibpm(systemd, "status")["epoch"]
    configure(systemd, "interval 1d", "plugins sqlite,text")
    systemd.run("systemctl", "reload", "ibpmd")
    wait_for(lambda: sweep(systemd) or systemd.path("/run/ibpm/totals.txt").exists(), "the reload")
    assert systemd.show("ibpmd", "MainPID") == pid

    systemd.run("systemctl", "kill", "--kill-whom=main", "--signal=KILL", "ibpmd")
    wait_for(lambda: systemd.show("ibpmd", "SubState") == "auto-restart"
             or systemd.show("ibpmd", "NRestarts") == "1", "systemd to restart it")
    systemd.run("systemctl", "restart", "ibpmd")
    count_errors(systemd, fabric, 2)
    assert ibpm(systemd, "status")["epoch"] == epoch

    systemd.run("systemctl", "stop", *UNITS)
    assert [(systemd.show(unit, "Result"), systemd.show(unit, "ExecMainStatus"))
            for unit in UNITS] == [("success", "0")] * 2
    # The dashboard may write nothing, and must read a database that no manager has open.
    systemd.run("systemctl", "start", "ibpm-serve")
    assert errors_on_the_dashboard() == [5]
    systemd.run("systemctl", "start", "ibpmd")
    count_errors(systemd, fabric, 1)
    assert errors_on_the_dashboard() == [6]

    configure(systemd, "interval never")
    assert systemd.try_run("systemctl", "restart", "ibpmd").returncode != 0
    assert re.search("interval.*never", systemd.path(LOG).read_text())


def test_the_sandbox_lets_every_plugin_work_and_no_more(systemd, fabric):
    install(systemd, DEBS)
    systemd.run("mkdir", "/srv/ibpm", "/srv/other")
    add_settings(systemd, "ibpmd", "shared", "ReadWritePaths=/srv/ibpm")
    program = systemd.path("/etc/ibpm/notify")
    program.write_text("#!/bin/sh\ncat >/srv/ibpm/told\n")
    program.chmod(0o755)
    systemd.path("/srv/ibpm").chmod(0o777)
    snmpd = Snmpd(systemd.path("/srv/snmpd"))
    snmpd.start()
    try:
        configure(systemd, "interval 1d", "shared_dir /srv/ibpm/shared",
                  "plugins qmap,sqlite,text,prometheus,snmp,notify", "notify.exec /etc/ibpm/notify",
                  "prometheus.listen 127.0.0.1:915", "snmp.agentx /srv/snmpd/agentx")
        systemd.run("systemctl", "start", "ibpmd")
        sweep(systemd)
        count_errors(systemd, fabric, 500)
        assert re.search(r'symbol_error_total\{.*"n03 HCA-1".*\} 500\b',
                         fetch("http://127.0.0.1:915/metrics"))
        wait_for(lambda: 500 in snmpd.walk(ROOT).values(), "the count in SNMP")
        wait_for(lambda: sweep(systemd) or "n03" in read_text(systemd.path("/srv/ibpm/told")),
                 "a notification")
        wait_for(systemd.path("/srv/ibpm/shared/incidents").exists, "the shared incidents")
        status = ibpm(systemd, "status")
    finally:
        snmpd.stop()
    plugins = {plugin["name"]: plugin for plugin in status["plugins"]}
    assert status["faults"] == []
    assert {(plugin["state"], plugin["fault"]) for plugin in plugins.values()} == {
        ("running", None)}
    assert systemd.run("stat", "-c", "%U", f"/proc/{plugins['prometheus']['pid']}/task") == "ibpm\n"

    configure(systemd, "state_dir /srv/other")
    systemd.run("systemctl", "restart", "ibpmd")
    wait_for(lambda: "Read-only file system" in systemd.path(LOG).read_text(), "the refusal")
    assert list(systemd.path("/srv/other").iterdir()) == []


def test_slurms_scripts_work_with_their_defaults(systemd, fabric):
    """Set up by the manual's own commands."""
    install(systemd, DEBS)
    systemd.run("systemctl", "start", "ibpmd")
    sweep(systemd)
    # Unpacked again, since dpkg may be set up to install no documentation.
    systemd.run("sh", "-c", "dpkg --fsys-tarfile /run/ibpm_*.deb | tar -xC / ./usr/share/doc/ibpm")
    page = systemd.path("/usr/share/doc/ibpm/docs/windows.md").read_text()
    systemd.run("sh", "-ec", "\n".join(re.findall(r"^    ((?:cp|install) .*)", page, re.M)))

    def run_script(name):
        systemd.run("setpriv", "--reuid=slurm", "--regid=slurm", "--clear-groups", "env", "-i",
                    "SLURM_JOB_ID=17", "SLURM_JOB_NODELIST=n[02-03]", f"/etc/slurm/{name}")

    run_script("ibpm-prolog")
    count_errors(systemd, fabric, 3)
    run_script("ibpm-epilog")
    report = systemd.path("/var/log/slurm/ibpm-17.csv").read_text().splitlines()
    assert [row["symbol_errors"] for row in csv.DictReader(report)] == ["0", "3"]
    assert ibpm(systemd, "mark", "list") == []


@pytest.mark.parametrize("release", sorted(RELEASES))
def test_an_upgrade_restarts_the_running_units_and_a_purge_stops_them(systemd, fabric, release):
    def pids():
        return {systemd.show(unit, "MainPID") for unit in UNITS}

    install(systemd, RELEASES[release])
    systemd.run("systemctl", "enable", "--now", "ibpmd")
    sweep(systemd)
    count_errors(systemd, fabric, 3)
    systemd.run("systemctl", "start", "ibpm-serve")
    assert errors_on_the_dashboard() == [3]
    epoch, before = ibpm(systemd, "status")["epoch"], pids()

    install(systemd, DEBS)
    assert states(systemd) == ["active", "active"] and not pids() & before
    count_errors(systemd, fabric, 2)
    assert (errors_on_the_dashboard(), ibpm(systemd, "status")["epoch"]) == ([5], epoch)
    assert [systemd.show(unit, "UnitFileState") for unit in UNITS] == ["enabled", "disabled"]

    systemd.run(*DPKG, "--purge", *PACKAGES)
    assert states(systemd) == ["inactive", "inactive"]
    assert list(systemd.path("/etc/systemd/system").glob("*.wants/*")) == []
    assert systemd.path("/var/lib/ibpm/ibpm.db").exists()
