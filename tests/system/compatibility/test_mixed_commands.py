# SPDX-License-Identifier: BSD-2-Clause
"""The current command with a release's manager, and a release's command with the current one."""
import csv
import json

import pytest

from running import next_line, running
from sim import Port
from sim.dashboard import Dashboard

from .trouble import GB, about, cause_trouble, pull_cable

DAY = 86400


@pytest.fixture(params=["new-command", "old-command"])
def manager(request, new_manager, simulator, installation, release):
    """Its history is made through the command under test too."""
    manager = new_manager()
    manager.installation = (release.with_command_of(installation) if request.param == "new-command"
                            else installation.with_command_of(release))
    cause_trouble(simulator, manager.start())
    return manager


# A release's command refuses a database of a later schema.
only_the_new_command = pytest.mark.parametrize("manager", ["new-command"], indirect=True)


def pick(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def ends(row):
    return {row["node_name"], row["peer_name"]}


def follow(manager, *words):
    return running([manager.installation.command, "--run-dir", manager.run_dir, *words])


def test_status_and_totals(manager):
    status = manager.status()
    assert (status["state"], status["faults"], status["ports"], status["pid"]) == (
        "sweeping", [], 22, manager.process.pid)
    assert pick(status["plugins"], "name", "state") == [("qmap", "running"), ("sqlite", "running")]
    assert "22 linked ports" in manager.ibpm("status")
    assert "ports,22\n" in manager.ibpm("status", "--format", "csv")

    port, totals = manager.topology.port, manager.dump()
    assert set(totals) == set(manager.topology.links)
    host = totals[port("n02 HCA-1")]
    assert pick([host], "symbol_errors", "qp1_dropped", "peer_name", "speed", "epoch") == [
        (100, None, "leaf01", "EDR", status["epoch"])]
    assert host["xmit_bytes"] in about(6 * GB)
    assert totals[port("n03 HCA-1")]["state"] == "down"
    in_qmap = manager.json("db", "qmap", "dump", "ports")["ports"]
    assert [Port.of(row) for row in in_qmap if row["symbol_errors"]] == [port("n02 HCA-1")]

    manager.stop()
    assert pick(manager.json("dump", "n02"), "symbol_errors") == [(100,)]


def test_rates(simulator, manager):
    (busiest,) = manager.json("top", "--limit", "1")
    assert busiest["node_name"] == "n02 HCA-1"
    assert round(busiest["xmit_bytes_per_s"] * busiest["seconds"]) in about(2 * GB)
    assert pick(manager.json("congestion"), "role", "node_name", "port", "cause") == [
        ("root", "leaf01", 2, "slow_receiver"), ("victim", "spine01", 1, None)]

    with follow(manager, "stat", "--format", "csv", "n02") as stat:
        heading = next_line(stat.stdout)  # comes once it has its baseline
        simulator.set_counters(simulator.topology.port("n02 HCA-1"), xmit_bytes=7 * GB,
                               symbol_errors=103)
        manager.sweep()
        (row,) = csv.DictReader([heading, next_line(stat.stdout)])
    assert round(float(row["xmit_bytes_per_s"]) * float(row["seconds"])) in about(GB)
    assert row["errors"] == "3"


@pytest.mark.parametrize("manager", ["old-command"], indirect=True)
def test_an_old_command_says_that_the_database_is_newer(manager):
    done = manager.try_ibpm("errors")
    assert (done.returncode, done.stdout) == (3, "") and "from a newer ibpm" in done.stderr


@only_the_new_command
def test_errors_history_and_events(simulator, manager):
    assert pick(manager.json("errors", "n02"), "node_name", "counter", "increase") == [
        ("n02 HCA-1", "symbol_errors", 100), ("leaf01", "rcv_errors", 7)]

    history = manager.json("history", "n02")
    assert round(sum(row["xmit_bytes_per_s"] * row["seconds"] for row in history)) in about(6 * GB)
    assert [pair for pair in pick(history, "errors", "peer_errors") if any(pair)] == [(100, 7)]

    assert ("clearing", "ok") in pick(manager.json("doctor"), "check", "status")

    (event,) = manager.json("events", "--type", "link_down")
    assert ends(event) == {"leaf01", "n03 HCA-1"}
    with follow(manager, "events", "--follow", "--type", "link_down", "--format", "json") as events:
        assert json.loads(next_line(events.stdout)) == event
        pull_cable(simulator, manager, "n06 HCA-1")
        assert ends(json.loads(next_line(events.stdout))) == {"leaf02", "n06 HCA-1"}


def test_links_health_and_doctor(simulator, manager, folder):
    def cables(problem, *words):
        return [ends(row) for row in manager.json("links", *words) if row["problem"] == problem]

    assert cables("down") == [{"leaf01", "n03 HCA-1"}]
    health = manager.try_ibpm("health", "--format", "json")
    rows = json.loads(health.stdout)
    assert health.returncode == 1
    assert {("manager", "ok"), ("data", "ok")} <= set(pick(rows, "check", "status"))
    problems = [row["message"] for row in rows if row["status"] == "problem"]
    for words in ("down", "n03"), ("symbol_errors", "n02"):
        assert any(all(word in message for word in words) for message in problems), problems
    assert ("manager", "ok") in pick(manager.json("doctor"), "check", "status")

    manager.ibpm("links", "--save", folder / "cables.csv")
    pull_cable(simulator, manager, "n06 HCA-1")
    assert cables("missing", "--baseline", folder / "cables.csv") == [{"leaf02", "n06 HCA-1"}]


def test_alerts_and_mutes(manager):
    def alerts_of_host():
        return pick((row for row in manager.json("alerts") if row["node_name"] == "n02 HCA-1"),
                    "counter", "muted")

    (mute,) = manager.json("mute")
    assert Port.of(mute) == manager.topology.port("leaf02", 1)
    assert mute["until"] == pytest.approx(manager.status()["last_sweep"]["time"] + 2 * DAY, abs=600)
    assert alerts_of_host() == [("symbol_errors", 0)]
    manager.ibpm("mute", "n02", "--for", "1h")
    manager.ibpm("unmute", "leaf02:1")
    assert alerts_of_host() == [("symbol_errors", 1)]
    assert pick(manager.json("mute"), "node_name") == [("n02 HCA-1",)]


def test_windows(manager):
    assert {row["name"]: bool(row["stopped"]) for row in manager.json("mark", "list")} == {
        "closed": True, "open": False}
    manager.ibpm("mark", "stop", "open")
    for name, sent, counts in ("closed", 4 * GB, (100, 7, 0)), ("open", 2 * GB, (0, 0, 10 ** 9)):
        for by in [], ["--by", "port"], ["--group", "job=n02"]:
            rows = manager.json("mark", "report", name, *by)["rows"]
            assert pick(rows, "errors", "peer_errors", "peer_xmit_wait") == [counts]
            assert rows[0]["xmit_bytes"] in about(sent)
    manager.ibpm("mark", "delete", "closed")

    job = manager.try_ibpm("--format", "json", "run", "n[01-02]", "--", "sh", "-c", "exit 7")
    assert job.returncode == 7
    assert pick(json.loads(job.stdout)["rows"], "node_name", "errors") == [
        ("n01 HCA-1", 0), ("n02 HCA-1", 0)]
    assert pick(manager.json("mark", "list"), "name") == [("open",)]


def test_pause_resume_and_reload(manager):
    manager.ibpm("pause")
    assert (manager.status()["state"], manager.try_ibpm("sweep").returncode) == ("paused", 3)
    manager.ibpm("resume")
    manager.keys["interval"] = "1h"
    manager.write_options()
    assert ("interval", "1h") in pick(manager.json("check-config", manager.options_file),
                                      "key", "value")
    manager.ibpm("reload")
    manager.sweep()
    assert pick([manager.status()], "state", "interval") == [("sweeping", 3600)]


@only_the_new_command
def test_the_dashboard(manager, folder):
    with Dashboard(manager.installation, manager.database, folder) as dashboard:
        api = dashboard.api
        assert pick(api("status"), "ports", "ports_missed") == [(22, 0)]
        assert pick(api("errors", node="n02"), "counter", "increase") == [
            ("symbol_errors", 100), ("rcv_errors", 7)]
        assert [ends(row) for row in api("events", type="link_down")] == [
            ends(row) for row in api("problems") if row["problem"] == "down"] == [
            {"leaf01", "n03 HCA-1"}]
        assert sum(row["errors"] for row in api("series", node="n02")) == 100
        assert pick(api("ports", node="n02"), "peer_name", "cable_errors") == [("leaf01", 107)]
        assert pick(api("congestion"), "node_name", "port", "victims") == [("leaf01", 2, 1)]
        assert pick(api("window", name="closed"), "errors", "peer_errors") == [(100, 7)]
        assert pick(api("search", text="n05"), "node_name") == [("n05 HCA-1",)]
        assert pick(api("switches"), "tier") == [(1,), (1,), (2,), (2,)]
        assert [sum(row[field] for row in api("trunks")) for field in ("cables", "down")] == [12, 1]
        assert "<html" in dashboard.request("/").text
