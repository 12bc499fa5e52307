# SPDX-License-Identifier: BSD-2-Clause
"""A question about the past is answered with the cables, states, names and rates of that time."""
import pytest

from feeder import START, Feeder

from .past import Past, pick

DOWN, UP = "down 0 unknown 0", "active 4 NDR 50000000000"


def problems(past, *words, **times):
    rows = pick(past.rows("links", *words, **times), "problem", "node_name", "peer_name", "since",
                "until", "times")
    if not words:
        assert rows == pick(past.api("problems", **times), "problem", "node_name", "peer_name",
                            "since", "until", "times")
    return rows


def test_links_lists_what_was_down_then_and_not_what_is_down_now(feed, past):
    feed("sweep", f"link 0-1 {DOWN}", "sweep 3", f"link 0-1 {UP}", "sweep 2", f"link 0-1 {DOWN}",
         "sweep", f"link 0-1 {UP}", "sweep 2", "name 0 later", f"link 2-3 {DOWN}", "sweep")
    assert problems(past, since=10, until=25) == []
    assert problems(past, since=35, until=45) == [("down", "node0", "node1", 30, None, 1)]
    assert problems(past, since=10, until=100) == [("down", "node0", "node1", 30, 90, 2)]
    assert problems(past, since=95) == [("down", "node2", "node3", 110, None, 1)]
    assert problems(past, "node3", since=10, until=100) == []
    assert pick(past.rows("links"), "node_name") == [("node2",)]


def test_a_drop_between_two_sweeps_is_listed(feed, past):
    feed("step 2", f"link 0-1 {DOWN}", "send", "step 3", f"link 0-1 {UP}", "send", "step -5",
         "sweep")
    assert problems(past, since=10, until=20) == [("down", "node0", "node1", 12, 15, 1)]


def test_a_baseline_is_held_against_the_links_of_then(feed, past, folder):
    baseline = ("--baseline", folder / "cables.csv")
    past.run("links", "--save", baseline[1])
    feed("link 0-1 active 1 NDR 5", "sweep", f"link 0-1 {UP}", "sweep", f"link 2-3 {DOWN}", "sweep",
         f"link 2-3 {UP}", "sweep")
    assert problems(past, *baseline, since=0, until=60) == [
        ("missing", "node2", "node3", 40, 50, 1), ("narrow", "node0", "node1", 20, 30, 1)]
    assert pick(past.rows("links", *baseline, since=0, until=35), "width") == [(1,)]


def test_every_report_has_the_names_peers_and_rates_of_then(feed, past):
    feed("link 0-1 active 1 SDR 100", "add 0 symbol_errors 8", "add 0 xmit_bytes 500", "sweep",
         "event trap info 0 old", "sweep", "name 0 later", "name 1 gone", "cable 0 2",
         f"link 0-1 {UP}", "add 0 xmit_bytes 7000", "sweep 2")
    times, then = {"since": 10, "until": 20}, [("node0", "node1")]
    for node in "node0", "later":
        for report in "errors", "history", "events":
            assert pick(past.rows(report, node, **times), "node_name", "peer_name") == then
        for route in "errors", "series", "events", "ports":
            assert pick(past.api(route, node=node, **times), "node_name", "peer_name") == then
    assert past.rows("errors", **times)[0]["bit_error_rate"] == pytest.approx(8 / (10 * 800))
    assert pick(past.api("ports", node="node0", **times), "speed", "cable_utilisation") == [
        ("SDR", 0.5)]
    assert pick(past.api("search", text="node1", **times), "node_name") == [("node1",)]
    assert pick(past.rows("history", "later", since=10), "node_name", "peer_name") == [
        *then * 2, *[("later", "node2")] * 2]


def test_a_name_means_the_node_that_had_it_then(feed, past):
    feed("add 0 rcv_errors 1", "add 2 rcv_errors 2", "sweep 2", "name 0 spare", "name 2 node0",
         "sweep")
    assert pick(past.rows("errors", "node0", since=10, until=30), "increase") == [(1,)]


def test_a_port_that_was_forgotten_keeps_its_past(feed, past):
    feed("add 3 rcv_errors 2", "sweep 2", "ports 2", "sweep 2")
    assert pick(past.rows("errors", "node3", since=10), "increase") == [(2,)]
    assert [len(past.api("ports", since=10, until=until)) for until in (30, 50)] == [4, 2]
    assert problems(past, since=10, until=50) == []


def test_the_map_counts_the_cables_that_were_down_then(installation, folder):
    with Feeder(installation, folder / "switches.db") as feed:
        feed("open", "ports 4 2", "cable 0 2", "cable 1 3", f"link 0 {DOWN}", "sweep 2",
             f"link 0 {UP}", "sweep")
        past = Past(installation, feed)
        assert [pick(past.api("trunks", since=10, until=until), "cables", "down")
                for until in (20, 30)] == [[(2, 1)], [(2, 0)]]


def test_congestion_shows_each_root_at_its_worst(feed, past):
    def wait(port, share):
        return f"add {port} xmit_wait {int(share * 10 * 50e9 / 8)}"

    feed(wait(0, 0.2), "sweep", wait(0, 0.5), "sweep", wait(0, 0.1), "sweep", "cable 0 2",
         wait(2, 0.3), "sweep 2")
    fields = ("node_name", "peer_name", "wait_share", "time")
    for times, trees in [((10, 60), [("node0", "node1", 0.5, 30), ("node2", "node0", 0.3, 50)]),
                         ((30, 40), [("node0", "node1", 0.1, 40)]), ((50, 60), [])]:
        span = dict(zip(("since", "until"), times))
        assert pick(past.rows("congestion", **span), *fields) == trees
        assert pick(past.api("congestion", **span), *fields) == trees
    assert pick(past.rows("congestion", "node1", since=10), "time") == [(30,)]


@pytest.fixture
def split_drop(feed):
    """node0 counts the drop at 30. node1 is not read until 230, a sweep after its link is up."""
    feed("sweep", f"link 0-1 {DOWN}", "stale 1 1", "add 0 link_downed 1", "sweep 19",
         f"link 0-1 {UP}", "sweep")


def drops(past, **times):
    return [row for row in pick(past.rows("links", **times), "problem", "link_downed",
                                "peer_link_downed") if row[0] != "down"]


@pytest.mark.usefixtures("split_drop")
def test_a_range_that_splits_a_drop_blames_no_restart(feed, past):
    assert drops(past, since=10) == [("dropped", 1, None)]
    feed("stale 1 0", "add 1 link_downed 1", "sweep 2")
    for since, until in (10, 225), (100, 240), (225, 240), (10, 240):
        assert drops(past, since=since, until=until) == [("dropped", 1, 1)]
    assert drops(past, since=230, until=240) == []


@pytest.mark.usefixtures("split_drop")
def test_a_restart_is_still_one_beside_a_flap(feed, past):
    feed("stale 1 0", "sweep", "add 0-1 link_downed 1", "sweep")
    assert drops(past, since=10, until=230) == [("rebooted", 1, 0)]


def test_a_drop_with_the_old_peer_is_no_restart_of_the_new_one(feed, past):
    feed("cable 0 2", f"link 1 {DOWN}", f"link 3 {DOWN}", "sweep", "add 0 link_downed 1", "sweep")
    assert drops(past, since=10, until=30) == [("dropped", 1, None)]


@pytest.mark.parametrize("words", [["--since", str(START + 20), "--until", str(START + 10)],
                                   ["--since", "2200-01-01"]])
def test_a_range_that_ends_before_it_begins_is_refused(past, words):
    for report in ["errors"], ["history", "node0"], ["events"], ["links"], ["congestion"]:
        done = past.run(*report, *words)
        assert (done.returncode, done.stdout) == (2, "") and "earlier than" in done.stderr


def test_without_a_database_only_a_range_that_lasts_until_now_has_links(new_manager):
    manager = new_manager(keys={"plugins": "none"}).start()
    done = manager.try_ibpm("links", "--since", "1h")
    assert done.returncode == 0 and "flaps and reboots are not shown" in done.stderr
    done = manager.try_ibpm("links", "--until", "1h")
    assert (done.returncode, done.stdout) == (3, "") and "keeps no database" in done.stderr


def test_drops_belong_to_the_cable_that_had_them(feed, past):
    feed("add 0-1 link_downed 5", "sweep", "cable 0 2", "cable 1 3", "sweep", "add 1 link_downed 2",
         "add 3 link_downed 2", "sweep")
    rows = past.rows("links", since=10, until=40)
    assert pick(rows, "node_name", "peer_name", "link_downed") == [
        ("node0", "node1", 5), ("node1", "node3", 2)]


def test_a_name_that_passed_to_another_node_in_the_range_means_both(feed, past):
    feed("add 0 rcv_errors 1", "sweep 2", "name 0 spare", "name 2 node0", "sweep",
         "add 2 rcv_errors 2", "sweep")
    for rows in past.rows("errors", "node0", since=0), past.api("errors", node="node0", since=0):
        assert pick(rows, "node_name", "increase") == [("node0", 2), ("node0", 1)]


def test_a_port_whose_old_links_were_deleted_keeps_its_errors(installation, folder):
    with Feeder(installation, folder / "flaps.db", {"max_size": 2 << 20}) as feed:
        feed("open", "ports 8 4", "sweep", "add 0 rcv_errors 7", "sweep",
             *[f"link 0 {DOWN}", "sweep", f"link 0 {UP}", "sweep"] * 200)
        assert pick(Past(installation, feed).rows("errors", "node0", since=10, until=20),
                    "peer_name", "increase") == [(None, 7)]


def test_congestion_in_a_merged_hour_is_found_by_its_peak(installation, folder):
    with Feeder(installation, folder / "hours.db", {"keep_sweeps": 1, "keep_minutes": 1}) as feed:
        feed("open", "ports 2", "sweep 5", f"add 0 xmit_wait {int(0.01 * 10 * 50e9 / 8)}",
             "sweep 200")
        past = Past(installation, feed)
        assert pick(past.rows("congestion", since=50, until=60), "wait_share") == [(0.01,)]
        assert "peak in a merged" in past.warnings("congestion", since=50, until=60)[0]


@pytest.mark.parametrize("between_sweeps", [[], ["send"]])
def test_reports_agree_at_the_edges_of_a_range(feed, past, between_sweeps):
    """The reply comes at 29.75, in the sweep that ends at 30."""
    feed("sweep", "add 0 rcv_errors 7", *between_sweeps, "sweep 2")
    for since, until, errors in (29.875, 40, 7), (29.875, 29.9375, 7), (15, 29.875, 0):
        times = {"since": since, "until": until}
        assert [sum(row[field] for row in rows) for rows, field in (
            (past.rows("errors", **times), "increase"),
            (past.rows("history", "node0", **times), "errors"),
            (past.api("series", **times), "errors"))] == [errors] * 3
