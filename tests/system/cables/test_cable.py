# SPDX-License-Identifier: BSD-2-Clause
"""`ibpm cable`: its counts, and which end it sends the technician to."""
import pytest

from feeder import START
from feeder.readings import UNPLUGGED, Reading, write_table
from sim import rail_optimised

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
            (14, None,
             "It had no physical error since it got this cable. Its ports' totals have 99")]:
        first, said = advice(past, node, 40)
        assert first == end and reason in said, node


def test_weak_evidence_hides_no_stronger_and_a_full_counter_is_no_all_clear(feed, past):
    feed("ports 16", "set 10 fec_uncorrectable_blocks 0", "sweep", "add 0 link_downed 1",
         "add 0 symbol_errors 1", "add 2-3 link_downed 60", "add 2 rcv_errors 1",
         "add 4-5 link_downed 2", "add 4 rcv_errors 9", "add 6 link_downed 200",
         "stuck 8 symbol_errors", "add 10 fec_uncorrectable_blocks 7", "add 12 rcv_errors 2",
         "sweep")
    for node, end, reason in [
            (0, "node1", "it probably restarted"), (2, None, "The link dropped 60 times"),
            (4, "node4", "at the other. The link dropped 2 times"),
            (6, "node7", "see whether it keeps restarting"),
            (9, None, "There is no telling: symbol_errors has been full"),
            (10, None, "totals have 7 physical errors or uncorrectable blocks"),
            (12, None, "2 physical errors in the last day, too few")]:
        first, said = advice(past, node, 20)
        assert first == end and reason in said, node
    assert pick(past.rows("cable", "node8", until=20), "lower_bound") == [(True,), (False,)]


def test_a_port_that_was_unread_then_has_no_count_for_then(feed, past):
    feed("ports 2", f"interval {HOUR}", "sweep 3", "stale 0 1", "sweep 40", "stale 0 0", "sweep 2")
    assert pick(past.rows("cable", "node0", until=40 * HOUR), "errors_day", "errors_week") == [
        (None, 0), (0, 0)]


def test_which_end_comes_first_with_diagnostics(feed, past):
    feed("ports 14", "sweep", "link 0-1 down 0 unknown 0", "add 2-11 link_downed 1",
         "add 2 symbol_errors 500", "add 4 symbol_errors 500", "sweep")
    faults = {1: dict(kind=UNPLUGGED), 3: dict(temperature=81), 4: dict(rx_power=-12),
              5: dict(tx_power=-9), 7: dict(rx_power=-11), 9: dict(drop=(27, 0, 0)),
              10: dict(drop=(20, 13, 2)), 13: dict(effective_ber=1e-9)}
    read(feed, 20, *(Reading(0x1000 + node, 1, f"SN{node}", **faults.get(node, {}))
                     for node in range(14)))
    for node, reason in [(1, "its cage is empty"), (3, "its module is at 81 C"),
                         (5, "its module sends -9.0 dBm, below its own limit of -7.0"),
                         (7, "while the other end sends 1.0 dBm; clean the fibre here"),
                         (9, "(module_power_budget)"), (13, "1.0e-09 errors a bit after FEC"),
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


def test_a_few_errors_after_a_repair_are_not_the_old_fault(feed, past):
    feed("ports 2", f"interval {HOUR}", "sweep")
    for hour in range(2, 12):
        feed(f"add 0 symbol_errors {5000 if hour < 7 else 1}", "sweep")
        read(feed, hour * HOUR, Reading(0x1000, 1, "NEW" if hour >= 7 else "OLD"))
    assert past.rows("cable", "node0", until=11 * HOUR)[0]["fault"] is None


def test_a_cable_that_was_moved_at_one_end_is_not_told_from_its_other_port(feed, past):
    feed("ports 4", f"interval {HOUR}", "link 2-3 down 0 unknown 0", "sweep")
    for hour in range(2, 12):
        if hour == 7:
            feed("cable 0 2", "cable 1 3", "link 1 down 0 unknown 0",
                 "link 2 active 4 NDR 50000000000")
        feed("add 0 symbol_errors 9", "sweep")
        read(feed, hour * HOUR, Reading(0x1000, 1, "CU"), Reading(0x1001 + (hour >= 7), 1, "CU"))
    assert pick(past.rows("cable", "node2", until=11 * HOUR), "look_first", "fault") == [
        (False, None), (True, None)]


@pytest.mark.parametrize("topology", [rail_optimised(hosts=2)], ids=["eight rails"])
def test_only_a_host_without_any_link_may_be_off(simulator, manager):
    def lose(*rails):
        for rail in rails:
            simulator.unlink(simulator.topology.port(f"g2 HCA-{rail}"))

    for rails, reason in ([1], "The link is down. Nothing"), (range(2, 9), "it has no link at all"):
        manager.change_subnet(lambda: lose(*rails))
        manager.sweep_until(
            lambda: manager.json("cable", "g2 HCA-1")[0]["reason"].startswith(reason))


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
    manager.sweep_until(lambda: "sender at the other. The link is down"
                        in manager.ibpm("cable", "leaf:34"))
    done = manager.try_ibpm("cable", "n1", "nobody")
    assert done.returncode == 0 and "nobody" in done.stderr
    assert manager.try_ibpm("cable", "nobody").returncode == 2

    manager.keys["plugins"] = "qmap"
    manager.write_options()
    manager.ibpm("reload")
    assert "Not seen: the errors of the last day and week" in manager.ibpm("cable", "n1")
    assert manager.json("cable", "n1")[0]["errors_day"] is None
    assert "it counted 512 physical errors in its totals" in manager.ibpm("cable", "n14")
