# SPDX-License-Identifier: BSD-2-Clause
"""ack, maintenance, mute and forget."""
import time

import pytest

from incidents.faults import announced, health, kinds, only, plug, power_off, power_on, pull
from sim import Port


def states(manager):
    return sorted((row["hosts"], row["state"]) for row in manager.incidents())


def test_an_acknowledgement_is_green_until_it_is_taken_back(manager):
    power_off(manager, "n06")
    number = str(only(manager, "hosts_down")["id"])
    announced(manager, 1)
    manager.ibpm("ack", number, "--note", "=ticket 4711, \"DIMM\"")
    incident = only(manager, "hosts_down")
    assert (incident["state"], incident["note"]) == ("acknowledged", '=ticket 4711, "DIMM"')
    assert "'=ticket" in manager.ibpm("incidents", "--format", "csv")
    assert "acknowledged: hosts_down" in manager.ibpm("health")

    manager.ibpm("unack", number)
    assert only(manager, "hosts_down")["note"] is None and health(manager) == 1
    assert announced(manager, 3) == [
        f"{change} hosts_down" for change in ("opened", "acknowledged", "reopened")]


def test_an_acknowledgement_ends_when_it_gets_worse_or_closes(topology, simulator, manager):
    port = topology.port("leaf02", 2)
    simulator.set_counter(port, "symbol_errors", 100)
    power_off(manager, "n09")
    manager.ibpm("ack", "--kind", "link_errors")
    assert states(manager) == [("n06", "acknowledged"), ("n09", "open")]
    simulator.set_counter(port, "symbol_errors", 200)
    manager.sweep()
    assert states(manager)[0] == ("n06", "acknowledged")
    simulator.set_counter(port, "link_integrity_errors", 1)
    manager.sweep()
    assert states(manager)[0] == ("n06", "open")

    manager.ibpm("ack", "--kind", "hosts_down")
    power_on(manager, "n09")
    power_off(manager, "n09")
    assert states(manager)[1] == ("n09", "open")


def test_a_slip_is_refused_with_its_cause_and_changes_nothing(manager):
    power_off(manager, "n06")
    number = str(only(manager, "hosts_down")["id"])
    for line, cause in {
            "ack": "give ids", f"ack {number} 999": "no open incident has the id 999",
            "ack x": "the id x", "ack --kind leaf_down": "switch_down",
            "ack 1 --kind link_down": "give ids", f"ack 1 --note {'x' * 256}": "255 bytes",
            "ack 1 --note a\nb": "one line", "forget n06 nobody": "no node has",
            "forget --undo": "needs the nodes", "incidents nobody": "no node has",
            "maintenance n06": "--for or --end", "maintenance --for 1h": "needs nodes",
            "maintenance n06 --for 2y": "up to a year",
            "maintenance n06 --for 1h --from soon": "--from soon",
            "maintenance n06 --for 1h --from 2001-01-01": "over already"}.items():
        done = manager.try_ibpm(*line.split(" "))
        assert done.returncode == 2 and cause in done.stderr, (line, done.stderr)
    assert states(manager) == [("n06", "open")]


def test_maintenance_on_a_switch_covers_its_hosts_and_nothing_else(start, pager):
    manager = start(pager.keys)
    manager.ibpm("maintenance", "leaf02", "--for", "2h", "--note", "firmware")
    rows = manager.json("maintenance")
    assert [row["port"] for row in rows] == [1, 2, 3, 4, 5, 6]
    assert rows[0]["until"] - rows[0]["from"] == pytest.approx(7200)
    power_off(manager, "leaf02")
    incident = only(manager, "switch_down")
    assert (incident["state"], incident["note"], incident["maintenance"]) == (
        "acknowledged", "firmware", True)
    assert health(manager) == 0

    power_off(manager, "n09")
    assert pager.changes(manager, 1) == ["open hosts_down"]
    manager.ibpm("maintenance", "leaf02", "--end")
    assert pager.changes(manager, 2) == ["open hosts_down", "open switch_down"]
    assert manager.json("maintenance") == []


def test_maintenance_on_hosts_covers_neither_their_switch_nor_their_neighbours(manager):
    manager.ibpm("maintenance", "n[05-09]", "--for", "1h")
    power_off(manager, "n09", "n10", "leaf02")
    assert states(manager) == [("n09", "acknowledged"), ("n10", "open"), ("n[05-08]", "open")]


def test_maintenance_begins_and_ends_by_itself(manager):
    manager.ibpm("maintenance", "n06", "--from", "1d", "--for", "1h")
    assert manager.json("maintenance")[0]["from"] == pytest.approx(time.time() + 86400, abs=600)
    power_off(manager, "n06")
    assert announced(manager, 1) == ["opened hosts_down"]
    manager.ibpm("maintenance", "n06", "--from", "200ms", "--for", "3s")
    assert announced(manager, 3)[1:] == ["acknowledged hosts_down", "reopened hosts_down"]


def test_a_mute_stops_the_announcement_and_not_the_problem(topology, manager):
    manager.ibpm("mute", "n06", "--for", "1h")
    power_off(manager, "n06")
    pull(manager, topology.port("leaf01", 5))
    assert announced(manager, 1) == ["opened link_down"]
    assert only(manager, "hosts_down", "n06")["muted"] and health(manager, "n06") == 1
    manager.ibpm("unmute", "n06")
    assert announced(manager, 2)[1] == "opened hosts_down"


def test_what_is_forgotten_is_green_keeps_its_history_and_may_come_back(topology, manager):
    port = topology.port("n06 HCA-1")
    manager.sweep()  # history takes two readings, and the start may have made only one
    manager.ibpm("mark", "start", "job", "n01")
    epoch = manager.status()["epoch"]
    power_off(manager, "leaf02")
    manager.ibpm("forget", "leaf02")
    assert manager.incidents() == manager.json("links") == [] and health(manager) == 0
    assert manager.status()["epoch"] == epoch and port in manager.dump()
    assert manager.json("history", "n06")

    manager.ibpm("forget", "leaf02", "--undo")
    only(manager, "switch_down")
    manager.ibpm("forget", "leaf02")
    power_on(manager, "leaf02")
    assert manager.json("forget") == []
    pull(manager, port)
    assert kinds(manager) == ["hosts_down"]


def test_a_host_can_be_forgotten_before_it_is_unplugged(topology, simulator, manager):
    port = topology.port("n06 HCA-1")
    manager.ibpm("forget", "n06")
    manager.sweep()
    assert [(Port.of(row), row["linked"]) for row in manager.json("forget")] == [(port, True)]
    pull(manager, port)
    assert manager.incidents() == []
    plug(manager, port)
    assert manager.json("forget") == []
