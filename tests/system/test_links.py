# SPDX-License-Identifier: BSD-2-Clause
"""links and health."""
import csv
import json

import pytest

from sim import Port, fat_tree

PORT_COUNTERS = 0x12


@pytest.fixture
def topology():
    """ibsim's ports all support HDR, so any other speed is slow."""
    return fat_tree(speed="HDR")


def problems(manager, *words):
    return sorted((row["problem"], Port.of(row)) for row in manager.json("links", *words))


def health(manager, *words):
    """The exit status, and the rows that are problems."""
    done = manager.try_ibpm("health", *words, "--format", "json")
    return done.returncode, [row for row in json.loads(done.stdout) if row["status"] == "problem"]


def test_a_flap_is_told_from_a_reboot_and_from_a_pulled_cable(topology, simulator, manager):
    flapping, rebooted, pulled = (topology.port("leaf02", number) for number in (1, 2, 3))
    assert problems(manager) == [] and health(manager) == (0, [])
    for port in (flapping, topology.peer(flapping), rebooted):
        simulator.set_counter(port, "link_downed", 3)
    manager.sweep()
    simulator.unlink(pulled)
    manager.sweep_until(lambda: manager.dump()[pulled]["state"] == "down")

    assert problems(manager) == [("down", pulled), ("flapping", flapping), ("rebooted", rebooted)]
    assert problems(manager, "--since", "now") == [("down", pulled)]
    assert manager.json("links", "n06")[0]["detail"].startswith("n06 HCA-1 probably restarted")
    status, rows = health(manager)
    assert (status, [Port.of(row) for row in rows if row["check"] == "links"]) == (
        1, [flapping, pulled])

    before = problems(manager)
    manager.stop()
    assert problems(manager, "--db", manager.database) == before


def degraded():
    fabric = fat_tree(speed="HDR")
    for port, width, speed in [(fabric.port("leaf01", 5), 1, "HDR"),
                               (fabric.port("leaf02", 2), 4, "FDR")]:
        fabric.connect(port, fabric.peer(port), width, speed)
    return fabric


@pytest.mark.parametrize("topology", [degraded()], ids=["degraded"])
def test_slow_and_narrow_links_need_no_database(topology, new_manager):
    manager = new_manager(keys={"plugins": "none"}).start()
    narrow, slow = topology.port("leaf01", 5), topology.port("leaf02", 2)
    assert problems(manager) == [("narrow", narrow), ("slow", slow)]
    assert "keeps no database" in manager.try_ibpm("links").stderr
    status, rows = health(manager)
    assert (status, [Port.of(row) for row in rows]) == (1, [narrow, slow])


def test_a_baseline_shows_what_is_missing_or_moved(topology, simulator, manager, folder):
    file = folder / "cables.csv"
    manager.ibpm("links", "--save", file)
    assert problems(manager, "--baseline", file) == []
    gone, mover = topology.port("n03 HCA-1"), topology.port("n06 HCA-1")
    socket = topology.free_port(topology.node("leaf01"))
    simulator.unlink(gone)
    simulator.unlink(mover)
    simulator.link(mover, socket)
    manager.sweep_until(lambda: manager.dump().get(socket, {}).get("state") == "active")

    # ibsim gives a spare socket its default rate.
    def cabling(*words):
        return [row for row in problems(manager, *words) if row[1] != socket]

    expected = [("missing", topology.peer(gone)), ("moved", topology.peer(mover))]
    assert cabling() == [("down", topology.peer(gone))]
    assert cabling("--baseline", file) == expected
    assert f"now leads to leaf01 port {socket.number}" in manager.ibpm("links", "--baseline", file)

    header, *rows = csv.reader(file.read_text().splitlines())
    assert len(rows) == len(topology.links) // 2
    with file.open("w", encoding="utf-8-sig", newline="") as edited:
        csv.writer(edited, delimiter=";").writerows(
            [["Hall 2"], [], ["Note", *(name.upper() for name in reversed(header))],
             *(['a; "b"', *reversed(row)] for row in rows), [""] * 9])
    assert cabling("--baseline", file) == expected

    file.write_text("guid,port,peer_guid,peer_port\n2.00E+14,1,0x12,1\n")
    done = manager.try_ibpm("links", "--baseline", file)
    assert done.returncode == 3 and 'line 2: guid is "2.00E+14"' in done.stderr


def test_health_names_a_port_that_does_not_answer(topology, simulator, manager):
    host = topology.port("n06 HCA-1")
    simulator.set_error_rate(host, 100, PORT_COUNTERS)
    manager.sweep()
    status, rows = health(manager)
    assert (status, [(row["check"], Port.of(row)) for row in rows]) == (1, [("data", host)])


def test_health_lists_an_alert_until_it_is_muted(topology, simulator, manager):
    host = topology.port("n06 HCA-1")
    simulator.set_counter(host, "link_integrity_errors", 3)
    rows = manager.sweep_until(lambda: health(manager)[1])
    assert [(row["check"], Port.of(row)) for row in rows] == [("alerts", host)]
    manager.ibpm("mute", "n06:1", "--for", "1h")
    assert manager.sweep_until(lambda: health(manager) == (0, []))


def test_health_finds_old_data_and_a_stopped_manager(new_manager):
    manager = new_manager(keys={"interval": "100ms", "plugins": "none"})
    assert health(manager)[0] == 1
    manager.start().ibpm("pause")
    manager.wait_for(lambda: any(row["message"].startswith("stale") for row in health(manager)[1]))
    manager.stop()
    status, rows = health(manager)
    assert (status, [row["check"] for row in rows]) == (1, ["manager", "data"])
    assert "no manager is running" in rows[0]["message"]


@pytest.mark.parametrize("topology", [fat_tree(hosts_per_leaf=20)], ids=["all slow"])
def test_health_fits_one_screen(manager):
    lines = manager.try_ibpm("health").stdout.splitlines()
    assert len(lines) < 24 and any("and 41 more" in line for line in lines)


def test_saving_a_baseline_warns_of_the_cables_that_it_leaves_out(simulator, manager, folder):
    assert "warning" not in manager.try_ibpm("links", "--save", folder / "cables.csv").stderr
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    manager.sweep_until(lambda: manager.json("links"))
    done = manager.try_ibpm("links", "--save", folder / "cables.csv")
    assert done.returncode == 0 and "left out 1 that is down" in done.stderr
