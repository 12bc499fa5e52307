# SPDX-License-Identifier: BSD-2-Clause
"""A fabric's nodes and cables, read from and written as ibnetdiscover's output."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Container, Iterator, Mapping, NamedTuple

FIRST_GUID = 0x0200000000000000
# Data bytes a second on one lane, in the order of enum ibpm_speed.
SPEEDS = {"SDR": 250e6, "DDR": 500e6, "QDR": 1e9, "FDR10": 1.25e9, "FDR": 1.7045e9, "EDR": 3.125e9,
          "HDR": 6.25e9, "NDR": 12.5e9, "XDR": 25e9}
_KINDS = {"Switch": "switch", "Ca": "hca", "Rt": "router"}
_DEVICE = re.compile(r"devid=0x([0-9a-f]+)")
_NODE = re.compile(r'(Switch|Ca|Rt)\s+(\d+)\s+"[SHR]-([0-9a-f]{16})"\s*#\s*"(.*)"')
_PORT = re.compile(r'\[(\d+)\][^"]*"[SHR]-([0-9a-f]{16})"\[(\d+)\].* (\d+)x(\S+)')


class Port(NamedTuple):
    guid: str  # the node's, as ibpm prints it
    number: int

    @staticmethod
    def of(row: Mapping[str, Any]) -> "Port":
        """The port that a row of JSON, CSV or SQL is about."""
        return Port(row["guid"], int(row["port"]))


@dataclass(frozen=True)
class Node:
    guid: str
    name: str
    kind: str  # switch, hca or router
    port_count: int
    device_id: int = 0  # as a file gave it

    @property
    def id(self) -> str:
        """What the file, and so ibsim, calls it."""
        return f"{self.kind[0].upper()}-{self.guid[2:]}"


@dataclass(frozen=True)
class Link:
    peer: Port
    width: int
    speed: str

    @property
    def known_speed(self) -> str:
        """An old ibnetdiscover prints `???` for a speed that is new to it."""
        return self.speed if self.speed in SPEEDS else "SDR"


class Topology:
    def __init__(self, first_guid: int = FIRST_GUID) -> None:
        self.first_guid = first_guid
        self.switch_device_id = 0xcb20
        self.nodes: dict[str, Node] = {}
        self.links: dict[Port, Link] = {}  # every linked port, so each cable twice

    @staticmethod
    def read(path: Path) -> "Topology":
        topology = Topology()
        guid, device_id = "", 0
        for line in path.read_text("utf-8", "replace").splitlines():
            if device := _DEVICE.match(line):
                device_id = int(device[1], 16)
            elif node := _NODE.match(line):
                guid = "0x" + node[3]
                topology.nodes[guid] = Node(guid, node[4], _KINDS[node[1]], int(node[2]), device_id)
            elif port := _PORT.match(line):
                peer = Port("0x" + port[2], int(port[3]))
                topology.links[Port(guid, int(port[1]))] = Link(peer, int(port[4]), port[5])
        return topology

    def write(self, path: Path) -> Path:
        lids = {guid: lid for lid, guid in enumerate(self.nodes, 1)}
        with path.open("w", encoding="utf-8") as file:
            for node in self.nodes.values():
                file.writelines(line + "\n" for line in self._record(node, lids))
        return path

    def add(self, name: str, kind: str, port_count: int) -> Node:
        # The gaps leave room for port GUIDs, which ibsim counts up from the node's.
        guid = f"0x{self.first_guid + (len(self.nodes) + 1 << 8):016x}"
        self.nodes[guid] = Node(guid, name, kind, port_count)
        return self.nodes[guid]

    def connect(self, one: Port, other: Port, width: int = 4, speed: str = "EDR") -> None:
        self.links[one] = Link(other, width, speed)
        self.links[other] = Link(one, width, speed)

    def node(self, name: str) -> Node:
        (found,) = (node for node in self.nodes.values() if node.name == name)
        return found

    def port(self, name: str, number: int = 1) -> Port:
        return Port(self.node(name).guid, number)

    def peer(self, port: Port) -> Port:
        return self.links[port].peer

    def name(self, port: Port) -> str:
        return self.nodes[port.guid].name

    def free_port(self, node: Node) -> Port:
        # Plain tuples are several times as fast to make, which large fabrics feel.
        return next(Port(node.guid, number) for number in range(1, node.port_count + 1)
                    if (node.guid, number) not in self.links)

    def hosts(self) -> list[Node]:
        """HCAs that a program can run on: ibsim attaches it to port 1."""
        return [node for node in self.nodes.values()
                if node.kind == "hca" and Port(node.guid, 1) in self.links
                and "Aggregation Node" not in node.name]

    def manager_port(self) -> Port:
        """Where a program runs unless it is given a host."""
        hosts = self.hosts()
        return Port(hosts[0].guid, 1) if hosts else next(iter(self.links))

    def out_of_reach(self, cut: Container[Port]) -> frozenset[Port]:
        """The linked ports that the manager's port cannot reach without those, and those too."""
        unreached = set(self.links)
        seen: set[str] = set()
        queue = [self.manager_port()]
        for port in queue:
            if port in cut or port not in unreached:
                continue
            entry = self.peer(port)
            unreached -= {port, entry}
            for node in (self.nodes[port.guid], self.nodes[entry.guid]):
                if node.kind == "switch" and node.guid not in seen:
                    seen.add(node.guid)
                    queue += (Port(node.guid, number + 1) for number in range(node.port_count))
        return frozenset(unreached)

    def _record(self, node: Node, lids: Mapping[str, int]) -> Iterator[str]:
        keyword = next(word for word, kind in _KINDS.items() if kind == node.kind)
        own_lid = f"lid {lids[node.guid]} lmc 0"
        is_switch = node.kind == "switch"
        # OpenSM asks about FDR10 only devices that it knows.
        yield "vendid=0x2c9"
        yield f"devid={self.switch_device_id:#x}" if is_switch else "devid=0x1013"
        yield f"sysimgguid={node.guid}"
        yield f"{keyword.lower()}guid={node.guid}"
        yield (f'{keyword}\t{node.port_count} "{node.id}"\t\t# "{node.name}"'
               + (f" enhanced port 0 {own_lid}" if is_switch else ""))
        for number in range(1, node.port_count + 1):
            if link := self.links.get(Port(node.guid, number)):
                peer = self.nodes[link.peer.guid]
                # Further ports of an HCA get their LIDs from the subnet manager.
                lid = "" if is_switch else f"{own_lid} " if number == 1 else "lid 0 lmc 0 "
                yield (f'[{number}]\t"{peer.id}"[{link.peer.number}]\t\t# {lid}"{peer.name}" '
                       f"lid {lids[peer.guid]} {link.width}x{link.speed}")
        yield ""
