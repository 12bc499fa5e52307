# SPDX-License-Identifier: BSD-2-Clause
"""What scripts/check-enterprise-linux has built. Only that script runs this file."""
import gzip
import os
import re
import sqlite3
from pathlib import Path

import pytest

from feeder import START, Feeder, query
from feeder.readings import Reading, write_table
from sim.installation import SOURCE
from sim.process import output_of, run
from test_docs import require_whole_manual

OLD_SQLITE = "3.26.0"
UNITS = "ibpmd.service ibpm-serve.service"
PLUGINS = ("notify", "prometheus", "qmap", "snmp", "sqlite", "text")


@pytest.fixture(scope="module")
def packages():
    return {file.name.rsplit("-", 2)[0]: file
            for file in Path(os.environ["IBPM_RPMS"]).glob("*/*.rpm")}


@pytest.fixture(scope="module")
def binaries(installation):
    found = [file for folder in ("bin", "sbin", "lib64")
             for file in (installation.prefix / folder).rglob("*")
             if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
    assert {file.name for file in found} >= {"ibpm", "ibpmd", "ibpm-plugin-host", "libibpm.so",
                                             *(f"{plugin}.so" for plugin in PLUGINS)}
    return found


def ask(package, *words):
    return output_of(["rpm", "--query", "--package", package, *words])


def symbols(file, kind):
    """As NAME, or NAME@VERSION."""
    return output_of(["nm", "--dynamic", f"--{kind}-only", "--just-symbols", file]).split()


def test_all_is_compiled_by_gcc_8(binaries):
    for file in binaries:
        versions = re.findall(r"GCC: \(.*?\) (\d+)", output_of(["readelf", "-p", ".comment", file]))
        assert set(versions) == {"8"}, file


def test_nothing_needs_a_glibc_above_2_28(binaries):
    for file in binaries:
        minors = re.findall(r"\bGLIBC_2\.(\d+)", output_of(["readelf", "--version-info", file]))
        assert max(map(int, minors)) <= 28, file


def test_no_module_leaves_a_function_to_a_newer_glibc(binaries):
    """A module links without what it calls. The symbol then has no version."""
    newer = {symbol.partition("@")[0] for library in ("libc.so.6", "libm.so.6") for symbol
             in symbols(output_of(["cc", f"-print-file-name={library}"]).strip(), "defined")}
    assert "dlopen" in newer
    assert [(file.name, symbol) for file in binaries for symbol in symbols(file, "undefined")
            if symbol in newer] == []


def test_the_product_and_the_tests_run_on_the_old_sqlite(installation, manager):
    assert sqlite3.sqlite_version == OLD_SQLITE
    assert query(manager.database, "SELECT sqlite_version() AS v") == [{"v": OLD_SQLITE}]
    library = os.path.realpath(os.environ["IBPM_SQLITE"])
    maps = Path(f"/proc/{manager.plugins()['sqlite']['pid']}/maps").read_text()
    assert set(re.findall(r"/\S*libsqlite3\S*", maps)) == {library}
    (commands,) = re.findall(r"libsqlite3\S* => (\S+)", output_of(["ldd", installation.command]))
    assert os.path.realpath(commands) == library


@pytest.mark.parametrize("release", [None, *sorted(SOURCE.glob("tests/fixtures/release-*"))],
                         ids=lambda path: path.name if path else "new")
def test_stock_sqlite3_reads_every_view_and_makes_a_copy(installation, folder, release):
    if release:
        (folder / "ibpm.db").write_bytes(gzip.decompress((release / "ibpm.db.gz").read_bytes()))
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 4", "busy 0-3 1", "sweep 2", "add 0 rcv_errors 1", "name 0 renamed",
             "stale 3 1", "event trap info 0 a trap", "sweep 2",
             f"table {write_table(folder / 'table', START + 40, [Reading(0x1000, 1, 'SN')])}")
        output_of(["sqlite3", "-readonly", feed.database, ".backup copy.db"], cwd=folder)
        views = {name: feed.sql(f"SELECT * FROM {name}")
                 for name, in feed.rows("SELECT name FROM sqlite_master WHERE type = 'view'")}
    assert "port_rates" in views
    # The feeder makes no incidents and no ticks.
    assert {name for name, rows in views.items() if not rows} == {"incidents", "port_ticks"}
    assert query(folder / "copy.db", "SELECT * FROM port_rates") == views["port_rates"]


@pytest.mark.parametrize("command", ["doctor", "check-config", "reload"])
def test_the_help_names_the_systems_opensm_conf(installation, folder, command):
    text = installation.run(folder, command, "--help").stdout
    assert set(re.findall(r"/\S*/opensm\.conf", text)) == {"/etc/rdma/opensm.conf"}


def test_rpmlint_finds_nothing(packages):
    done = run(["rpmlint", "--strict", "--config", SOURCE / "rpm/rpmlint.toml",
                SOURCE / "rpm/ibpm.spec", *packages.values()])
    assert done.returncode == 0 and "5 packages and 1 specfiles checked" in done.stdout, done.stdout


def test_each_package_has_its_files_and_none_has_the_history(installation, packages):
    files = {name: set(ask(package, "--list").split()) for name, package in packages.items()}
    for name, wanted in {
            "ibpm": ["/usr/bin/ibpm", "/usr/sbin/ibpmd", "/usr/lib64/ibpm/ibpm-plugin-host",
                     *(f"/usr/lib/systemd/system/{unit}" for unit in UNITS.split())],
            "ibpm-opensm": ["/usr/lib64/libibpm.so"],
            "ibpm-selinux": ["/usr/share/selinux/packages/ibpm.pp"],
            "ibpm-libs": ["/usr/lib64/libibpm-reader.so.1"],
            "ibpm-devel": ["/usr/include/ibpm/plugin.h", "/usr/lib64/pkgconfig/ibpm.pc"]}.items():
        assert files[name] >= set(wanted), name
    assert [file for listed in files.values() for file in listed
            if re.match("/var/|/etc/rdma|.*/dygraph.js", file)] == []
    assert ask(packages["ibpm"], "--configfiles") == "/etc/ibpm/ibpm.conf\n"
    require_whole_manual(installation.prefix / "share/doc/ibpm")


def test_the_plugin_needs_the_opensm_that_it_was_built_for(installation, packages):
    plugin = (installation.lib / "libibpm.so").read_text("latin-1")
    (version,) = set(re.findall(r"OpenSM (\d[\d.]+)\0", plugin))
    assert f"opensm(x86-64) = {version}\n" in ask(packages["ibpm-opensm"], "--requires")
    assert not re.search("^opensm", ask(packages["ibpm"], "--requires"), re.M)


def test_no_scriptlet_touches_opensm_or_the_history_or_starts_a_unit(packages):
    scriptlets = "".join(ask(package, "--scripts", "--triggers") for package in packages.values())
    assert "useradd" in scriptlets
    assert re.findall(r"opensm|\brm\b|userdel|(?<![\w-])(?:enable|preset|start|restart)\b",
                      scriptlets) == []


@pytest.mark.parametrize("name, scriptlet, remaining, calls", [
    ("ibpm", "PREIN", 1, ["getent group ibpm", "groupadd --system ibpm", "getent passwd ibpm",
                          "useradd --system --gid ibpm"]),
    ("ibpm", "PREUN", 1, []),
    ("ibpm", "PREUN", 0, [f"systemctl --no-reload disable --now {UNITS}"]),
    ("ibpm-selinux", "POSTIN", 1, ["semodule", "selinuxenabled"]),
    ("ibpm-selinux", "POSTUN", 1, []),
    ("ibpm-selinux", "POSTUN", 0, ["semodule", "selinuxenabled"]),
])
def test_scriptlets_tell_an_upgrade_from_a_removal(packages, folder, name, scriptlet, remaining,
                                                   calls):
    """Their only programs are ones that note the call. There is no user yet, and no SELinux."""
    (folder / "calls").touch()
    for program in ("getent", "selinuxenabled", "groupadd", "useradd", "systemctl", "semodule"):
        status = int(program in ("getent", "selinuxenabled"))
        (folder / program).write_text(f'#!/bin/sh\necho {program} "$@" >>calls\nexit {status}\n')
        (folder / program).chmod(0o755)
    text = ask(packages[name], "--queryformat", f"%{{{scriptlet}}}")
    output_of(["/bin/sh", "-c", text, "sh", str(remaining)], env={"PATH": str(folder)}, cwd=folder)
    made = (folder / "calls").read_text().splitlines()
    assert [call[:len(start)] for call, start in zip(made, calls, strict=True)] == calls


@pytest.mark.parametrize("path, needs", [
    ("/var/lib/ibpm/ibpm.db", {"create", "write", "lock", "map", "rename", "link"}),
    ("/var/run/ibpm/snapshot", {"create", "write", "lock", "map", "rename"}),
    ("/usr/lib/ibpm/ibpm-plugin-host", {"execute", "execute_no_trans"}),
])
def test_the_policy_module_lets_opensm_use_our_files(installation, path, needs):
    rules = output_of(["/usr/libexec/selinux/hll/pp",
                       installation.prefix / "share/selinux/packages/ibpm.pp"])
    (label,) = [label for pattern, label
                in re.findall(r'^\(filecon "(.*)" \w+ \(system_u object_r (\w+)', rules, re.M)
                if re.fullmatch(pattern, path)]
    allowed = re.findall(rf"^\(allow opensm_t {label} \(file \((.*)\)\)\)", rules, re.M)
    assert set(" ".join(allowed).split()) >= needs
