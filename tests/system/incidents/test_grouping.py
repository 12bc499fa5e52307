# SPDX-License-Identifier: BSD-2-Clause
"""One cause is one incident."""
import pytest

from incidents.faults import (announced, cables, kinds, only, plug, ports_of, power_off, power_on,
                              pull)
from sim import Port, fat_tree, rail_optimised

GPUS = pytest.mark.parametrize("topology", [rail_optimised()], ids=["gpus"])
# Incidents then stay young, and unannounced, for the whole test.
PATIENT = {"alerts.settle": "10m"}


def test_a_dead_leaf_is_one_incident_and_one_page(topology, start, pager):
    manager = start(pager.keys)
    assert manager.incidents() == []
    power_off(manager, "leaf02")
    incident = only(manager, "switch_down")
    assert {key: incident[key] for key in (
        "severity", "state", "closed", "guid", "port", "node_name", "links", "hosts")} == {
        "severity": "critical", "state": "open", "closed": None, "port": None, "links": 6,
        "guid": topology.node("leaf02").guid, "node_name": "leaf02", "hosts": "n[05-08]"}
    assert incident["message"] == "switch leaf02 is down, with 6 links and 4 hosts: n[05-08]"
    assert kinds(manager, "n06") == kinds(manager, "spine01:2") == ["switch_down"]
    assert kinds(manager, "n01") == kinds(manager, "spine01:1") == []
    assert pager.changes(manager, 1) == ["open switch_down"]
    assert incident.items() <= pager.pages()[0].items()
    assert any(incident["message"] in line for line in manager.ibpm_log())

    power_on(manager, "leaf02")
    assert manager.incidents() == []
    assert pager.changes(manager, 2) == ["open switch_down", "closed switch_down"]
    assert announced(manager, 2) == ["opened switch_down", "closed switch_down"]
    (past,) = manager.incidents("--since", "1h")
    assert past["closed"] > past["opened"]
    assert past == {**incident, "state": "closed", "closed": past["closed"], "problem": False}


def test_a_leaf_whose_cables_go_one_by_one_is_still_one(topology, start):
    manager = start(PATIENT)
    seen = []
    for port in ports_of(topology, "leaf02"):
        pull(manager, port)
        seen.append(kinds(manager))
    assert seen[3:] == [["hosts_down"], ["hosts_down", "link_down"], ["switch_down"]]
    assert only(manager, "switch_down")["links"] == 6
    assert kinds(manager, "--since", "1h") == ["switch_down"] and announced(manager, 0) == []


def test_a_switch_is_announced_before_opensm_has_rerouted(topology, simulator, new_manager,
                                                          compile_c, pager, folder):
    """The interval is a day, and OpenSM is held up at its first Set after discovery."""
    hold = folder / "hold"
    manager = new_manager(keys=pager.keys, environment={"HOLD_FILE": str(hold)},
                          preloads=[compile_c("interpose/hold_sets.c", "hold_sets.so", "-libumad")])
    manager.start().console("sweep off")
    for port in cables(topology, ports_of(topology, "leaf02")):
        simulator.unlink(port)
    subnets_up = manager.log().count("SUBNET UP")
    hold.touch()
    try:
        manager.console("sweep on")
        manager.console("resweep heavy")
        assert pager.changes(manager, 1) == ["open switch_down"]
        assert manager.log().count("SUBNET UP") == subnets_up
    finally:
        hold.unlink()
    manager.wait_for(lambda: manager.log().count("SUBNET UP") > subnets_up)
    manager.sweep()
    assert only(manager, "switch_down")["id"] == pager.pages()[0]["id"]
    assert len(manager.events("link_down")) == 6


def chain():
    fabric = fat_tree(speed="HDR")
    edge = fabric.add("edge", "switch", 2)
    fabric.connect(fabric.free_port(edge), fabric.free_port(fabric.node("leaf02")), speed="HDR")
    fabric.connect(fabric.free_port(edge), fabric.free_port(fabric.add("io1 HCA-1", "hca", 1)),
                   speed="HDR")
    return fabric


@pytest.mark.parametrize("topology", [chain()], ids=["chain"])
def test_what_is_behind_a_dead_switch_is_inside_its_incident(topology, manager):
    pull(manager, topology.port("leaf02", 5), topology.port("leaf02", 6))
    incident = only(manager, "switch_down")
    assert (incident["node_name"], incident["links"], incident["hosts"]) == (
        "leaf02", 8, "io1,n[05-08]")
    assert "and 1 more are down or out of reach" in incident["message"]


@pytest.mark.parametrize("topology", [fat_tree(leaves=7, hosts_per_leaf=2, speed="HDR")],
                         ids=["7 leaves"])
def test_two_leaves_are_two_incidents_and_a_row_of_them_is_one(manager):
    power_off(manager, "leaf02", "leaf03")
    assert [row["hosts"] for row in manager.incidents()] == ["n[03-04]", "n[05-06]"]
    announced(manager, 2)
    power_off(manager, "leaf04", "leaf05", "leaf06", "leaf07")
    assert [row["hosts"] for row in manager.incidents()][2:] == ["n[07-14]"]


@GPUS
def test_a_rack_of_leaves_and_gpu_hosts_is_one_incident(start, pager):
    manager = start(pager.keys)
    rack = ("rail1", "rail2", "g1", "g2", "g3", "g4")
    power_off(manager, *rack)
    incident = only(manager, "switch_down")
    assert (incident["hosts"], incident["links"]) == ("g[1-4]", 32 + 4)
    assert pager.changes(manager, 1) == ["open switch_down"]
    manager.sweep()  # it is no longer young
    assert only(manager, "switch_down") == incident


def test_a_switch_that_returns_without_a_host_leaves_that_host_down(manager):
    power_off(manager, "leaf02")
    announced(manager, 1)
    power_on(manager, "leaf02", but=["n06"])
    assert only(manager, "hosts_down")["hosts"] == "n06"
    assert announced(manager, 3) == ["opened switch_down", "closed switch_down",
                                     "opened hosts_down"]


def test_of_two_switches_that_share_a_cable_the_first_to_return_closes_its_incident(manager):
    power_off(manager, "leaf02")
    manager.ibpm("ack", "1", "--note", "PSU")
    power_off(manager, "spine02", but=["leaf02"])
    manager.ibpm("ack", "2")
    power_on(manager, "leaf02", but=["spine02"])
    incident = only(manager, "switch_down")
    assert [incident[key] for key in ("id", "node_name", "links", "state", "note")] == [
        2, "spine02", 3, "acknowledged", None]


@GPUS
@pytest.mark.parametrize("first, second, kind, links", [
    ("g1", "rail1", "switch_down", 6), ("rail1", "g1", "hosts_down", 8)])
def test_a_host_and_a_switch_that_share_a_cable_likewise(manager, first, second, kind, links):
    power_off(manager, first)
    manager.ibpm("ack", "1")
    power_off(manager, second, but=[first])
    manager.ibpm("ack", "2")
    power_on(manager, first, but=[second])
    incident = only(manager, kind)
    assert (incident["id"], incident["links"], incident["state"]) == (2, links, "acknowledged")


@GPUS
def test_a_host_that_dies_during_work_on_one_of_its_switches_is_not_hidden(start):
    manager = start(PATIENT)
    manager.ibpm("maintenance", "rail1", "--for", "8h")
    power_off(manager, "rail1")
    power_off(manager, "g1", but=["rail1"])
    assert {row["kind"]: row["state"] for row in manager.incidents("g1")} == {
        "switch_down": "acknowledged", "hosts_down": "open"}


@GPUS
def test_a_host_with_a_dead_rail_that_reboots_is_no_flapping_link(topology, simulator, start):
    manager = start({"ignore_hcas": "on"})
    dead, *rest = ports_of(topology, "g1")
    pull(manager, dead)
    for reboots in (1, 2, 3):
        for port in rest:
            simulator.set_counter(topology.peer(port), "link_downed", reboots)
        manager.sweep()
    only(manager, "rail_down")


@GPUS
def test_one_rail_is_rail_down_and_keeps_its_incident_over_a_reboot(topology, manager):
    rail = topology.port("g2 HCA-3")
    pull(manager, rail)
    incident = only(manager, "rail_down")
    assert (Port.of(incident), incident["peer_name"], incident["hosts"]) == (
        topology.peer(rail), "g2 HCA-3", "g2")
    assert incident["message"].startswith("g2 has lost 1 of its 8 links")
    manager.ibpm("ack", str(incident["id"]), "--note", "HCA ordered")

    others = [port for port in ports_of(topology, "g2") if port != rail]
    pull(manager, *others)
    assert kinds(manager) == ["hosts_down", "rail_down"]
    plug(manager, *others)
    assert only(manager, "rail_down") == {**incident, "state": "acknowledged",
                                          "note": "HCA ordered", "problem": False}

    pull(manager, others[0])
    worse = only(manager, "rail_down")
    assert (worse["id"], worse["state"], worse["links"]) == (incident["id"], "open", 2)


@GPUS
def test_a_host_whose_rails_go_one_by_one_is_one_host_down(topology, start):
    manager = start(PATIENT)
    first, *rest = ports_of(topology, "g3")
    pull(manager, first)
    only(manager, "rail_down")
    pull(manager, *rest)
    assert only(manager, "hosts_down")["links"] == 8


@GPUS
@pytest.mark.parametrize("counted_at", ["the switch", "both ends"])
def test_a_host_that_reboots_is_no_flapping_link(topology, simulator, manager, counted_at):
    ports = ports_of(topology, "g1")
    ends = [topology.peer(port) for port in ports] + (ports if counted_at == "both ends" else [])
    for reboots in (1, 2, 3):
        power_off(manager, "g1")
        assert only(manager, "hosts_down")["hosts"] == "g1"
        for end in ends:
            simulator.set_counter(end, "link_downed", reboots)
        power_on(manager, "g1")
        assert manager.incidents() == manager.json("alerts") == []


def test_hosts_that_go_together_are_one_incident_and_later_ones_another(manager):
    power_off(manager, "n02", "n03", "n07")
    first = only(manager, "hosts_down")
    assert (first["hosts"], first["message"]) == ("n[02-03,07]", "3 hosts are down: n[02-03,07]")
    manager.ibpm("ack", str(first["id"]))
    power_off(manager, "n09")
    power_on(manager, "n03")
    assert [(row["hosts"], row["state"]) for row in manager.incidents()] == [
        ("n09", "open"), ("n[02,07]", "acknowledged")]
    assert kinds(manager, "n03") == []


def unnamed():
    fabric = fat_tree(speed="HDR")
    for leaf in ("leaf01", "leaf02"):
        hca = fabric.add("MT4123 ConnectX6   Mellanox Technologies", "hca", 1)
        fabric.connect(fabric.free_port(hca), fabric.free_port(fabric.node(leaf)), speed="HDR")
    return fabric


@pytest.mark.parametrize("topology", [unnamed()], ids=["factory names"])
def test_hcas_with_the_factory_name_are_not_rails_of_one_host(topology, manager):
    hca = topology.peer(topology.port("leaf02", 7))
    pull(manager, hca)
    assert only(manager, "hosts_down")["hosts"] == hca.guid


def test_a_cable_between_switches_is_link_down_and_a_moved_one_is_nothing(topology, simulator,
                                                                          manager):
    uplink = topology.port("leaf02", 5)
    pull(manager, uplink)
    incident = only(manager, "link_down")
    assert (Port.of(incident), incident["peer_name"], incident["hosts"]) == (uplink, "spine01", "")
    simulator.link(topology.peer(uplink), topology.free_port(topology.node("leaf02")))
    # ibsim gives a spare socket its default rate.
    manager.sweep_until(lambda: set(kinds(manager)) <= {"link_degraded"})


@pytest.mark.parametrize("topology", [fat_tree(leaves=3, hosts_per_leaf=40)], ids=["126 slow"])
def test_a_flood_of_one_kind_is_one_incident(manager):
    assert only(manager, "link_degraded")["links"] == 126
    assert announced(manager, 1) == ["opened link_degraded"]
