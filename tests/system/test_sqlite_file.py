# SPDX-License-Identifier: BSD-2-Clause
"""The database file: whose it is, who can read it, how it grows, and writes that fail."""
import resource
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from feeder import Feeder, query
from sim import HarnessError
from sim.process import output_of

NOBODY = 65534
BACKLOG = 4096
TOTAL_SENT = "SELECT sum(xmit_bytes), sum(seconds) FROM port_rates WHERE node_name = 'node0'"


@pytest.fixture
def feed(installation, folder):
    """Not yet open. SIGXFSZ stays ignored, so that a limit on file size makes writes fail."""
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    with Feeder(installation, folder / "ibpm.db", umask=0o077, restore_signals=False) as feeder:
        yield feeder


def change(database, sql, checkpoint=True):
    output_of(["sqlite3", database, f".dbconfig no_ckpt_on_close {int(not checkpoint)}", sql])


def contents(folder):
    """Without the WAL's index, which any reader rebuilds."""
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".db-shm"}


@contextmanager
def transaction(database, begin):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute(begin)
        yield connection


def ports_seen_by_nobody(feed):
    return len(query(feed.database, "SELECT * FROM ports", user=NOBODY, group=NOBODY,
                     extra_groups=[]))


def locked(feed):
    return transaction(feed.database, "BEGIN IMMEDIATE")


@contextmanager
def unwritable(feed, beyond=0):
    before = resource.prlimit(feed.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(feed.process.pid, resource.RLIMIT_FSIZE, (beyond, before[1]))
    yield
    resource.prlimit(feed.process.pid, resource.RLIMIT_FSIZE, before)


def test_module_exports_one_symbol(installation):
    symbols = output_of(["nm", "-D", "--defined-only", "-j", installation.lib / "ibpm/sqlite.so"])
    assert [name for name in symbols.split() if "asan" not in name] == ["ibpm_plugin"]


def test_new_database_is_marked_and_world_readable(feed, folder):
    feed("open", "ports 2", "sweep")
    assert feed.rows("SELECT * FROM pragma_application_id, pragma_user_version,"
                     " pragma_journal_mode") == [(int.from_bytes(b"ibpm", "big"), 2, "wal")]
    assert [file.stat().st_mode & 0o777 for file in folder.iterdir()] == [0o644] * 3


@pytest.mark.root
@pytest.mark.parametrize("last", [["flush"], ["close"], ["close", "open"]], ids="-".join)
def test_user_who_cannot_write_can_read(feed, last):
    feed("open", "ports 2", "sweep", *last)
    assert ports_seen_by_nobody(feed) == 2


@pytest.mark.root
def test_user_who_cannot_write_can_read_after_a_kill(installation, folder):
    with pytest.raises(HarnessError, match="exited with -9"):
        with Feeder(installation, folder / "ibpm.db") as feed:
            feed("open", "ports 2", "sweep")
            feed.process.kill()
    assert ports_seen_by_nobody(feed) == 2


@pytest.mark.root
def test_user_who_cannot_write_can_read_after_a_stop_beside_a_reader(feed):
    feed("open", "ports 2", "sweep")
    with closing(sqlite3.connect(f"file:{feed.database}?mode=ro", uri=True)) as reader:
        reader.execute("SELECT * FROM ports").fetchall()
        feed("close")
    assert ports_seen_by_nobody(feed) == 2


def test_clean_stop_leaves_one_plain_file(feed, folder):
    feed("open", "ports 2", "sweep", "close")
    assert feed.rows("PRAGMA journal_mode") == [("delete",)]
    assert list(folder.iterdir()) == [feed.database]


@pytest.mark.parametrize("sql", [
    "CREATE TABLE mine(x)",
    "PRAGMA application_id = 7; PRAGMA user_version = 1",
    "PRAGMA journal_mode = WAL; CREATE TABLE mine(x)",
])
def test_strangers_database_is_left_untouched(feed, folder, sql):
    change(feed.database, sql, checkpoint=False)
    before = contents(folder)
    feed("open")
    assert f"{feed.database}: not an ibpm database" in feed.fault
    assert contents(folder) == before


def test_other_file_is_left_untouched(feed, folder):
    feed.database.write_text("x")
    feed("open")
    assert "not an SQLite database" in feed.fault
    assert contents(folder) == {"ibpm.db": b"x"}


@pytest.mark.parametrize("checkpoint", [True, False])
def test_newer_database_is_left_untouched(feed, folder, checkpoint):
    feed("open", "close")
    change(feed.database, "PRAGMA journal_mode = WAL; PRAGMA user_version = 99", checkpoint)
    before = contents(folder)
    feed("open")
    assert "schema version 99 is newer than this ibpm's 2" in feed.fault
    assert contents(folder) == before


def test_folder_that_cannot_be_made_is_named_and_tried_again(installation, folder):
    (folder / "taken").touch()
    with Feeder(installation, folder / "taken/deeper/ibpm.db") as feed:
        feed("open", "ports 2", "sweep")
        assert feed.fault == f"cannot open {feed.database}: Not a directory"
        (folder / "taken").unlink()
        feed("flush")
        assert feed.rows("SELECT count(*) FROM ports") == [(2,)]


def test_open_reader_does_not_hold_up_writing(feed):
    feed("open", "ports 2", "sweep")
    with transaction(feed.database, "BEGIN") as reader:
        assert reader.execute("SELECT count(*) FROM sweeps").fetchall() == [(1,)]
        feed("sweep", "open", "sweep")
        assert feed.rows("SELECT count(*) FROM sweeps") == [(3,)]
    assert feed.fault == ""


@pytest.mark.parametrize("fault", [locked, unwritable])
@pytest.mark.parametrize("recovery, seconds", [("flush", 20), ("sweep", 30)])
def test_failed_writes_lose_and_repeat_nothing(feed, fault, recovery, seconds):
    feed("open", "ports 2", "sweep", "add 0 xmit_bytes 1", "sweep")
    with fault(feed):
        feed("ports 4", "name 1 renamed", "add 0 xmit_bytes 20", "add 0 rcv_errors 3",
             "event trap info 0 kept", "sweep")
        assert feed.fault.startswith(f"cannot write {feed.database}: ")
    feed(recovery)
    assert feed.fault == ""
    assert feed.rows(TOTAL_SENT) == [(21, seconds)]
    assert feed.rows("SELECT increase FROM port_errors") == [(3,)]
    assert feed.rows("SELECT message FROM events WHERE type != 'gap'") == [("kept",)]
    assert feed.rows("SELECT value FROM events WHERE type = 'gap'") == (
        [(1,)] if recovery == "sweep" else [])
    assert feed.rows("SELECT node_name FROM ports ORDER BY guid") == [
        ("node0",), ("renamed",), ("node2",), ("node3",)]


def test_interrupted_creation_is_done_again(feed):
    with unwritable(feed, beyond=20000):
        feed("open")
    assert feed.fault.startswith("cannot open")
    feed("open", "ports 2", "sweep")
    assert feed.rows("SELECT count(*) FROM ports") == [(2,)]


def test_flood_of_events_is_kept_whole(feed):
    feed("open", *["event trap info -1 flood"] * (BACKLOG + 5), "close")
    assert feed.rows("SELECT type, count(*) FROM events GROUP BY type") == [("trap", BACKLOG + 5)]


def test_events_that_cannot_wait_leave_a_gap(feed):
    feed("open")
    with unwritable(feed):
        feed(*["event trap info -1 flood"] * (BACKLOG + 5))
    feed("flush")
    assert feed.rows("SELECT type, count(*), sum(value) FROM events GROUP BY type") == [
        ("gap", 1, 5), ("trap", BACKLOG, 0)]


@pytest.mark.parametrize("command, most_bytes", [
    ("busy 0-4999 1", 26), ("busy 0-4999 2", 35), ("busy 0-4999 0", 1), ("stale 0-4999 1", 0.5)])
def test_bytes_a_port_and_sweep(feed, command, most_bytes):
    def size():
        return feed.rows("SELECT page_count * page_size FROM pragma_page_count,"
                         " pragma_page_size")[0][0]

    feed("open", "ports 5000 40", "sweep", command, "sweep 3")
    before = size()
    feed("sweep 20")
    assert feed.rows("SELECT count(*) FROM sweeps") == [(24,)]
    assert (size() - before) / (20 * 5000) <= most_bytes
