# SPDX-License-Identifier: BSD-2-Clause
"""The sqlite plugin on a full or failing disk, beside a slow reader, and when its files change."""
import errno
import os
import random
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from feeder import START, Feeder, query
from sim.process import output_of, run, wait_for

MB = 1 << 20
SENT = "SELECT sum(xmit_bytes) FROM port_rates WHERE node_name = 'node0'"
GAPS = "SELECT value, message FROM events WHERE type = 'gap' ORDER BY id"
SOUND = [("ok",)]


@pytest.fixture
def feed(installation, folder):
    with Feeder(installation, folder / "state/ibpm.db", umask=0o077) as feeder:
        yield feeder


@pytest.fixture
def bad_disk_environment(installation, compile_c, folder):
    preloads = [*installation.sanitizer_preloads, compile_c("interpose/bad_disk.c", "bad_disk.so")]
    return {**os.environ, "LD_PRELOAD": ":".join(map(str, preloads)), "BAD_DISK": str(folder)}


@contextmanager
def filled(disk):
    with pytest.raises(OSError) as error:
        (disk / "filler").write_bytes(bytes(5 * MB))
    assert error.value.errno == errno.ENOSPC
    yield
    (disk / "filler").unlink()


@contextmanager
def reading(database):
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sweeps").fetchall()
        yield connection


def beside(feed, suffix):
    return feed.database.with_name(feed.database.name + suffix)


def overwrite(file, offset, data):
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(data)


def spoil_table(feed, name):
    ((offset,),) = feed.rows("SELECT (rootpage - 1) * page_size FROM sqlite_master,"
                             f" pragma_page_size WHERE name = '{name}'")
    overwrite(feed.database, offset, b"\xff" * 64)


def lose_two_sweeps(feed):
    feed("event trap info 0 kept", *["add 0 xmit_bytes 100", "add 0 rcv_errors 1", "sweep"] * 2)


def assert_resumes(feed, reason):
    feed("sweep")
    assert feed.fault == ""
    assert feed.rows("PRAGMA integrity_check") == SOUND
    assert feed.rows(SENT) == [(200,)]
    assert feed.rows("SELECT sum(increase) FROM port_errors") == [(2,)]
    assert feed.rows("SELECT message FROM events WHERE type = 'trap'") == [("kept",)]
    assert feed.rows(GAPS) == [(2, f"2 sweeps were not kept: {reason}")]


@pytest.mark.root
def test_full_disk(installation, small_disk):
    with Feeder(installation, small_disk / "ibpm.db") as feed:
        feed("open", "ports 2", "sweep")
        with filled(small_disk):
            lose_two_sweeps(feed)
            assert feed.fault == f"cannot write {feed.database}: database or disk is full"
            assert feed.rows("PRAGMA integrity_check") == SOUND
        assert_resumes(feed, "database or disk is full")
        assert feed.rows("SELECT time FROM events WHERE type = 'gap'") == [(START + 20,)]


@pytest.mark.root
@pytest.mark.parametrize("exists", [False, True])
def test_full_disk_at_open(installation, small_disk, exists):
    with Feeder(installation, small_disk / "ibpm.db") as feed:
        feed(*["open", "close"] * exists)
        with filled(small_disk):
            feed("open", "ports 2", "event trap info 0 kept", "sweep")
            assert feed.fault == f"cannot open {feed.database}: database or disk is full"
        feed("flush", "add 0 xmit_bytes 7", "sweep")
        assert feed.fault == ""
        assert feed.rows(SENT) == [(7,)]
        assert feed.rows("SELECT message FROM events") == [("kept",)]


@pytest.mark.root
def test_stop_on_a_full_disk_leaves_a_file_that_anyone_can_read(installation, small_disk):
    with Feeder(installation, small_disk / "ibpm.db") as feed:
        feed("open", "ports 2000", "busy 0-1999 1", "sweep 2")
        with filled(small_disk):
            feed("close")
            assert query(feed.database, "SELECT count(*) AS n FROM sweeps", user=65534,
                         group=65534, extra_groups=[]) == [{"n": 2}]


@pytest.mark.root
def test_manager_sweeps_on_with_a_full_disk(small_disk, new_manager, simulator, topology):
    database = small_disk / "ibpm.db"
    manager = new_manager(keys={"sqlite.path": database}).start()
    port = topology.port("n03 HCA-1")
    with filled(small_disk):
        for errors in (5, 6, 7):
            simulator.set_counters(port, symbol_errors=errors)
            manager.sweep()
            assert manager.dump()[port]["symbol_errors"] == errors
        manager.wait_for(lambda: "disk is full" in manager.ibpm("status"), "the fault")
    manager.wait_for(lambda: not manager.plugins()["sqlite"].get("fault"), "the fault's end")
    assert query(database, "SELECT sum(increase) AS n FROM port_errors") == [{"n": 7}]
    (gap,) = query(database, GAPS)
    assert "not kept: database or disk is full" in gap["message"]


@pytest.mark.parametrize("operation", ["read", "write"])
def test_io_errors(installation, folder, bad_disk_environment, operation):
    with Feeder(installation, folder / "ibpm.db", env=bad_disk_environment) as feed:
        feed("open", "ports 2", "sweep", "open")
        (folder / operation).touch()
        lose_two_sweeps(feed)
        assert feed.fault == f"cannot write {feed.database}: disk I/O error"
        (folder / operation).unlink()
        assert_resumes(feed, "disk I/O error")


@pytest.mark.parametrize("operation", ["read", "write", "sync"])
def test_io_errors_at_open(installation, folder, bad_disk_environment, operation):
    with Feeder(installation, folder / "ibpm.db", env=bad_disk_environment) as feed:
        feed("open", "ports 2", "sweep", "close")
        (folder / operation).touch()
        feed("open")
        lose_two_sweeps(feed)
        assert feed.fault == f"cannot open {feed.database}: disk I/O error"
        (folder / operation).unlink()
        assert_resumes(feed, "disk I/O error")


def test_locked_at_open(feed):
    feed("open", "ports 2", "sweep", "close")
    with reading(feed.database):
        feed("open")
        lose_two_sweeps(feed)
        assert feed.fault == f"cannot open {feed.database}: database is locked"
    assert_resumes(feed, "database is locked")


def limited(installation, folder, megabytes, **options):
    return Feeder(installation, folder / "ibpm.db", keys={"max_size": megabytes * MB}, **options)


def sweep_until_fault(feed):
    for _ in range(1000):
        feed("sweep")
        if feed.fault:
            return
    pytest.fail("no fault came")


def test_reader_that_pins_the_wal(installation, folder):
    with limited(installation, folder, 16) as feed:
        feed("open", "ports 2", "sweep")
        with reading(feed.database):
            sweep_until_fault(feed)
            wait_for(lambda: feed("flush") or "a reader's long transaction" in feed.fault, "why")
            stored = feed.rows("SELECT count(*) FROM sweeps")
            feed("add 0 xmit_bytes 100", "event link_down warning 0 at once", "sweep 2")
            assert feed.rows("SELECT message FROM events") == [("at once",)]
            feed(*["event trap info 0 later", "flush"] * 50)
            assert feed.rows("SELECT count(*) FROM sweeps") == stored
            assert 1.9 * MB < beside(feed, "-wal").stat().st_size <= 2 * MB
        feed("sweep")
        wait_for(lambda: feed("flush") or not feed.fault, "the fault's end")
        assert feed.rows(SENT) == [(100,)]
        assert feed.rows("SELECT count(*) FROM events WHERE type = 'trap'") == [(50,)]
        assert [value for value, _ in feed.rows(GAPS)] == [3]


def test_plugin_answers_while_a_full_wal_is_emptied(installation, folder, bad_disk_environment):
    with limited(installation, folder, 16, env=bad_disk_environment) as feed:
        feed("open", "ports 2", "sweep")
        with reading(feed.database):
            sweep_until_fault(feed)
        (folder / "stall").touch()
        feed("add 0 xmit_bytes 100", "sweep")
        assert feed.fault.endswith("the WAL is still being moved into the file")
        (folder / "stall").unlink()
        wait_for(lambda: feed("flush") or not feed.fault, "the fault's end")
        assert feed.rows(SENT) == [(100,)]


def test_stop_while_pinned_records_the_gap(installation, folder):
    with limited(installation, folder, 16) as feed:
        feed("open", "ports 2", "sweep")
        with reading(feed.database):
            sweep_until_fault(feed)
            feed("close")
        assert [value for value, _ in feed.rows(GAPS)] == [1]


@pytest.mark.parametrize("megabytes", [1, 2])
def test_flood_of_events_stays_within_max_size(installation, folder, megabytes):
    with limited(installation, folder, megabytes) as feed:
        feed("open", "ports 2", "sweep 2")
        assert feed.fault == ""
        for _ in range(3 * megabytes):
            feed(*[f"event trap info 0 {'x' * 500}"] * 800, "sweep")
            wal = beside(feed, "-wal").stat().st_size
            assert wal <= megabytes * MB / 8
            assert feed.database.stat().st_size + wal <= megabytes * MB


def test_sweep_that_can_never_fit_names_the_remedy(installation, folder):
    with limited(installation, folder, 2) as feed:
        feed("open", "ports 3000", "sweep")
        assert feed.fault.endswith("raise sqlite.max_size")


@pytest.mark.parametrize("remove", [os.unlink, lambda file: shutil.rmtree(file.parent)],
                         ids=["file", "folder"])
def test_deleted_database_is_made_again(feed, remove):
    feed("open", "ports 2", "set 0 xmit_bytes 50", "sweep")
    with reading(feed.database):
        remove(feed.database)
        feed("add 0 xmit_bytes 7", "sweep")
    assert feed.fault == ""
    assert feed.database.parent.stat().st_mode & 0o777 == 0o755
    assert feed.rows("PRAGMA integrity_check") == SOUND
    assert feed.rows(SENT) == [(7,)]
    assert feed.rows("SELECT max(xmit_bytes) FROM port_totals") == [(57,)]
    assert ["deleted" in message for _, message in feed.rows(GAPS)] == [True]


@pytest.mark.parametrize("suffix", ["-wal", "-shm"])
def test_deleted_wal_loses_nothing(feed, suffix):
    feed("open", "ports 2", "sweep", "add 0 xmit_bytes 5", "sweep")
    beside(feed, suffix).unlink()
    feed("add 0 xmit_bytes 7", "sweep")
    assert feed.rows(SENT) == [(12,)]
    assert feed.rows(GAPS) == []


def test_file_put_in_its_place_is_left_untouched(feed, folder):
    feed("open", "ports 2", "sweep 3")
    feed.database.rename(folder / "moved.db")
    output_of(["sqlite3", folder / "other.db", "CREATE TABLE mine(x)"])
    before = (folder / "other.db").read_bytes()
    (folder / "other.db").rename(feed.database)
    feed("sweep")
    assert "not an ibpm database" in feed.fault
    assert [file.read_bytes() for file in feed.database.parent.iterdir()] == [before]
    assert query(folder / "moved.db", "SELECT count(*) AS n FROM sweeps") == [{"n": 3}]


@pytest.mark.parametrize("spoil", [
    lambda feed: overwrite(feed.database, 0, bytes(16)),
    lambda feed: overwrite(feed.database, 100, b"\xff" * 64),
    lambda feed: os.truncate(feed.database, 20000),
    lambda feed: spoil_table(feed, "total"),
], ids=["magic", "schema", "cut", "table"])
def test_damaged_file_is_set_aside(feed, spoil):
    feed("open", "ports 2", "sweep", "close")
    beside(feed, ".damaged-1").write_text("older")
    spoil(feed)
    before = feed.database.read_bytes()
    feed("open", "sweep", "add 0 xmit_bytes 7", "sweep")
    assert feed.fault == ""
    assert feed.rows(SENT) == [(7,)]
    assert beside(feed, ".damaged-1").read_text() == "older"
    # Opening it for writing changes the header.
    assert beside(feed, ".damaged-2").read_bytes()[100:] == before[100:]
    assert [message for _, message in feed.rows(GAPS)] == [
        f"the database was damaged; earlier history is set aside in {feed.database}.damaged-2"]


def test_file_overwritten_while_open_is_set_aside_with_its_wal(feed):
    feed("open", "ports 2", "sweep")
    wal = beside(feed, "-wal").read_bytes()
    feed.database.write_text("oops")
    feed("add 0 xmit_bytes 7", "sweep")
    assert feed.rows(SENT) == [(7,)]
    assert beside(feed, ".damaged-1").read_text() == "oops"
    assert beside(feed, ".damaged-1-wal").read_bytes() == wal


def test_damaged_files_do_not_pile_up(feed):
    feed("open", "close")
    for number in range(1, 10):
        beside(feed, f".damaged-{number}").touch()
    os.truncate(feed.database, 20000)
    feed("open", "flush")
    assert "9 damaged files are beside it already" in feed.fault
    assert feed.database.stat().st_size == 20000


def test_a_hundred_kills(installation, folder, bad_disk_environment):
    """Each run goes on from the last one's totals, and dies halfway through a random write."""
    database = folder / "ibpm.db"
    command = [installation.prefix.parent / "tests/feeder/feeder",
               installation.lib / "ibpm/sqlite.so", f"sqlite.path={database}",
               f"sqlite.max_size={16 * MB}"]
    chance = random.Random(1)
    with Feeder(installation, database) as feed:
        feed("open", "ports 8", "sweep")
    sweeps = 1
    for _ in range(100):
        script = ["ports 8", *["skip"] * sweeps, "open"]
        for number in range(sweeps + 1, sweeps + 50):
            script += [f"set 0-7 xmit_bytes {number * 1000}", f"set 0 rcv_errors {number}",
                       "event trap info 0 a trap", "sweep", *["open"] * (chance.random() < 0.2)]
        (folder / "script").write_text("\n".join(script))
        done = run(["sh", "-c", 'exec "$@" <script', "sh", *command], cwd=folder,
                   env={**bad_disk_environment, "DIE_AT": str(chance.randint(1, 200))})
        assert done.returncode == -signal.SIGKILL
        assert "fault cannot" not in done.stdout

        # On a copy, so that recovery is left to the plugin.
        shutil.rmtree(folder / "copy", ignore_errors=True)
        (folder / "copy").mkdir()
        for file in folder.glob("ibpm.db*"):
            shutil.copy(file, folder / "copy")
        with closing(sqlite3.connect(folder / "copy/ibpm.db")) as copy:
            assert copy.execute("PRAGMA integrity_check").fetchall() == SOUND
            total, sent, errors, risen = copy.execute(
                "SELECT sum(xmit_bytes), (SELECT total(xmit_bytes) FROM port_rates),"
                " sum(rcv_errors), (SELECT total(increase) FROM port_errors)"
                " FROM port_totals").fetchone()
        assert total == sent == 8000 * errors == 8000 * risen
        assert max(errors, 1) >= sweeps + done.stdout.count("took ")
        sweeps = max(errors, 1)
    assert sweeps > 100
    assert not list(folder.glob("*.damaged-*"))
