# SPDX-License-Identifier: BSD-2-Clause
"""Writes the file of made-up ports that hardware.h describes, and has OpenSM answered from it."""
import struct
import time
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping

from .manager import SubnetManager
from .process import output_of
from .topology import SPEEDS, Port, Topology

_HEAD = struct.Struct("=qII")
_PORT = struct.Struct("=QIIH5Bx")

# What a port counts, in the order of struct hardware_counts.
BYTES, WAIT, SYMBOL_ERRORS = KINDS = range(3)
Rates = Mapping[tuple[Port, int], float]  # a second, by port and kind


@dataclass(frozen=True)
class Links:
    """Where the fabric differs from its topology. Both ends of a cable are listed."""
    down: frozenset[Port] = frozenset()
    narrow: frozenset[Port] = frozenset()  # on one lane
    drops: Mapping[Port, int] = field(default_factory=dict, compare=False)


class Hardware:
    def __init__(self, topology: Topology, folder: Path) -> None:
        self.file = folder / "hardware"
        self.lids: Mapping[Port, int] = {}
        self._topology = topology
        self._indexes = {port: index for index, port in enumerate(sorted(topology.links))}
        self._manager_index = self._indexes[topology.manager_port()]
        self._ports = b""
        self._origin_ns = time.monotonic_ns()
        self._counts = self.no_rates().tobytes()

    def attach(self, manager: SubnetManager) -> None:
        """Before the manager starts."""
        here, library = Path(__file__).parent, self.file.with_suffix(".so")
        output_of(["cc", "-std=c11", "-D_GNU_SOURCE", "-shared", "-fPIC",
                   f"-I{manager.installation.include}", here / "agents.c", here / "hardware.c",
                   "-o", library, "-libumad"])
        manager.preloads.append(library)
        manager.environment["IBPM_HARDWARE"] = str(self.file)
        self.set_links(Links())
        self.write(self.no_rates())

    def no_rates(self) -> "array[float]":
        return array("d", [0]) * (len(KINDS) * len(self._indexes))

    def places(self, rates: Rates) -> list[tuple[int, float]]:
        """The same, by their places in an array of rates."""
        return [(len(KINDS) * self._indexes[port] + kind, rate)
                for (port, kind), rate in rates.items()]

    def set_links(self, links: Links) -> None:
        """For the next write."""
        rows = []
        for port in self._indexes:
            link = self._topology.links[port]
            # No port is built with one lane, so such a link in the topology is a degraded one.
            full_width = 4 if link.width == 1 else link.width
            rows.append(_PORT.pack(
                int(port.guid, 16), self._indexes[link.peer], links.drops.get(port, 0),
                self.lids.get(port, 0), port.number, port not in links.down,
                1 if port in links.narrow else link.width, full_width,
                list(SPEEDS).index(link.known_speed) + 1))
        self._ports = b"".join(rows)

    def set_counts(self, monotonic_ns: int, counts: bytes) -> None:
        """For the next write: the counters stood there at that time."""
        self._origin_ns, self._counts = monotonic_ns, counts

    def write(self, rates: "array[float]") -> None:
        head = _HEAD.pack(self._origin_ns, len(self._indexes), self._manager_index)
        draft = self.file.with_suffix(".new")
        draft.write_bytes(head + self._ports + rates.tobytes() + self._counts)
        draft.replace(self.file)
