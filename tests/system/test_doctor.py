# SPDX-License-Identifier: BSD-2-Clause
"""ibpm doctor, on each fault that it knows and on none."""
import copy
import csv
import errno
import functools
import json
import re
import shutil
import signal

import pytest

from sim import Installation
from sim.process import output_of, run

STRANGER = 54321


def examine(manager, *words):
    done = manager.try_ibpm("doctor", "--opensm-config", manager.options_file, "--format", "json",
                            *words)
    rows = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (any(row["status"] == "problem" for row in rows), "")
    return rows


def problems(manager, *words):
    """Those that come with advice, by check."""
    return {row["check"]: f"{row['message']} / {row['advice']}" for row in examine(manager, *words)
            if row["status"] == "problem" and row["advice"]}


def only_problem(manager, check, *words):
    found = problems(manager, *words)
    assert list(found) == [check]
    return found[check]


def start_and_log(manager, text):
    manager.start(wait=False).wait_for_log(text)
    return manager


def load_from(manager, lib):
    assert manager.installation.sanitizer_preloads is not None  # read while the plugin is there
    manager.installation = copy.copy(manager.installation)
    manager.installation.lib = lib
    lib.mkdir()


def test_a_healthy_system_has_no_finding(manager):
    sweeps = manager.status()["sweeps"]
    rows = examine(manager)
    assert {(row["status"], row["advice"]) for row in rows} == {("ok", None)}
    assert {row["check"] for row in rows} == {"manager", "history", "disk", "clearing"}
    assert [row["message"] for row in rows if row["check"] == "history"] == [
        "with 24 busy ports, sweeps reach back 6.0 h, minutes 7.0 d, hours 365.0 d"]
    assert manager.status()["sweeps"] == sweeps


def test_every_format_says_what_to_do(manager):
    manager.ibpm("pause")
    assert "run `ibpm resume`" in only_problem(manager, "manager")
    assert re.search(r"to do +run `ibpm resume`", manager.try_ibpm("doctor").stdout)
    rows = csv.DictReader(manager.try_ibpm("doctor", "--format", "csv").stdout.splitlines())
    assert next(rows)["advice"] == "run `ibpm resume`"
    assert manager.try_ibpm("doctor", "n01").returncode == 2


def test_the_plugin_is_not_named_and_then_not_yet_loaded(new_manager):
    manager = start_and_log(new_manager(options={"event_plugin_name": None}), "SUBNET UP")
    assert "add `event_plugin_name ibpm`" in only_problem(manager, "options")
    manager.options["event_plugin_name"] = "ibpm"
    manager.write_options()
    assert f"pid {manager.process.pid}, and the plugin has not" in only_problem(manager, "process")


def test_the_plugin_is_not_on_the_loaders_path(new_manager, folder):
    manager = new_manager()
    load_from(manager, folder / "empty")
    if "libibpm.so " in output_of(["/sbin/ldconfig", "-p"]):
        pytest.skip("this system has an ibpm of its own")
    start_and_log(manager, "cannot load plugin")
    assert "ldconfig" in only_problem(manager, "loader")


def test_the_plugin_is_built_for_another_opensm(new_manager, installation, folder):
    manager = new_manager()
    load_from(manager, folder / "old")
    plugin = (installation.lib / "libibpm.so").read_bytes()
    (folder / "old/libibpm.so").write_bytes(plugin.replace(b"OpenSM 3.", b"OpenSM 2."))
    start_and_log(manager, "version mismatch")
    assert re.search(r"built for OpenSM 2\.\S+, and this is OpenSM 3\.",
                     only_problem(manager, "version"))


def test_no_manager_runs_and_nothing_is_created(new_manager):
    manager = new_manager()
    assert str(manager.options_file) in only_problem(manager, "options")
    manager.write_options()
    assert "no OpenSM runs" in only_problem(manager, "process")
    assert list(manager.folder.iterdir()) == [manager.options_file]
    manager.start().kill()
    assert "no OpenSM runs" in only_problem(manager, "process")


def test_a_stopped_ibpmd_is_not_opensms_fault(new_manager):
    manager = start_and_log(new_manager(options={"event_plugin_name": None}), "SUBNET UP")
    assert "no ibpmd runs" in only_problem(manager, "process", "--ibpmd")
    assert "OpenSM" not in str(examine(manager, "--ibpmd"))


@pytest.mark.root
def test_an_enabled_unit_means_that_ibpmd_is_the_manager(installation, folder):
    units = folder / "etc/systemd/system/multi-user.target.wants"
    units.mkdir(parents=True)
    (units / "ibpmd.service").touch()
    done = run(["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"',
                folder / "etc", installation.command, "doctor", "--run-dir", folder / "run"])
    assert (done.returncode, done.stderr) == (1, "")
    assert "no ibpmd runs" in done.stdout and "OpenSM" not in done.stdout


def test_the_wrong_run_dir_is_asked(new_manager, folder):
    manager = new_manager(keys={"run_dir": folder / "run-%g"})
    start_and_log(manager, "sweeping every")
    assert f"{folder}/run-PORT_GUID / give" in only_problem(manager, "options")
    [manager.run_dir] = folder.glob("run-0x*")
    manager.stop()
    assert "no OpenSM runs" in only_problem(manager, "process")


def test_a_bad_option(new_manager):
    manager = new_manager(keys={"interval": "soon"}).start(wait=False)
    manager.wait_for(lambda: "soon" in manager.try_ibpm("status").stdout)
    assert "ibpm reload" in only_problem(manager, "manager")
    manager.stop()
    assert "soon" in problems(manager)["options"]
    manager.keys.update(interval=None, run_dir=manager.run_dir, state_dir="relative")
    manager.write_options()
    assert "state_dir" in problems(manager)["options"]


@pytest.mark.parametrize("key", ["run_dir", "state_dir"])
def test_a_folder_cannot_be_made(new_manager, key):
    manager = new_manager()
    manager.keys[key] = manager.options_file / "folder"
    manager.run_dir = manager.keys["run_dir"]
    start_and_log(manager, f"{key}=")
    manager.wait_for(lambda: f"{key}=" in problems(manager).get("folders", ""))
    assert "can write" in only_problem(manager, "folders")


@pytest.mark.root
def test_a_folder_is_closed_to_the_managers_user(new_manager, simulator, installation, folder):
    manager = new_manager(keys={"run_dir": folder / "run"})
    manager.run_dir = folder / "run"
    load_from(manager, folder / "public")  # the build may be in a closed home folder
    shutil.copy(installation.lib / "libibpm.so", folder / "public")
    shutil.chown(manager.folder, STRANGER)
    simulator.spawn_client = functools.partial(simulator.spawn_client, user=STRANGER,
                                               group=STRANGER, extra_groups=[])
    start_and_log(manager, "Permission denied")
    assert f"{folder} is closed to the manager's user" in only_problem(manager, "folders")


@pytest.mark.root
@pytest.mark.parametrize("closed", [".", "control"])
def test_the_socket_is_closed_to_the_caller(manager, installation, folder, closed):
    public = Installation(folder / "public")  # the build may be in a closed home folder
    shutil.copytree(installation.command.parent, public.command.parent)
    (manager.run_dir / closed).chmod(0o700)
    done = public.run(manager.run_dir, "doctor", "--format", "json", user=STRANGER, group=STRANGER,
                      extra_groups=[], cwd=folder)
    [row] = json.loads(done.stdout)
    assert (done.returncode, row["check"]) == (1, "socket")
    assert "Permission denied" in row["message"]


def test_the_manager_hangs(manager):
    manager.process.send_signal(signal.SIGSTOP)
    try:
        assert "does not answer" in only_problem(manager, "socket")
    finally:
        manager.process.send_signal(signal.SIGCONT)


def test_the_umad_device_is_closed(new_manager, compile_c):
    manager = new_manager(preloads=[compile_c("interpose/closed_umad.c", "closed_umad.so")])
    start_and_log(manager, "Permission denied")
    manager.wait_for(lambda: list(problems(manager)) == ["device"])
    assert re.search("Permission denied.*/dev/infiniband/umad", only_problem(manager, "device"))


def test_no_port_answers(new_manager, attach_faults):
    manager = new_manager()
    set_fault = attach_faults(manager)
    manager.start()
    set_fault("endless redirect")
    manager.sweep()
    assert "read none of" in only_problem(manager, "manager")


def test_a_plugin_fails(new_manager, folder):
    manager = new_manager(keys={"plugins": f"qmap,{folder}/absent.so"}).start()
    assert "absent is failed" in only_problem(manager, "plugins")


def test_a_standby(manager, new_manager, topology):
    second = new_manager(host=topology.hosts()[1], options={"sm_priority": 5})
    second.take_over_from(manager)
    manager.wait_for(lambda: "standby" in problems(manager))
    assert "sminfo" in only_problem(manager, "standby")
    assert problems(second) == {}


@pytest.mark.root
def test_a_full_or_read_only_disk(small_disk, new_manager):
    manager = new_manager(keys={"state_dir": small_disk}).start()
    assert problems(manager) == {}
    with pytest.raises(OSError) as error:
        (small_disk / "filler").write_bytes(bytes(5 << 20))
    assert error.value.errno == errno.ENOSPC
    assert f"the disk of {small_disk}" in only_problem(manager, "disk")
    manager.stop()
    assert f"the disk of {small_disk}" in problems(manager)["disk"]
    output_of(["mount", "-o", "remount,ro", small_disk])
    assert "read-only" in problems(manager)["folders"]


def clear_behind_its_back(manager, port):
    manager.simulator.set_counter(port, "symbol_errors", 7)
    manager.sweep()
    manager.simulator.perfquery(port, "--Reset_only")
    manager.sweep()


def clearing(manager):
    [row] = [row for row in examine(manager) if row["check"] == "clearing"]
    return row["status"]


def test_someone_else_clears_counters(manager, topology):
    port = topology.port("n03 HCA-1")
    clear_behind_its_back(manager, port)
    assert clearing(manager) == "note"
    clear_behind_its_back(manager, port)
    assert re.search("n03 HCA-1 port 1.*perfquery", only_problem(manager, "clearing"))


def test_reboots_and_its_own_clears_are_nobody_elses(manager, simulator, topology):
    port = topology.port("n03 HCA-1")
    simulator.set_counter(port, "symbol_errors", 60000)
    manager.sweep_until(lambda: manager.events("counter_cleared"))
    simulator.set_counter(port, "symbol_errors", 7)
    manager.sweep()
    simulator.unlink(port)
    manager.sweep_until(lambda: manager.events("link_down"))
    simulator.set_counter(port, "symbol_errors", 0)
    simulator.relink(port)
    manager.sweep_until(lambda: manager.events("link_up") and manager.events("counter_reset"))
    assert clearing(manager) == "ok"


def test_clearing_is_unknown_without_a_database(new_manager):
    assert clearing(new_manager(keys={"plugins": "qmap"}).start()) == "unknown"
