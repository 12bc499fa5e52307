# SPDX-License-Identifier: BSD-2-Clause
"""The tier of each switch, which its name gives away."""
import os
import re
from pathlib import Path

import pytest

from dashboard.made_up import index_of, made_up
from sim import Topology, fat_tree
from sim.dashboard import Dashboard

TIERS = {"leaf": 1, "spine": 2, "core": 3}
AGGREGATION_NODE = "Mellanox Technologies Aggregation Node"


def extend(fabric, *lines):
    """Each line is a switch and then what it is cabled to. Other names become hosts."""
    def node(name):
        is_switch = name.startswith(tuple(TIERS))
        known = [each for each in fabric.nodes.values() if each.name == name]
        if is_switch:
            return known[0] if known else fabric.add(name, "switch", 40)
        return fabric.add(AGGREGATION_NODE if name == "sharp" else f"{name} HCA-1", "hca", 1)

    for name, *peers in map(str.split, lines):
        for peer in peers:
            fabric.connect(fabric.free_port(node(name)), fabric.free_port(node(peer)))
    return fabric


def two(*lines, hosts=8):
    return extend(fat_tree(3, hosts, 2, spare_ports=8), *lines)


def three(*lines):
    """Spines 1 and 2 are one pod, 3 and 4 the other. The odd spines have the cores 1 and 2."""
    return extend(fat_tree(2, 8, 2, pods=2, cores_per_spine=2, spare_ports=8), *lines)


GENERATED = {
    "one host beside five": extend(Topology(), "leaf1 spine a b c d e", "leaf2 spine f"),
    "one host on each leaf": two("spine01 ufm", hosts=1),
    "thin, empty and management leaves": two(
        "leaf4 spine01 spine02 x", "leaf5 spine01 spine02 sharp", "leaf6 spine02",
        "leaf7 spine01 spine02 sm1 sm2"),
    "management hosts on spines": two("spine01 gandalf sharp", "spine02 r1-ufm01 r1-ufm02"),
    "storage on what is cabled as a spine": two(
        "leaf4 leaf01 leaf02 leaf03 tank1", "leaf5 leaf01 leaf02 leaf03 tank2"),
    "no spine": extend(Topology(), "leaf1 leaf1 leaf2 a b c d e f g h i", "leaf2 x"),
    "no host": extend(Topology(), "leaf1 leaf2"),
    "thin and empty leaves in pods": three("leaf5 spine01 spine02 x", "leaf6 spine03 spine04"),
    "management hosts on a core and a spine": three("core01 gandalf", "spine04 opensm"),
    "a thin pod and an empty one": three(
        "spine5 core01 core02 leaf5", "leaf5 x", "spine6 core03 core04 leaf6 leaf7"),
    "the second of two pods is empty": extend(
        fat_tree(2, 8, 2, cores_per_spine=1), "spine3 core01 leaf3 leaf4",
        "spine4 core02 leaf3 leaf4"),
    "a leaf that lacks uplinks": extend(
        Topology(), "leaf1 spine1 spine2 a b c d e", "leaf2 spine1 spine2 spine3 f",
        "leaf3 spine1 spine3 g"),
}


def tiers_of(installation, folder, fabric, *commands):
    with Dashboard(installation, made_up(installation, folder, fabric, *commands),
                   folder) as dashboard:
        rows = dashboard.api("switches")
    assert len(rows) == sum(node.kind == "switch" for node in fabric.nodes.values())
    return {row["node_name"]: row["tier"] for row in rows}


def misplaced(tiers, patterns):
    return {name: tier for name, tier in tiers.items()
            if [tier] != [right for pattern, right in patterns.items() if re.search(pattern, name)]}


@pytest.mark.parametrize("fabric", GENERATED.values(), ids=GENERATED)
def test_each_switch_is_in_its_tier(installation, folder, fabric):
    assert misplaced(tiers_of(installation, folder, fabric), TIERS) == {}


def test_cables_that_are_down_move_no_switch(installation, folder):
    fabric = three()
    first = index_of(fabric, "leaf01")
    assert misplaced(tiers_of(installation, folder, fabric,
                              f"link {first}-{first + 8} down 0 unknown 0"), TIERS) == {}


REAL = {"dgx-ndr": {"LEAF": 1, "SPINE": 2},
        "loginoff-qdr-fdr10": {"ib[1-7]": 1, "ib8": 2},  # ib7 has the storage
        "selene-compute-hdr": {"LG": 1, "SPINE": 2, "CORE": 3},
        "ufm-lab-mixed": {"sw": 1}}

if topologies := os.environ.get("IBPM_TOPOLOGIES"):
    @pytest.mark.parametrize("file", [file for file in sorted(Path(topologies).glob("*.topo"))
                                      if file.stem in REAL], ids=lambda file: file.stem)
    def test_a_real_fabric(installation, folder, file):
        assert misplaced(tiers_of(installation, folder, Topology.read(file)), REAL[file.stem]) == {}
