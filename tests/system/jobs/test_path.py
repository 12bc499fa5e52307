# SPDX-License-Identifier: BSD-2-Clause
"""ibpm path, against ibtracert."""
import random
import time

import pytest

from jobs.routes import require_paths_of_ibtracert, some_pairs, traced, traced_by_name, ways
from sim import Port, fat_tree, rail_optimised
from test_fabrics import fabrics

THREE_LEVELS = fat_tree(leaves=2, hosts_per_leaf=2, pods=2, cores_per_spine=1, spare_ports=0)


def roots_of(topology, folder):
    """The switches that are furthest from any host."""
    switches = {guid for guid, node in topology.nodes.items() if node.kind == "switch"}
    level = {host.guid for host in topology.hosts()}
    while further := {link.peer.guid for port, link in topology.links.items()
                      if port.guid in level} & switches:
        level, switches = further, switches - further
    (folder / "roots").write_text("".join(f"{guid}\n" for guid in level))
    return folder / "roots"


def certainties(rows):
    return [row["certainty"] for row in rows if row["direction"] == "forward"]


@pytest.mark.parametrize("topology", [THREE_LEVELS], ids=[""])
@pytest.mark.parametrize("engine", ["minhop", "ftree", "updn"])
def test_it_follows_each_engine_before_and_after_a_reroute(simulator, new_manager, folder, engine):
    fabric = simulator.topology
    manager = new_manager(options={"routing_engine": engine, "root_guid_file": (
        roots_of(fabric, folder) if engine == "updn" else None)}).start()
    assert f"{engine} tables configured" in manager.log()
    pairs = [[fabric.port("n02 HCA-1"), fabric.port("n07 HCA-1")],
             *some_pairs(fabric, random.Random(1), 3)]
    require_paths_of_ibtracert(manager, pairs)
    old = manager.json("path", "n02", "n07")
    assert certainties(old) == ["own", *["routed"] * 4, "own"]
    manager.sweep()
    before = time.time()

    cut = Port.of(old[2])
    manager.change_subnet(lambda: simulator.unlink(cut))
    manager.sweep_until(lambda: manager.dump()[cut]["state"] == "down")
    require_paths_of_ibtracert(manager, pairs)
    new = ways(manager.json("path", "n02", "n07"))
    assert cut not in new[0]
    assert ways(manager.json("path", "n02", "n07", "--since=1h")) == new
    assert ways(manager.json("path", "n02", "n07", f"--until={before}")) == ways(old)


@pytest.mark.slow
@pytest.mark.parametrize("topology", [fabric for fabric in fabrics() if not fabric.marks])
@pytest.mark.parametrize("engine", ["ftree", "updn"])
def test_it_follows_other_engines_on_each_fabric(simulator, new_manager, folder, engine):
    """test_fabrics.py has minhop. An engine that refuses a fabric leaves it to minhop."""
    manager = new_manager(keys={"plugins": "none"}, options={
        "routing_engine": engine, "root_guid_file": roots_of(simulator.topology, folder)}).start()
    require_paths_of_ibtracert(manager, some_pairs(simulator.topology, random.Random(2), 5))


def test_each_lid_of_a_port_has_its_own_route(simulator, new_manager):
    manager = new_manager(options={"lmc": 2}).start()
    one, other = (simulator.topology.port(f"{name} HCA-1") for name in ("n02", "n06"))
    lids = range(simulator.lid(other), simulator.lid(other) + 4)
    routes = [traced(simulator, one, other, lid) for lid in lids]
    assert routes[0] != routes[1]
    for lid, route in zip(lids, routes):
        assert ways(manager.json("path", "n02", f"lid:{lid}"))[0] == route
        assert ways(manager.json("path", "n02", hex(lid), "--since=1h"))[0] == route
        assert list(manager.dump(str(lid))) == [other]
    assert manager.json("job", "n02,n06")["routed_links"] == 4


def test_rows_have_the_figures_of_the_port_that_sends(simulator, manager):
    hops = traced_by_name(simulator, "n02", "n06")
    simulator.set_counters(hops[1], xmit_bytes=10 ** 12, xmit_wait=10 ** 9, symbol_errors=2)
    simulator.set_counter(simulator.topology.peer(hops[1]), "rcv_errors", 5)
    manager.sweep()
    for words in ([], ["--since=1h"]):
        first, second, *_ = manager.json("path", "n02", "n06", *words)
        assert (second["hop"], second["node_name"], second["errors"], second["peer_errors"]) == (
            2, "leaf01", 2, 5)
        assert second["xmit_bytes_per_s"] > 1e9 > first["xmit_bytes_per_s"]
        assert second["wait_share"] > 0 == first["wait_share"] == first["errors"]
    for words, cause in [(["n02", "N02"], "the same"), (["n02", "n[03-04]"], "more than one host"),
                         (["n02", "n99"], "n99")]:
        done = manager.try_ibpm("path", *words)
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize("topology", [rail_optimised(hosts=2, rails=3)], ids=[""])
def test_hosts_are_paired_rail_by_rail(manager):
    assert [(row["node_name"], row["peer_name"]) for row in manager.json("path", "g1", "g2")
            if row["direction"] == "forward"] == [
        hop for rail in "123" for hop in [(f"g1 HCA-{rail}", f"rail{rail}"),
                                          (f"rail{rail}", f"g2 HCA-{rail}")]]


@pytest.mark.parametrize("arguments", [{"keys": {"routes": "off"}},
                                       {"options": {"routing_engine": "ar_updn,minhop"}}],
                         ids=["off", "adaptive"])
def test_without_sure_routes_each_shortest_path_is_possible(new_manager, arguments):
    manager = new_manager(**arguments).start()
    for words in ([], ["--since=1h"]):
        assert [(row["hop"], row["node_name"], row["peer_name"], row["certainty"])
                for row in manager.json("path", "n02", "n06", *words)][:6] == [
            (1, "n02 HCA-1", "leaf01", "own"),
            (2, "leaf01", "spine01", "possible"), (2, "leaf01", "spine02", "possible"),
            (3, "spine01", "leaf02", "possible"), (3, "spine02", "leaf02", "possible"),
            (4, "leaf02", "n06 HCA-1", "own")]


def test_ibpmd_reads_routes_only_when_told(simulator, opensm, new_daemon):
    daemon = new_daemon()

    def forward():
        return [Port.of(row) for row in daemon.json("path", "n02", "n06")
                if row["direction"] == "forward" and row["certainty"] != "possible"]

    daemon.start()
    assert len(forward()) == 2
    daemon.stop()

    daemon.keys["routes"] = "on"
    daemon.start()
    route = traced_by_name(simulator, "n02", "n06")
    daemon.wait_for(lambda: forward() == route)
    opensm.change_subnet(lambda: simulator.unlink(route[2]))
    daemon.sweep_until(lambda: forward() == traced_by_name(simulator, "n02", "n06"))
