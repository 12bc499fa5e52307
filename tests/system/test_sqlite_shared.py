# SPDX-License-Identifier: BSD-2-Clause
"""Two managers with one sqlite.path: a failover works, and anything else is refused by name."""
import os
import signal

import pytest

from sim import Daemon, Simulator

ERRORS = "SELECT total(increase) AS errors FROM port_errors WHERE node_name = 'n02 HCA-1'"


def fault(manager):
    return manager.plugins()["sqlite"]["fault"]


def raise_errors(simulator, *managers):
    simulator.raise_counter(simulator.topology.port("n02 HCA-1"), "symbol_errors", 5)
    for manager in managers:
        manager.sweep()


@pytest.fixture
def stranger(folder, new_manager, manager):
    """The manager of another subnet, with the first one's database."""
    fabric = folder / "other.topo"
    fabric.write_text((folder / "fabric.topo").read_text().replace("0x02000", "0x03000")
                      .replace("-02000", "-03000").replace('"n0', '"m0'))
    with Simulator(fabric, folder / "other-sim") as simulator, \
            new_manager(simulator, keys={"sqlite.path": manager.database}) as other:
        yield other.start()


def test_the_second_is_refused_and_the_first_loses_nothing(simulator, manager, stranger):
    for _ in range(4):
        raise_errors(simulator, manager, stranger)
    assert f"state_dir={manager.state_dir}, on another fabric" in fault(stranger)
    assert fault(manager) is None
    assert manager.sql(ERRORS) == [{"errors": 20}]
    assert manager.sql("SELECT * FROM ports WHERE node_name LIKE 'm%'") == []
    assert len(manager.sql("SELECT * FROM events WHERE type = 'epoch'")) == 1
    assert stranger.try_ibpm("health").returncode == 1
    assert str(manager.state_dir) in stranger.try_ibpm("errors").stderr


def test_the_second_stays_out_while_the_first_restarts(simulator, manager, stranger):
    os.kill(manager.plugins()["sqlite"]["pid"], signal.SIGKILL)
    stranger.sweep()
    manager.kill()
    stranger.sweep()
    assert str(manager.state_dir) in fault(stranger)
    raise_errors(simulator, manager.start())
    assert (fault(manager), manager.sql(ERRORS)) == (None, [{"errors": 5}])


def test_removing_the_lock_file_gives_the_database_to_another_fabric(manager, stranger):
    manager.stop()
    manager.database.with_name("ibpm.db.lock").unlink()
    stranger.sweep()
    assert fault(stranger) is None
    assert manager.sql("SELECT * FROM ports WHERE node_name LIKE 'm%'")


def test_a_second_manager_of_one_fabric_waits_for_the_first(simulator, manager, folder):
    with Daemon(simulator, folder / "daemon", keys={"sqlite.path": manager.database},
                host=simulator.topology.node("n08 HCA-1")) as daemon:
        raise_errors(simulator, manager, daemon.start())
        assert f"state_dir={manager.state_dir}; give each its own" in fault(daemon)
        assert (fault(manager), manager.sql(ERRORS)) == (None, [{"errors": 5}])


def test_a_handover_and_a_failover_go_on_in_the_same_file(simulator, new_manager):
    first = new_manager(options={"sm_priority": 1, "sminfo_polling_timeout": 200,
                                 "polling_retry_number": 2}).start()
    raise_errors(simulator, first)

    second = new_manager(host=simulator.topology.node("n08 HCA-1"), options={"sm_priority": 9},
                         keys={"sqlite.path": first.database}).take_over_from(first)
    second.sweep_until(lambda: fault(second) is None)
    raise_errors(simulator, second)
    assert (fault(first), fault(second), first.sql(ERRORS)) == (None, None, [{"errors": 10}])

    second.die_before(first)
    first.wait_for(lambda: first.try_ibpm("sweep").returncode == 0 and fault(first) is None)
    raise_errors(simulator, first)
    assert first.sql(ERRORS) == [{"errors": 15}]


def test_a_master_that_loses_its_own_link_lets_go(simulator, manager, new_manager):
    simulator.unlink(simulator.topology.port("n01 HCA-1"))
    manager.console("resweep heavy")
    manager.wait_for(lambda: "discovering" in (manager.status()["reason"] or ""))

    second = new_manager(host=simulator.topology.node("n08 HCA-1"),
                         keys={"sqlite.path": manager.database}).start()
    second.sweep_until(lambda: fault(second) is None)
    assert manager.sql("SELECT * FROM sweeps WHERE epoch = ?", second.status()["epoch"])
