# SPDX-License-Identifier: BSD-2-Clause
"""Generates fat trees."""
from .topology import Node, Topology

SPARE_PORTS = 2  # on each switch, for cables that move


def fat_tree(leaves: int = 2, hosts_per_leaf: int = 4, spines: int = 2, pods: int = 1,
             cores_per_spine: int = 0, speed: str = "EDR") -> Topology:
    """Hosts `n01 HCA-1`... on the low ports of `leaf01`..., each cabled to its pod's `spine01`...

    Leaves and spines are counted per pod. Several pods need a third level, `core01`...
    """
    if pods > 1 and not cores_per_spine:
        raise ValueError("several pods need cores to join them")
    topology = Topology()

    def switches(prefix: str, count: int, cables: int) -> list[Node]:
        if cables + SPARE_PORTS > 254:
            raise ValueError(f"a {prefix} switch cannot take {cables} cables")
        return [topology.add(f"{prefix}{_numeral(index, count)}", "switch", cables + SPARE_PORTS)
                for index in range(count)]

    def cable(one: Node, other: Node) -> None:
        topology.connect(topology.free_port(one), topology.free_port(other), speed=speed)

    all_leaves = switches("leaf", pods * leaves, hosts_per_leaf + spines)
    all_spines = switches("spine", pods * spines, leaves + cores_per_spine)
    all_cores = switches("core", spines * cores_per_spine, pods)
    host_count = len(all_leaves) * hosts_per_leaf
    for index in range(host_count):
        host = topology.add(f"n{_numeral(index, host_count)} HCA-1", "hca", 1)
        cable(host, all_leaves[index // hosts_per_leaf])
    for index, leaf in enumerate(all_leaves):
        for spine in all_spines[index // leaves * spines:][:spines]:
            cable(leaf, spine)
    for index, spine in enumerate(all_spines):
        for core in all_cores[index % spines * cores_per_spine:][:cores_per_spine]:
            cable(spine, core)
    return topology


def _numeral(index: int, count: int) -> str:
    return str(index + 1).zfill(max(2, len(str(count))))
