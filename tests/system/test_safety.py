# SPDX-License-Identifier: BSD-2-Clause
"""The guards that keep the tests and the demo away from a real fabric."""
import os

import pytest

from sim import HarnessError, shim
from sim.installation import SOURCE
from sim.process import run


@pytest.mark.parametrize("content", [None, "not a library"], ids=["missing", "unloadable"])
def test_nothing_starts_without_a_working_shim(simulator, folder, monkeypatch, content):
    monkeypatch.setattr(shim, "LIBRARY", folder / "libumad2sim.so")
    if content:
        shim.LIBRARY.write_text(content)
    with pytest.raises(HarnessError, match="real hardware"):
        simulator.run_tool("touch", str(folder / "started"))
    assert not (folder / "started").exists()


@pytest.fixture
def install_deps(folder):
    """Runs it against stand-ins for the package tools, on a host that has opensm."""
    def run_with(missing, plan):
        stand_ins = {
            "dpkg-query": f'case "$*" in *" {missing}") exit 1 ;; esac; printf installed',
            "apt-get": f'echo "$*" >>{folder}/calls; case "$*" in *" -s "*) echo "{plan}" ;; esac',
            "sudo": 'exec "$@"',
        }
        for name, body in stand_ins.items():
            (folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / name).chmod(0o755)
        (folder / "calls").touch()
        done = run([SOURCE / "scripts/install-deps"], env={"PATH": f"{folder}:{os.defpath}"})
        calls = (folder / "calls").read_text().splitlines()
        return done, [call for call in calls if call.startswith("install -y")]

    return run_with


def test_install_deps_adds_only_what_is_missing(install_deps):
    done, (call,) = install_deps("sqlite3", "Inst sqlite3 (3.40)")
    assert done.returncode == 0
    assert [word for word in call.split()[1:] if not word.startswith("-")] == ["sqlite3"]


def test_install_deps_never_upgrades_an_installed_opensm(install_deps):
    done, installs = install_deps("libopensm-dev", "Inst libopensm9 [3.3.23-1] (3.3.23-2)")
    assert (done.returncode, installs) == (1, [])
    assert "libopensm9" in done.stderr


def test_install_deps_never_upgrades_an_installed_snmpd(install_deps):
    done, installs = install_deps("libsnmp-dev", "Inst snmpd [5.9.3-1] (5.9.3-2)")
    assert (done.returncode, installs) == (1, [])
    assert "snmpd" in done.stderr
