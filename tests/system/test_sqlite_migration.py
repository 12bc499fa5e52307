# SPDX-License-Identifier: BSD-2-Clause
"""Databases of each released schema stay usable, and a migration is all or nothing."""
from pathlib import Path

import pytest

from feeder import Feeder, query
from sim.process import output_of, run

TOP = Path(__file__).resolve().parents[2]
FIXTURES = sorted(TOP.glob("tests/fixtures/schema-*.sql"))
SCHEMA = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
MARKS = ("SELECT * FROM pragma_application_id, pragma_user_version, pragma_page_size,"
         " pragma_auto_vacuum")


def restore(fixture, database):
    output_of(["sqlite3", "-bail", database, f".read '{fixture}'"])
    return database


@pytest.fixture
def migrate(compile_c):
    plugin = TOP / "event_db_plugins/sqlite"
    return compile_c("modules/migrate.c", "migrate", plugin / "schema/migrate.c",
                     plugin / "database.c", "-I", TOP, "-lsqlite3")


@pytest.fixture
def first_version(folder):
    return restore(TOP / "tests/fixtures/schema-1.sql", folder / "old.db")


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_released_schema_keeps_its_contents(installation, folder, fixture):
    with Feeder(installation, restore(fixture, folder / "old.db")) as feed:
        feed("open")
        assert feed.fault == ""
        assert feed.rows("SELECT node_name, peer_name FROM ports ORDER BY guid") == [
            ("node0", "node1"), ("node1", "node0")]
        assert feed.rows("SELECT xmit_bytes, seconds FROM port_rates WHERE node_name = 'node0'"
                         " ORDER BY time") == [(4000, 10), (0, 10)]
        assert feed.rows("SELECT node_name, counter, increase FROM port_errors") == [
            ("node1", "symbol_errors", 3)]
        assert feed.rows("SELECT type, message FROM events") == [("trap", "an old trap")]
        feed("ports 2", "skip", "skip", "skip", "set 0 xmit_bytes 4500", "sweep")
        assert feed.rows("SELECT sum(xmit_bytes) FROM port_rates") == [(4500,)]


def test_every_version_has_a_fixture_that_ends_as_a_new_file_does(installation, folder):
    def opened(database):
        with Feeder(installation, database) as feed:
            feed("open")
            return feed.sql(MARKS), feed.sql(SCHEMA)

    new = opened(folder / "new.db")
    assert len(FIXTURES) == new[0][0]["user_version"]
    for fixture in FIXTURES:
        assert opened(restore(fixture, folder / f"{fixture.stem}.db")) == new


def test_only_steps_that_are_due_run(migrate, first_version):
    steps = ["CREATE TABLE later(x)", "INSERT INTO later VALUES(3)", "INSERT INTO later VALUES(4)"]
    output_of([migrate, first_version, *steps[:2]])
    output_of([migrate, first_version, *steps])
    assert query(first_version, "SELECT x, user_version FROM later, pragma_user_version") == [
        {"x": 3, "user_version": 4}, {"x": 4, "user_version": 4}]


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_failing_step_leaves_the_file_whole(migrate, first_version, mode):
    output_of(["sqlite3", first_version, f"PRAGMA journal_mode = {mode}"])
    before = first_version.read_bytes()
    done = run([migrate, first_version, "DROP VIEW ports", "DELETE FROM event; DROP TABLE absent"])
    assert (done.returncode, done.stderr) == (
        1, "migration to schema version 3: no such table: absent")
    assert first_version.read_bytes() == before
