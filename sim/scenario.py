# SPDX-License-Identifier: BSD-2-Clause
"""What happens on the demo's fabric. Times are seconds from the demo's start, so the past is < 0.

Each fault is given to a host or cable of whatever topology there is, and left out if none fits.
"""
import math
import random
import re
from collections import Counter, defaultdict
from typing import Callable, Iterable, NamedTuple, Optional, Sequence

from .fat_tree import fat_tree
from .hardware import SYMBOL_ERRORS, Links, Rates
from .topology import Port, Topology
from .traffic import Flow, Traffic, shifted

MINUTE, HOUR, DAY = 60, 3600, 86400
Host = list[Port]  # its rails


class Activity(NamedTuple):
    """At a time, its ports count at their rates times its level."""
    level: Callable[[float], float]
    rates: Callable[[Traffic], Rates]


class Span(NamedTuple):
    start: float
    end: float = math.inf

    def has(self, time: float) -> bool:
        return self.start <= time < self.end


class Outage(NamedTuple):
    span: Span
    cables: Sequence[Port]  # by either end
    counters: Sequence[Port]  # the ends that count it: a device that restarts forgets
    period: float = math.inf  # after which it comes again

    def begun(self, time: float) -> int:
        return 0 if time < self.span.start else 1 + int((time - self.span.start) / self.period)

    def has(self, time: float) -> bool:
        start, end = self.span
        return time >= start and (time - start) % self.period < end - start

    def edges(self) -> list[float]:
        """Those in the past."""
        delays = [0, *(turn * self.period for turn in range(1, self.begun(0)))]
        return [edge + delay for delay in delays for edge in self.span if edge + delay < 0]


class Job(NamedTuple):
    """One that a window measures."""
    name: str
    span: Span
    hosts: Sequence[Host]


def demo_fabric() -> Topology:
    """Hosts n01 to n32 with one HCA, g01 to g08 with four, and four storage servers."""
    topology = fat_tree(leaves=4, hosts_per_leaf=8, spines=4, speed="HDR", spare_ports=5)
    spines = [node for node in topology.nodes.values() if node.name.startswith("spine")]
    racks = {f"rail{rail}": [f"g{host:02} HCA-{rail}" for host in range(1, 9)]
             for rail in range(1, 5)}
    racks["store1"] = [f"oss{host} HCA-1" for host in range(1, 5)]
    for name, hcas in racks.items():
        leaf = topology.add(name, "switch", 17)
        for peer in [*(topology.add(hca, "hca", 1) for hca in hcas), *spines]:
            topology.connect(topology.free_port(leaf), topology.free_port(peer), speed="HDR")
    uplink = topology.port("leaf04", 10)
    topology.connect(uplink, topology.peer(uplink), width=1, speed="HDR")
    return topology


class Scenario:
    """`uptime` is this machine's: ibpm can stop no window that began before the boot."""

    REROUTED = -38 * MINUTE  # a link between switches goes down for good
    OPENING = 1  # the first fault that the real manager sees

    def __init__(self, topology: Topology, uptime: float) -> None:
        self.flows: list[Flow] = []
        self.activities: list[Activity] = []
        self.jobs: list[Job] = []
        self.notes: dict[float, tuple[str, str]] = {}  # an operator's, on a kind of incident
        self.story: list[str] = []
        self._topology = topology
        self._outages: list[Outage] = []
        self._narrowed: list[tuple[Span, Port]] = []
        self._cut_off: dict[frozenset[Port], frozenset[Port]] = {}

        hosts, nameless = _hosts(topology)
        gpus = [host for host in hosts if len(host) > 1]
        plain = [host for host in hosts if len(host) == 1]
        if len(plain) < len(gpus) / 4:  # too few for jobs of their own
            plain, gpus = hosts[:len(hosts) // 2], gpus[len(hosts) // 2:]
        split = len(plain) - len(plain) // 9
        compute, storage = plain[:split], plain[split:] + nameless
        self._run_training(gpus or compute, storage, uptime)
        if compute:
            self._run_batch_jobs(compute, storage)
            self._fail_cable(compute[len(compute) // 3][0])
            self._reboot(compute[-2:] if len(compute) > 8 else [])
            self._lose_switch(topology.peer(compute[len(compute) * 2 // 3][0]))
        if gpus:
            self._lose_rail(gpus[len(gpus) // 3])
        self._fail_uplinks()

    def links(self, time: float) -> Links:
        cables = [cable for outage in self._outages if outage.has(time) for cable in outage.cables]
        drops: Counter[Port] = Counter()
        for outage in self._outages:
            drops.update(dict.fromkeys(outage.counters, outage.begun(time)))
        narrow = self._ends(port for span, port in self._narrowed if span.has(time))
        return Links(self._down_without(cables), narrow, drops)

    def changes(self) -> set[float]:
        """The times in the past at which a link changed, a job began or ended, or a note came."""
        spans = [*(span for span, _ in self._narrowed), *(job.span for job in self.jobs)]
        return {*(edge for outage in self._outages for edge in outage.edges()),
                *(edge for span in spans for edge in span if edge < 0), *self.notes}

    def _send(self, flows: list[Flow], level: Callable[[float], float]) -> None:
        self.flows += flows
        self.activities.append(Activity(level, lambda traffic: traffic.sent(flows)))

    def _run_training(self, hosts: Sequence[Host], storage: Sequence[Host], uptime: float) -> None:
        if len(hosts) < 2:
            return
        spans = [Span(-21 * HOUR, -9 * HOUR), Span(-8 * HOUR, -75 * MINUTE), Span(-52 * MINUTE)]
        self.jobs = [Job("job-4711", spans[0], hosts),
                     Job("job-4712", Span(max(spans[-1].start, 1 - int(uptime))), hosts)]

        def saves(time: float) -> bool:
            return 14 * MINUTE <= time % (20 * MINUTE) < 16 * MINUTE

        def level(time: float) -> float:
            return _ripple(time, 0) if any(span.has(time) for span in spans) else 0

        rails = [[host[rail] for host in hosts if rail < len(host)]
                 for rail in range(max(map(len, hosts)))]
        rings = [flow for rail in rails for flow in shifted(rail, [1], 0.5)]
        ports = [port for rail in rails for port in rail]
        self._send(rings + shifted(ports, [len(hosts) + 1, -len(hosts) - 1], 0.2),
                   lambda time: level(time) * (0.4 if saves(time) else 1))
        self._send([Flow(host[0], server[0], 0.1) for host, server in _served(hosts, storage)],
                   lambda time: level(time) * saves(time))
        self.story.append(f"two jobs on {len(hosts)} hosts: job-4711 has ended, and job-4712 runs")

    def _run_batch_jobs(self, hosts: Sequence[Host], storage: Sequence[Host]) -> None:
        """Two queues, and the first host of the second is at times slow to receive."""
        slow_spans = [Span(-17 * HOUR, -16 * HOUR), Span(-12 * MINUTE)]
        half = len(hosts) // 2 if len(hosts) > 3 else 0
        first, second = ([port for host in part for port in host]
                         for part in (hosts[:half], hosts[half:]))
        slow = second[0]

        def is_slow(time: float) -> bool:
            return any(span.has(time) for span in slow_spans)

        flows = shifted(second, [1, -1, len(second) // 2], 0.6)
        self._send(shifted(first, [1, -1, len(first) // 2], 0.6), lambda time: _queue(time, 1))
        self._send(flows, lambda time: 0.45 * _ripple(time, 2) if is_slow(time)
                   else _queue(time, 2))
        self._send([Flow(server[0], host[0], 0.04) for host, server in _served(hosts, storage)],
                   lambda time: _ripple(time, 3))
        if flows:
            self.activities.append(Activity(lambda time: is_slow(time) * _ripple(time, 4),
                                            lambda traffic: traffic.held_up(flows, slow)))
            self.story.append(f"congestion that starts at a slow host, {self._topology.name(slow)}")

    def _fail_cable(self, host: Port) -> None:
        socket = self._topology.peer(host)
        began = -7 * HOUR
        self.activities.append(Activity(lambda time: min(max(1 - time / began, 0), 1) ** 3,
                                        lambda _: {(socket, SYMBOL_ERRORS): 5}))
        # Shorter than an incident takes to settle, and not in the demo's first seconds.
        drop = Span(-20 * MINUTE + 45, -20 * MINUTE + 47)
        drops = self._add(Outage(drop, [host], [host, socket], period=5 * MINUTE))
        self.story.append(f"a cable with rising errors, {self._cable(socket)}"
                          + (", which now drops every five minutes" if drops else ""))

    def _reboot(self, hosts: Sequence[Host]) -> None:
        sockets = [self._topology.peer(port) for host in hosts for port in host]
        if hosts and self._add(Outage(_between_sweeps(-5 * HOUR, 10), sockets, sockets)):
            names = " and ".join(self._topology.name(host[0]) for host in hosts)
            self.story.append(f"two hosts that rebooted 5 hours ago, {names}")

    def _lose_switch(self, socket: Port) -> None:
        peers = [link.peer for port, link in self._topology.links.items()
                 if port.guid == socket.guid]
        if self._add(Outage(_between_sweeps(-13 * HOUR, 40), peers, peers)):
            self.story.append(f"a switch that was down 13 hours ago, {self._topology.name(socket)}")

    def _lose_rail(self, host: Host) -> None:
        socket = self._topology.peer(host[-1])
        if self._add(Outage(Span(self.OPENING), [socket], [socket])):
            self.story.append(f"a host that has just lost a rail, {self._cable(socket)}")

    def _fail_uplinks(self) -> None:
        topology = self._topology
        uplinks = [port for port, link in topology.links.items() if port < link.peer
                   and {topology.nodes[end.guid].kind for end in (port, link.peer)} == {"switch"}]
        if narrow := [port for port in uplinks if topology.links[port].width == 1]:
            self.notes[-15 * HOUR] = "link_degraded", "a new cable is on order"
            self.story.append(f"a link that runs on one lane, {self._cable(narrow[0])}")
        uplinks = [port for port in uplinks if topology.links[port].width > 1]
        if uplinks:
            self._narrowed.append((_between_sweeps(-20 * HOUR, 120), uplinks[0]))
            self.story.append(f"a link that was narrow 20 hours ago, {self._cable(uplinks[0])}")
        if spare := self._spare(uplinks[1:]):
            ends = [spare, topology.peer(spare)]
            self._add(Outage(Span(self.REROUTED), ends, ends))
            self.story.append(f"a link between switches that is down, {self._cable(spare)}")

    def _spare(self, cables: Sequence[Port]) -> Optional[Port]:
        """One that the fabric can do without."""
        least = len(self._down_without([])) + 2
        return next((port for port in cables if len(self._down_without([port])) == least), None)

    def _add(self, outage: Outage) -> bool:
        """Not if it would cut OpenSM off from most of the fabric."""
        fits = 2 * len(self._down_without(outage.cables)) <= len(self._topology.links)
        if fits:
            self._outages.append(outage)
        return fits

    def _ends(self, cables: Iterable[Port]) -> frozenset[Port]:
        return frozenset(end for port in cables for end in (port, self._topology.peer(port)))

    def _down_without(self, cables: Iterable[Port]) -> frozenset[Port]:
        ends = self._ends(cables)
        if ends not in self._cut_off:
            self._cut_off[ends] = self._topology.out_of_reach(ends)
        return self._cut_off[ends]

    def _cable(self, port: Port) -> str:
        return " to ".join(f"{self._topology.name(end)} port {end.number}"
                           for end in (port, self._topology.peer(port)))


def _hosts(topology: Topology) -> tuple[list[Host], list[Host]]:
    """HCAs whose names begin with the same word; and those with a factory name, each alone."""
    hosts: dict[str, Host] = defaultdict(list)
    nameless = []
    for node in sorted(topology.hosts(), key=lambda node: node.name):
        if node.name.strip() and not re.search("Mellanox Technologies|^localhost", node.name):
            hosts[node.name.split()[0]].append(Port(node.guid, 1))
        else:
            nameless.append([Port(node.guid, 1)])
    named = list(hosts.values())
    return (named, nameless) if len(named) > 1 else (named + nameless, [])


def _between_sweeps(start: float, minutes: float) -> Span:
    """Just after one sweep and until just before another, so that no period mixes two states."""
    return Span(start + 1, start + minutes * MINUTE - 1)


def _served(hosts: Sequence[Host], storage: Sequence[Host]) -> list[tuple[Host, Host]]:
    return [(host, storage[index % len(storage)]) for index, host in enumerate(hosts) if storage]


def _ripple(time: float, seed: int) -> float:
    """Between 0.7 and 1, so that a chart has some shape over a minute as well as over a day."""
    waves = [math.sin(2 * math.pi * time / period + seed * period) for period in (47, 410, 9100)]
    return 0.85 + 0.02 * waves[0] + 0.05 * waves[1] + 0.08 * waves[2]


def _queue(time: float, seed: int) -> float:
    """The level of a queue that starts another job every hour or two."""
    job = math.floor((time + HOUR) / (HOUR + seed * 25 * MINUTE))
    return random.Random(f"{seed} {job}").uniform(0.3, 1) * _ripple(time, seed)
