# SPDX-License-Identifier: BSD-2-Clause
"""The subnet manager's forwarding tables, from the state table of <ibpm/routes.h>."""
import struct
from typing import Container, Mapping

from .topology import Port, Topology

_HEADER = struct.Struct("=12xI16xII")
_ROW = struct.Struct("=QII")
_MOST_HOPS = 64


class Routes:
    def __init__(self, topology: Topology, lids: Mapping[Port, int], table: bytes) -> None:
        self.table = table
        self._topology = topology
        self._lids = lids
        self._exits: dict[str, bytes] = {}
        start, count, stride = _HEADER.unpack_from(table)
        for index in range(count):
            guid, offset, size = _ROW.unpack_from(table, start + index * stride)
            self._exits[f"0x{guid:016x}"] = table[start + offset:start + offset + size]

    def use(self, port: Port) -> bool:
        """Whether a switch forwards anything by that port."""
        return port.number in self._exits.get(port.guid, b"")

    def path(self, source: Port, target: Port, down: Container[Port] = ()) -> list[Port]:
        """The ports that send a packet on its way; none if it would not arrive."""
        lid, links = self._lids.get(target, 0), self._topology.links
        path = [source]
        while path[-1] in links and path[-1] not in down and len(path) < _MOST_HOPS:
            entry = links[path[-1]].peer
            if entry == target:
                return path
            exits = self._exits.get(entry.guid, b"")
            path.append(Port(entry.guid, exits[lid] if lid < len(exits) else 0))
        return []
