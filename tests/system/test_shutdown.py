# SPDX-License-Identifier: BSD-2-Clause
"""OpenSM ends cleanly whatever ibpm is doing, and the totals survive it."""
import fcntl
import shutil
import signal

import pytest

from sim.process import PATIENCE


@pytest.mark.parametrize("order", ["ibpm", "ibpm recorder", "recorder ibpm"])
@pytest.mark.parametrize("rounds", [3, pytest.param(24, marks=pytest.mark.slow)])
def test_sigterm_in_the_middle_of_a_sweep(new_manager, attach_tap, attach_recorder, order, rounds):
    # The delays make both the sweep and the other plugin's turn fill most of the interval.
    manager = new_manager(keys={"interval": "100ms"})
    tap = attach_tap(manager, delay_us=1200)
    recorder = attach_recorder(manager, order, delay_us=3000)
    mads_a_sweep = 2 * len(manager.topology.links)
    for index in range(rounds):
        tap.forget()
        manager.start(wait=False)
        # From the third sweep on, and at another point of it each time.
        sent = 3 * mads_a_sweep + index * mads_a_sweep // rounds
        manager.wait_for(lambda: len(tap.sent()) >= sent)
        if order == "ibpm recorder":
            manager.wait_for(lambda: recorder.differences("xmit_data"))
        manager.wait_for(tap.in_flight)
        manager.stop()
        assert tap.in_flight() == 0, "the port was closed with replies still to come"
        assert recorder.loaded() == ("recorder" in order)


def test_a_clean_stop_saves_the_totals_and_removes_the_socket(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 65000)  # ibpm clears it
    manager.sweep()
    manager.stop()
    assert (manager.state_dir / "totals").is_file()
    assert not (manager.run_dir / "control").exists()

    simulator.raise_counter(port, "symbol_errors", 4)
    assert manager.start().dump()[port]["symbol_errors"] == 65004


def test_a_restart_after_sigkill_takes_over_the_folders(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 65000)
    manager.sweep()
    manager.kill()
    assert manager.start().dump()[port]["symbol_errors"] == 65000


@pytest.mark.parametrize("reboot", [False, True])
def test_sigkill_as_the_clean_mark_goes_keeps_the_epoch(simulator, new_manager, compile_c, reboot):
    manager = new_manager(keys={"plugins": "none"})
    epoch = manager.start().status()["epoch"]
    manager.ibpm("mark", "start", "job", "n02")
    manager.stop()
    if reboot:
        shutil.rmtree(manager.run_dir)

    manager.preloads.append(compile_c("interpose/die_at.c", "die_at.so"))
    manager.environment["DIE_AT_FOLDER"] = str(manager.folder)
    (manager.folder / "die-at-clean-mark").touch()
    assert manager.start(wait=False).process.wait(PATIENCE) == -signal.SIGKILL
    manager.kill()

    simulator.raise_counter(simulator.topology.port("n02 HCA-1"), "symbol_errors", 3)
    assert manager.start().status()["epoch"] == epoch
    manager.ibpm("mark", "stop", "job")
    assert manager.json("mark", "report", "job")["rows"][0]["symbol_errors"] == 3


def test_a_slow_copy_of_the_totals_cannot_replace_the_last_ones(simulator, new_manager, compile_c):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"plugins": "none", "interval": "100ms"},
                          preloads=[compile_c("interpose/slow_copy.c", "slow_copy.so")])
    manager.start(wait=False).wait_for((manager.state_dir / "totals.new").exists)
    simulator.set_counter(port, "symbol_errors", 65000)  # ibpm clears it
    manager.wait_for(lambda: manager.dump()[port]["symbol_errors"] == 65000)
    epoch = manager.status()["epoch"]
    manager.stop()

    shutil.rmtree(manager.run_dir)  # as a reboot would
    manager.preloads.pop(0)
    assert manager.start().status()["epoch"] == epoch
    assert manager.dump()[port]["symbol_errors"] == 65000


def test_the_folders_stay_locked_until_the_plugins_have_stopped(new_manager, probe):
    manager = new_manager(keys={"plugins": probe, "interval": "100ms"}).start()
    (manager.state_dir / "hang").touch()
    manager.wait_for(lambda: manager.plugins()["probe"]["dropped"])
    saved = (manager.state_dir / "totals").stat().st_ino
    manager.process.terminate()
    manager.wait_for(lambda: (manager.state_dir / "totals").stat().st_ino != saved)
    with (manager.state_dir / "state_dir.lock").open() as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    (manager.state_dir / "hang").unlink()
    assert manager.process.wait(PATIENCE) == 0
    manager.kill()
