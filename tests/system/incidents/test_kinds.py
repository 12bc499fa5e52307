# SPDX-License-Identifier: BSD-2-Clause
"""What is an incident and what is not, beside cables that are down."""
import re

import pytest

from incidents.faults import (PORT_COUNTERS, announced, health, kinds, only, plug, power_off,
                              power_on, pull)
from sim import Port, fat_tree
from sim.metrics import Endpoint


@pytest.fixture
def port(topology):
    return topology.port("leaf02", 2)


def drop(simulator, manager, ends, times):
    for end in ends:
        simulator.set_counter(end, "link_downed", times)
    manager.sweep()


def test_one_reseat_is_shown_and_is_no_problem_and_three_are_flapping(topology, simulator, manager,
                                                                      port):
    for times in (1, 2):
        drop(simulator, manager, (port, topology.peer(port)), times)
        assert [row["problem"] for row in manager.json("links")] == ["dropped"]
        assert "dropped: leaf02 port 2" in manager.ibpm("health") and manager.incidents() == []
    drop(simulator, manager, (port, topology.peer(port)), 3)
    assert [row["problem"] for row in manager.json("links")] == ["flapping"]
    assert Port.of(only(manager, "link_flapping")) == port and health(manager) == 1


def test_a_drop_that_is_over_at_once_is_told_to_nobody(start, port):
    manager = start({"alerts.settle": "10m"})
    pull(manager, port)
    assert kinds(manager, "--since", "1h") == ["hosts_down"] and health(manager) == 1
    plug(manager, port)
    assert manager.incidents("--since", "1h") == announced(manager, 0) == []
    assert len(manager.events("link_down")) == 1


def test_the_drops_of_a_flapping_link_are_not_announced_again(topology, simulator, manager, port):
    drop(simulator, manager, (port, topology.peer(port)), 3)
    announced(manager, 1)
    pull(manager, port)
    assert kinds(manager) == ["hosts_down", "link_flapping"]
    pull(manager, topology.port("leaf01", 5))
    assert announced(manager, 2) == ["opened link_flapping", "opened link_down"]


def test_one_end_is_enough_where_hcas_are_ignored(simulator, start, port):
    manager = start({"ignore_hcas": "on"})
    assert manager.incidents() == [] and health(manager) == health(manager, "n06") == 0
    drop(simulator, manager, [port], 3)
    only(manager, "link_flapping")
    assert [row["problem"] for row in manager.json("links")] == ["flapping"]


def test_errors_at_both_ends_are_one_incident_that_closes_when_quiet(topology, simulator, start,
                                                                     port):
    manager = start({"alerts.quiet": "2s"})
    simulator.set_counter(port, "rcv_errors", 50)
    simulator.set_counter(topology.peer(port), "symbol_errors", 500)
    manager.sweep()
    (event,) = manager.events("port_error")
    assert '"leaf02"' in event["message"] and '"n06 HCA-1"' in event["message"]
    announced(manager, 1)
    manager.sweep_until(lambda: not manager.incidents())
    message = only(manager, "link_errors", "--since", "1h")["message"]
    assert re.match(r"leaf02 port 2 to n06 HCA-1 port 1: rcv_errors \+50 .*; "
                    r"at the far end, symbol_errors \+500 ", message)
    assert announced(manager, 2) == ["opened link_errors", "closed link_errors"]


def test_errors_on_a_link_that_dies_before_the_next_sweep_are_announced(simulator, start, pager,
                                                                        port):
    manager = start(pager.keys)
    simulator.set_counter(port, "symbol_errors", 5000)
    simulator.unlink(port)
    pager.changes(manager, 1)
    manager.sweep()
    assert pager.changes(manager, 2) == ["open hosts_down"] * 2
    incident = only(manager, "hosts_down")
    assert "errors came before the loss: symbol_errors +5000" in incident["message"]
    assert pager.pages()[1]["message"] == incident["message"]
    assert [row["counter"] for row in manager.json("alerts")] == ["symbol_errors"]
    # They are not told a second time when the link is back, unless they go on.
    plug(manager, port)
    assert manager.incidents() == []
    simulator.set_counter(port, "symbol_errors", 6000)
    manager.sweep()
    only(manager, "link_errors")


def test_a_link_that_is_stuck_in_init_is_down(simulator, start, compile_c, folder, port):
    init = folder / "init"
    with Endpoint() as endpoint:
        manager = start({"plugins": "qmap,prometheus", "prometheus.listen": endpoint.address},
                        environment={"INIT_FILE": str(init)},
                        preloads=[compile_c("interpose/stuck_in_init.c", "init.so", "-libumad")])
        manager.console("sweep off")
        init.touch()
        simulator.unlink(port)
        simulator.relink(port)
        manager.console("sweep on")
        manager.console("resweep heavy")
        # A sweep before OpenSM has seen it would find a silent port, which is another incident.
        manager.wait_for(lambda: manager.dump()[port]["state"] == "init")
        manager.sweep()
        assert manager.dump()[port]["unread"] is None
        assert manager.dump()[simulator.topology.peer(port)]["unread"] == "not_active"
        assert only(manager, "link_down")["message"] == (
            "leaf02 port 2 to n06 HCA-1 port 1 is stuck in Init")
        (event,) = manager.events("link_down")
        assert event["message"].endswith("in state Init")
        page = endpoint.scrape()
        assert [page.value("infiniband_switch_port_state", switch="leaf02", port=number)
                for number in (1, 2)] == [1, 0]
        assert health(manager, "n06") == 1
        init.unlink()
        manager.console("resweep heavy")
        manager.sweep_until(lambda: not manager.incidents())
        assert len(manager.events("link_up")) == 1


def test_a_stuck_counter_is_an_incident_with_a_cure_that_works(simulator, new_manager, port):
    simulator.set_counter(port, "symbol_errors", 65535)
    simulator.set_counter(port, "rcv_errors", 7)
    manager = new_manager(keys={"clear": "never"}).start()
    incident = only(manager, "counter_stuck")
    assert Port.of(incident) == port and "no longer counts symbol_errors" in incident["message"]
    for command in ("health", "doctor"):
        done = manager.try_ibpm(command)
        assert done.returncode == 1 and "clear=auto" in done.stdout

    simulator.run_tool(*re.search("`(.*)`", incident["message"])[1].split())
    manager.sweep()
    assert manager.incidents() == [] and health(manager) == 0
    assert simulator.perfquery(port)["PortRcvErrors"] == 7


def test_a_counter_that_ibpm_clears_is_no_incident(simulator, new_manager, port):
    simulator.set_counter(port, "symbol_errors", 65535)
    assert new_manager().start().incidents() == []


def test_a_port_without_an_agent_has_its_cause_and_can_be_forgotten(topology, simulator,
                                                                    new_manager):
    silent = topology.port("n06 HCA-1")
    simulator.set_error_rate(silent, 100, PORT_COUNTERS)
    manager = new_manager().start()
    incident = only(manager, "port_unread")
    assert Port.of(incident) == silent and health(manager) == health(manager, "n06") == 1
    assert re.search("does not answer.*may have no performance agent", incident["message"])
    manager.ibpm("forget", "n06")
    manager.sweep()
    assert manager.incidents() == [] and health(manager) == health(manager, "n06") == 0

    power_off(manager, "n06")
    only(manager, "hosts_down")
    power_on(manager, "n06")
    assert manager.incidents() == []
    simulator.set_error_rate(silent, 0)
    manager.sweep_until(lambda: manager.json("forget") == [])


def test_one_missed_reading_neither_pages_nor_drains(topology, simulator, manager):
    simulator.set_error_rate(topology.port("n06 HCA-1"), 100, PORT_COUNTERS)
    manager.sweep()
    only(manager, "port_unread")
    assert health(manager, "n06") == 0 and announced(manager, 0) == []
    manager.sweep()
    assert announced(manager, 1) == ["opened port_unread"] and health(manager, "n06") == 1


def test_a_silent_switch_is_one_incident(topology, simulator, manager):
    simulator.command(f'Error "{topology.node("leaf03").id}" 100 {PORT_COUNTERS}')
    manager.sweep()
    assert [row["links"] for row in manager.incidents() if row["node_name"] == "leaf03"] == [6]


@pytest.mark.parametrize("topology", [fat_tree(speed="HDR", spines=1)], ids=["one spine"])
def test_congestion_that_lasts_is_one_incident_at_its_root(topology, simulator, start):
    manager = start({"alerts.wait_percent": 1})
    root = topology.port("leaf02", 1)
    waiting = [root, topology.port("spine01", 2), topology.port("leaf01", 5),
               topology.port("n02 HCA-1")]
    for _ in range(3):
        assert manager.incidents() == [] and health(manager) == 0
        for end in waiting:
            simulator.set_counter(end, "xmit_wait", 4 * 10 ** 9)
        manager.sweep()  # which clears them too
    incident = only(manager, "congestion")
    assert (Port.of(incident), incident["links"], incident["hosts"]) == (root, 4, "n[02,05]")
    assert "(slow_receiver), with 3 victims" in incident["message"]
    assert (health(manager), health(manager, "n02")) == (1, 0)
