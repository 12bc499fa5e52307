# SPDX-License-Identifier: BSD-2-Clause
"""Errors stay exact when they outgrow their share, and every way of asking agrees."""
import pytest

from feeder import START, Feeder

from .past import Past, pick

SWEEPS = 300


@pytest.fixture
def feed(installation, folder):
    """Each sweep brings 4 errors at each port and 5 at node1. At first node0 had 7 more."""
    with Feeder(installation, folder / "ibpm.db", {"max_size": 4 << 20}) as feeder:
        feeder("open", f"step {-START % 3600}", "ports 200", "busy 0-199 1", "sweep",
               "add 0 rcv_errors 7")
        for _ in range(SWEEPS):
            feeder("add 0-199 symbol_errors 1", "add 1 symbol_errors 1",
                   "add 0-199 xmit_discards 3",
                   "sweep")
        assert feeder.fault == ""
        assert feeder.rows("SELECT count(*) < 200 FROM error_batch") == [(1,)]
        yield feeder


def totals(feed, past, since, until):
    """Of node1, as each way of asking has them."""
    times = {"since": since, "until": until}
    return {
        "errors": sum(row["increase"] for row in past.rows("errors", "node1", **times)
                      if row["node_name"] == "node1"),
        "all errors": sum(row["increase"] for row in past.rows("errors", **times)
                          if row["node_name"] == "node1"),
        "history": sum(row["errors"] for row in past.rows("history", "node1", **times)),
        "peer's history": sum(row["peer_errors"]
                              for row in past.rows("history", "node0", "--step=5m", **times)),
        "view": feed.rows("SELECT sum(increase) FROM port_errors WHERE node_name = 'node1'"
                          f" AND time > {START + since} AND time <= {START + until}")[0][0],
        "series": sum(row["errors"] for row in past.api("series", node="node1", **times)),
        "ports": past.api("ports", node="node1", **times)[0]["errors"],
    }


def test_every_rise_is_kept_and_all_agree(feed, past):
    hour = -START % 3600
    for since, until, sweeps in (10, 10 + 10 * SWEEPS, SWEEPS), (120, 420, 30), (2900, 2950, 5):
        found = totals(feed, past, hour + since, hour + until)
        assert found == dict.fromkeys(found, 5 * sweeps)
        assert past.warnings("errors", since=hour + since, until=hour + until) == []
    assert pick(past.rows("errors", "node0", since=0), "node_name", "counter", "increase") == [
        ("node1", "xmit_discards", 900), ("node1", "symbol_errors", 600),
        ("node0", "xmit_discards", 900), ("node0", "symbol_errors", 300),
        ("node0", "rcv_errors", 7)]
    everything = 7 + SWEEPS * 801
    assert feed.rows("SELECT sum(errors), (SELECT sum(increase) FROM port_errors)"
                     " FROM fabric_rates") == [(everything, everything)]


def test_a_range_within_a_merged_step_gets_the_step_and_says_so(past):
    times = {"since": -START % 3600 + 140, "until": -START % 3600 + 160}
    assert pick(past.rows("errors", "node3", **times), "increase") == [(18,), (6,)] * 2
    assert "coarser steps" in past.warnings("errors", **times)[0]


def test_merged_errors_stop_at_the_largest_integer(installation, folder):
    with Feeder(installation, folder / "full.db", {"max_size": 2 << 20, "keep_sweeps": 1}) as feed:
        feed("open", "ports 200", "sweep", *["add 0-199 rcv_errors 1", "sweep"] * 30)
        for _ in range(3):
            feed("set 0 symbol_errors 0", "sweep", f"set 0 symbol_errors {2**63 - 1}", "sweep")
        assert feed.fault == ""
        assert feed.rows("SELECT DISTINCT typeof(increase) FROM port_errors") == [("integer",)]
        assert Past(installation, feed).rows("errors", since=0)[0]["increase"] == 2**63 - 1


def test_errors_are_not_merged_across_a_change_of_peer(installation, folder):
    with Feeder(installation, folder / "moved.db", {"max_size": 2 << 20, "keep_sweeps": 1}) as feed:
        storm = ["add 4-199 rcv_errors 1", "add 0 symbol_errors 1", "sweep"]
        feed("open", "ports 200", "sweep", *storm * 31, "cable 0 2", *storm * 20)
        assert feed.rows("SELECT count(*) < 40 FROM error_batch") == [(1,)]
        assert pick(Past(installation, feed).rows("errors", "node0", since=0), "peer_name",
                    "increase") == [("node1", 31), ("node2", 20)]
