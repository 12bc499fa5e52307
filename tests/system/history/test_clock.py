# SPDX-License-Identifier: BSD-2-Clause
"""Steps of the wall clock lose nothing, and count nothing twice."""
import time

import pytest

from feeder import START
from sim.dashboard import Dashboard

from .past import pick

DAY = 86400


def test_a_step_back_counts_a_rise_once(feed, past):
    feed("sweep 4", "add 0 symbol_errors 5", "sweep 3", "step -60", "sweep 10")
    for rows in (past.rows("history", "node0", since=-100), past.api("series", since=-100),
                 past.rows("history", "node0", "--step=30s", since=-100),
                 past.api("series", node="node0", since=-100)):
        assert sum(row["errors"] for row in rows) == 5
        assert sum(row["seconds"] for row in rows) == 170


@pytest.mark.parametrize("step", [8 * DAY, -8 * DAY, 100])
def test_a_step_that_is_undone_leaves_no_trace(feed, past, step):
    feed("event trap info 0 before", "sweep", f"step {step}", "sweep", "add 0 rcv_errors 7",
         "name 2 other", "link 3 init 4 NDR 5", "stale 1 1", "event trap info 0 during", "sweep",
         "stale 1 0", "sweep", f"step {-step}", "sweep", "event trap info 0 after", "sweep")
    for sql, times in {
            "time FROM sweeps": range(10, 80, 10), "time FROM fabric_rates": range(20, 80, 10),
            "time FROM port_errors": [39.75], "time FROM events": [10, 30, 60],
            "until FROM former_names": [40], "time FROM port_history WHERE state = 'init'": [40],
            "time FROM unread": [30], "until FROM unread": [40]}.items():
        assert [time - START for time, in feed.rows(f"SELECT {sql} ORDER BY 1")] == list(times), sql
    assert pick(past.rows("errors", since=30, until=40), "increase") == [(7,)]
    assert past.rows("errors", since=40) == []


def test_a_clock_that_is_set_soon_after_a_reboot_corrects_the_sweeps_since(feed, past):
    feed("sweep", "reboot", f"step {300 - 20 * 365 * DAY}", "open", "sweep 2",
         f"step {20 * 365 * DAY}", "sweep")
    assert pick(feed.sql("SELECT time FROM sweeps"), "time") == [
        (10,), (20,), (330,), (340,), (350,)]
    assert pick(feed.sql("SELECT * FROM unread"), "time", "until") == [(20, 330)]


@pytest.mark.parametrize("step", [8 * DAY, -8 * DAY])
def test_a_correction_keeps_a_stop_before_the_step(feed, step):
    feed("sweep", *["skip"] * 30, f"step {step}", "open", "sweep 3", f"step {-step}", "sweep")
    assert pick(feed.sql("SELECT * FROM unread"), "time", "until") == [(30, 330)]


@pytest.mark.parametrize("restart", ["reboot", "epoch"])
def test_a_step_soon_after_a_restart_can_still_be_undone(feed, restart):
    feed(restart, "step 100", "sweep", "event trap info 0 kept", "sweep", f"step {8 * DAY}",
         "sweep 2", f"step {-8 * DAY}", "sweep")
    assert pick(feed.sql("SELECT time FROM sweeps UNION ALL SELECT time FROM events"), "time") == [
        (time,) for time in (10, 120, 130, 140, 150, 160, 120)]
    assert pick(feed.sql("SELECT * FROM unread"), "time", "until") == [(10, 120)]


def test_a_step_forward_that_a_reboot_undoes_leaves_only_the_reboot(feed):
    feed(f"step {8 * DAY}", "sweep 2", "reboot", f"step {100 - 8 * DAY}", "open", "sweep 2")
    assert pick(feed.sql("SELECT time FROM sweeps"), "time") == [
        (10,), (20,), (30,), (140,), (150,)]
    assert pick(feed.sql("SELECT * FROM unread"), "time", "until") == [(30, 140)]


def test_time_that_the_clock_skipped_counts_as_read_once_it_is(feed, past):
    feed(f"step {4 * DAY}", "sweep", f"step {4 * DAY}", "sweep", f"step {-8 * DAY}", "sweep 30")
    assert past.warnings("errors", since=100, until=200) == []


def test_now_is_the_newest_sweep_even_if_others_are_later(feed, past):
    feed(f"step {time.time() - START + 8 * DAY}", "add 0 xmit_bytes 1000", "sweep 2",
         "add 0 xmit_bytes 5000", "sweep", f"step {-8 * DAY - 60}", "add 0 xmit_bytes 40", "sweep")
    assert pick(past.api("ports", node="node0"), "xmit_bytes_per_s") == [(4,)]
    assert past.api("status")[0]["time"] < time.time()
    assert "which is in the future" in past.warnings("errors")[-1]


@pytest.fixture
def set_clock(folder):
    def move(seconds):
        (folder / "new-clock").symlink_to(str(seconds))
        (folder / "new-clock").replace(folder / "clock")

    return move


@pytest.fixture
def manager(new_manager, compile_c, folder):
    """It has an open window, a closed one and a mute."""
    manager = new_manager(environment={"CLOCK_LINK": str(folder / "clock")},
                          preloads=[compile_c("interpose/other_day.c", "other_day.so")]).start()
    for words in (("mark", "start", "open", "n03"), ("mark", "start", "closed", "n03"),
                  ("mark", "stop", "closed"), ("mute", "leaf01:1", "--for", "2d")):
        manager.ibpm(*words)
    return manager


def hours_muted(manager):
    return [(row["port"], round((row["until"] - time.time()) / 3600))
            for row in manager.json("mute")]


@pytest.mark.parametrize("restart", [False, True])
def test_eight_days_ahead_and_back_loses_nothing(simulator, manager, set_clock, installation,
                                                 folder, restart):
    set_clock(8 * DAY)
    if restart:
        manager.stop()
        manager.start()
    simulator.set_counters(simulator.topology.port("n03 HCA-1"), symbol_errors=7)
    manager.ibpm("mute", "leaf01:2", "--for", "1h")
    for _ in range(3):
        manager.sweep()
    assert len(manager.json("mute")) == (1 if restart else 2)
    set_clock(0)
    manager.sweep()
    since = f"{time.time():.3f}"
    manager.sweep()

    assert sorted(pick(manager.json("mark", "list"), "name")) == [("closed",), ("open",)]
    assert hours_muted(manager) == [(1, 48), (2, 1)]
    manager.ibpm("mark", "stop", "open")
    assert pick(manager.json("mark", "report", "open")["rows"], "errors") == [(7,)]
    assert pick(manager.json("errors", "n03", "--until", since), "increase") == [(7,)]
    done = manager.try_ibpm("errors", "--since", since, "--format", "json")
    assert (done.stdout, done.stderr) == ("[]\n", "")
    with Dashboard(installation, manager.database, folder) as dashboard:
        assert float(since) < dashboard.api("status")[0]["time"] < time.time()
