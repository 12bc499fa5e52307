# SPDX-License-Identifier: BSD-2-Clause
"""Turns flows between hosts into what each port sends, and how long it waits."""
from collections import defaultdict
from typing import NamedTuple, Sequence

from .hardware import BYTES, WAIT, Links, Rates
from .routes import Routes
from .topology import SPEEDS, Port, Topology

HIGHEST_LOAD = 0.8  # of a link's rate; ibpm takes a link with 85 % for full
ROOT_WAIT = 0.35  # of its time, at the port that sends to a slow host
WAIT_PER_HOP = 0.7  # each port further back waits this much of the next one's share
NEW_DEVICES = (0xd2f0, 0xd2f2, 0x1021)  # Quantum, Quantum-2 and ConnectX-7


class Flow(NamedTuple):
    source: Port
    target: Port
    share: float  # of its slower end's rate, which it would like to have


def shifted(ports: Sequence[Port], distances: Sequence[int], share: float) -> list[Flow]:
    """Each port sends to those that far on in a ring, so each receives as much as it sends."""
    return [Flow(port, ports[(index + distance) % len(ports)], share / len(distances))
            for index, port in enumerate(ports) for distance in distances if distance % len(ports)]


class Traffic:
    """A flow that does not fit is slowed down from end to end, so no switch loses a byte.

    The links have room for all the flows at once, and so for any of them at a part of their rates.
    """

    def __init__(self, topology: Topology, routes: Routes, links: Links,
                 flows: Sequence[Flow]) -> None:
        self._topology = topology
        self._links = links
        self._paths = {flow: path for flow in flows
                       if (path := routes.path(flow.source, flow.target, links.down))}
        wishes = {flow: flow.share * min(map(self._rate, flow[:2])) for flow in self._paths}
        asked: dict[Port, float] = defaultdict(float)
        for flow in flows:
            for port in self._paths.get(flow, ()):
                asked[port] += wishes[flow]
        granted = {port: min(1, HIGHEST_LOAD * self._rate(port) / asked[port]) for port in asked}
        self._loads = {port: asked[port] * granted[port] / self._rate(port) for port in asked}
        self._rates = {flow: wishes[flow] * min(granted[port] for port in path)
                       for flow, path in self._paths.items()}

    def sent(self, flows: Sequence[Flow]) -> Rates:
        rates: dict[tuple[Port, int], float] = defaultdict(float)
        for flow in flows:
            for port in self._paths.get(flow, ()):
                rates[port, BYTES] += self._rates[flow]
        return rates

    def held_up(self, flows: Sequence[Flow], receiver: Port) -> Rates:
        """The waiting on the way of those flows to a host that is slow to take them."""
        rates = {}
        for flow in flows:
            path = self._paths.get(flow, []) if flow.target == receiver else []
            for hops, port in enumerate(reversed(path)):
                share = ROOT_WAIT * WAIT_PER_HOP ** hops
                if hops:  # it may carry other traffic, and cannot wait while it sends
                    share = min(share, 1 - self._loads[port])
                rates[port, WAIT] = share * self._rate(port) / self._bytes_per_tick(port)
        return rates

    def _lanes(self, port: Port) -> int:
        return 1 if port in self._links.narrow else self._topology.links[port].width

    def _rate(self, port: Port) -> float:
        return self._lanes(port) * SPEEDS[self._topology.links[port].known_speed]

    def _bytes_per_tick(self, port: Port) -> int:
        """As ibpm guesses it for a device that does not say."""
        is_new = (SPEEDS[self._topology.links[port].known_speed] >= SPEEDS["HDR"]
                  or self._topology.nodes[port.guid].device_id in NEW_DEVICES)
        return 8 if is_new else 32 * self._lanes(port)
