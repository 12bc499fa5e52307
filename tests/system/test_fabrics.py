# SPDX-License-Identifier: BSD-2-Clause
"""The whole path, from a port's counters to the command, SQL and the console, on each fabric."""
import os
import random
from pathlib import Path

import pytest

from jobs.routes import require_paths_of_ibtracert, some_pairs
from sim import Port, fat_tree
from sim.counters import COUNTERS
from tap import GET

# ibsim counts management packets too, so these run a little ahead of what was set.
MOVED_BY_MADS = {"xmit_bytes", "rcv_bytes", "xmit_packets", "rcv_packets"}
# ibsim cuts its replies off after 64 bytes of data, so this one always reads as 0.
NEVER_SENT = "multicast_rcv_packets"
MAD_BYTES = 288
SLOW_FILE_BYTES = 1_000_000


def fabrics():
    yield pytest.param(fat_tree(leaves=2, hosts_per_leaf=3, pods=2, cores_per_spine=2),
                       id="generated")
    if folder := os.environ.get("IBPM_TOPOLOGIES"):
        files = sorted(Path(folder).glob("*.topo"))
        assert files, f"IBPM_TOPOLOGIES names {folder}, which has no *.topo file"
        for file in files:
            slow = file.stat().st_size > SLOW_FILE_BYTES
            yield pytest.param(file, id=file.stem, marks=[pytest.mark.slow] if slow else [])


def random_values(chance):
    """Too low to call for a clear, yet for 64-bit counters too high for a double."""
    return {name: chance.randrange(1, 2 ** min(counter.bits - 2, 58)) * counter.scale
            for name, counter in COUNTERS.items() if name != NEVER_SENT}


def totals(rows):
    return {port: {name: row[name] for name in COUNTERS} for port, row in rows.items()}


def differing(one, other):
    """Keeps pytest from comparing, and printing, tens of thousands of ports."""
    ports = [port for port in one.keys() | other.keys() if one.get(port) != other.get(port)]
    return {port: (one.get(port), other.get(port)) for port in ports[:5]}


@pytest.mark.parametrize("topology", fabrics())
def test_every_output_has_every_port_exactly(simulator, new_manager, attach_tap):
    fabric = simulator.topology
    manager = new_manager()
    tap = attach_tap(manager)
    manager.start()
    chance = random.Random(1)
    chosen = chance.sample(sorted(fabric.links), min(len(fabric.links), 40))
    values = {port: random_values(chance) for port in chosen}
    for port in chosen:
        simulator.set_counters(port, **values[port])
    manager.sweep()

    dump = manager.dump()
    table = {Port.of(row): row for row in manager.sql("SELECT * FROM port_totals")}
    console = manager.console_counters()
    status = manager.status()

    cables = {port: Port(row["peer_guid"], row["peer_port"]) for port, row in dump.items()}
    assert not differing(cables, {port: link.peer for port, link in fabric.links.items()})
    names = {port: fabric.name(port).strip() for port in fabric.links}
    for rows in (dump, table, console):
        assert not differing({port: row["node_name"].strip() for port, row in rows.items()}, names)
    assert not differing(totals(table), totals(dump))
    assert not differing(totals(console), totals(dump))
    assert not [port for port, row in dump.items() if row["stale"] or row["lower_bound"]]
    assert (status["ports"], status["last_sweep"]["ports_missed"]) == (len(fabric.links), 0)
    assert {mad.method for mad in tap.sent()} == {GET}

    # A request and its reply each pass a port at most once; OpenSM's own are fewer than ibpm's.
    most_packets = 4 * status["last_sweep"]["mads"]
    for port in chosen:
        for name, value in values[port].items():
            slack = most_packets * (MAD_BYTES if "bytes" in name else 1) * (name in MOVED_BY_MADS)
            assert value <= dump[port][name] <= value + slack, (port, name)
    quiet = {name: 0 for name in COUNTERS.keys() - MOVED_BY_MADS}
    assert not [port for port in dump.keys() - values if not quiet.items() <= dump[port].items()]
    require_paths_of_ibtracert(manager, some_pairs(fabric, chance, 5))
