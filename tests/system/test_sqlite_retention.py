# SPDX-License-Identifier: BSD-2-Clause
"""Tiers, shares and pruning. A database that keeps every sweep says what merged rows must hold."""
import math
import random
import re
from collections import defaultdict

import pytest

from feeder import START, Feeder
from sim import wait_for
from sim.installation import SOURCE

MINUTE = 60 * 10**9
MIB = 2**20
SHORT = {"keep_sweeps": 2 * MINUTE, "keep_minutes": 20 * MINUTE}
SENT = "SELECT sum(xmit_bytes), sum(seconds) FROM port_rates WHERE node_name = 'node0'"
SUMMED = ("seconds", "xmit_bytes", "rcv_bytes", "xmit_packets", "rcv_packets", "xmit_wait")


@pytest.fixture
def new_feeder(installation, folder):
    return lambda keys, name="ibpm.db": Feeder(installation, folder / name, keys)


def value(feed, sql):
    return feed.rows(sql)[0][0]


def size_on_disk(folder):
    return sum(file.stat().st_size for file in folder.iterdir() if file.suffix != ".db-shm")


def eventful_hours(seed):
    dice = random.Random(seed)
    yield from ("open", "ports 6", "busy 0-1 1")
    for _ in range(250):
        port = dice.randrange(6)
        yield dice.choice(4 * [f"busy {port} 0", f"stale {port} 0", f"add {port} xmit_bytes 64"] + [
            f"busy {port} 1", f"stale {port} 1", f"stuck {port} rcv_bytes", "skip", "open",
            f"unknown {port} xmit_wait", f"delay {port} 0.1", f"add {port} rcv_errors 1",
            "epoch", "reboot", f"step {dice.choice([-4000, -25, 25, 10**8])}"])
        yield f"sweep {dice.randint(1, 4)}"


def by_merged_period(rows, ends):
    groups = defaultdict(list)
    for row in rows:
        groups[row.get("guid"), min(end for end in ends if end >= row["sweep"])].append(row)
    return groups


def known(rows, column):
    return [row[column] for row in rows if row[column] is not None]


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_merged_rows_hold_exactly_their_sweeps(new_feeder, seed):
    with new_feeder(SHORT) as merged, new_feeder({}, "whole.db") as whole:
        for feed in merged, whole:
            feed(*eventful_hours(seed))
            assert feed.fault == ""
        assert merged.rows("SELECT DISTINCT tier FROM period ORDER BY 1") == [(0,), (1,), (2,)]
        ends = [end for end, in merged.rows("SELECT id FROM sweeps")]
        groups = by_merged_period(whole.sql("SELECT * FROM port_rates"), ends)
        rows = merged.sql("SELECT * FROM port_rates")
        assert sorted((row["guid"], row["sweep"]) for row in rows) == sorted(groups)
        for row in rows:
            sweeps = groups[row["guid"], row["sweep"]]
            for column in SUMMED:
                parts = known(sweeps, column)
                assert row[column] == (pytest.approx(sum(parts), rel=1e-14) if parts else None)
            peaks = known(sweeps, "xmit_bytes_per_s")
            assert row["peak_xmit_bytes_per_s"] == (
                pytest.approx(max(peaks), abs=1) if peaks else None)
            assert row["lower_bound"] >= max(known(sweeps, "lower_bound"))
        for sql in ("SELECT * FROM port_errors ORDER BY time, guid",
                    "SELECT sum(xmit_bytes), sum(errors), max(peak_rcv_bytes_per_s)"
                    " FROM fabric_rates"):
            assert merged.sql(sql) == whole.sql(sql)


def test_burst_survives_as_a_peak_with_its_peer(new_feeder):
    with new_feeder(SHORT) as feed:
        feed(f"step {-START % 3600}", "open", "ports 4", "sweep 400", "add 0 xmit_bytes 36000",
             "sweep 400", "cable 0 2", "sweep 400")
        for view, narrow in ("port_rates", "AND peer_name = 'node1'"), ("fabric_rates", ""):
            assert feed.rows("SELECT time % 3600, seconds, xmit_bytes_per_s, peak_xmit_bytes_per_s"
                             f" FROM {view} WHERE xmit_bytes {narrow}") == [(0, 3600, 10, 3600)]


def test_each_tier_ends_at_its_age(new_feeder):
    with new_feeder(SHORT | {"keep_hours": 180 * MINUTE}) as feed:
        feed("open", "interval 30", "ports 2", "busy 0 1", "sweep 700")
        ages = feed.rows("SELECT (SELECT max(time) FROM period) - min(time) FROM period"
                         " GROUP BY tier ORDER BY tier")
        assert [math.ceil(age / step) for (age,), step in zip(ages, (120, 1200, 3600))] == [1, 1, 3]


@pytest.mark.parametrize("restart", [[], ["open"], ["reboot", "open"], ["epoch"]])
def test_step_forward_deletes_nothing(new_feeder, restart):
    with new_feeder({}) as feed:
        feed("open", "ports 2", "sweep", "add 0 xmit_bytes 8", "add 0 rcv_errors 1", "sweep 9",
             "event trap info 0 old", f"step {10 * 365 * 86400}", *restart, "sweep 10")
        assert feed.rows("SELECT count(*) FROM sweeps UNION ALL SELECT count(*) FROM events"
                         " UNION ALL SELECT count(*) FROM port_errors") == [(20,), (1,), (1,)]
        assert value(feed, SENT) == 8


@pytest.mark.slow
def test_small_file_keeps_every_tier_and_its_size(new_feeder, folder):
    with new_feeder({"max_size": 2 * MIB}) as feed:
        feed("open", "interval 30", "ports 200 4", "busy 0-199 1")
        for _ in range(20):
            feed("sweep 20", "interval 1800", "sweep 10", "interval 30")
            assert feed.fault == ""
            assert size_on_disk(folder) <= 2 * MIB
        assert value(feed, "SELECT min(id) FROM sweeps") > 100
        counts = feed.rows("SELECT count(*) FROM period GROUP BY tier")
        assert len(counts) == 3 and min(counts) > (10,)
        assert feed.rows("SELECT count(*) FROM current_rates") == [(200,)]


@pytest.mark.parametrize("flood, table", [
    (["event trap info 0 " + 400 * "x"] * 20, "event"),
    (["link 2-99 init 4 NDR 5", "send", "sweep", "link 2-99 active 4 NDR 5"], "change"),
    (["stale 2-99 1", "sweep", "stale 2-99 0", "sweep"], "lapse"),
    ([f"name {node} {name}" if node else "sweep" for name in "ab" for node in range(20)],
     "former_name"),
])
def test_flood_stays_in_its_share(new_feeder, folder, flood, table):
    with new_feeder({"max_size": 4 * MIB}) as feed:
        feed("open", "ports 100", "sweep", "add 0 xmit_bytes 8", *[*flood, "sweep"] * 40)
        assert feed.fault == ""
        assert value(feed, f"SELECT min(id) FROM {table}") > 1
        assert value(feed, "SELECT sum(pgsize) FROM dbstat JOIN sqlite_master USING (name) WHERE"
                     f" tbl_name IN ('{table}', 'link')") < 0.05 * 4 * MIB
        sweeps = value(feed, "SELECT count(*) FROM sweeps")
        assert feed.rows(SENT) == [(8, 10 * (sweeps - 1))]
        assert feed.rows("SELECT count(*) FROM ports WHERE state = 'active'") == [(100,)]


def test_a_storm_of_traps_evicts_no_link_event(new_feeder):
    with new_feeder({"max_size": 4 * MIB}) as feed:
        def flood(kind):
            feed(*[*[f"event {kind} info 0 " + 400 * "x"] * 20, "sweep"] * 30)

        feed("open", "ports 2", "event link_down error 0 first", "event trap info 0 first")
        flood("trap")
        assert feed.rows("SELECT type FROM events WHERE message = 'first'") == [("link_down",)]
        flood("link_up")
        assert feed.rows("SELECT type FROM events WHERE message = 'first'") == []
        assert 100 < value(feed, "SELECT count(*) FROM events") < 300


def test_errors_outlast_their_hours_until_their_share_is_full(new_feeder):
    with new_feeder(SHORT | {"keep_hours": 120 * MINUTE, "max_size": 4 * MIB}) as feed:
        feed("open", "interval 3600", "ports 100", "sweep", "add 0 rcv_errors 7", "sweep 10")
        assert feed.rows("SELECT increase FROM port_errors") == [(7,)]
        feed(*["add 0-99 symbol_errors 1", "sweep"] * 100)
        assert feed.fault == ""
        assert feed.rows("SELECT DISTINCT counter FROM port_errors") == [("symbol_errors",)]
        assert 30 < value(feed, "SELECT sum(increase) / 100 FROM port_errors") < 100


def test_a_tier_takes_the_room_that_the_others_leave(new_feeder):
    with new_feeder({"max_size": 4 * MIB, "keep_sweeps": MINUTE, "keep_minutes": MINUTE}) as feed:
        feed("open", "interval 3600", "ports 200 4", "busy 0-199 1", "sweep 500")
        assert value(feed, "SELECT min(id) FROM sweeps") > 2
        assert value(feed, "SELECT sum(pgsize) FROM dbstat WHERE name = 'packed_hour'") > 2 * MIB


def test_file_shrinks_to_a_lowered_limit(new_feeder, folder):
    with new_feeder({}) as feed:
        feed("open", "ports 200 4", "busy 0-199 1", "sweep 900")
        sent = value(feed, SENT)
    assert size_on_disk(folder) > 4 * MIB
    with new_feeder({"max_size": 2 * MIB}) as feed:
        feed("open")
        wait_for(lambda: feed("flush") or size_on_disk(folder) <= 2 * MIB, "a smaller file")
        assert value(feed, SENT) == sent


def test_reach_is_logged_once_and_follows_the_fabric(new_feeder):
    with new_feeder({}) as feed:
        feed("open", "send", "ports 4", "sweep 2", "ports 8", "sweep")
        reach = "busy ports, sweeps reach back 6.0 h, minutes 7.0 d, hours 365.0 d"
        assert feed.log == [f"info with 4 {reach}"]
        assert feed.detail == f"{feed.database}: with 8 {reach}"


def test_too_small_a_limit_is_a_warning(new_feeder):
    with new_feeder({"max_size": MIB}) as feed:
        feed("open", "ports 1000", "sweep")
        assert ("warning sqlite.max_size is too small for 1000 ports; give it 5 MiB or more"
                in feed.log)


@pytest.mark.slow
def test_manuals_sizing_table_is_what_the_plugin_says(new_feeder):
    table = re.findall(r"^\| ([\d,]+) \| (\d+)G \| (.*) \| (.*) \| (.*) \|$",
                       (SOURCE / "docs/database.md").read_text(), re.M)
    assert table
    for ports, gigabytes, *spans in table:
        # The reach does not depend on the file, and a missing folder saves writing one.
        with new_feeder({"max_size": int(gigabytes) << 30}, "missing/ibpm.db") as feed:
            feed("open", f"ports {ports.replace(',', '')} 4", "sweep")
            assert feed.detail.endswith("back {}, minutes {}, hours {}".format(*spans))
