# SPDX-License-Identifier: BSD-2-Clause
"""Two OpenSMs on one host, each on its own fabric, that read one options file."""
import pytest

from sim import Simulator, SubnetManager, fat_tree


@pytest.fixture
def pair(new_manager, installation, folder):
    first = new_manager(options={"log_file": "opensm.log"})  # in each one's working folder
    with Simulator(fat_tree().write(folder / "other.topo"), folder / "other") as other:
        with SubnetManager(other, folder / "second", host=other.topology.hosts()[1],
                           installation=installation, preloads=first.preloads) as second:
            second.options_file = first.options_file
            second.options, second.keys = first.options, first.keys
            yield first, second


def use_guids(pair, folder):
    pair[0].keys.update(run_dir=folder / "run-%g", state_dir=folder / "state-%g")
    for number, manager in enumerate(pair):
        guid = f"0x{int(manager.topology.hosts()[number].guid, 16) + 1:016x}"
        manager.run_dir = folder / f"run-{guid}"
        manager.database = folder / f"state-{guid}/ibpm.db"


def test_each_has_its_own_socket_totals_and_database(pair, folder):
    use_guids(pair, folder)
    port = pair[0].topology.port("n03 HCA-1")
    for manager in pair:
        manager.start()
    for manager, errors in zip(pair, (5, 9)):
        manager.simulator.set_counter(port, "symbol_errors", errors)
        manager.sweep()
    for manager, errors in zip(pair, (5, 9)):
        assert manager.status()["pid"] == manager.process.pid
        assert manager.status()["database"] == str(manager.database)
        assert manager.dump()[port]["symbol_errors"] == errors
        assert [row["increase"] for row in manager.json("errors")] == [errors]
    pair[0].stop()
    pair[1].sweep()
    assert pair[1].try_ibpm("doctor").returncode == 0


def test_without_the_guid_the_second_stays_out(pair):
    first, second = pair
    first.start()
    second.start(wait=False).wait_for_log("in use by another manager; put %g in the path")
    first.sweep()
    assert first.status()["pid"] == first.process.pid
