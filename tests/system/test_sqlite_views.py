# SPDX-License-Identifier: BSD-2-Clause
"""What the views show for exact snapshots. Port N is the only port of "nodeN"."""
import random
import re

import pytest

from feeder import START, Feeder, guid
from sim.installation import SOURCE
from sim.process import output_of


@pytest.fixture
def feed(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feeder:
        feeder("open", "ports 4")
        yield feeder
        assert feeder.fault == ""


def rates(feed, columns="seconds, xmit_bytes_per_s", node=0):
    """Each row starts with its time since START."""
    return feed.rows(f"SELECT time - {START}, {columns} FROM port_rates"
                     f" WHERE guid = '{guid(node)}' ORDER BY time")


def errors(feed):
    return feed.rows(f"SELECT node_name, time - {START}, counter, increase FROM port_errors"
                     " ORDER BY time, counter")


def test_first_reading_is_only_a_baseline(feed):
    feed(f"set 0 xmit_bytes {2**63 - 1}", "set 0 symbol_errors 7", "sweep")
    assert feed.rows("SELECT guid, port, time, epoch, stale, lower_bound, xmit_bytes, symbol_errors"
                     " FROM port_totals WHERE node_name = 'node0'") == [
        (guid(0), 1, START + 9.75, 1, 0, 0, 2**63 - 1, 7)]
    assert feed.sql("SELECT * FROM port_rates") == errors(feed) == []


def test_every_counter_has_its_column_and_only_errors_rise(feed):
    table = re.findall(r"^X\(\w+, (\w+), (\w+),", (SOURCE / "include/ibpm/counters.h").read_text(),
                       re.M)
    values = {name: value for value, (name, _) in enumerate(table, 1)}
    feed("sweep", *(f"set 0 {name} {value}" for name, value in values.items()), "sweep")
    assert feed.sql(f"SELECT {', '.join(values)} FROM port_totals"
                    " WHERE node_name = 'node0'") == [values]
    assert errors(feed) == sorted(("node0", 19.75, name, values[name])
                                  for name, kind in table if kind == "ERROR")


def test_rates_use_the_ports_own_interval(feed):
    feed("sweep", "delay 0 2.5", "add 0 xmit_bytes 1000", "add 0 rcv_bytes 500",
         "add 0 xmit_packets 100", "add 0 rcv_packets 50", "add 0 xmit_wait 25", "sweep")
    assert rates(feed, "seconds, xmit_bytes_per_s, rcv_bytes_per_s, xmit_packets_per_s,"
                 " rcv_packets_per_s, xmit_wait_per_s, xmit_bytes") == [
        (20, 12.5, 80, 40, 8, 4, 2, 1000)]


def test_skipped_snapshot_loses_no_count(feed):
    feed("sweep", "add 0 xmit_bytes 100", "add 0 rcv_errors 1", "skip", "add 0 xmit_bytes 300",
         "sweep")
    assert rates(feed) == [(30, 20, 20)]
    assert rates(feed, node=1) == [(30, 20, 0)]
    assert errors(feed) == [("node0", 29.75, "rcv_errors", 1)]


def test_last_reading_counts_even_if_its_snapshot_was_skipped(feed):
    feed("sweep", "add 0 xmit_bytes 100", "skip", "stale 0 1", "sweep 2")
    assert rates(feed) == [(30, 10, 10)]


def test_idle_is_zero_and_unanswered_is_absent(feed):
    feed("sweep 2", "stale 0 1", "sweep 2", "stale 0 0", "sweep 2", "add 0 xmit_bytes 10",
         "sweep 2")
    assert rates(feed) == [(20, 10, 0), (50, 30, 0), (60, 10, 0), (70, 10, 1), (80, 10, 0)]


def test_port_that_never_answered_has_no_totals(feed):
    feed("stale 0 1", "unknown 0 xmit_bytes", "sweep 2")
    assert feed.rows("SELECT time, stale, xmit_bytes FROM port_totals"
                     " WHERE node_name = 'node0'") == [(None, 1, None)]
    assert rates(feed) == []


@pytest.mark.parametrize("restart", [[], ["open"]])
def test_partial_answer_gives_errors_now_and_rates_later(feed, restart):
    feed("sweep", "stale 0 1", "add 0 symbol_errors 3", "add 0 xmit_wait 40", "sweep", *restart)
    assert feed.rows("SELECT time, stale, symbol_errors, xmit_wait FROM port_totals"
                     " WHERE node_name = 'node0'") == [(START + 9.75, 1, 3, 40)]
    feed("stale 0 0", "add 0 xmit_wait 20", "sweep")
    assert errors(feed) == [("node0", 20, "symbol_errors", 3)]
    assert rates(feed, "seconds, xmit_wait_per_s") == [(30, 20, 3)]


def test_unknown_counter_is_null_until_it_has_a_baseline(feed):
    feed("unknown 0 xmit_wait", "unknown 0 qp1_dropped", "sweep 2", "add 0 xmit_bytes 10", "sweep")
    assert feed.rows("SELECT xmit_wait, qp1_dropped FROM port_totals"
                     " WHERE node_name = 'node0'") == [(None, None)]
    feed("set 0 xmit_wait 500", "set 0 qp1_dropped 9", "sweep 2")
    assert rates(feed, "xmit_bytes_per_s, xmit_wait_per_s") == [
        (20, 0, None), (30, 1, None), (40, 0, None), (50, 0, 0)]
    assert errors(feed) == []


@pytest.mark.parametrize("total", [1, 9000])
def test_no_difference_spans_two_epochs(feed, total):
    feed("set 0 xmit_bytes 50", "set 0 rcv_errors 50", "sweep 2", "epoch",
         f"set 0 xmit_bytes {total}", f"set 0 rcv_errors {total}", "sweep",
         "add 0 xmit_bytes 10", "sweep")
    assert rates(feed) == [(20, 10, 0), (40, 10, 1)]
    assert errors(feed) == []


def test_reboot_keeps_counts_and_makes_no_rate(feed):
    feed("sweep", "reboot", "open", "add 0 xmit_bytes 70", "add 0 link_downed 1", "sweep 2")
    assert rates(feed, "seconds, xmit_bytes_per_s, xmit_bytes") == [
        (20, None, None, 70), (30, 10, 0, 0)]
    assert errors(feed) == [("node0", 19.75, "link_downed", 1)]


def test_only_the_interval_that_stuck_is_a_lower_bound(feed):
    feed("sweep 2", "stuck 0 xmit_bytes", "sweep", "add 0 xmit_bytes 10", "sweep")
    assert rates(feed, "lower_bound") == [(20, 0), (30, 1), (40, 0)]
    assert feed.rows("SELECT lower_bound FROM port_totals ORDER BY guid LIMIT 2") == [(1,), (0,)]


def test_clock_step_changes_no_rate_and_loses_no_row(feed):
    feed("sweep")
    for step in (0, -10, -3600, 7200):
        feed(f"step {step}", "add 0 xmit_bytes 10", "sweep")
    assert rates(feed) == [(-3570, 10, 1), (20, 10, 1), (20, 10, 1), (3640, 10, 1)]
    assert feed.rows("SELECT count(*) FROM sweeps") == [(5,)]


def test_restart_neither_loses_nor_repeats(feed):
    feed("sweep", "add 0 xmit_bytes 10", "add 0 rcv_errors 1", "sweep", "open", "send", "close",
         "add 0 xmit_bytes 40", "add 0 rcv_errors 2", "skip", "stale 1 1", "open", "sweep")
    assert rates(feed) == [(20, 10, 1), (40, 20, 2)]
    assert [row[0] for row in rates(feed, node=1)] == [20, 40]
    assert [row[-1] for row in errors(feed)] == [1, 2]
    assert feed.rows("SELECT count(*) FROM sweeps") == [(3,)]


def test_sweeps_leaves_out_a_snapshot_before_the_first(feed):
    feed("send", "stale 3 1", "sweep")
    assert feed.rows("SELECT time, seconds, mads, ports, ports_missed FROM sweeps") == [
        (START + 10, 0.25, 8, 4, 1)]


def test_ports_follows_the_topology(feed):
    feed("sweep", "name 1 it's \"é\"; --", "link 2 down 4 NDR 5", "link 3 init 0 unknown 0", "send")
    assert feed.sql("SELECT * FROM ports WHERE node_name = 'node0'") == [{
        "guid": guid(0), "port": 1, "node_name": "node0", "port_guid": guid(0), "node_type": "hca",
        "lid": 1, "state": "active", "width": 4, "speed": "NDR", "bytes_per_s": 50 * 10**9,
        "peer_guid": guid(1), "peer_port": 1, "peer_name": "it's \"é\"; --",
        "widths_supported": 0, "speeds_supported": 0, "label": None, "peer_label": None,
        "host": "node0"}]
    assert feed.rows("SELECT state, width, speed, bytes_per_s, peer_name FROM ports"
                     " WHERE lid > 2 ORDER BY lid") == [
        ("down", None, None, None, "node3"), ("init", None, None, None, "node2")]


@pytest.mark.parametrize("restart", [[], ["open"]])
def test_old_rates_show_the_old_peer_and_the_new_name(feed, restart):
    feed("sweep 2", *restart, "cable 0 2", "name 0 renamed", "sweep")
    assert rates(feed, "node_name, peer_guid") == [(20, "renamed", guid(1)),
                                                   (30, "renamed", guid(2))]


@pytest.mark.parametrize("restart", [[], ["open"]])
def test_forgotten_port_keeps_only_its_history(feed, restart):
    feed("sweep 2", *restart, "ports 2", "sweep")
    assert feed.rows("SELECT count(*) FROM ports UNION ALL"
                     " SELECT count(*) FROM port_totals") == [(2,), (2,)]
    feed("ports 4", "set 3 xmit_bytes 500", "sweep 2")
    assert rates(feed, node=3) == [(20, 10, 0), (50, 10, 0)]


def test_new_ports_between_old_ones_take_none_of_their_counts(feed):
    feed("set 1 xmit_bytes 100", "sweep", "ports 8 2", "add 2 xmit_bytes 10", "sweep")
    assert rates(feed, "port, xmit_bytes", node=1) == [(20, 1, 10)]


@pytest.mark.parametrize("seed", range(3))
def test_any_counts_come_back_exactly(feed, seed):
    """Over several packed rows, with ports that are idle, silent or lack a counter between."""
    dice = random.Random(seed)
    names = ("xmit_bytes", "rcv_bytes", "xmit_packets", "rcv_packets", "xmit_wait")
    counts = {node: [dice.choice([0, 4, dice.getrandbits(dice.randint(1, 63)), 2**63 - 1])
                     for _ in names] for node in dice.sample(range(100), 60)}
    counts.update({node: [0] * 5 for node in range(100) if node not in counts})
    feed("ports 100", "sweep")
    for node, values in list(counts.items()):
        feed(*(f"add {node} {name} {value}" for name, value in zip(names, values)))
        if node % 7 == 0:
            feed(f"unknown {node} {names[node % 5]}")
            values[node % 5] = None
        if node % 11 == 0:
            feed(f"stale {node} 1")
            del counts[node]
    feed("sweep")
    assert {node: values for node, *values in feed.rows(
        f"SELECT substr(node_name, 5) + 0, {', '.join(names)} FROM port_rates")} == counts


def test_every_change_between_two_sweeps_has_a_row(feed):
    feed("sweep", "step 1", "link 0 down 0 unknown 0", "send", "step 1", "link 0 init 4 NDR 5",
         "send", "step 1", "link 0 active 1 SDR 200", "send", "add 0 xmit_bytes 500", "sweep")
    assert feed.rows(f"SELECT time - {START}, until - {START}, state FROM port_history"
                     " WHERE node_name = 'node0' ORDER BY time") == [
        (10, 11, "active"), (11, 12, "down"), (12, 13, "init"), (13, None, "active")]
    assert rates(feed, "xmit_utilisation") == [(23, 0.25)]


def test_unread_lists_missed_ports_and_times_without_sweeps(feed):
    feed("link 3 down 0 unknown 0", "stale 3 1", "sweep 2", "stale 0-1 1", "sweep 2", "open",
         "stale 0 0", "sweep", *["skip"] * 5, "sweep", "epoch", "sweep")
    assert feed.rows(f"SELECT node_name, time - {START}, until - {START}, reason FROM unread"
                     " ORDER BY 2, 1") == [
        ("node0", 20, 40, "unknown"), ("node1", 20, None, "unknown"), (None, 60, 110, "stopped"),
        (None, 110, 120, "new_epoch")]


def test_former_names_say_until_when(feed):
    feed("sweep", "name 0 second", "sweep", "open", "name 0 third", "sweep 2")
    assert feed.rows(f"SELECT guid, node_name, until - {START} FROM former_names ORDER BY 3") == [
        (guid(0), "node0", 20), (guid(0), "second", 30)]


def test_one_nodes_errors_are_found_without_reading_the_others(feed):
    plan = output_of(["sqlite3", feed.database, "EXPLAIN QUERY PLAN SELECT * FROM port_errors"
                      " WHERE node_name = 'node0' AND time > 5"])
    assert "(batch=? AND port=?)" in plan, plan


def test_events_appear_together_at_the_flush(feed):
    feed("sweep", "event link_down error 0 cable out", "event subnet_up info -1 up")
    assert feed.sql("SELECT * FROM events") == []
    feed("flush")
    assert feed.rows("SELECT time, type, severity, guid, port, node_name, peer_guid, peer_port,"
                     " message FROM events ORDER BY id") == [
        (START + 10, "link_down", "error", guid(0), 1, "node0", guid(1), 1, "cable out"),
        (START + 10, "subnet_up", "info", None, None, None, None, None, "up")]


def test_current_rates_are_the_last_sweeps_even_if_the_clock_stepped_back(feed):
    feed("sweep 2", "step -100", "link 0 active 1 SDR 200", "add 0 xmit_bytes 500", "stale 2-3 1",
         "sweep")
    assert feed.rows("SELECT node_name, peer_name, xmit_bytes_per_s, xmit_utilisation,"
                     " rcv_utilisation FROM current_rates ORDER BY guid") == [
        ("node0", "node1", 50, 0.25, 0), ("node1", "node0", 0, 0, 0)]


def test_links_has_each_cable_once(feed):
    cables = "SELECT node_name, peer_name, state FROM links ORDER BY guid"
    feed("sweep")
    assert feed.rows(cables) == [("node0", "node1", "active"), ("node2", "node3", "active")]
    feed("cable 0 2", "link 1 down 0 unknown 0", "link 3 down 0 unknown 0", "sweep")
    assert feed.rows(cables) == [("node0", "node2", "active"), ("node1", "node0", "down"),
                                 ("node3", "node2", "down")]


def test_history_and_errors_show_the_peer_of_their_time(feed):
    feed("sweep", "add 0 rcv_errors 1", "sweep", "cable 0 2", "add 0 rcv_errors 2", "sweep")
    assert feed.rows(f"SELECT time - {START}, until - {START}, peer_name FROM port_history"
                     " WHERE node_name = 'node0' ORDER BY time") == [(10, 30, "node1"),
                                                                     (30, None, "node2")]
    assert feed.rows("SELECT increase, peer_name FROM port_errors ORDER BY time") == [
        (1, "node1"), (2, "node2")]


@pytest.mark.parametrize("ports_a_node, of_hcas", [(1, [(40, 3)]), (2, [])])
def test_fabric_rates_sum_the_ports_own_rates(feed, ports_a_node, of_hcas):
    feed(f"ports 4 {ports_a_node}", "sweep", "delay 0 10", "add 0-1 xmit_bytes 200",
         "add 2 xmit_bytes 100", "add 3 rcv_errors 3", "sweep")
    assert feed.rows("SELECT seconds, xmit_bytes, xmit_bytes_per_s, rcv_bytes_per_s, errors"
                     " FROM fabric_rates") == [(10, 500, 40, 0, 3)]
    assert feed.rows("SELECT xmit_bytes_per_s, errors FROM fabric_hca_rates") == of_hcas


def test_node_rates_sum_the_ports_that_answered(feed):
    feed("ports 6 2", "sweep", "add 0-2 xmit_bytes 100", "stale 3-5 1", "sweep")
    assert feed.rows("SELECT node_name, ports, xmit_bytes, xmit_bytes_per_s FROM node_rates"
                     " ORDER BY guid") == [("node0", 2, 200, 20), ("node1", 1, 100, 10)]


@pytest.mark.parametrize("question", [
    "current_rates WHERE node_name = 'node0'",
    "node_rates WHERE node_name = 'node0' AND time > 5",
    "fabric_rates WHERE time > 5",
    "links WHERE node_name = 'node0'",
    "port_history WHERE node_name = 'node0'",
    f"ports WHERE guid = '{guid(0)}' AND port = 1",
    "port_totals WHERE node_name = 'node0'",
    f"port_rates WHERE guid = '{guid(0)}' AND port = 1 AND time > 5",
    "port_rates WHERE node_name = 'node0' AND time = (SELECT max(time) FROM sweeps)",
    "port_errors WHERE time > 5",
    "port_errors WHERE node_name = 'node0'",
    "events WHERE time > 5",
    f"events WHERE guid = '{guid(0)}' OR peer_guid = '{guid(0)}'",
    "sweeps WHERE time > 5",
])
def test_narrow_question_scans_no_table(feed, question):
    plan = output_of(["sqlite3", feed.database, f"EXPLAIN QUERY PLAN SELECT * FROM {question}"])
    assert "SEARCH" in plan
    assert not re.search("SCAN|MATERIALIZE|AUTOMATIC", plan), plan


def test_manual_names_every_column_and_its_examples_find_rows(feed):
    manual = (SOURCE / "docs/database.md").read_text()
    now = feed.rows("SELECT strftime('%s', 'now') + 0")[0][0]
    feed(f"step {now - START - 30}", "name 0 n01 HCA-1", "busy 0-3 1", "sweep",
         "add 0 symbol_errors 2", "link 3 down 0 unknown 0", "event link_down error 3 out", "sweep")
    examples = re.findall(r"```sql\n(.*?)```", manual, re.S)
    assert examples
    for example in examples:
        assert feed.sql(example), example
    reference = re.sub(r"\\f[BP]", "`", (SOURCE / "man/ibpm-sql.7").read_text())
    known = reference + (SOURCE / "include/ibpm/counters.h").read_text()
    columns = feed.rows("SELECT c.name FROM sqlite_master AS v, pragma_table_info(v.name) AS c"
                        " WHERE v.type = 'view' AND v.name NOT LIKE 'private%'")
    assert [name for name, in columns if not re.search(f"`{name}`|, {name},", known)] == []
