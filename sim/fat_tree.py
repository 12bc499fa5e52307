# SPDX-License-Identifier: BSD-2-Clause
"""Generates fat trees."""
from .topology import FIRST_GUID, Node, Topology


def fat_tree(leaves: int = 2, hosts_per_leaf: int = 4, spines: int = 2, pods: int = 1,
             cores_per_spine: int = 0, speed: str = "EDR", cables_per_core: int = 1,
             spare_ports: int = 2, first_guid: int = FIRST_GUID) -> Topology:
    """Hosts `n01 HCA-1`... on the low ports of `leaf01`..., each cabled to its pod's `spine01`...

    Leaves and spines are counted per pod. Several pods need a third level, `core01`...
    Each switch has spare ports, for cables that move.
    """
    if pods > 1 and not cores_per_spine:
        raise ValueError("several pods need cores to join them")
    topology = Topology(first_guid)

    def switches(prefix: str, count: int, cables: int) -> list[Node]:
        if cables + spare_ports > 254:
            raise ValueError(f"a {prefix} switch cannot take {cables} cables")
        return [topology.add(f"{prefix}{_numeral(index, count)}", "switch", cables + spare_ports)
                for index in range(count)]

    def cable(one: Node, other: Node) -> None:
        topology.connect(topology.free_port(one), topology.free_port(other), speed=speed)

    all_leaves = switches("leaf", pods * leaves, hosts_per_leaf + spines)
    all_spines = switches("spine", pods * spines, leaves + cores_per_spine * cables_per_core)
    all_cores = switches("core", spines * cores_per_spine, pods * cables_per_core)
    host_count = len(all_leaves) * hosts_per_leaf
    for index in range(host_count):
        host = topology.add(f"n{_numeral(index, host_count)} HCA-1", "hca", 1)
        cable(host, all_leaves[index // hosts_per_leaf])
    for index, leaf in enumerate(all_leaves):
        for spine in all_spines[index // leaves * spines:][:spines]:
            cable(leaf, spine)
    for index, spine in enumerate(all_spines):
        cores = all_cores[index % spines * cores_per_spine:][:cores_per_spine]
        for core in cores * cables_per_core:
            cable(spine, core)
    return topology


def rail_optimised(hosts: int = 4, rails: int = 8, spines: int = 2) -> Topology:
    """GPU hosts `g1`..., each with an HCA on each of the leaves `rail1`...

    The first host, `admin`, has a leaf of its own, so that any rail can fail under an OpenSM.
    """
    topology = Topology()

    def cable(one: Node, other: Node) -> None:
        topology.connect(topology.free_port(one), topology.free_port(other), speed="HDR")

    leaves = [topology.add(f"rail{rail + 1}", "switch", hosts + spines) for rail in range(rails)]
    leaves.append(topology.add("service", "switch", 2 + spines))
    for name in ("admin", "standby"):
        cable(topology.add(f"{name} HCA-1", "hca", 1), leaves[-1])
    for host in range(hosts):
        for rail in range(rails):
            cable(topology.add(f"g{host + 1} HCA-{rail + 1}", "hca", 1), leaves[rail])
    for spine in range(spines):
        node = topology.add(f"spine{spine + 1}", "switch", len(leaves))
        for leaf in leaves:
            cable(leaf, node)
    return topology


def _numeral(index: int, count: int) -> str:
    return str(index + 1).zfill(max(2, len(str(count))))
