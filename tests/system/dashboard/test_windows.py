# SPDX-License-Identifier: BSD-2-Clause
"""The runs of measuring windows, in the API and in the browser."""
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from sim import wait_for
from sim.dashboard import Dashboard

GB = 10 ** 9


@pytest.fixture
def dashboard(installation, manager, folder):
    with Dashboard(installation, manager.database, folder) as running:
        yield running


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def moment(manager):
    """A time up to which all has been stored."""
    manager.sweep()
    return time.time()


def run_redo_twice(simulator, manager):
    for errors in (160, 0):
        manager.ibpm("mark", "start", "redo", "n[01-04]")
        simulator.raise_counter(simulator.topology.port("n02 HCA-1"), "symbol_errors", errors)
        manager.ibpm("mark", "stop", "redo")
    manager.sweep()


@pytest.mark.slow
def test_each_run_of_a_name_opens_its_own_report(simulator, manager, serve):
    manager.ibpm("mark", "start", "long", "n05")
    manager.ibpm("mark", "start", "dropped", "n06")
    since = moment(manager)
    simulator.set_counter(simulator.topology.port("n05 HCA-1"), "symbol_errors", 9)
    manager.ibpm("mark", "delete", "dropped")
    run_redo_twice(simulator, manager)
    browser, address = serve(manager.database)

    def column(title):
        return browser.texts(f"section:last-of-type td[data-title='{title}']")

    browser.open(f"{address}#/windows?since={since}")
    assert list(zip(*(column(title) for title in ("Name", "State", "Hosts", "Errors")))) == [
        ("redo", "stopped", "n[01-04]", "0"), ("redo", "stopped", "n[01-04]", "160"),
        ("dropped", "deleted while running", "n06", "–"), ("long", "running", "n05", "–")]
    started, ended = column("Started"), column("Ended")

    for row, errors, times in [(1, ["0", "160", "0", "0"], [started[1], ended[1]]),
                               (3, ["9"], [started[3]]),
                               (0, ["0"] * 4, [started[0], ended[0]])]:
        browser.find("td[data-title=Name] a")[row].click()
        wait_for(lambda: browser.texts("section:has(#period) td[data-title=Errors]") == errors,
                 f"the report of row {row}")
        assert browser.texts("#period time") == times
    assert browser.violations() == []
    browser.click(".choices a", "By host")
    wait_for(lambda: browser.texts("td[data-title=Host] a") == ["n01", "n02", "n03", "n04"])


def test_a_pinned_range_has_a_window_as_it_was_then(simulator, manager, dashboard):
    host = simulator.topology.port("n02 HCA-1")

    def count(errors, sent):
        simulator.set_counters(host, symbol_errors=errors, xmit_bytes=sent,
                               multicast_xmit_packets=errors)
        simulator.set_counter(simulator.topology.peer(host), "rcv_errors", errors // 10)

    before = moment(manager)
    count(1000, GB)  # in the same sweep as the window's first counts
    manager.ibpm("mark", "start", "job", "n02")
    (run,) = dashboard.api("windows")
    assert pick(dashboard.api("window", name="job"), "errors", "incomplete") == [(None, True)]
    count(1020, 3 * GB)
    pinned = {"since": before, "until": moment(manager)}

    def look():
        return (dashboard.api("windows", **pinned),
                dashboard.api("window", name="job", run=run["run"], **pinned))

    listed, report = look()
    assert pick(listed, "state", "stopped", "errors") == [("running", None, None)]
    (live,) = dashboard.api("window", name="job")
    assert [live] == manager.json("mark", "report", "job")["rows"]
    assert live["multicast_xmit_packets"] == 20
    assert report == [{name: None if "cast_" in name else live[name] for name in live}]
    assert pick(report, "errors", "peer_errors", "xmit_bytes", "incomplete") == [
        (20, 2, pytest.approx(2 * GB, abs=10 ** 6), False)]

    count(1300, 7 * GB)
    manager.sweep()
    assert look() == (listed, report)
    manager.ibpm("mark", "stop", "job")
    manager.ibpm("mark", "start", "job", "n03")
    manager.stop()
    manager.start().sweep()
    assert look() == (listed, report)
    assert pick(dashboard.api("window", name="job", run=run["run"]), "errors") == [(300,)]
    assert dashboard.api("windows", since=before - 60, until=before) == []

    # After a new epoch, only the sweeps that lie wholly in the window can be told.
    manager.stop()
    for file in [*manager.state_dir.glob("totals*"), *manager.run_dir.glob("snapshot")]:
        file.unlink()
    manager.start().sweep()
    assert pick(look()[1], "errors", "incomplete") == [(0, True)]

    manager.ibpm("mark", "delete", "job")
    manager.sweep()
    assert dashboard.api("windows", **pinned) == [{**listed[0], "has_report": False}]
    assert pick(dashboard.api("windows"), "state", "hosts", "errors") == [
        ("deleted", "n03", None), ("stopped", "n02", 300)]
    for query, status, cause in [(f"window?name=job&run={run['run']}", 404, "deleted"),
                                 ("window?name=job&run=x", 400, "run=x"),
                                 ("windows?name=../x", 400, "name")]:
        reply = dashboard.request(f"/api/{query}")
        assert (reply.status, cause in reply.text) == (status, True), query


def test_a_running_window_is_incomplete_after_a_reset(simulator, manager, dashboard):
    host = simulator.topology.port("n02 HCA-1")
    simulator.set_counter(host, "xmit_bytes", 5 * GB)
    manager.ibpm("mark", "start", "job", "n[02-03]")
    simulator.set_counter(host, "xmit_bytes", 0)
    manager.sweep()
    manager.sweep()
    assert pick(dashboard.api("window", name="job"), "incomplete") == [(True,), (False,)]


def test_runs_are_listed_from_events_or_files_alone(installation, simulator, manager, folder):
    manager.ibpm("mark", "start", "long", "n05")
    run_redo_twice(simulator, manager)
    manager.stop()
    copy = Path(shutil.copy(manager.database, folder / "copy.db"))

    def listed(*words):
        with Dashboard(installation, copy, folder, *words) as dashboard:
            return pick(dashboard.api("windows"), "name", "state", "errors", "has_report")

    def change(sql):
        with closing(sqlite3.connect(copy)) as database, database:
            database.execute(sql)

    files = f"--windows={manager.state_dir}/windows"
    assert listed() == [("redo", "stopped", 0, False), ("redo", "stopped", 160, False),
                        ("long", "running", None, False)]
    # As the first release wrote them. It had no event for a deletion.
    change("UPDATE event SET time = time + 0.0001, message = substr(message, 1,"
           " instr(message, ', with') - 1) WHERE type = 'window' AND value")
    whole = [("redo", "stopped", 0, True), ("redo", "stopped", 160, True),
             ("long", "running", None, True)]
    assert listed(files) == whole
    assert listed()[2] == ("long", "unknown", None, False)
    assert listed(f"--windows={folder}")[2] == ("long", "deleted", None, False)
    change("DELETE FROM event WHERE value")
    assert listed(files) == whole
    change("DELETE FROM event")
    assert listed(files) == [(name, state, None, True) for name, state, *_ in whole]
