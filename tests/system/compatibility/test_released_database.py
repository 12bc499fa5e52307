# SPDX-License-Identifier: BSD-2-Clause
"""The database that a release wrote opens whole. make-release-fixture, in tests/fixtures, has its
history: two hours of made-up nodes, and then trouble.py under OpenSM."""
import gzip
import json

import pytest

from feeder import Feeder, query
from sim.process import require_success

MINUTE = 60 * 10 ** 9
# The views of the past. The others show the present, which the next sweep replaces.
HISTORY = ("port_rates", "node_rates", "fabric_rates", "fabric_hca_rates", "port_errors", "events",
           "sweeps")


@pytest.fixture
def topology(release_files):
    return release_files / "fabric.topo"


@pytest.fixture
def answers(release_files):
    return json.loads((release_files / "answers.json").read_text())


@pytest.fixture
def database(release_files, folder):
    file = folder / "ibpm.db"
    file.write_bytes(gzip.decompress((release_files / "ibpm.db.gz").read_bytes()))
    return file


def rounded(values):
    """Integers stay exact. A fraction may differ in its last bits, if a view computes it anew."""
    return [pytest.approx(value, rel=1e-14) if isinstance(value, float) else value
            for value in values]


def require_rows(database, name, view, allow_more=False):
    """`allow_more` passes over rows of other times. A view has no order, so rows are sorted."""
    def in_order(rows):
        return sorted(rows, key=lambda row: [f"{value:.12g}" if isinstance(value, float)
                                             else str(value) for value in row])

    rows = query(database, f"SELECT {', '.join(view['columns'])} FROM {name}")
    if allow_more:
        times = {row[view["columns"].index("time")] for row in view["rows"]}
        rows = [row for row in rows if row["time"] in times]
    assert view["rows"], name
    assert in_order(list(row.values()) for row in rows) == [
        rounded(row) for row in in_order(view["rows"])], name


def test_every_view_has_its_rows_once_the_plugin_has_opened_it(installation, database, answers):
    with Feeder(installation, database) as feed:
        feed("open")
        assert feed.fault == ""
        for name, view in answers["views"].items():
            require_rows(database, name, view)
        assert feed.rows("PRAGMA integrity_check") == [("ok",)]


def test_the_command_reads_a_copy_that_no_manager_has_opened(installation, database, answers):
    before = database.read_bytes()
    for report, released in answers["reports"].items():
        rows = json.loads(require_success(installation.run(
            database.parent, *report.split(), "--db", database, "--format", "json")).stdout)
        assert released, report
        assert [[row[field] for field in released[0]] for row in rows] == [
            rounded(row.values()) for row in released], report
    assert database.read_bytes() == before


def test_a_manager_keeps_its_history_and_adds_to_it(simulator, new_manager, database, answers):
    # A restart counts as one interval, which is a day here, and that would merge the old sweeps.
    manager = new_manager(keys={"sqlite.path": database, "sqlite.keep_sweeps": "7d"}).start()
    simulator.set_counter(simulator.topology.port("n02 HCA-1"), "symbol_errors", 9)
    manager.sweep()
    assert manager.plugins()["sqlite"]["fault"] is None
    for name in HISTORY:
        require_rows(database, name, answers["views"][name], allow_more=True)
    assert query(database, "SELECT increase FROM port_errors WHERE node_name = 'n02 HCA-1'"
                 " AND counter = 'symbol_errors' ORDER BY increase") == [
        {"increase": 9}, {"increase": 100}]


def test_its_rows_are_merged_further_and_keep_their_counts(installation, database, answers):
    view = answers["views"]["port_rates"]
    sent = {}
    for row in (dict(zip(view["columns"], values)) for values in view["rows"]):
        sent[row["node_name"]] = sent.get(row["node_name"], 0) + row["xmit_bytes"]

    with Feeder(installation, database, {"keep_sweeps": MINUTE, "keep_minutes": MINUTE}) as feed:
        # Three idle hours.
        feed("open", "interval 600", "ports 2", "sweep 18")
        assert feed.fault == ""
        assert feed.rows("SELECT count(*) FROM port_rates WHERE node_name = 'n02 HCA-1'") == [(1,)]
        assert dict(feed.rows("SELECT node_name, sum(xmit_bytes) FROM port_rates"
                              " GROUP BY node_name")) == sent
