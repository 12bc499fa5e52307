# SPDX-License-Identifier: BSD-2-Clause
"""What happens on the demo's fabric. A new fault is one more Act in scenario()."""
from typing import Protocol

from .fat_tree import fat_tree
from .simulator import Simulator
from .topology import Port, Topology

BUSY_HOSTS = 16  # each costs eight commands a step, however large the fabric
PACKET_BYTES = 4096


class Act(Protocol):
    description: str

    def advance(self, before: float, now: float) -> None:
        """Plays what happens between two times, in seconds since the start."""


class Traffic:
    def __init__(self, simulator: Simulator, ports: list[Port]) -> None:
        self._simulator = simulator
        self._bytes_per_s = {port: _nominal_bytes_per_s(simulator.topology, port) * (index % 7 + 2)
                             / 10 for index, port in enumerate(ports)}
        self.description = f"traffic on {len(ports)} cables, at 20 to 80% of their rate"

    def advance(self, before: float, now: float) -> None:
        for port, rate in self._bytes_per_s.items():
            sent = int(rate * now / PACKET_BYTES)
            self._set(port, sent, sent // 2)
            self._set(self._simulator.topology.peer(port), sent // 2, sent)

    def _set(self, port: Port, sent: int, received: int) -> None:
        self._simulator.set_counters(port, xmit_packets=sent, xmit_bytes=sent * PACKET_BYTES,
                                     rcv_packets=received, rcv_bytes=received * PACKET_BYTES)


class FailingCable:
    FIRST_DROP, DOWN_FOR, PERIOD = 1.0, 2.0, 60.0

    def __init__(self, simulator: Simulator, port: Port, drops: bool) -> None:
        self._simulator = simulator
        self._port = port
        self._drops = drops
        self._down = False
        topology = simulator.topology
        self.description = (f"a failing cable between {_label(topology, port)} and "
                            f"{_label(topology, topology.peer(port))}"
                            + (", which drops once a minute" if drops else ""))

    def advance(self, before: float, now: float) -> None:
        down = self._drops and (now - self.FIRST_DROP) % self.PERIOD < self.DOWN_FOR
        if down and not self._down:
            for end in (self._port, self._simulator.topology.peer(self._port)):
                self._simulator.raise_counter(end, "link_downed", 1)
            self._simulator.unlink(self._port)
        elif self._down and not down:
            self._simulator.relink(self._port)
        elif not down and int(now * 2) > int(before * 2):
            self._simulator.raise_counter(self._port, "symbol_errors", 37)
            self._simulator.raise_counter(self._port, "rcv_errors", 3)
        self._down = down


class Reboot:
    DOWN_AT, UP_AT = 1.0, 3.0

    def __init__(self, simulator: Simulator, host: Port) -> None:
        self._simulator = simulator
        self._socket = simulator.topology.peer(host)
        self.description = f"a host that reboots once, {simulator.topology.name(host)}"

    def advance(self, before: float, now: float) -> None:
        if before < self.DOWN_AT <= now:
            self._simulator.raise_counter(self._socket, "link_downed", 1)
            self._simulator.unlink(self._socket)
        if before < self.UP_AT <= now:
            self._simulator.relink(self._socket)


class CongestionTree:
    TICKS_PER_S = 200_000_000  # at the root; each hop away from it waits less

    def __init__(self, simulator: Simulator, host: Port, sender: Port) -> None:
        topology = simulator.topology
        self._simulator = simulator
        self._waiting = _path_back(topology, sender, host)
        self.description = (f"congestion that starts at a slow host, {topology.name(host)}, and "
                            f"backs up as far as {_label(topology, self._waiting[-1])}")

    def advance(self, before: float, now: float) -> None:
        for hops, port in enumerate(self._waiting):
            self._simulator.raise_counter(port, "xmit_wait",
                                          int((now - before) * self.TICKS_PER_S / (hops + 1)))


def demo_fabric() -> Topology:
    """ibsim fixes a link's rate at its start, and all its ports support HDR."""
    topology = fat_tree(leaves=4, hosts_per_leaf=8, speed="HDR")
    uplink = topology.port("leaf04", 10)
    topology.connect(uplink, topology.peer(uplink), width=1, speed="EDR")
    return topology


def scenario(simulator: Simulator) -> list[Act]:
    topology = simulator.topology
    ports = [Port(host.guid, 1) for host in topology.hosts()] or list(topology.links)[:1]
    # The subnet manager runs on the first host, which must keep its cable.
    victim = ports[len(ports) // 3 if len(ports) > 2 else -1]
    switch_end = topology.peer(victim)
    drops = victim != ports[0] and topology.nodes[switch_end.guid].kind == "switch"
    busy = [port for port in ports if port != victim][:BUSY_HOSTS] or ports
    acts: list[Act] = [Traffic(simulator, busy), FailingCable(simulator, switch_end, drops),
                       CongestionTree(simulator, busy[-1], busy[0])]
    if ports[-1] not in (victim, *busy):
        acts.append(Reboot(simulator, ports[-1]))
    return acts


def _path_back(topology: Topology, sender: Port, receiver: Port) -> list[Port]:
    """The sending ports on a shortest path, the one next to the receiver first."""
    paths = {receiver.guid: [topology.peer(receiver)]}
    queue = [paths[receiver.guid]]
    for path in queue:
        node = topology.nodes[path[-1].guid]
        if node.guid == sender.guid:
            return path
        for number in range(1, node.port_count + 1) if node.kind == "switch" else ():
            link = topology.links.get(Port(node.guid, number))
            if link and link.peer.guid not in paths:
                paths[link.peer.guid] = [*path, link.peer]
                queue.append(paths[link.peer.guid])
    return queue[0]


def _nominal_bytes_per_s(topology: Topology, port: Port) -> float:
    # ibsim runs the speeds that it does not know as SDR.
    lane_gbits = {"DDR": 4, "QDR": 8, "FDR10": 10, "FDR": 13.6, "EDR": 25, "HDR": 50}
    link = topology.links[port]
    return link.width * lane_gbits.get(link.speed, 2) * 1e9 / 8


def _label(topology: Topology, port: Port) -> str:
    return f"{topology.name(port)} port {port.number}"
