# SPDX-License-Identifier: BSD-2-Clause
"""A report does not hold up the writer, and is whole or fails."""
import select
import sqlite3
import subprocess
from contextlib import closing

import pytest

from feeder import START
from sim.process import PATIENCE, run, spawn


def command(past, *words):
    return [past.installation.command, *words, f"--since={START}", "--db", past.database]


@pytest.mark.parametrize("form", ["table", "csv", "json"])
@pytest.mark.parametrize("words", [["events"], ["events", "--follow"], ["errors"], ["links"],
                                   ["history", "node0"]], ids=" ".join)
def test_a_pager_that_is_left_open_holds_no_read(feed, past, words, form):
    if "history" in words:
        feed("ports 2", "sweep 300")
    else:
        feed("ports 600", "sweep", "add 0-599 link_downed 1",
             *["event trap info 0 " + "x" * 99] * 200,
             "sweep")
    with spawn(command(past, *words, "--format", form), stdout=subprocess.PIPE,
               stderr=subprocess.DEVNULL, pipesize=4096) as report:
        try:
            assert select.select([report.stdout], [], [], PATIENCE)[0]
            feed("sweep")
            with closing(sqlite3.connect(feed.database, timeout=0)) as connection:
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            assert (busy, report.poll()) == (0, None)
        finally:
            report.kill()


def require_whole_or_failed(report):
    def within(kilobytes):
        return run(["prlimit", f"--as={kilobytes << 10}", *report], tied=False)

    whole, failures = within(1 << 20), 0
    assert whole.returncode == 0 and whole.stdout.count("\n") > 900
    for kilobytes in range(4000, 100000, 250):
        done = within(kilobytes)
        if done.returncode == 0:
            break
        assert done.stdout == ""
        if done.stderr.startswith("ibpm: "):  # else it could not even be loaded
            assert done.returncode == 3 and "memory" in done.stderr
            failures += 1
    assert done.stdout == whole.stdout and failures > 2


@pytest.mark.slow  # and so without ASan, which needs terabytes of address space
def test_short_of_memory_a_report_is_whole_or_fails(feed, past):
    feed("ports 8000 8", "busy 0-7999 1", "sweep", "add 0-7999 link_downed 1",
         *["event trap info 0 " + "x" * 400] * 4000, "sweep 60")
    for words in (["history", "node[0-39]"], ["errors", "--format", "csv"],
                  ["events", "--format", "json"], ["links"], ["congestion"]):
        require_whole_or_failed(command(past, *words))
