# SPDX-License-Identifier: BSD-2-Clause
"""OpenSM ends cleanly whatever ibpm is doing, and the totals survive it."""
import pytest


@pytest.mark.parametrize("order", ["ibpm", "ibpm recorder", "recorder ibpm"])
@pytest.mark.parametrize("rounds", [3, pytest.param(50, marks=pytest.mark.slow)])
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
        sent = 3 * mads_a_sweep + index * 7 % mads_a_sweep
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
