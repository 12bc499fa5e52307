# SPDX-License-Identifier: BSD-2-Clause
"""What the sweeper sends, and when."""
import pytest

from sim import Port, fat_tree
from tap import ALL_PORTS, CLASS_PORT_INFO, GET, PORT_COUNTERS, PORT_COUNTERS_EXTENDED, SET


def test_a_sweep_reads_each_linked_port_and_sets_nothing(simulator, new_manager, attach_tap):
    manager = new_manager(keys={"switch_sums": "off"})
    tap = attach_tap(manager)
    manager.start()
    ports = sorted((simulator.lid(port), port.number) for port in simulator.topology.links)
    asked = sorted(mad.lid for mad in tap.sent() if mad.attribute == CLASS_PORT_INFO)
    assert asked == sorted({lid for lid, _ in ports})
    assert {mad.method for mad in tap.sent()} == {GET}

    tap.forget()
    manager.sweep()
    sent = tap.sent()
    for attribute in (PORT_COUNTERS, PORT_COUNTERS_EXTENDED):
        assert sorted((mad.lid, mad.port) for mad in sent if mad.attribute == attribute) == ports
    assert {mad.method for mad in sent} == {GET}
    assert manager.status()["last_sweep"]["mads"] == len(sent)


def test_status_splits_a_sweeps_time(simulator, manager):
    manager.sweep()
    status = manager.status()
    sweep = status["last_sweep"]
    phases = sweep["phases"]
    assert phases.keys() == {"topology", "mads", "store", "publishing"}
    assert phases["topology"] == 0 and phases["store"] > 0 and phases["publishing"] > 0
    assert phases["mads"] >= 0 and phases["mads"] + phases["store"] >= sweep["seconds"]
    assert all(plugin["sweep_seconds"] > 0 for plugin in status["plugins"])

    simulator.unlink(simulator.topology.port("n02 HCA-1"))
    manager.sweep_until(lambda: manager.status()["last_sweep"]["phases"]["topology"] > 0)


@pytest.mark.parametrize("topology", [fat_tree(leaves=9, hosts_per_leaf=18, spines=18, pods=2,
                                               cores_per_spine=1)], ids=["324-hosts"])
def test_a_healthy_fabric_takes_few_mads_and_each_port_has_its_turn(simulator, new_manager,
                                                                    attach_tap):
    manager = new_manager(keys={"plugins": "none"})
    tap = attach_tap(manager)
    manager.start()
    ports = len(simulator.topology.links)
    tap.forget()
    for _ in range(32):
        manager.sweep()
    sent = tap.sent()
    assert len(sent) < 1.35 * 32 * ports
    assert len({(mad.lid, mad.port) for mad in sent
                if mad.attribute == PORT_COUNTERS and mad.port != ALL_PORTS}) == ports
    assert {mad.method for mad in sent} == {GET}


def test_a_switch_port_shows_each_error_at_once_although_the_sum_sticks(simulator, manager):
    first, second = (simulator.topology.port("leaf01", number) for number in (2, 3))
    simulator.set_counter(first, "xmit_discards", 250)
    for discards in range(1, 12):
        simulator.set_counter(second, "xmit_discards", discards)
        manager.sweep()
        assert manager.dump()[second]["xmit_discards"] == discards


def test_a_narrow_counter_with_a_wide_twin_is_never_cleared(simulator, new_manager, attach_tap):
    manager = new_manager()
    tap = attach_tap(manager)
    simulator.set_counter(simulator.topology.port("n02 HCA-1"), "xmit_packets", 2 ** 32 - 1,
                          narrow=True)
    manager.start().sweep()
    assert {mad.method for mad in tap.sent()} == {GET}


@pytest.mark.parametrize("clear, sets, left", [("auto", 1, 0), ("never", 0, 65000)])
def test_only_the_counter_near_its_top_is_cleared(simulator, new_manager, attach_tap,
                                                  clear, sets, left):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"clear": clear})
    tap = attach_tap(manager)
    manager.start()
    simulator.set_counters(port, symbol_errors=65000, rcv_errors=9)
    manager.sweep()
    manager.sweep()
    assert sum(mad.method == SET for mad in tap.sent()) == sets
    hardware = simulator.perfquery(port)
    assert (hardware["SymbolErrorCounter"], hardware["PortRcvErrors"]) == (left, 9)
    assert [Port.of(event) for event in manager.events("counter_cleared")] == [port] * sets

    simulator.raise_counter(port, "symbol_errors", 5)
    manager.sweep()
    assert manager.dump()[port]["symbol_errors"] == 65005


@pytest.mark.parametrize("topology", [fat_tree(leaves=6, hosts_per_leaf=16)], ids=["96-hosts"])
@pytest.mark.parametrize("keys, limits", [
    ({}, (64, 2)),
    ({"max_outstanding": 1}, (1, 1)),
    ({"max_outstanding": 7, "max_per_node": 1}, (7, 1)),
    ({"max_outstanding": 20, "max_per_node": 4}, (20, 4)),
])
def test_the_in_flight_limits_are_reached_and_kept(new_manager, attach_tap, keys, limits):
    manager = new_manager(keys={"plugins": "none", **keys})
    tap = attach_tap(manager)
    manager.start().sweep()
    assert tap.most_in_flight() == limits
    assert manager.status()["last_sweep"]["ports_missed"] == 0


def test_the_interval_sweeps_unasked(simulator, new_manager):
    port = simulator.topology.port("n02 HCA-1")
    manager = new_manager(keys={"interval": "100ms"}).start()
    for errors in (1, 2):
        simulator.set_counter(port, "rcv_errors", errors)
        manager.wait_for(lambda: manager.dump()[port]["rcv_errors"] == errors)
    assert manager.status()["sweeps"] >= 3


def test_the_first_sweep_does_not_wait_for_the_interval(new_manager):
    manager = new_manager().start(wait=False)
    manager.wait_for_log("SUBNET UP")
    assert manager.wait_for(lambda: manager.status()["sweeps"]) == 1


def test_a_silent_port_keeps_its_totals_and_their_time(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 3)
    manager.sweep()
    before = manager.dump()[port]

    simulator.set_error_rate(port, 100, PORT_COUNTERS)
    simulator.set_counter(port, "symbol_errors", 8)
    manager.sweep()
    silent = manager.dump()[port]
    assert (silent["stale"], silent["symbol_errors"], silent["time"]) == (True, 3, before["time"])
    assert manager.status()["last_sweep"]["ports_missed"] == 1

    simulator.set_error_rate(port, 0)
    manager.sweep_until(lambda: not manager.dump()[port]["stale"])
    assert manager.dump()[port]["symbol_errors"] == 8


def test_totals_rise_through_another_tools_reset(simulator, manager):
    port = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(port, "symbol_errors", 100)
    manager.sweep()
    simulator.perfquery(port, "--Reset_only")
    simulator.set_counter(port, "symbol_errors", 7)
    manager.sweep()
    assert manager.dump()[port]["symbol_errors"] == 107


def test_only_the_master_sweeps(simulator, new_manager, attach_tap):
    ports = len(simulator.topology.links)
    first = new_manager(keys={"interval": "100ms"},
                        options={"sm_priority": 1, "sminfo_polling_timeout": 200,
                                 "polling_retry_number": 2})
    tap = attach_tap(first)
    first.start()
    second = new_manager(host=simulator.topology.node("n08 HCA-1"), options={"sm_priority": 9})
    second.take_over_from(first)
    first.wait_for(lambda: first.status()["state"] == "idle" and not tap.in_flight())

    tap.forget()
    refused = first.try_ibpm("sweep")
    assert refused.returncode == 3
    assert first.status()["reason"] in refused.stderr
    second.sweep()
    assert (second.status()["state"], len(second.dump())) == ("sweeping", ports)
    assert not tap.sent()

    second.die_before(first)
    first.wait_for(lambda: first.try_ibpm("sweep").returncode == 0)
    assert (first.status()["state"], len(first.dump())) == ("sweeping", ports)
    assert tap.sent()
