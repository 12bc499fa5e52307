# SPDX-License-Identifier: BSD-2-Clause
"""Exact counts through the real opensm, with faults that ibsim lacks put in between."""
import shutil

import pytest

from sim import Port
from tap import SET


@pytest.fixture
def port(simulator):
    return simulator.topology.port("n02 HCA-1")


def total(manager, port, counter="symbol_errors"):
    manager.sweep_until(lambda: not manager.dump()[port]["stale"])
    return manager.dump()[port][counter]


def test_another_tools_clear_of_one_counter_leaves_its_neighbour_alone(simulator, manager, port):
    simulator.set_counters(port, symbol_errors=40, rcv_errors=6)
    manager.sweep()
    simulator.set_counter(port, "rcv_errors", 1)
    assert (total(manager, port), total(manager, port, "rcv_errors")) == (40, 7)
    (event,) = manager.events("counter_reset")
    assert Port.of(event) == port and event["message"].endswith(": rcv_errors")


@pytest.mark.parametrize("fault", ["busy", "refused", "mismatched", "short", "redirect"])
@pytest.mark.parametrize("sums", ["on", "off"])
def test_a_bad_reply_never_becomes_a_count(simulator, new_manager, attach_faults, port, fault,
                                           sums):
    manager = new_manager(keys={"retries": 3, "switch_sums": sums})
    set_fault = attach_faults(manager)
    manager.start()
    switch_port = simulator.topology.peer(port)
    set_fault(fault)
    manager.sweep()
    if sums == "off":
        assert manager.status()["last_sweep"]["mads"] != 2 * len(simulator.topology.links)
    for errors in range(100, 900, 100):
        simulator.set_counter(port, "symbol_errors", errors)
        simulator.set_counter(switch_port, "rcv_errors", errors // 100)
        manager.sweep()
    set_fault("")
    assert (total(manager, port), total(manager, switch_port, "rcv_errors")) == (800, 8)
    rows = manager.dump().values()
    assert sum(row["symbol_errors"] + row["rcv_errors"] for row in rows) == 808
    assert max(row["xmit_bytes"] for row in rows) < 10 ** 9


def test_an_endless_redirect_is_given_up(simulator, new_manager, attach_faults):
    manager = new_manager(keys={"switch_sums": "off"})
    set_fault = attach_faults(manager)
    manager.start()
    set_fault("endless redirect")
    manager.sweep()
    ports = len(simulator.topology.links)
    sweep = manager.status()["last_sweep"]
    assert (sweep["ports_missed"], sweep["mads"]) == (ports, 4 * ports)


@pytest.mark.parametrize("fault, left", [("Set lost", 60000), ("reply to the Set lost", 0)])
def test_a_lost_clear_is_not_repeated_and_counts_nothing_twice(
        simulator, new_manager, attach_tap, attach_faults, port, fault, left):
    manager = new_manager()
    tap = attach_tap(manager)
    set_fault = attach_faults(manager)
    manager.start()
    set_fault(fault)
    simulator.set_counter(port, "symbol_errors", 60000)
    manager.sweep()
    assert sum(mad.method == SET for mad in tap.sent()) == 1
    assert simulator.perfquery(port)["SymbolErrorCounter"] == left

    set_fault("")
    simulator.raise_counter(port, "symbol_errors", 5)
    assert total(manager, port) == total(manager, port) == 60005
    assert not manager.dump()[port]["lower_bound"]


@pytest.mark.parametrize("fault", ["killed before the Set", "killed after the Set"])
def test_kill_9_at_a_clear_loses_nothing(simulator, new_manager, attach_faults, port, fault):
    manager = new_manager()
    set_fault = attach_faults(manager)
    epoch = manager.start().status()["epoch"]
    set_fault(fault)
    simulator.set_counter(port, "symbol_errors", 60000)
    assert manager.try_ibpm("sweep").returncode == 3
    assert manager.process.wait() == -9
    manager.kill()

    set_fault("")
    simulator.raise_counter(port, "symbol_errors", 5)
    assert total(manager.start(), port) == 60005
    assert manager.status()["epoch"] == epoch


def test_flat_wide_error_counters_hide_nothing(simulator, new_manager, attach_faults, port):
    manager = new_manager()
    attach_faults(manager)("flat wide errors")
    manager.start()
    simulator.set_counter(port, "link_downed", 250)
    manager.sweep()
    simulator.raise_counter(port, "link_downed", 100)
    assert total(manager, port, "link_downed") == 350


def test_a_port_with_only_narrow_counters(simulator, new_manager, attach_faults, port):
    manager = new_manager()
    attach_faults(manager)("narrow only")
    manager.start()
    for _ in range(3):
        simulator.set_counter(port, "xmit_packets", 4 * 10 ** 9, narrow=True)
        manager.sweep()
    row = manager.dump()[port]
    # The sweeps' own MADs add a few packets.
    assert 12 * 10 ** 9 - 1000 < row["xmit_packets"] < 12 * 10 ** 9 + 1000
    assert row["xmit_wait"] is row["unicast_xmit_packets"] is None


def test_with_clear_never_a_stuck_counter_is_flagged(simulator, new_manager, port):
    manager = new_manager(keys={"clear": "never"}).start()
    simulator.set_counter(port, "link_downed", 255)
    manager.sweep()
    assert {key: row["lower_bound_counters"] for key, row in manager.dump().items()
            if row["lower_bound"]} == {port: "link_downed"}
    assert [Port.of(event) for event in manager.events("counter_stuck")] == [port]
    assert "link_downed>=255" in manager.ibpm("dump", "n02")


def test_the_cause_of_discards_is_in_the_event(simulator, manager, port):
    node = simulator.topology.nodes[port.guid]
    simulator.command(f'PerformanceSet "{node.id}"[1] '
                      "PortXmitDiscardDetails.PortSwHOQLifetimeLimitDiscards=12")
    simulator.set_counter(port, "xmit_discards", 12)
    manager.sweep()
    (event,) = manager.events("port_error")
    assert event["message"].endswith("xmit_discards +12; cause: head-of-queue lifetime limit 12")


def test_a_reboot_after_a_clean_stop_keeps_the_epoch(simulator, manager, port):
    simulator.set_counter(port, "symbol_errors", 60000)
    manager.sweep()
    epoch = manager.status()["epoch"]
    manager.stop()
    shutil.rmtree(manager.run_dir)
    assert (total(manager.start(), port), manager.status()["epoch"]) == (60000, epoch)

    manager.kill()
    shutil.rmtree(manager.run_dir)
    assert manager.start().status()["epoch"] > epoch
    assert total(manager, port) == 60000


def test_a_damaged_state_file_is_kept_aside_and_reported(manager):
    epoch = manager.status()["epoch"]
    manager.stop()
    shutil.rmtree(manager.run_dir)
    damaged = bytearray((manager.state_dir / "totals").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (manager.state_dir / "totals").write_bytes(damaged)

    status = manager.start().status()
    (kept,) = manager.state_dir.glob("totals.damaged-*")
    assert kept.read_bytes() == damaged
    assert status["epoch"] > epoch and str(kept) in status["faults"][0]
    assert any(str(kept) in line for line in manager.ibpm_log())


def test_a_damaged_journal_is_kept_aside_and_begins_an_epoch(simulator, new_manager, attach_faults,
                                                             port):
    manager = new_manager()
    set_fault = attach_faults(manager)
    epoch = manager.start().status()["epoch"]
    set_fault("killed after the Set")
    simulator.set_counter(port, "symbol_errors", 60000)
    manager.try_ibpm("sweep")
    manager.kill()
    damaged = b"x" + (manager.run_dir / "journal").read_bytes()[:-1]
    (manager.run_dir / "journal").write_bytes(damaged)

    status = manager.start().status()
    (kept,) = manager.run_dir.glob("journal.damaged-*")
    assert kept.read_bytes() == damaged
    assert status["epoch"] > epoch and str(kept) in status["faults"][0]


def test_failover_stops_clears_and_makes_no_false_rate(simulator, new_manager, attach_tap, port):
    first = new_manager(keys={"interval": "100ms"},
                        options={"sm_priority": 1, "sminfo_polling_timeout": 200,
                                 "polling_retry_number": 2})
    tap = attach_tap(first)
    epoch = first.start().status()["epoch"]
    second = new_manager(host=simulator.topology.node("n08 HCA-1"), options={"sm_priority": 9},
                         keys={"clear": "never"}).take_over_from(first)
    first.wait_for(lambda: "standby" in (first.status()["reason"] or ""))

    simulator.set_counters(port, symbol_errors=60000, xmit_bytes=4 * 10 ** 15)
    second.sweep()
    assert simulator.perfquery(port)["SymbolErrorCounter"] == 60000
    assert SET not in {mad.method for mad in tap.sent()}

    second.die_before(first)
    first.wait_for(lambda: first.try_ibpm("sweep").returncode == 0)
    first.sweep()
    assert first.status()["epoch"] > epoch
    assert first.dump()[port]["xmit_bytes"] >= 4 * 10 ** 15
    assert first.sql("SELECT max(xmit_bytes_per_s) AS top FROM port_rates")[0]["top"] < 10 ** 9
    assert first.sql("SELECT * FROM port_errors") == []
