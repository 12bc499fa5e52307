# SPDX-License-Identifier: BSD-2-Clause
"""Incidents, and what operators have said of them, outlast the manager."""
import pytest

from incidents.faults import announced, cables, kinds, ports_of, power_off, power_on, pull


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
def test_ids_states_and_notes_stay_and_nothing_pages_again(topology, simulator, start, pager, how):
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
