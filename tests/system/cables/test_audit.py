# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm audit`."""
import os
from collections import Counter
from pathlib import Path

import pytest

from sim import Port, Topology, fat_tree, rail_optimised


def filled_in_order():
    """Hosts of four HCAs on leaves of ten, so that the third host is on both."""
    fabric = Topology()
    spine, *leaves = (fabric.add(name, "switch", 11) for name in ("spine", "leaf1", "leaf2"))
    for at in range(20):
        hca = fabric.add(f"g{at // 4} HCA-{at % 4}", "hca", 1)
        fabric.connect(Port(hca.guid, 1), Port(leaves[at // 10].guid, at % 10 + 1))
    for number, leaf in enumerate(leaves, 1):
        fabric.connect(Port(leaf.guid, 11), Port(spine.guid, number))
    return fabric


REGULAR = {"two levels": fat_tree(4, 3, 2),
           "three levels": fat_tree(2, 3, 2, pods=2, cores_per_spine=2, cables_per_core=2),
           "eight rails": rail_optimised(), "filled in order": filled_in_order()}


@pytest.mark.parametrize("topology", REGULAR.values(), ids=REGULAR)
def test_a_regular_fat_tree_has_no_finding(manager):
    done = manager.try_ibpm("audit")
    assert (done.returncode, done.stdout, done.stderr) == (0, "No finding.\n", "")
    assert manager.json("audit") == []


def badly_built():
    fabric = rail_optimised(hosts=6, spines=3)

    def pull(port):
        peer = fabric.peer(port)
        del fabric.links[port], fabric.links[peer]
        return peer

    def rename(old, new):
        node = fabric.node(old)
        fabric.nodes[node.guid] = type(node)(node.guid, new, node.kind, node.port_count)

    one, other = fabric.port("g2 HCA-3"), fabric.port("g2 HCA-4")
    leaves = pull(one), pull(other)
    fabric.connect(one, leaves[1], speed="HDR")
    fabric.connect(other, leaves[0], speed="HDR")
    pull(fabric.port("g3 HCA-8"))
    del fabric.nodes[fabric.node("g3 HCA-8").guid]
    rename("g4 HCA-1", "MT4129 ConnectX7   Mellanox Technologies")
    rename("standby HCA-1", "localhost.localdomain HCA-1")
    pull(fabric.port("rail2", 7))
    pull(fabric.port("service", 3))  # a leaf with few hosts
    fabric.connect(fabric.port("rail5", 8), fabric.peer(fabric.port("rail5", 8)), speed="EDR")
    return fabric


@pytest.mark.parametrize("topology", [badly_built()], ids=["badly built"])
def test_each_fault_is_found_once(simulator, new_manager):
    worn, rebooted = simulator.topology.port("g1 HCA-2"), simulator.topology.port("rail1", 1)
    simulator.set_counters(worn, symbol_errors=65535, rcv_errors=7)
    simulator.set_counters(rebooted, link_downed=55)
    manager = new_manager().start()
    simulator.raise_counter(worn, "rcv_errors", 100)
    simulator.raise_counter(simulator.topology.port("g5 HCA-2"), "symbol_errors", 9)
    manager.sweep()

    rows = manager.json("audit")
    assert list(rows[0])[:5] == ["check", "guid", "node_name", "port", "detail"]
    assert [(row["check"], row["node_name"], row["port"], row["detail"]) for row in rows] == [
        ("wrong_leaf", "g2 HCA-3", 1,
         "it is on rail4 port 2, where 3 hosts like g1 have this rail on rail3"),
        ("wrong_leaf", "g2 HCA-4", 1,
         "it is on rail3 port 2, where 3 hosts like g1 have this rail on rail4"),
        ("missing_rail", "g3 HCA-1", None,
         "g3 has 7 of the 8 rails of hosts like g1: no link has the name HCA-8"),
        ("missing_rail", "g4 HCA-2", None,
         "g4 has 7 of the 8 rails of hosts like g1: no link has the name HCA-1"),
        ("uneven_uplinks", "rail2", None,
         "2 uplinks, where 7 of the 9 leaves under its spines have 3"),
        ("uneven_uplinks", "service", None,
         "2 uplinks, where 7 of the 9 leaves under its spines have 3"),
        ("mixed_speeds", "rail5", 8,
         "4x EDR to spine2, where 24 of 25 cables between switches run at 4x HDR"),
        ("old_errors", "g1 HCA-2", 1, "symbol_errors at least 65535, rcv_errors 7"),
        ("old_errors", "rail1", 1, "link_downed 55"),
        ("unnamed_hca", "MT4129 ConnectX7   Mellanox Technologies", 1,
         "its name tells no host; it is on rail1 port 4"),
        ("localhost", "localhost.localdomain HCA-1", 1,
         "it was named before its host was; it is on service port 2")]
    assert manager.json("audit", "--db", manager.database) == rows
    assert [Port.of(row) for row in manager.json("audit", "g1")] == [worn, rebooted]
    assert manager.ibpm("audit").splitlines()[-1].startswith("In all: 2 wrong_leaf, 2 missing_rail")


def test_ports_that_were_never_read_are_not_called_clean(new_manager):
    done = new_manager(keys={"ignore_hcas": "on"}).start().try_ibpm("audit")
    assert "linked ports have never been read" in done.stderr


if folder := os.environ.get("IBPM_TOPOLOGIES"):
    @pytest.mark.parametrize("topology", Path(folder).glob("dgx-ndr.topo"), ids=["dgx-ndr"])
    def test_a_real_fabric(manager):
        assert Counter(row["check"] for row in manager.json("audit")) == {
            "uneven_uplinks": 12, "unnamed_hca": 69, "localhost": 3, "missing_rail": 10,
            "wrong_leaf": 2}
