# SPDX-License-Identifier: BSD-2-Clause
"""Every change of a cable that OpenSM sees becomes an event in the database."""
import sqlite3
import time
from contextlib import closing

import pytest

from running import slow_sweep
from sim import Port, fat_tree

LINK_EVENTS = ("SELECT type, time, guid, port, peer_guid, peer_port FROM events"
               " WHERE type IN ('link_down', 'link_up') ORDER BY id")


@pytest.fixture
def topology():
    return fat_tree(leaves=4, hosts_per_leaf=20)


@pytest.mark.parametrize("when", ["during a sweep", "while paused", "while the sweeper is held up"])
def test_a_cable_that_bounces_has_both_events_at_their_times(simulator, new_manager, attach_faults,
                                                             when):
    manager = new_manager()
    set_fault = attach_faults(manager)
    manager.start()
    port = simulator.topology.port("leaf03", 5)
    moments = []

    def bounce_twice():
        for change in (simulator.unlink, simulator.relink) * 2:
            moments.append(time.time())
            manager.change_subnet(lambda: change(port))
        moments.append(time.time())

    if when == "while paused":
        manager.ibpm("pause")
        bounce_twice()
    else:
        with slow_sweep(manager, set_fault, "slow" if when == "during a sweep" else "hang"):
            bounce_twice()

    manager.wait_for(lambda: len(manager.sql(LINK_EVENTS)) >= 4)
    events = manager.sql(LINK_EVENTS)
    assert [event["type"] for event in events] == ["link_down", "link_up"] * 2
    assert {Port.of(event) for event in events} == {port}
    for event, since, until in zip(events, moments, moments[1:]):
        assert since <= event["time"] <= until


@pytest.mark.slow
@pytest.mark.parametrize("topology", [fat_tree(leaves=96, hosts_per_leaf=8, spines=96)],
                         ids=["9984-cables"])
def test_every_cable_of_a_lost_fabric_has_its_event(simulator, manager):
    topology = simulator.topology
    uplinks = [topology.port("leaf01", number) for number in range(9, 105)]
    lost = len(topology.links) // 2 - 8

    def at_once(change):
        manager.console("sweep off")
        for port in uplinks:
            change(port)
        manager.console("sweep on")
        manager.change_subnet(lambda: manager.console("resweep heavy"))

    def cables(kind):
        return [tuple(event.values())[2:] for event in manager.sql(LINK_EVENTS)
                if event["type"] == kind]

    at_once(simulator.unlink)
    at_once(simulator.relink)
    manager.sweep_until(lambda: len(cables("link_up")) >= lost)
    assert len(cables("link_down")) == len(set(cables("link_down"))) == lost
    # The same end stands for a cable in both of its events.
    assert sorted(cables("link_up")) == sorted(cables("link_down"))
    assert manager.sql("SELECT message FROM events WHERE type = 'gap'") == []
    assert {plugin["dropped_events"] for plugin in manager.plugins().values()} == {0}


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_gap_tells_of_events_that_ended_with_the_manager(simulator, manager, end):
    gaps = "SELECT message FROM events WHERE type = 'gap'"
    port = simulator.topology.port("n02 HCA-1")
    with closing(sqlite3.connect(manager.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        simulator.unlink(port)
        manager.wait_for(lambda: manager.dump()[port]["state"] == "down")
        getattr(manager, end)()
    (gap,) = manager.start().sql(gaps)
    assert "link events" in gap["message"]

    # Once all is stored, there is nothing to tell.
    simulator.relink(port)
    manager.wait_for(lambda: manager.sql(LINK_EVENTS))
    manager.sweep()
    manager.sweep()
    getattr(manager, end)()
    assert manager.start().sql(gaps) == [gap]
