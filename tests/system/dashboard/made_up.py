# SPDX-License-Identifier: BSD-2-Clause
"""History of any topology without a simulator, which takes long to load a large one."""
import struct
import time
from collections import Counter

from feeder import START, Feeder
from sim import Port

# As <ibpm/snapshot.h> has them, without the fields that the feeder fills in.
HEADER = struct.Struct("=16x3Q4I")
NODE = struct.Struct("=QIH6x3Bx128s")
PORT = struct.Struct("=4Q4x3Bx2IH2B4xQ104x")
KINDS = {"hca": 1, "switch": 2, "router": 3}
AGGREGATION, ACTIVE, HDR = 4, 4, 7


def _snapshot(topology):
    ports = {port: index for index, port in enumerate(sorted(topology.links))}
    counts = Counter(port.guid for port in ports)
    nodes = {guid: index for index, guid in enumerate(counts)}
    records, first = [], 0
    for guid, count in counts.items():
        node = topology.nodes[guid]
        kind = AGGREGATION if "Aggregation Node" in node.name else KINDS[node.kind]
        records.append(NODE.pack(int(guid, 16), first, count, kind, 1, node.port_count,
                                 node.name.encode()))
        first += count
    for port in ports:
        peer = topology.peer(port)
        records.append(PORT.pack(int(port.guid, 16), int(port.guid, 16), int(peer.guid, 16),
                                 25 * 10 ** 9, ACTIVE, 4, HDR, nodes[port.guid], ports[peer],
                                 nodes[port.guid] + 1, port.number, peer.number, 2 ** 21 - 1))
    body = b"".join(records)
    return HEADER.pack(HEADER.size + len(body), HEADER.size, HEADER.size + len(nodes) * NODE.size,
                       len(nodes), NODE.size, len(ports), PORT.size) + body


def index_of(topology, name, number=1):
    """What the feeder calls that port."""
    return sorted(topology.links).index(Port(topology.node(name).guid, number))


def made_up(installation, folder, topology, *commands):
    """Returns a database with three sweeps that end about now. The commands precede the last."""
    (folder / "snapshot").write_bytes(_snapshot(topology))
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", f"adopt {folder}/snapshot", f"step {time.time() - START - 40}",
             "sweep 2", *commands, "sweep")
    return feed.database
