# SPDX-License-Identifier: BSD-2-Clause
"""Incidents, and what operators have said of them, outlast the manager."""
import pytest

from incidents.faults import (Pager, announced, cables, health, kinds, only, ports_of, power_off,
                              power_on, pull)
from sim import Port, rail_optimised


def restart(manager, how):
    if how == "reload":
        manager.keys["alerts.quiet"] = "11m"
        manager.write_options()
        manager.ibpm("reload")
        manager.sweep()
    else:
        getattr(manager, how)()
        manager.start()


@pytest.mark.parametrize("how", ["stop", "kill", "reload"])
def test_ids_states_and_notes_stay_and_nobody_is_paged_again(topology, simulator, start, pager, how):
    manager = start(pager.keys)
    simulator.set_counter(topology.port("leaf01", 2), "symbol_errors", 500)
    power_off(manager, "leaf02")
    pager.changes(manager, 2)
    manager.ibpm("ack", "--kind", "switch_down", "--note", "PSU, ticket 7")
    manager.ibpm("maintenance", "n09", "--for", "1d", "--note", "BIOS")
    manager.ibpm("forget", "n10")
    power_off(manager, "n09", "n10")
    paged = pager.changes(manager, 3)
    manager.wait_for(lambda: " 0 waiting" in manager.plugins()["notify"]["detail"])
    told = [manager.json(command) for command in ("incidents", "maintenance", "forget")]
    assert kinds(manager) == ["hosts_down", "link_errors", "switch_down"]

    restart(manager, how)
    manager.sweep()
    assert [manager.json(command) for command in ("incidents", "maintenance", "forget")] == told
    pull(manager, topology.port("leaf03", 5))
    assert pager.changes(manager, 4) == [*paged, "open link_down"]
    assert pager.pages()[-1]["id"] > max(row["id"] for row in told[0])
    assert len(manager.sql("SELECT * FROM incidents")) == 4


def test_what_happened_while_the_manager_was_away_is_found(topology, simulator, manager):
    flapping = topology.port("leaf01", 3)
    power_off(manager, "n09")
    announced(manager, 1)
    for end in (flapping, topology.peer(flapping)):
        simulator.set_counter(end, "link_downed", 2)
    manager.sweep()
    manager.kill()

    simulator.relink(cables(topology, ports_of(topology, "n09"))[0])
    for port in ports_of(topology, "leaf02"):
        simulator.unlink(port)
    simulator.set_counter(topology.port("leaf01", 2), "symbol_errors", 500)
    for end in (flapping, topology.peer(flapping)):
        simulator.set_counter(end, "link_downed", 3)
    manager.start()
    assert kinds(manager) == ["link_errors", "link_flapping", "switch_down"]
    assert sorted(announced(manager, 4)) == ["closed hosts_down", "opened link_errors",
                                             "opened link_flapping", "opened switch_down"]


@pytest.mark.parametrize("topology", [rail_optimised()], ids=["gpus"])
def test_a_failover_keeps_all_and_finds_the_switch_that_the_standby_never_saw(
        topology, simulator, new_manager, folder):
    pagers = [Pager(folder, name=name) for name in ("first", "second")]
    first, second = (new_manager(
        keys={"shared_dir": folder / "shared", "alerts.settle": "10ms", "notify.severity": "info",
              **pager.keys},
        host=topology.node(f"{host} HCA-1"),
        options={"sm_priority": priority, "sminfo_polling_timeout": 200, "polling_retry_number": 2})
        for pager, host, priority in zip(pagers, ("admin", "standby"), (10, 0)))
    first.start()
    power_off(first, "rail1")
    pagers[0].changes(first, 1)
    first.ibpm("ack", "--kind", "switch_down", "--note", "PSU")
    first.ibpm("mute", "g4", "--for", "1d")
    first.ibpm("maintenance", "spine2:9", "--for", "1d")
    told = [first.json(command) for command in ("incidents", "mute", "maintenance")]
    second.start(wait=False).wait_for_log("Entering STANDBY")
    second.wait_for(lambda: "standby" in second.try_ibpm("health", "g1").stdout)
    assert health(second, "--nagios") == 3

    first.die_before(second)
    for port in ports_of(topology, "rail2"):
        simulator.unlink(port)
    second.wait_until_swept()
    second.sweep_until(lambda: len(second.incidents()) == 3)
    new, changed, old = second.incidents()
    assert [old] == told[0] and second.json("maintenance") == told[2]
    assert [Port.of(row) for row in second.json("mute")] == [Port.of(row) for row in told[1]]
    assert (new["kind"], new["node_name"], new["hosts"]) == ("switch_down", "rail2", "g[1-4]")
    assert (changed["kind"], changed["severity"], changed["node_name"]) == (
        "sm_changed", "info", "standby HCA-1")
    assert sorted(pagers[1].changes(second, 2)) == ["open sm_changed", "open switch_down"]

    assert kinds(second, "rail1") == ["switch_down"] and health(second, "rail2") == 1
    second.ibpm("forget", "rail[1-2]")
    assert kinds(second) == ["sm_changed"] and health(second) == 0


def test_an_outage_of_shared_dir_shows_and_loses_nothing(start, folder):
    shared = folder / "nfs/ibpm"
    manager = start({"shared_dir": shared})
    shared.parent.rename(folder / "gone")
    shared.parent.touch()
    power_off(manager, "n06")
    manager.ibpm("ack", "--kind", "hosts_down", "--note", "kept")
    manager.wait_for(lambda: "shared_dir" in manager.ibpm("status"))
    manager.kill()
    shared.parent.unlink()
    (folder / "gone").rename(shared.parent)
    assert only(manager.start(), "hosts_down")["note"] == "kept"
    assert "kept" in (shared / "incidents").read_text()


@pytest.mark.parametrize("name, damage", [
    ("incidents", lambda text: text.replace("\nmember\t", "\nmember\tx", 1)),
    ("incidents", lambda text: text[:-4]), ("cables", lambda text: "\0" * len(text))],
    ids=["a bad line", "cut short", "zeros"])
def test_a_damaged_file_is_kept_aside_and_its_good_lines_count(manager, name, damage):
    power_off(manager, "leaf02")
    manager.ibpm("ack", "--kind", "switch_down", "--note", "kept")
    manager.stop()
    file = manager.state_dir / name
    file.write_text(damage(file.read_text()))
    assert f"{file}:" in manager.start().ibpm("status")
    assert len(list(manager.state_dir.glob(f"{name}.damaged-*"))) == 1
    assert "kept" in [row["note"] for row in manager.incidents()]
    power_on(manager, "leaf02")
    assert manager.incidents() == []
