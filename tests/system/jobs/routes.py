# SPDX-License-Identifier: BSD-2-Clause
"""Routes as ibtracert finds them in the switches, and as ibpm shows them."""
import re

from sim import Port


def traced(simulator, source, destination, lid=None):
    """The ports that send, from one host's port to another's."""
    text = simulator.run_tool("ibtracert", str(simulator.lid(source)),
                              str(lid or simulator.lid(destination)))
    numbers = [int(number) for number in re.findall(r"^\[(\d+)\] -> ", text, re.M)]
    ports = [source]
    for number in numbers[1:]:
        ports.append(Port(simulator.topology.peer(ports[-1]).guid, number))
    return ports


def traced_by_name(simulator, source, destination):
    return traced(simulator, *(simulator.topology.port(f"{name} HCA-1")
                               for name in (source, destination)))


def ways(rows):
    return [[Port.of(row) for row in rows if row["direction"] == direction]
            for direction in ("forward", "back")]


def require_paths_of_ibtracert(manager, pairs):
    for one, other in pairs:
        rows = manager.json("path", f"{one.guid}:1", f"{other.guid}:1")
        assert ways(rows) == [traced(manager.simulator, one, other),
                              traced(manager.simulator, other, one)], rows
        assert "possible" not in {row["certainty"] for row in rows}


def some_pairs(topology, chance, count):
    return [[Port(host.guid, 1) for host in chance.sample(topology.hosts(), 2)]
            for _ in range(count)]
