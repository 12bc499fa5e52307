# SPDX-License-Identifier: BSD-2-Clause
"""ibpm follows the fabric as it changes."""
import re

import pytest

from sim import Port, Topology, fat_tree

HOST = "n06 HCA-1"


def peer(row):
    return Port(row["peer_guid"], row["peer_port"])


def sweep_until_row(manager, port, **wanted):
    manager.sweep_until(lambda: wanted.items() <= manager.dump().get(port, {}).items(),
                        f"{port} to have {wanted}")
    return manager.dump()[port]


def test_a_pulled_cable_gives_one_event_that_names_both_ends(simulator, manager):
    host = simulator.topology.port(HOST)
    switch = simulator.topology.peer(host)
    simulator.unlink(host)

    (event,) = manager.sweep_until(lambda: manager.events("link_down"))
    manager.sweep()  # the event may have come after that sweep, and to qmap first
    assert Port.of(event) == switch
    assert HOST in event["message"] and "leaf02" in event["message"]
    assert manager.sql("SELECT guid, port, message FROM events WHERE type = 'link_down'") == [
        {"guid": switch.guid, "port": switch.number, "message": event["message"]}]
    dump = manager.dump()
    assert (dump[host]["state"], dump[switch]["state"]) == ("down", "down")
    assert manager.status()["ports"] == len(simulator.topology.links) - 2


def test_a_cable_between_switches_gives_one_event_each_way(simulator, manager):
    uplink = simulator.topology.port("leaf02", 5)
    simulator.unlink(uplink)
    manager.sweep_until(lambda: manager.events("link_down"))
    simulator.relink(uplink)
    sweep_until_row(manager, uplink, state="active")

    events = [event for event in manager.events() if event["type"] in ("link_down", "link_up")]
    assert [event["type"] for event in events] == ["link_down", "link_up"]
    assert all("leaf02" in event["message"] and "spine01" in event["message"] for event in events)


def test_opensms_own_events_arrive(simulator, manager):
    simulator.unlink(simulator.topology.port(HOST))
    wanted = {"trap", "subnet_up", "sm_sweep_start", "sm_sweep_done", "routing_done"}
    manager.sweep_until(lambda: manager.events("link_down"))
    assert manager.wait_for(lambda: wanted <= {event["type"] for event in manager.events()})


def test_a_node_that_arrives_is_read(simulator, new_manager):
    host = simulator.topology.port(HOST)
    simulator.unlink(host)
    simulator.set_counter(host, "symbol_errors", 11)
    manager = new_manager().start()
    assert host not in manager.dump()

    simulator.relink(host)
    row = sweep_until_row(manager, host, state="active", stale=False)
    assert (row["node_name"], row["symbol_errors"]) == (HOST, 11)
    assert manager.console_counters()[host]["symbol_errors"] == 11


def test_a_node_that_leaves_and_returns_keeps_its_totals(simulator, manager):
    host = simulator.topology.port(HOST)
    simulator.set_counter(host, "symbol_errors", 40)
    manager.sweep()
    simulator.unlink(host)
    assert sweep_until_row(manager, host, state="down")["symbol_errors"] == 40
    manager.sweep()  # the last one may have run before OpenSM saw it go
    assert manager.status()["last_sweep"]["ports_missed"] == 0

    simulator.set_counter(host, "symbol_errors", 2)  # it rebooted
    simulator.relink(host)
    assert sweep_until_row(manager, host, state="active", stale=False)["symbol_errors"] == 42


def test_a_switch_that_leaves_takes_its_hosts(simulator, manager):
    fabric = simulator.topology
    leaf = fabric.node("leaf02")
    cut_off = {port for port, link in fabric.links.items()
               if leaf.guid in (port.guid, link.peer.guid)}
    simulator.unlink(Port(leaf.guid, 5))
    simulator.unlink(Port(leaf.guid, 6))
    manager.sweep_until(lambda: manager.status()["ports"] == len(fabric.links) - len(cut_off))
    assert {port for port, row in manager.dump().items() if row["state"] != "active"} == cut_off


def test_a_node_that_moves_keeps_its_identity(simulator, manager):
    fabric = simulator.topology
    host = fabric.port(HOST)
    socket = fabric.free_port(fabric.node("leaf01"))
    simulator.set_counter(host, "symbol_errors", 5)
    manager.sweep()
    simulator.unlink(host)
    simulator.link(host, socket)

    row = sweep_until_row(manager, host, state="active", peer_name="leaf01", stale=False)
    assert (peer(row), row["symbol_errors"]) == (socket, 5)
    dump = manager.dump()
    assert (peer(dump[socket]), dump[fabric.peer(host)]["state"]) == (host, "down")


@pytest.fixture
def rewritten(new_manager, compile_c, folder):
    """A manager, and a function that swaps bytes in what the nodes tell it from then on."""
    file = folder / "rewrite"
    manager = new_manager(environment={"REWRITE_FILE": str(file)},
                          preloads=[compile_c("interpose/rewrite.c", "rewrite.so", "-libumad")])
    return manager.start(), lambda old, new: file.write_bytes(old + new)


def test_a_new_lid_is_followed(simulator, rewritten):
    manager, rewrite = rewritten
    host = simulator.topology.port(HOST)
    simulator.set_counter(host, "symbol_errors", 5)
    manager.sweep()
    simulator.unlink(host)
    sweep_until_row(manager, host, state="down")
    old_lid, port_guid = simulator.lid(host), int(host.guid, 16) + 1
    # OpenSM gives a port that it knows its old LID, so this one returns with another port GUID.
    rewrite(port_guid.to_bytes(8, "big"), (port_guid + 1).to_bytes(8, "big"))
    simulator.set_counter(host, "symbol_errors", 9)
    simulator.relink(host)

    row = sweep_until_row(manager, host, state="active", stale=False)
    assert row["lid"] == simulator.lid(host) != old_lid
    assert row["symbol_errors"] == 9
    assert [event["guid"] for event in manager.events("lid_changed")] == [host.guid]


def test_a_rename_announced_by_a_trap_is_followed(simulator, rewritten, compile_c):
    manager, rewrite = rewritten
    fabric = simulator.topology
    host, new_name = fabric.port(HOST), "storage7 mlx5_0"
    lid = str(simulator.lid(host))
    info = dict(re.findall(r"^(\w+):\.*(.*)$", simulator.run_tool("smpquery", "portinfo", lid),
                           re.M))

    rewrite(*(name.encode().ljust(64, b"\0") for name in (HOST, new_name)))
    announce = compile_c("modules/announce_rename.c", "announce_rename", "-libumad")
    simulator.run_tool(str(announce), info["SMLid"], lid, info["CapMask"], host=fabric.node(HOST))

    sweep_until_row(manager, host, node_name=new_name)
    assert manager.dump()[fabric.peer(host)]["peer_name"] == new_name
    assert manager.console_counters()[host]["node_name"] == new_name
    assert [event["guid"] for event in manager.events("node_renamed")] == [host.guid]


def test_the_node_name_map_wins(simulator, new_manager, folder):
    leaf = simulator.topology.port("leaf01")
    (folder / "names").write_text(f'# the site\'s names\n{leaf.guid} "rack 7, top"\n')
    manager = new_manager(options={"node_name_map_name": folder / "names"}).start()
    dump = manager.dump()
    host = dump[simulator.topology.peer(leaf)]
    assert (dump[leaf]["node_name"], host["peer_name"]) == ("rack 7, top", "rack 7, top")
    assert host["node_name"] == "n01 HCA-1"
    assert manager.console_counters()[leaf]["node_name"] == "rack 7, top"


def mixed_links():
    """Every speed that ibsim 0.10 knows, and every width."""
    fabric = Topology()
    switch = fabric.add("switch", "switch", 16)
    kinds = [(4, speed) for speed in ("SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR")]
    for width, speed in kinds + [(1, "QDR"), (2, "HDR"), (8, "DDR"), (12, "EDR")]:
        host = fabric.add(f"{width}x{speed}", "hca", 1)
        fabric.connect(fabric.free_port(host), fabric.free_port(switch), width, speed)
    return fabric


@pytest.mark.parametrize("topology", [mixed_links()], ids=["mixed"])
def test_widths_and_speeds(topology, manager):
    found = {port: (row["width"], row["speed"]) for port, row in manager.dump().items()}
    assert found == {port: (link.width, link.speed) for port, link in topology.links.items()}


def unusual_nodes():
    fabric = fat_tree()
    for node in (fabric.add("gateway", "router", 1), fabric.add("dual", "hca", 2)):
        for leaf in ("leaf01", "leaf02")[:node.port_count]:
            fabric.connect(fabric.free_port(node), fabric.free_port(fabric.node(leaf)))
    return fabric


@pytest.mark.parametrize("topology", [unusual_nodes()], ids=["unusual"])
def test_routers_and_both_ports_of_an_hca_are_read(topology, simulator, manager):
    ports = [topology.port("gateway"), topology.port("dual", 1), topology.port("dual", 2)]
    for errors, port in enumerate(ports, 1):
        simulator.set_counter(port, "rcv_errors", errors)
    manager.sweep()
    dump = manager.dump()
    assert [(dump[port]["node_type"], dump[port]["rcv_errors"]) for port in ports] == [
        ("router", 1), ("hca", 2), ("hca", 3)]
    assert {port: row["lid"] for port, row in dump.items()} == {
        port: simulator.lid(port) for port in topology.links}
