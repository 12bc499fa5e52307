# SPDX-License-Identifier: BSD-2-Clause
"""The event-db plugin interface, as a plugin's author meets it."""
import os
import shlex
import shutil

import pytest

from sim import Installation, Port
from sim.installation import SOURCE
from sim.process import output_of, run

HEADERS = sorted(path.name for path in (SOURCE / "include/ibpm").glob("*.h"))
BROKEN = {
    "future": ("-DPROBE_VERSION=99", "99"),
    "nameless": ("-DPROBE_SYMBOL=something_else", "ibpm_plugin"),
    "unopened": ('-DPROBE_FAILS_IN="open"', "built to fail"),
    "unstarted": ('-DPROBE_FAILS_IN="start"', "built to fail"),
}


def seen(manager):
    """The probe's last sweep, custom events and other events."""
    return tuple(map(int, manager.ibpm("db", "probe", "seen").split()))


def pkg_config(installation: Installation):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(installation.lib / "pkgconfig")}
    return shlex.split(output_of(["pkg-config", "--cflags", "--libs", "ibpm"], env=environment))


def test_broken_plugins_are_refused_by_name_and_the_rest_carry_on(new_manager, compile_c, folder):
    paths = [compile_c("modules/probe.c", f"{name}.so", flag) for name, (flag, _) in BROKEN.items()]
    (folder / "junk.so").write_text("not a library")
    listed = ["absent", *paths, folder / "junk.so", "qmap"]
    manager = new_manager(keys={"plugins": ",".join(map(str, listed))}).start()

    reasons = {"absent": "absent", "junk": "junk",
               **{name: reason for name, (_, reason) in BROKEN.items()}}
    manager.wait_for(lambda: all(row["state"] != "starting" for row in manager.plugins().values()))
    plugins = manager.plugins()
    assert {name: row["state"] for name, row in plugins.items()} == {
        "qmap": "running", **dict.fromkeys(reasons, "failed")}
    for name, reason in reasons.items():
        assert reason in plugins[name]["fault"]
        assert [line for line in manager.ibpm_log() if name in line and reason in line]
        assert manager.try_ibpm("db", name, "seen").returncode == 3
    assert len(manager.json("db", "qmap", "dump")["ports"]) == len(manager.topology.links)


def test_a_plugin_gets_only_what_it_subscribed_to(simulator, new_manager, probe):
    manager = new_manager(keys={"plugins": f"qmap,{probe}"}).start()
    simulator.unlink(simulator.topology.port("n02 HCA-1"))
    manager.sweep_until(lambda: manager.events("link_down"))
    assert seen(manager) == (manager.status()["sweeps"], 0, 0)


def test_a_posted_event_reaches_every_subscriber(new_manager, probe):
    manager = new_manager(keys={"plugins": f"qmap,{probe}"}).start()
    manager.ibpm("db", "probe", "post", "job 7 began")
    manager.sweep()
    assert [event["message"] for event in manager.events("custom")] == ["job 7 began"]
    assert seen(manager)[1] == 1


def test_a_plugins_refusal_reaches_the_caller(new_manager, probe):
    refused = new_manager(keys={"plugins": probe}).start().try_ibpm("db", "probe", "dance")
    assert refused.returncode == 3
    assert "the probe has no such command" in refused.stderr


def test_a_hung_plugin_delays_nobody_else(simulator, new_manager, probe):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"plugins": f"{probe},qmap", "interval": "100ms"}).start()

    def errors_in_qmap():
        rows = manager.json("db", "qmap", "dump")["ports"]
        return next(row["symbol_errors"] for row in rows if Port.of(row) == port)

    (manager.state_dir / "hang").touch()
    try:
        for errors in (1, 2, 3, 4):
            simulator.set_counter(port, "symbol_errors", errors)
            manager.wait_for(lambda: errors_in_qmap() == errors)
        assert manager.plugins()["probe"]["dropped"] > 0
    finally:
        (manager.state_dir / "hang").unlink()
    sweeps = manager.status()["sweeps"]
    manager.wait_for(lambda: seen(manager)[0] >= sweeps)


def test_a_plugin_may_share_a_built_in_consumers_name(new_manager, probe, folder):
    manager = new_manager(keys={"plugins": shutil.copy(probe, folder / "alerts.so")}).start()
    assert manager.json("alerts") == []
    assert manager.plugins()["alerts"]["state"] == "running"


def test_qmap_builds_outside_the_tree(simulator, new_manager, installation, folder):
    shutil.copy(SOURCE / "event_db_plugins/qmap/qmap.c", folder / "mine.c")
    output_of(["cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", "mine.so", "mine.c",
               *pkg_config(installation), "-I/usr/include/infiniband", "-losmcomp"], cwd=folder)
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 6)
    manager = new_manager(keys={"plugins": folder / "mine.so"}).start()

    rows = {Port.of(row): row for row in manager.json("db", "mine", "dump")["ports"]}
    assert rows.keys() == simulator.topology.links.keys()
    assert (rows[port]["node_name"], rows[port]["symbol_errors"]) == ("n02 HCA-1", 6)


@pytest.mark.parametrize("header", HEADERS)
def test_a_public_header_compiles_alone(installation, folder, header):
    (folder / "alone.c").write_text(f"#include <ibpm/{header}>\n")
    done = run(["cc", "-std=c11", "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "alone.c",
                *pkg_config(installation)], cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")


def test_each_module_exports_one_symbol(installation):
    wanted = {installation.lib / "libibpm.so": "osm_event_plugin",
              **dict.fromkeys((installation.lib / "ibpm").glob("*.so"), "ibpm_plugin")}
    assert len(wanted) > 1
    for module, symbol in wanted.items():
        names = output_of(["nm", "--dynamic", "--defined-only", "--just-symbols", module]).split()
        assert [name for name in names if not name.startswith("__odr_asan")] == [symbol]
