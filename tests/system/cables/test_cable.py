# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm cable`: its counts, and which end it sends the technician to."""
import pytest

from feeder import START
from feeder.readings import UNPLUGGED, Reading, write_table

HOUR, DAY = 3600, 86400


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def advice(past, node, until):
    rows = past.rows("cable", f"node{node}", until=until)
    (first,) = [row for row in rows if row["look_first"]] or [None]
    return first and first["node_name"], (first or rows[0])["reason"]


def read(feed, time, *readings):
    feed(f"table {write_table(feed.database.with_name('table'), START + time, readings)}")


def test_errors_and_drops_are_counted_over_a_day_and_a_week(feed, past):
    feed("ports 4", f"interval {HOUR}", "stale 3 1", "sweep")
    for hours_ago, errors in ((200, 1000), (100, 100), (23, 10)):
        feed(f"add 0 symbol_errors {errors}", "add 0-1 link_downed 1", "add 1 xmit_discards 7",
             "sweep", f"sweep {hours_ago - {200: 101, 100: 24, 23: 0}[hours_ago]}")
    fields = ("node_name", "errors_day", "physical_errors_day", "drops_day", "errors_week",
              "physical_errors_week", "drops_week")
    assert pick(past.rows("cable", "node1", "node0", "node2", until=202 * HOUR), *fields) == [
        ("node0", 10, 10, 1, 110, 110, 2), ("node1", 7, 0, 1, 14, 0, 2),
        ("node2", *[0] * 6), ("node3", *[None] * 6)]
    assert "not both ends' errors are known" in advice(past, 2, 202 * HOUR)[1]


def test_which_end_comes_first_without_diagnostics(feed, past):
    feed("ports 20", "sweep", "add 1 symbol_errors 90", "add 0 rcv_errors 2",
         "add 2 rcv_errors 40", "add 3 symbol_errors 30", "add 4 link_downed 1",
         "add 6-7 link_downed 4", "add 8 xmit_discards 500", "add 9 rcv_remote_physical_errors 9",
         "link 10-11 down 0 unknown 0", "add 14 symbol_errors 99", "sweep",
         "cable 14 17", "cable 15 16", "sweep 2")
    for node, end, reason in [
            (0, "node1", "it counted 90 physical errors in the last day, and the other end 2. "
                         "Errors count where they are received"),
            (3, "node2", "Both ways are bad"), (4, "node5", "it probably restarted"),
            (6, None, "The link dropped 4 times in the last day"),
            (8, None, "Its errors are not of the cable's making"), (10, None, "The link is down"),
            (12, None, "Nothing that was read points at this cable"),
            (14, None, "Nothing that was read points at this cable")]:
        first, said = advice(past, node, 40)
        assert first == end and reason in said, node


def test_which_end_comes_first_with_diagnostics(feed, past):
    feed("ports 12", "sweep", "link 0-1 down 0 unknown 0", "add 2-11 link_downed 1",
         "add 2 symbol_errors 500", "add 4 symbol_errors 500", "sweep")
    faults = {1: dict(kind=UNPLUGGED), 3: dict(temperature=81), 4: dict(rx_power=-12),
              5: dict(tx_power=-9), 7: dict(rx_power=-11), 9: dict(drop=(27, 0, 0)),
              10: dict(drop=(20, 13, 2))}
    read(feed, 20, *(Reading(0x1000 + node, 1, f"SN{node}", **faults.get(node, {}))
                     for node in range(12)))
    for node, reason in [(1, "its cage is empty"), (3, "its module is at 81 C"),
                         (5, "its module sends -9.0 dBm, below its own limit of -7.0"),
                         (7, "while the other end sends 1.0 dBm; clean the fibre here"),
                         (9, "(module_power_budget)"),
                         (11, "the other end says that the last drop began here (link_integrity)")]:
        first, said = advice(past, node - 1, 21)
        assert first == f"node{node}" and reason in said, node
    assert advice(past, 2, 2 * HOUR)[0] == "node2"  # the readings are too old by then


@pytest.mark.parametrize("replaced, errors_after, fault, end, reason", [
    ([0], 9, "stayed_with_port", "node1", "This end's module, the fibre and the ports have not"),
    ([0, 1], 9, "stayed_with_port", "node0", "So it is a port or the fibre, and no module"),
    ([1], 0, "left_with_cable", None, "the fault left with the old cable")])
def test_a_replaced_optical_module(feed, past, replaced, errors_after, fault, end, reason):
    feed("ports 2", f"interval {HOUR}", "sweep")
    for hour in range(2, 12):
        feed(f"add 0 symbol_errors {9 if hour < 7 else errors_after}", "sweep")
        read(feed, hour * HOUR, *(
            Reading(0x1000 + node, 1, f"{'NEW' if hour >= 7 and node in replaced else 'OLD'}{node}")
            for node in (0, 1)))
    first, said = advice(past, 0, 11 * HOUR)
    assert first == end and reason in said
    assert past.rows("cable", "node0", until=11 * HOUR)[0]["fault"] == fault
    assert pick(past.rows("cable", "node0", until=6 * HOUR), "serial_number", "fault") == [
        ("OLD0", None), ("OLD1", None)]


def test_the_screen_has_both_ends_and_needs_no_database(simulator, new_manager):
    port = simulator.topology.port("leaf", 34)
    simulator.set_counter(port, "symbol_errors", 12)
    manager = new_manager(keys={"alerts.settle": "10ms"}).start()
    simulator.set_counter(port, "symbol_errors", 512)
    manager.sweep()
    lines = [" ".join(line.split()) for line in manager.ibpm("cable", "leaf:17/2").splitlines()]
    assert len(lines) <= 24 and lines[0] == "Cable from leaf port 34 (17/2) to n14 HCA-1 port 1"
    assert {"Port 34 (17/2) 1", "symbol_errors 500 / 500 / 512 0 / 0 / 0",
            "Not seen: modules and light, which need the option diagnostics=on"} <= set(lines)
    for start in ("Look first at leaf port 34 (17/2): it counted 500", "Incident 1, open since",
                  "Not seen: the fabric was not read before"):
        assert any(line.startswith(start) for line in lines), start

    manager.change_subnet(lambda: simulator.unlink(port))
    manager.sweep_until(lambda: "Look first at n14 HCA-1 port 1: it has no link at all"
                        in manager.ibpm("cable", "leaf:34"))
    done = manager.try_ibpm("cable", "n1", "nobody")
    assert done.returncode == 0 and "nobody" in done.stderr
    assert manager.try_ibpm("cable", "nobody").returncode == 2

    manager.keys["plugins"] = "qmap"
    manager.write_options()
    manager.ibpm("reload")
    assert "Not seen: the errors of the last day and week" in manager.ibpm("cable", "n1")
    assert manager.json("cable", "n1")[0]["errors_day"] is None
