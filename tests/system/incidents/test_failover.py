# SPDX-License-Identifier: BSD-2-Clause
"""With shared_dir, the next master goes on where the last one stopped."""
import pytest

from incidents.faults import Pager, health, kinds, only, ports_of, power_off
from sim import Port, rail_optimised


@pytest.fixture
def topology():
    return rail_optimised()


@pytest.fixture
def shared(folder):
    return folder / "nfs/ibpm"


@pytest.fixture
def pagers(folder):
    return [Pager(folder, "[ ! -e broken ] || exit 1", name) for name in ("first", "second")]


@pytest.fixture
def pair(topology, new_manager, shared, pagers):
    """A master that runs, and a second subnet manager that is not started."""
    first, second = (new_manager(
        keys={"shared_dir": shared, "alerts.settle": "10ms", **pager.keys},
        host=topology.node(f"{host} HCA-1"),
        options={"sm_priority": priority, "sminfo_polling_timeout": 200, "polling_retry_number": 2})
        for pager, host, priority in zip(pagers, ("admin", "standby"), (10, 0)))
    return first.start(), second


def wait_until_shared(manager, shared, waiting=0):
    manager.wait_for(lambda: f" {waiting} waiting" in manager.plugins()["notify"]["detail"])
    manager.wait_for(lambda: all(
        (shared / name).exists() and (shared / name).read_text() == (
            manager.state_dir / name).read_text() for name in ("incidents", "notifications")))


def sharer(manager):
    return next(row for row in manager.status()["consumers"] if row["name"] == "shared_dir")


def cut_off(shared):
    """Returns the cure."""
    away = shared.parent.rename(shared.parent.with_name("away"))
    shared.parent.touch()

    def mend():
        link = away.with_name("link")
        link.symlink_to(away)
        link.replace(shared.parent)

    return mend


def test_a_failover_keeps_all_and_finds_the_switch_that_the_standby_never_saw(
        topology, simulator, pair, pagers, shared):
    first, second = pair
    second.keys["notify.severity"] = "info"
    power_off(first, "rail1")
    pagers[0].changes(first, 1)
    first.ibpm("ack", "--kind", "switch_down", "--note", "PSU")
    first.ibpm("maintenance", "spine2:9", "--for", "1d")
    first.ibpm("mute", "g4", "--for", "1d")
    told = [first.json(command) for command in ("incidents", "mute", "maintenance")]
    pagers[0].changes(first, 2)
    wait_until_shared(first, shared)
    second.start(wait=False).wait_for_log("Entering STANDBY")
    second.wait_for(lambda: "standby" in second.try_ibpm("health", "g1").stdout)
    assert health(second, "--nagios") == 3
    second.wait_for(lambda: len(second.json("mute")) == 8)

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


def test_the_next_master_sends_the_pages_that_are_owed_and_no_others(
        topology, simulator, pair, pagers, shared):
    first, second = pair
    power_off(first, "rail1", "rail2")
    pagers[0].changes(first, 2)
    (pagers[0].folder / "broken").touch()
    power_off(first, "rail3")
    wait_until_shared(first, shared, waiting=1)
    second.start(wait=False).wait_for_log("Entering STANDBY")
    first.die_before(second)
    for port in ports_of(topology, "rail1"):
        simulator.relink(port)
    pagers[1].changes(second, 2)
    wait_until_shared(second, shared)
    assert sorted((page["node_name"], page["state"]) for page in pagers[1].pages()) == [
        ("rail1", "closed"), ("rail3", "open")]


def test_a_master_that_began_without_shared_dir_takes_it_in_and_never_overwrites_it(pair, shared):
    first, second = pair
    power_off(first, "rail1")
    first.ibpm("ack", "1", "--note", "PSU")
    wait_until_shared(first, shared)
    mend = cut_off(shared)
    second.start(wait=False).wait_for_log("Entering STANDBY")
    first.die_before(second)
    second.wait_until_swept()
    assert "cannot read" in sharer(second)["fault"] and health(second) == 1
    mend()
    second.wait_for(lambda: "switch_down" in kinds(second))
    assert only(second, "switch_down", "rail1")["note"] == "PSU"
    wait_until_shared(second, shared)
    assert "PSU" in (shared / "incidents").read_text() and not sharer(second)["fault"]


def test_an_outage_of_shared_dir_shows_and_loses_nothing(pair, shared):
    manager = pair[0]
    wait_until_shared(manager, shared)
    mend = cut_off(shared)
    power_off(manager, "g2")
    manager.ibpm("ack", "--kind", "hosts_down", "--note", "kept")
    manager.wait_for(lambda: sharer(manager)["fault"])
    manager.kill()
    mend()
    assert only(manager.start(), "hosts_down")["note"] == "kept"
    manager.wait_for(lambda: "kept" in (shared / "incidents").read_text())


def test_state_dir_cannot_be_shared_dir(new_manager):
    manager = new_manager()
    manager.keys["shared_dir"] = manager.state_dir
    manager.start().wait_for(lambda: "it is state_dir" in (sharer(manager)["fault"] or ""))


def test_a_shared_dir_that_hangs_stops_no_page_and_drains_no_node(start, pager, shared, compile_c,
                                                                  folder):
    hang = folder / "hang"
    manager = start({"shared_dir": shared, **pager.keys},
                    environment={"HANG_FILE": str(hang), "HANG_FOLDER": str(shared.parent)},
                    preloads=[compile_c("interpose/hung_folder.c", "hung_folder.so")])
    hang.touch()
    try:
        power_off(manager, "rail1")
        manager.wait_for(lambda: sharer(manager)["state"] == "stalled")
        power_off(manager, "rail2")
        manager.ibpm("mute", "g1", "--for", "1h")
        assert pager.changes(manager, 2) == ["open switch_down"] * 2
        assert health(manager, "admin", "--expect-ports", "1") == 0
    finally:
        hang.unlink()
    wait_until_shared(manager, shared)
