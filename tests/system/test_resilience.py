# SPDX-License-Identifier: BSD-2-Clause
"""Whatever goes wrong for ibpm, the subnet manager goes on."""
import resource
import shutil
import socket
from contextlib import ExitStack

import pytest

from control import connect, exchange


def require_working_sm(simulator, manager):
    """It routes around a pulled cable, and its SA answers."""
    uplink = simulator.topology.port("leaf01", 5)
    before = manager.log().count("SUBNET UP")
    simulator.unlink(uplink)
    manager.wait_for(lambda: manager.log().count("SUBNET UP") > before)
    far = simulator.topology.port("n08 HCA-1")
    assert simulator.perfquery(far)["PortSelect"] == 1
    assert "n08 HCA-1" in simulator.run_tool("saquery", "NR", str(simulator.lid(far)))
    simulator.relink(uplink)


def require_sweeps(manager):
    sweeps = manager.status()["sweeps"]
    manager.wait_for(lambda: manager.status()["sweeps"] > sweeps + 2)


def test_consumers_that_hang_for_ever_stop_nothing(simulator, new_manager, probe, attach_recorder):
    manager = new_manager(keys={"plugins": f"{probe},qmap", "interval": "100ms"})
    recorder = attach_recorder(manager, delay_us=-1)
    manager.start(wait=False).wait_for(lambda: recorder.differences("symbol_err_cnt"))
    (manager.state_dir / "hang").touch()
    require_working_sm(simulator, manager)
    require_sweeps(manager)
    manager.sweep()
    status = manager.status()
    stalled = {row["name"] for row in status["plugins"] + status["consumers"]
               if row["state"] == "stalled"}
    assert stalled == {"probe", "OpenSM plugin recorder"}
    assert "stalled" in manager.try_ibpm("db", "probe", "seen").stderr

    manager.stop()  # the recorder aborts if it is unloaded now
    assert sum("did not stop in time" in line for line in manager.ibpm_log()) == 2
    assert (manager.state_dir / "totals").is_file()


def test_a_full_queue_is_counted_and_announced(new_manager, probe):
    manager = new_manager(keys={"plugins": probe}).start()
    manager.ibpm("db", "probe", "flood", "10000")
    manager.sweep()
    assert manager.plugins()["probe"]["dropped_events"] == 10000 - 8192
    assert any("1808 events were dropped" in line for line in manager.ibpm_log())


def test_a_lost_umad_device_is_opened_again(simulator, new_manager, attach_faults):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"max_outstanding": 1})
    set_fault = attach_faults(manager)
    manager.start()
    set_fault("device lost")
    refused = manager.try_ibpm("sweep")
    assert refused.returncode == 3 and "No such device" in refused.stderr
    assert manager.status()["state"] == "idle"

    simulator.set_counter(port, "symbol_errors", 4)
    set_fault("")
    manager.wait_for(lambda: manager.try_ibpm("sweep").returncode == 0)
    assert manager.dump()[port]["symbol_errors"] == 4
    require_working_sm(simulator, manager)


def test_an_unusable_run_dir_is_named_and_tried_again(simulator, new_manager, folder):
    (folder / "obstacle").write_text("")
    manager = new_manager(keys={"run_dir": folder / "obstacle/run"})
    manager.run_dir = folder / "obstacle/run"
    manager.start(wait=False).wait_for_log("SUBNET UP")
    require_working_sm(simulator, manager)
    manager.wait_for(manager.ibpm_log)
    (line,) = manager.ibpm_log()
    assert f"run_dir={manager.run_dir}" in line and "Not a directory" in line

    (folder / "obstacle").unlink()
    manager.wait_until_swept()


def test_while_the_snapshot_cannot_be_written_nothing_is_cleared(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    draft = manager.run_dir / "snapshot.new"
    manager.sweep()
    manager.wait_for(draft.exists)
    draft.unlink()
    draft.mkdir()
    manager.sweep()
    simulator.set_counter(port, "symbol_errors", 60000)
    manager.sweep()
    assert f"cannot write {manager.run_dir}/snapshot" in manager.status()["faults"][0]
    assert simulator.perfquery(port)["SymbolErrorCounter"] == 60000
    assert manager.try_ibpm("dump").returncode == 3

    draft.rmdir()
    manager.sweep()
    assert (manager.status()["faults"], manager.dump()[port]["symbol_errors"]) == ([], 60000)


def test_the_next_snapshot_has_its_room_before_the_sweep(manager):
    draft, snapshot = manager.run_dir / "snapshot.new", manager.run_dir / "snapshot"
    manager.sweep()
    manager.wait_for(lambda: draft.exists()
                     and 512 * draft.stat().st_blocks >= snapshot.stat().st_size)
    prepared = draft.stat().st_ino
    manager.sweep()
    assert snapshot.stat().st_ino == prepared
    assert manager.status()["last_sweep"]["preparing_seconds"] > 0

    manager.wait_for(draft.exists)
    draft.unlink()
    draft.write_text("another file")
    manager.sweep()
    assert manager.dump() and manager.status()["faults"] == []

    manager.wait_for(draft.exists)
    manager.stop()
    assert not draft.exists()


def test_a_removed_run_dir_is_made_again(manager):
    epoch = manager.status()["epoch"]
    shutil.rmtree(manager.run_dir, ignore_errors=True)
    manager.wait_until_swept()
    assert manager.status()["epoch"] == epoch


def test_two_managers_cannot_share_a_state_dir(simulator, manager, new_manager):
    second = new_manager(keys={"state_dir": manager.state_dir},
                         host=simulator.topology.node("n08 HCA-1")).start(wait=False)
    second.wait_for(lambda: second.try_ibpm("status").returncode == 0)
    status = second.status()
    assert (status["state"], status["plugins"]) == ("idle", [])
    assert f"state_dir={manager.state_dir}: in use by another manager" in status["reason"]


@pytest.mark.slow  # and it replaces malloc, as the sanitizers do
def test_failed_allocations_are_survived(simulator, new_manager, compile_c, folder):
    port = simulator.topology.port("n02 HCA-1")
    shortage = folder / "no-memory"
    shortage.touch()
    manager = new_manager(keys={"interval": "100ms"}, environment={"NO_MEMORY_FILE": str(shortage)},
                          preloads=[compile_c("interpose/no_memory.c", "no_memory.so")])
    manager.start(wait=False).wait_for_log("SUBNET UP")
    for errors in range(1, 61):
        simulator.set_counter(port, "symbol_errors", errors)
        for words in (["sweep"], ["status"], ["reload"], ["db", "qmap", "dump"]):
            done = manager.try_ibpm(*words)
            assert done.returncode == 0 or (done.returncode == 3 and done.stderr)
        if errors % 10 == 0:
            require_working_sm(simulator, manager)
    assert any("out of memory" in line for line in manager.ibpm_log())

    shortage.unlink()
    manager.wait_for(lambda: manager.try_ibpm("reload").returncode == 0)
    manager.wait_until_swept()
    assert manager.dump()[port]["symbol_errors"] == 60
    assert {plugin["state"] for plugin in manager.plugins().values()} == {"running"}


@pytest.mark.parametrize("request_bytes, limit", [
    (b"ibpm 1 1\n".ljust(16384, b"x"), b"16384 bytes"),
    (b"ibpm 1 1\ndb" + b"\tx" * 300 + b"\n", b"256 words")], ids=["bytes", "words"])
def test_an_oversized_request_is_refused_with_the_limit(manager, request_bytes, limit):
    assert limit in exchange(manager, request_bytes)


def test_a_slow_client_is_told_and_dropped(manager):
    assert b"within 5 s" in exchange(manager, b"ibpm 1 1\nsta")


def test_very_many_silent_clients_keep_nobody_out(simulator, manager):
    count = min(500, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 2)
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(manager)) for _ in range(count)]
        manager.sweep()
        require_working_sm(simulator, manager)
        assert b"too many clients" in clients[0].recv(200)


def test_a_client_that_leaves_early_harms_nobody(manager):
    for request in (b"sweep", b"status", b"db\tqmap\tdump") * 20:
        with connect(manager) as client:
            client.sendall(b"ibpm 1 1\n" + request + b"\n")
            client.shutdown(socket.SHUT_RDWR)
    assert manager.events("subnet_up")
