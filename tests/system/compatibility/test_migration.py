# SPDX-License-Identifier: BSD-2-Clause
"""A full file of a release is migrated whole, whatever happens on the way."""
import os
import shutil
import signal
import subprocess

import pytest

from feeder import START, Feeder, query
from history.past import Past
from sim.process import PATIENCE, output_of, spawn, wait_for

MAX_SIZE = {"max_size": 3 << 20}
SUMS = ("SELECT count(*) AS n, sum(xmit_bytes) AS sent,"
        " (SELECT sum(increase) FROM port_errors) AS errors FROM port_rates")


def version(database):
    return query(database, "PRAGMA user_version")[0]["user_version"]


@pytest.fixture
def old(release, folder):
    """It has pruned errors, a port that was missed at 1020, and no sweep from 1040 to 1330."""
    with Feeder(release, folder / "old.db", MAX_SIZE) as feed:
        feed("open", "ports 100", "busy 0-49 1", "sweep", *["add 0-99 rcv_errors 1", "sweep"] * 100,
             "stale 7 1", "sweep", "stale 7 0", "sweep", *["skip"] * 29, "sweep 3")
        assert feed.fault == ""
    return feed


def test_a_file_without_a_free_page_is_migrated_and_goes_on(installation, release, folder):
    with Feeder(release, folder / "old.db") as old:
        old("open", "ports 400", "busy 0-299 1", "add 0 rcv_errors 1", "sweep 300")
    output_of(["sqlite3", old.database, "VACUUM"])
    before = old.sql(SUMS)
    keys = {"max_size": old.database.stat().st_size * 8 // 7}
    with Feeder(installation, old.database, keys) as feed:
        feed("open")
        assert (feed.fault, version(feed.database), feed.sql(SUMS)) == ("", 2, before)
        wait_for(lambda: feed("flush") or feed.rows("PRAGMA freelist_count") > [(20,)], "room")
        feed("ports 400", "busy 0-299 1", "epoch", "step 4000", "sweep 20")
        assert feed.fault == "" and feed.rows("SELECT count(*) FROM current_rates") == [(400,)]
        assert feed.rows(f"SELECT sum(xmit_bytes) FROM port_rates WHERE time < {START + 4000}") == [
            (before[0]["sent"],)]


@pytest.mark.parametrize("migrated", [False, True])
def test_reports_say_what_the_release_had_lost(installation, old, migrated):
    with Feeder(installation, old.database, MAX_SIZE) as feed:
        feed(*["open"] * migrated)
        assert version(feed.database) == 1 + migrated
        past = Past(installation, feed)
        hole, ports, errors = past.warnings("errors", since=10, until=1350)
        assert hole.startswith("the fabric was not read from")
        assert ports.startswith("sweeps did not read up to 1 of the fabric's ports")
        assert errors.startswith("errors have been deleted up to")
        assert past.warnings("errors", since=980, until=1010) == []
        assert {row["increase"] for row in past.rows("errors", since=980, until=1010)} == {3}


def test_a_kill_at_any_write_leaves_one_version_whole(installation, old, compile_c, folder):
    preloads = [*installation.sanitizer_preloads, compile_c("interpose/bad_disk.c", "bad_disk.so")]
    before, versions = old.sql(SUMS), set()
    for write in range(1, 1000, 5):
        database = shutil.copy(old.database, folder / f"killed-{write}.db")
        with spawn([installation.prefix.parent / "tests/feeder/feeder",
                    installation.lib / "ibpm/sqlite.so", f"sqlite.path={database}"],
                   env={**os.environ, "LD_PRELOAD": ":".join(map(str, preloads)),
                        "DIE_AT": str(write)},
                   stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as done:
            done.communicate(b"open\n", PATIENCE)
        if done.returncode != -signal.SIGKILL:
            break
        versions.add(output_of(["sqlite3", database, "PRAGMA user_version"]).strip())
        with Feeder(installation, database) as feed:
            feed("open")
            assert (feed.fault, version(database), feed.sql(SUMS)) == ("", 2, before)
            assert feed.rows("PRAGMA integrity_check") == [("ok",)]
    assert (done.returncode, versions) == (0, {"1", "2"})


@pytest.mark.root
@pytest.mark.parametrize("free_kb", [0, 48, 100])
def test_a_full_disk_leaves_the_old_version_until_there_is_room(installation, old, small_disk,
                                                                free_kb):
    before, database = old.sql(SUMS), shutil.copy(old.database, small_disk / "ibpm.db")
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kb * 1024))
    with Feeder(installation, database) as feed:
        feed("open", "flush")
        assert "disk" in feed.fault
        (small_disk / "filler").unlink()
        assert (version(database), feed.sql(SUMS)) == (1, before)
        feed("flush")
        assert (feed.fault, version(database), feed.sql(SUMS)) == ("", 2, before)
