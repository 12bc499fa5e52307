# SPDX-License-Identifier: BSD-2-Clause
"""`history --by` and `top` over a range, on a made-up fabric whose figures are known."""
import csv
import json

import pytest

from feeder import START, Feeder
from history.past import Past, pick

GB = 10 ** 9
MINUTE = 40  # since START, where the first round minute is
NAMES = ["g1 HCA-1", "leaf HCA-1", "g1 HCA-2", "leaf HCA-2", "g2.lab HCA-1", "leaf HCA-3"]


def fill(feed):
    """Sweeps end at 10, 20 and so on. The links carry 50 GB/s."""
    feed("open", "ports 6", *(f"name {index} {name}" for index, name in enumerate(NAMES)),
         "sweep 4")
    for sweep in range(12):
        feed(f"add 0 xmit_bytes {100 * GB}", f"add 2 xmit_bytes {(250 if sweep == 3 else 10) * GB}",
             f"add 4 rcv_bytes {50 * GB}")
        if sweep == 7:
            feed("add 0 symbol_errors 3", "add 3 rcv_errors 5")
        feed("sweep")


@pytest.fixture
def past(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed:
        fill(feed)
        yield Past(installation, feed)


def history(past, *words):
    return past.rows("history", *words, "--step", "1m", since=MINUTE, until=MINUTE + 120)


def test_a_total_has_bytes_peak_and_utilisation_on_round_steps(past):
    assert pick(history(past, "g1", "--by", "total"), "time", "local_time", "seconds", "ports",
                "xmit_bytes", "xmit_bytes_per_s", "peak_xmit_bytes_per_s", "utilisation", "errors",
                "peer_errors", "lower_bound") == [
        (100, "2023-11-14 22:15:00", 60, 2, 900 * GB, 15 * GB, 35 * GB, 0.15, 0, 0, False),
        (160, "2023-11-14 22:16:00", 60, 2, 660 * GB, 11 * GB, 11 * GB, 0.11, 3, 5, False)]


def test_each_kind_of_row(past):
    def first_minute(by, *fields, nodes=("g*",)):
        return pick([row for row in history(past, *nodes, "--by", by)
                     if row["time"] == START + 100], *fields, "xmit_bytes", "rcv_bytes")

    assert first_minute("host", "host") == [("g1", 900 * GB, 0), ("g2", 0, 300 * GB)]
    assert first_minute("rail", "rail") == [("HCA-1", 600 * GB, 300 * GB), ("HCA-2", 300 * GB, 0)]
    assert first_minute("node", "node_name")[1] == ("g1 HCA-2", 300 * GB, 0)
    assert first_minute("port", "node_name", "port")[0] == ("g1 HCA-1", 1, 600 * GB, 0)
    assert first_minute("group", "group", nodes=("g1", "g1,g2")) == [
        ("g1", 900 * GB, 0), ("g1,g2", 900 * GB, 300 * GB)]


def test_a_racks_day_for_a_spreadsheet_ends_at_local_midnight(installation, past, folder):
    (folder / "groups").write_text("rack: g[1-2]\n")
    done = installation.run(
        folder, "history", "@rack", "--db", past.database, "--since", str(START + MINUTE),
        "--until", str(START + 160), "--step", "1d", "--by", "group", "--format", "csv",
        environment={"IBPM_GROUPS": str(folder / "groups"), "TZ": "EST5"})
    (row,) = csv.DictReader(done.stdout.splitlines())
    assert (row["local_time"], row["group"], row["xmit_bytes"], done.stderr) == (
        "2023-11-15 00:00:00", "rack", str(1560 * GB), "")


def test_merged_history_keeps_the_bytes_and_claims_no_higher_peak(installation, folder):
    with Feeder(installation, folder / "merged.db", {"keep_sweeps": 1}) as feed:
        fill(feed)
        feed("sweep 7")
        rows = history(Past(installation, feed), "g1", "--by", "total")
    assert pick(rows, "xmit_bytes", "peak_xmit_bytes_per_s", "errors") == [
        (900 * GB, 25 * GB, 0), (660 * GB, 11 * GB, 3)]


def test_a_port_that_was_not_read_makes_a_sum_a_lower_bound(installation, folder):
    with Feeder(installation, folder / "ibpm.db") as feed:
        feed("open", "ports 4", "sweep 5", "stale 2 1", "sweep", "stale 2 0", "sweep 10")
        rows = history(Past(installation, feed), "node[0,2]", "--by", "total")
    assert pick(rows, "lower_bound") == [(True,), (False,)]


def test_top_ranks_a_range(past):
    def top(*words, **times):
        done = past.run("top", "-n", "2", *words, **times)
        return pick(json.loads(done.stdout), "node_name", "xmit_bytes_per_s", "errors")

    assert top(since=MINUTE, until=160) == [("g1 HCA-1", 10 * GB, 3), ("g2.lab HCA-1", 0, 0)]
    assert top(since=70, until=80)[0] == ("g1 HCA-2", 25 * GB, 0)
    assert top("--sort", "errors", since=MINUTE, until=160)[0] == ("leaf HCA-2", 0, 5)


def test_top_takes_each_periods_own_speed(installation, folder):
    with Feeder(installation, folder / "slow.db") as feed:
        feed("open", "ports 2", "sweep 4", *[f"add 0 xmit_bytes {100 * GB}", "sweep"] * 11,
             "link 0-1 active 1 HDR 6250000000", "sweep")
        rows = Past(installation, feed).rows("top", since=MINUTE, until=MINUTE + 120)
    assert rows[0]["utilisation"] == pytest.approx(0.2 * 11 / 12, abs=0.001)


def test_a_sum_that_lacks_a_members_bytes_is_a_lower_bound(installation, folder):
    with Feeder(installation, folder / "part.db") as feed:
        feed("open", "ports 6", "unknown 4 xmit_bytes", "sweep 16")
        rows = history(Past(installation, feed), "node[2,4]", "--by", "total")
    assert [row["lower_bound"] for row in rows] == [True, True]
