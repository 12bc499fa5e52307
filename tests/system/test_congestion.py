# SPDX-License-Identifier: BSD-2-Clause
"""ibpm congestion names the roots, the victims and no other port."""
import pytest

from jobs.routes import traced_by_name
from sim import Port, Topology, fat_tree

TICKS = 10 ** 9  # far above the threshold, however long a sweep takes


def ring():
    fabric = Topology()
    switches = [fabric.add(f"sw{n}", "switch", 4) for n in range(3)]
    for n, switch in enumerate(switches):
        for other in (fabric.add(f"n{n} HCA-1", "hca", 1), switches[n - 1]):
            fabric.connect(fabric.free_port(switch), fabric.free_port(other))
    return fabric


@pytest.fixture
def topology():
    return fat_tree(leaves=3)


@pytest.fixture
def manager(new_manager):
    """Without routes, so that any way through the fabric can be congested."""
    return new_manager(keys={"plugins": "none", "routes": "off"}).start()


def congest(simulator, *names):
    """Makes the ports along a path wait, and returns them."""
    fabric = simulator.topology
    ports = [port for hop in zip(names, names[1:]) for port in fabric.links
             if (fabric.name(port).split()[0], fabric.name(fabric.peer(port)).split()[0]) == hop]
    for port in ports:
        simulator.set_counter(port, "xmit_wait", TICKS)
    return ports


def trees(manager, *words):
    """{root: (cause, all ports)}"""
    rows = manager.json("congestion", *words)
    return {Port.of(root): (root["cause"],
                            {Port.of(row) for row in rows if row["tree"] == root["tree"]})
            for root in rows if root["role"] == "root"}


def test_two_trees_at_once_stay_apart(simulator, manager):
    slow = congest(simulator, "n05", "leaf02", "spine01", "leaf01", "n02")
    # It ends at a switch that the other tree starts from.
    overloaded = congest(simulator, "n09", "leaf03", "spine02", "leaf02")
    manager.sweep()
    assert trees(manager) == {slow[-1]: ("slow_receiver", set(slow)),
                              overloaded[-1]: ("overloaded_link", set(overloaded))}
    assert list(trees(manager, "n09")) == [overloaded[-1]]
    assert "n02 HCA-1" in manager.ibpm("congestion").splitlines()[1]
    manager.sweep()
    assert trees(manager) == {}
    assert "No port" in manager.ibpm("congestion")


def test_a_full_link_is_a_root_only_if_others_wait_for_it(simulator, manager):
    fabric = simulator.topology
    full, only_busy = (fabric.peer(fabric.port(name)) for name in ("n02 HCA-1", "n10 HCA-1"))
    victims = congest(simulator, "n05", "leaf02", "spine01", "leaf01")
    for port in (full, only_busy):
        simulator.set_counter(port, "xmit_bytes", 10 ** 12)
    manager.sweep()
    assert trees(manager) == {full: ("overloaded_link", {full, *victims})}


@pytest.mark.parametrize("topology", [ring()])
def test_a_cycle_is_one_tree(simulator, manager):
    feeder, *cycle = congest(simulator, "n1", "sw1", "sw2", "sw0", "sw1")
    manager.sweep()
    ((root, tree),) = trees(manager).items()
    assert root in cycle and tree == ("cycle", {feeder, *cycle})


def test_a_silent_switch_is_not_taken_for_a_quiet_one(simulator, manager):
    path = congest(simulator, "n05", "leaf02", "spine01", "leaf03")
    simulator.set_error_rate(simulator.topology.port("leaf03", 0), 100)
    manager.sweep()
    assert trees(manager) == {path[-1]: ("unread_switch", set(path))}
    assert "gave no rate" in manager.try_ibpm("congestion").stderr


def test_with_routes_a_tree_has_only_ports_that_feed_its_root(simulator, new_manager):
    manager = new_manager().start()
    path = traced_by_name(simulator, "n05", "n02")
    # It leads to the same leaf, but no route to n02 takes it.
    other = next(route[2] for host in ("n01", "n03", "n04")
                 for route in [traced_by_name(simulator, "n09", host)] if route[2] != path[2])
    manager.ibpm("mark", "start", "sending", "n05")
    manager.ibpm("mark", "start", "receiving", "n[01-02]")
    manager.ibpm("mark", "start", "elsewhere", "n12")
    for port in (*path, other):
        simulator.set_counter(port, "xmit_wait", TICKS)
    manager.sweep()
    for words in ([], ["--since=1h"]):
        assert trees(manager, *words) == {path[-1]: ("slow_receiver", set(path)),
                                          other: ("overloaded_link", {other})}
        root = manager.json("congestion", *words)[0]
        assert [root[name] for name in ("certainty", "senders", "sender_windows", "receivers",
                                        "receiver_windows")] == [
            "routed", "n05", "sending", "n02", "receiving"]
    assert "from n05 (in window sending) to n02 (in window receiving)" in manager.ibpm("congestion")
