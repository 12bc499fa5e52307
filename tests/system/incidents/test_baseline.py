# SPDX-License-Identifier: BSD-2-Clause
"""The option `baseline`."""
import pytest

from incidents.faults import at_once, health, kinds, only, power_off, pull
from sim import Port, fat_tree


def with_an_edr_cable():
    fabric = fat_tree(leaves=3, speed="HDR")
    fabric.connect(fabric.port("leaf01", 2), fabric.port("n02 HCA-1"), speed="EDR")
    return fabric


@pytest.fixture
def topology():
    return with_an_edr_cable()


@pytest.fixture
def file(folder):
    return folder / "cables.csv"


def use(manager, file):
    manager.keys["baseline"] = file
    manager.write_options()
    manager.ibpm("reload")
    manager.sweep()


@pytest.fixture
def planned(manager, file):
    manager.ibpm("links", "--save", file)
    use(manager, file)
    return manager


def replace(file, text):
    file.with_suffix(".new").write_text(text)
    file.with_suffix(".new").replace(file)


def fault(manager):
    return next(row["fault"] for row in manager.status()["consumers"] if row["name"] == "alerts")


def test_a_cable_that_is_slow_by_design_is_green_once_in_the_baseline(topology, manager, file):
    incident = only(manager, "link_degraded")
    assert incident["message"].endswith("runs at EDR; both ends support HDR")
    manager.ibpm("links", "--save", file)
    assert (health(manager), health(manager, "--baseline", file)) == (1, 0)
    use(manager, file)
    assert manager.incidents() == manager.json("links") == [] and health(manager) == 0

    replace(file, file.read_text().replace("EDR", "NDR"))
    manager.wait_for(manager.incidents)
    assert only(manager, "link_degraded")["message"].endswith("the baseline has NDR")
    assert manager.json("links")[0]["detail"] == "runs at EDR; the baseline has NDR"


def test_two_swapped_cables_are_one_incident(topology, simulator, planned):
    one, other = topology.port("n05 HCA-1"), topology.port("n09 HCA-1")
    pull(planned, one, other)
    simulator.link(one, topology.peer(other))
    simulator.link(other, topology.peer(one))
    planned.sweep_until(lambda: kinds(planned) == ["link_miscabled"] and
                        planned.incidents()[0]["links"] == 2)
    incident = only(planned, "link_miscabled")
    assert incident["hosts"] == "n[05,09]" and "the baseline has" in incident["message"]
    assert [row["problem"] for row in planned.json("links")] == ["moved"] * 2


def test_a_switch_that_was_dead_from_the_first_start_is_found(topology, simulator, planned, file,
                                                              start):
    power_off(planned, "leaf03")
    planned.stop()
    incident = only(start({"baseline": file}), "switch_down")
    assert (incident["node_name"], incident["hosts"]) == ("leaf03", "n[09-12]")


def test_a_cable_outside_the_baseline_is_expected_until_that_changes(topology, simulator, planned,
                                                                     file):
    port = topology.port("leaf02", 1)
    rows = [line for line in file.read_text().splitlines(True) if "n05" not in line]
    replace(file, "".join(rows))
    planned.sweep()
    at_once(planned, simulator.unlink, [port])
    assert Port.of(only(planned, "hosts_down")) == port
    assert [row["problem"] for row in planned.json("links")] == ["down"]

    power_off(planned, "n06")
    replace(file, "".join(line for line in rows if "n06" not in line))
    planned.wait_for(lambda: planned.incidents() == [])
    assert planned.json("links") == []


def test_a_baseline_that_is_half_written_closes_nothing(planned, file):
    good = file.read_text()
    power_off(planned, "leaf03")
    planned.ibpm("ack", "--kind", "switch_down", "--note", "PSU")
    before = planned.incidents()
    for text in ("".join(good.splitlines(True)[:3]), good):
        replace(file, text)
        planned.sweep()
        assert planned.incidents() == before


def test_a_slow_cable_that_is_forgotten_is_still_missed_when_it_goes(topology, manager):
    manager.ibpm("forget", "n02")
    assert manager.incidents() == []
    pull(manager, topology.port("n02 HCA-1"))
    assert kinds(manager) == ["hosts_down"] and manager.json("links")[0]["problem"] == "down"


def test_a_bad_baseline_names_its_line_and_the_last_good_one_stays(planned, file):
    good = file.read_text()
    header, first, *rest = good.splitlines(True)
    replace(file, "".join([header, first, "0x12,n1,one\n", *rest]))
    assert planned.wait_for(lambda: fault(planned)) == (
        f'baseline: {file}, line 3: port is "one"; expected a port number from 1 to 255, '
        "or a label such as 17/2; the last good one stays in use")
    assert any("line 3" in line for line in planned.ibpm_log())
    assert planned.incidents() == [] and (health(planned), health(planned, "n02")) == (1, 0)

    planned.kill()
    assert planned.start().incidents() == [] and "line 3" in fault(planned)
    replace(file, good)
    planned.wait_for(lambda: not fault(planned))
