# SPDX-License-Identifier: BSD-2-Clause
"""A report says what was not read, and one that was wholly read stays quiet."""
import re
import signal
import time

import pytest

from feeder import START, Feeder
from sim import wait_for

from .past import Past, pick

REPORTS = {"errors": ["errors"], "series": ["history", "node0"], "problems": ["links"],
           "congestion": ["congestion"]}


def at(seconds):
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(START + seconds))


def warnings(past, **times):
    """All reports on counts, and their routes, say the same."""
    said = past.warnings("errors", **times)
    for route, words in REPORTS.items():
        assert past.warnings(*words, **times) == past.api_warnings(route, **times) == said, route
    zoned = [re.sub(r":\d\d:\d\d", r"\g<0> +0000", line) for line in said]
    assert past.api("status", **times)[0]["warning"] == ("; ".join(zoned) or None)
    return said


def test_a_range_that_was_read_stays_quiet(feed, past):
    feed("link 2-3 down 0 unknown 0", "stale 2-3 1", "sweep 3", "skip", "sweep 3", "open", "sweep")
    for since, until in (0, 90), (10, 90), (22, 25):
        assert warnings(past, since=since, until=until) == []
        assert past.warnings("events", since=since, until=until) == []


def test_a_range_between_two_sweeps_gets_the_one_that_read_it(feed, past):
    feed("sweep", "add 0 rcv_errors 4", "sweep 2")
    assert pick(past.rows("errors", since=22, until=25), "increase") == [(4,)]


def test_time_before_the_first_sweep_and_after_the_last_is_named(feed, past):
    feed("sweep 5")
    assert warnings(past, since=-3600, until=60) == [
        f"the fabric was not read before {at(10)}, when the database's history begins"]
    assert warnings(past, since=10, until=600) == [
        f"the fabric was not read from {at(70)} to {at(600)}"]
    assert warnings(past, since=100, until=600) == [
        f"no sweep is in that time: nothing was read from {at(100)} to {at(600)};"
        f" the database has {at(10)} to {at(60)}"]
    assert pick(past.api("ports", since=100, until=600), "xmit_bytes_per_s") == [(None,)] * 4


@pytest.mark.parametrize("keys", [{}, {"keep_sweeps": 1, "keep_minutes": 1}], ids=["new", "merged"])
def test_a_time_without_sweeps_is_named(installation, folder, keys):
    with Feeder(installation, folder / "ibpm.db", keys) as feed:
        feed("open", "ports 2", "sweep 5", "close", *["skip"] * 29, "open", "sweep 5")
        past = Past(installation, feed)
        hole = [f"the fabric was not read from {at(60)} to {at(350)}"]
        assert warnings(past, since=10, until=390) == hole
        assert past.warnings("events", since=10, until=390) == hole
        assert warnings(past, since=10, until=50) == warnings(past, since=350, until=390) == []


def test_silent_ports_are_named_where_they_matter(feed, past):
    feed("name 1 é %41", "sweep", "stale 1 1", "sweep 3", "stale 1 0", "sweep 2")
    silent = [f"é %41 port 1 was not read in sweeps from {at(20)} to {at(50)}"]
    assert warnings(past, since=10, until=70) == silent
    assert past.warnings("errors", "node2", since=10, until=70) == []
    assert warnings(past, since=10, until=20) == warnings(past, since=50, until=70) == []


def test_many_silent_ports_are_counted(feed, past):
    feed("ports 40", "sweep", "stale 0-29 1", "sweep")
    said = past.warnings("errors", since=10, until=30)
    assert len(said) == 5 and said[-1].startswith("in all, 30 ports were not read")


def test_errors_of_a_port_that_stays_silent_are_in_its_history(feed, past):
    feed("sweep", "stale 0 1", "add 0 rcv_errors 3", "sweep 2")
    assert pick(past.rows("history", "node0", since=10), "time", "xmit_bytes_per_s", "errors") == [
        (20, 0, 0), (40, None, 3)]


def test_what_was_pruned_is_named(installation, folder):
    keys = {"max_size": 4 << 20, "keep_sweeps": 1, "keep_minutes": 1, "keep_hours": 7200 * 10**9}
    with Feeder(installation, folder / "ibpm.db", keys) as feed:
        past = Past(installation, feed)
        feed("open", "interval 3600", "ports 100", "sweep 8")
        assert warnings(past, since=3600, until=8 * 3600) == [
            f"history before {at(5 * 3600)} has been deleted"]
        feed("interval 10", *["link 0-99 init 4 NDR 5", *["event trap info 0 " + 400 * "x"] * 20,
                              "sweep", "link 0-99 active 4 NDR 5", "sweep"] * 15)
        times = {"since": 8 * 3600, "until": 8 * 3600 + 300}
        (links,), (events,) = past.warnings("links", **times), past.warnings("events", **times)
        assert links.startswith("the states and peers of links have been deleted up to ")
        assert events.startswith("events, but for those of links, have been deleted up to ")


def test_a_merged_hour_with_a_new_epoch_keeps_its_start(installation, folder):
    with Feeder(installation, folder / "ibpm.db", {"keep_sweeps": 1, "keep_minutes": 1}) as feed:
        feed("open", "ports 2", "sweep 30", "epoch", "step 1200", "sweep 30")
        past = Past(installation, feed)
        assert past.warnings("history", "node0", since=10, until=200) == []
        assert past.rows("history", "node0", since=10, until=200)


def test_deleted_records_of_missed_ports_are_named(installation, folder):
    with Feeder(installation, folder / "ibpm.db", {"max_size": 4 << 20, "keep_sweeps": 1}) as feed:
        feed("open", "ports 200", "sweep",
             *["stale 0-199 1", "sweep", "stale 0-199 0", "sweep"] * 5)
        (said,) = Past(installation, feed).warnings("errors", "node0", since=10, until=20)
        assert said.startswith("the records of ports that were not read have been deleted up to")


LIVE = [["top", "--once"], ["congestion"], ["dump", "n02"], ["links"]]


def test_reports_say_that_the_manager_is_paused(manager):
    manager.sweep()
    assert [manager.try_ibpm(*words).stderr for words in LIVE[:3]] == [""] * 3
    manager.ibpm("pause")
    for words in *LIVE, ["errors"], ["history", "n02"], ["events"]:
        done = manager.try_ibpm(*words)
        assert done.returncode == 0 and "not sweeping (paused" in done.stderr, words


def test_reports_say_that_their_data_is_stale_while_the_manager_hangs(new_manager):
    manager = new_manager(keys={"interval": "100ms"}).start()
    manager.process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: "the data is stale" in manager.try_ibpm("dump").stderr, "stale data")
        for words in *LIVE[:3], ["links", "--db", manager.database]:
            done = manager.try_ibpm(*words)
            assert done.returncode == 0 and "the data is stale" in done.stderr, words
    finally:
        manager.process.send_signal(signal.SIGCONT)


def test_a_pause_is_a_time_that_was_not_read(new_manager):
    manager = new_manager(keys={"interval": "100ms"}).start()
    since = f"--since={time.time():.3f}"
    manager.ibpm("pause")
    wait_for(lambda: "which is stale" in manager.try_ibpm("dump").stderr, "stale data")
    manager.ibpm("resume")
    manager.wait_for(lambda: manager.sql("SELECT * FROM unread WHERE guid IS NULL"), "the hole")
    assert "the fabric was not read from" in manager.try_ibpm("errors", since).stderr


def test_ignored_ports_are_named_only_when_asked_for(new_manager):
    manager = new_manager(keys={"ignore_hcas": "on"}).start()
    since = f"--since={time.time():.3f}"
    manager.sweep()
    assert manager.try_ibpm("errors", since).stderr == ""
    assert "n02 HCA-1 port 1 was not read" in manager.try_ibpm("errors", "n02", since).stderr
