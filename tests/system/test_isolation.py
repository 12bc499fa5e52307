# SPDX-License-Identifier: BSD-2-Clause
"""Plugins in child processes."""
import os
import pwd
import signal
from pathlib import Path

import pytest

from sim import Daemon

HELD = set(range(200, 1000))  # as in interpose/hold_files.c


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def holders(pid, file):
    return {int(link.name) for link in Path(f"/proc/{pid}/fd").iterdir()
            if link.exists() and os.path.realpath(link) == str(file)}


def wait_for_restart(manager, name, old_pid):
    def restarted():
        plugin = manager.plugins()[name]
        return plugin["state"] == "running" and plugin["pid"] != old_pid

    manager.wait_for(restarted)


def test_sqlite_runs_outside_the_subnet_manager_with_none_of_its_descriptors(manager):
    plugins = manager.plugins()
    assert plugins["qmap"]["pid"] is None
    assert "libsqlite3" not in Path(f"/proc/{manager.process.pid}/maps").read_text()

    def files(pid):
        return {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}

    own = files(plugins["sqlite"]["pid"])
    assert str(manager.database) in own
    assert own & files(manager.process.pid) <= {"/dev/null"}


@pytest.fixture
def holding(compile_c, folder):
    """The arguments for a manager that holds the file `held`."""
    (folder / "held").touch()
    return {"preloads": [compile_c("interpose/hold_files.c", "hold_files.so")],
            "environment": {"HELD_FILE": str(folder / "held")}}


def test_a_child_keeps_no_descriptor_however_high(new_manager, holding, folder):
    manager = new_manager(**holding).start()
    assert holders(manager.process.pid, folder / "held") == HELD
    assert holders(manager.plugins()["sqlite"]["pid"], folder / "held") == set()


def test_ibpmds_discovery_keeps_none_either(simulator, new_manager, installation, holding, folder):
    new_manager(options={"event_plugin_name": None}).start(wait=False).wait_for_log("SUBNET UP")
    with Daemon(simulator, folder / "ibpmd", {"plugins": "none"}, installation=installation,
                host=simulator.topology.hosts()[1], **holding) as daemon:
        daemon.start()
        assert holders(daemon.process.pid, folder / "held") == HELD
        assert set((folder / "held").read_text().split()) == {"0"}


def test_a_plugin_gives_the_same_answers_in_a_child(simulator, new_manager):
    simulator.set_counter(simulator.topology.port("n02 HCA-1"), "symbol_errors", 7)
    manager = new_manager(keys={"plugins": "qmap", "isolate": "none"}).start()
    inside = manager.json("db", "qmap", "dump", "ports")

    manager.keys["isolate"] = "qmap"
    manager.write_options()
    manager.ibpm("reload")
    assert manager.json("db", "qmap", "dump", "ports") == inside
    assert manager.plugins()["qmap"]["pid"] not in (None, manager.process.pid)
    assert "one command" in manager.try_ibpm("db", "qmap", "dance").stderr


@pytest.mark.parametrize("blow, cause", [
    (signal.SIGKILL, "signal 9"), (signal.SIGTERM, "status 0"),
    pytest.param(signal.SIGSTOP, "did not answer for 10 s", marks=pytest.mark.slow)])
def test_a_lost_child_comes_back_with_the_snapshot_and_its_events(simulator, manager, blow, cause):
    port = simulator.topology.port("n02 HCA-1")
    pid = manager.plugins()["sqlite"]["pid"]
    os.kill(pid, blow)
    simulator.set_counter(port, "symbol_errors", 7)
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    manager.wait_for(lambda: manager.events("link_down"))
    manager.sweep()

    wait_for_restart(manager, "sqlite", pid)
    manager.wait_for(lambda: manager.sql("SELECT * FROM port_totals WHERE symbol_errors = 7"))
    manager.sweep()  # waits for the flush, in which events are written after the snapshot
    assert len(manager.sql("SELECT * FROM events WHERE type = 'link_down'")) == 1
    assert manager.plugins()["sqlite"]["restarts"] == 1 and has_ended(pid)
    assert any(cause in line for line in manager.ibpm_log())


def test_a_plugin_that_keeps_crashing_is_retried_until_it_works(new_manager, probe):
    manager = new_manager(keys={"plugins": f"{probe},qmap", "isolate": "probe"}).start()
    (manager.state_dir / "crash").touch()
    manager.sweep()
    manager.wait_for(lambda: manager.plugins()["probe"]["restarts"] >= 3)
    manager.wait_for(lambda: "signal 6" in (manager.plugins()["probe"]["fault"] or ""))
    manager.sweep()

    (manager.state_dir / "crash").unlink()
    sweeps = manager.status()["sweeps"]
    manager.wait_for(lambda: manager.try_ibpm("db", "probe", "seen").stdout == f"{sweeps} 0 0\n")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_even_a_stopped_child_ends_with_the_manager(manager, end):
    pid = manager.plugins()["sqlite"]["pid"]
    os.kill(pid, signal.SIGSTOP)
    getattr(manager, end)()
    manager.wait_for(lambda: has_ended(pid))
    assert not any("did not stop in time" in line for line in manager.ibpm_log())


def test_a_broken_plugin_is_refused_in_a_child_too(new_manager, compile_c):
    newer = compile_c("modules/probe.c", "newer.so", "-DPROBE_VERSION=99")
    failing = compile_c("modules/probe.c", "failing.so", '-DPROBE_FAILS_IN="start"')
    plugins = new_manager(keys={"plugins": f"{newer},{failing},absent",
                                "isolate": "newer,failing,absent"}).start().plugins()
    assert {(row["state"], row["restarts"]) for row in plugins.values()} == {("failed", 0)}
    assert "version 99" in plugins["newer"]["fault"]
    assert plugins["failing"]["fault"] == "built to fail"
    assert "absent.so" in plugins["absent"]["fault"]


@pytest.mark.root
def test_a_plugin_that_faces_the_network_runs_only_in_a_child_without_root(new_manager, compile_c):
    exposed = compile_c("modules/probe.c", "exposed.so", "-DPROBE_FLAGS=IBPM_PLUGIN_FACES_NETWORK")
    manager = new_manager(keys={"plugins": exposed, "user": "daemon"}).start()
    assert "`isolate` must list it" in manager.plugins()["exposed"]["fault"]

    manager.keys["isolate"] = "exposed"
    manager.write_options()
    manager.ibpm("reload")
    manager.sweep()
    pid = manager.plugins()["exposed"]["pid"]
    uids = "Uid:" + f"\t{pwd.getpwnam('daemon').pw_uid}" * 4
    assert uids in Path(f"/proc/{pid}/status").read_text()
    os.kill(pid, signal.SIGSTOP)
    manager.kill()
    manager.wait_for(lambda: has_ended(pid))
