# SPDX-License-Identifier: BSD-2-Clause
"""errors, history and events."""
import csv
import io
import json
import select
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from feeder import START, Feeder, guid
from sim import Port, fat_tree
from sim.process import PATIENCE, require_success, spawn

ALL_TIME = ("--since", "2020-01-01")


@pytest.fixture
def feeder(installation, folder):
    """node0 to node3, cabled in pairs at 400 Gb/s, and first read at START + 10."""
    with Feeder(installation, folder / "ibpm.db") as running:
        running("open", "ports 4 1", "sweep")
        yield running


@pytest.fixture
def ask(installation, folder, feeder):
    """There is no manager."""
    return lambda *words: json.loads(require_success(
        installation.run(folder, *words, "--db", feeder.database, "--format", "json")).stdout)


def test_errors_names_new_errors_worst_first_with_both_ends(simulator, new_manager):
    fabric = simulator.topology
    host, uplink = fabric.port("n06 HCA-1"), fabric.port("leaf01", 5)
    simulator.set_counter(fabric.port("n02 HCA-1"), "symbol_errors", 9000)  # before the first sweep
    manager = new_manager().start()
    simulator.set_counter(host, "rcv_errors", 7)
    simulator.set_counter(uplink, "symbol_errors", 300)
    manager.sweep()

    rows = manager.json("errors")
    assert [(Port.of(row), Port(row["peer_guid"], row["peer_port"]), row["counter"],
             row["increase"]) for row in rows] == [
        (uplink, fabric.peer(uplink), "symbol_errors", 300),
        (host, fabric.peer(host), "rcv_errors", 7)]
    assert "after FEC" in manager.ibpm("errors")
    for node in ("n06", "n[05-07]", host.guid, str(simulator.lid(host)), "leaf02:2"):
        assert [Port.of(row) for row in manager.json("errors", node)] == [host], node

    manager.stop()
    stopped = manager.try_ibpm("errors")
    assert stopped.returncode == 3 and "no manager" in stopped.stderr and "--db" in stopped.stderr
    assert manager.json("errors", "--db", manager.database) == rows


def test_the_bit_error_rate_is_over_the_time_that_sweeps_cover(feeder, ask):
    feeder("add 0 symbol_errors 5", "sweep", "add 0 symbol_errors 3", "sweep")
    (row,) = ask("errors", *ALL_TIME)
    assert row["bit_error_rate"] == pytest.approx(8 / (20 * 400e9), rel=1e-3, abs=0)
    assert [row["increase"] for row in ask("errors", "--since", str(START + 21))] == [3]
    assert [row["increase"] for row in ask("errors", "--until", "2023-11-14T22:13:41Z")] == [5]


def test_history_has_rates_and_both_ends_errors(feeder, ask):
    feeder("add 0 xmit_bytes 1000", "add 1 xmit_wait 50", "add 2 rcv_errors 9", "sweep",
           "add 0 xmit_bytes 3000", "add 0 rcv_errors 2", "add 1 symbol_errors 4", "sweep", "sweep")

    def history(*words):
        return [(row["time"] - START, row["xmit_bytes_per_s"], row["peer_xmit_wait_per_s"],
                 row["errors"], row["peer_errors"]) for row in ask("history", "node0", *words)]

    assert history(*ALL_TIME) == [(20, 100, 5, 0, 0), (30, 300, 0, 2, 4), (40, 0, 0, 0, 0)]
    assert history("--since", str(START + 22), "--until", str(START + 25)) == [(30, 300, 0, 2, 4)]
    assert history(*ALL_TIME, "--step", "1h") == [
        (40, pytest.approx(400 / 3), pytest.approx(5 / 3), 2, 4)]


def test_a_time_without_sweeps_is_not_taken_for_a_quiet_one(installation, folder, feeder):
    done = installation.run(folder, "errors", "--db", feeder.database)
    assert done.returncode == 0 and "no sweep is in that time" in done.stderr


def test_events_are_chosen_by_type_and_by_either_end(feeder, ask):
    feeder("event link_down warning 0 one", "event trap info 2 two", "event gap info -1 three",
           "flush")

    def messages(*words):
        return [row["message"] for row in ask("events", *ALL_TIME, *words)]

    assert messages() == ["one", "two", "three"]
    assert messages("--type", "gap,link_down") == messages("--type=gap", "--type=link_down") == [
        "one", "three"]
    assert messages("node3") == ["two"]


def test_follow_shows_each_event_once_and_ends_with_its_pipe(installation, feeder):
    feeder("event trap info 0 old", "flush")
    with spawn([installation.command, "events", "--follow", *ALL_TIME, "--format", "json", "--db",
                feeder.database], bufsize=0, stdout=subprocess.PIPE,
               stderr=subprocess.PIPE) as follower:
        def next_message():
            assert select.select([follower.stdout], [], [], PATIENCE)[0]
            return json.loads(follower.stdout.readline())["message"]

        try:
            assert next_message() == "old"
            feeder("event trap info 0 new", "flush")
            assert next_message() == "new"
            follower.stdout.close()
            assert (follower.wait(PATIENCE), follower.stderr.read()) == (-signal.SIGPIPE, b"")
        finally:
            follower.kill()


def test_a_wrong_call_says_what_is_right(installation, folder, feeder):
    feeder("name 0 twin HCA-1", "name 2 twin HCA-1", "sweep")
    for words, hint in [(("history", "twin"), guid(2)), (("errors", "nowhere"), "nowhere"),
                        (("errors", "--since", "15"), "15m"), (("events", "--type", "x"), "trap")]:
        done = installation.run(folder, *words, "--db", feeder.database)
        assert (done.returncode, done.stdout) == (2, "") and hint in done.stderr


def test_a_database_that_cannot_be_used_is_named_and_left_alone(installation, folder, feeder):
    (folder / "text").write_text("not a database\n" * 100)
    with closing(sqlite3.connect(folder / "foreign")) as foreign:
        foreign.execute("CREATE TABLE ports(guid)")
    with closing(sqlite3.connect(feeder.database)) as ours, \
            closing(sqlite3.connect(folder / "newer")) as newer:
        ours.backup(newer)
        newer.execute("PRAGMA user_version = 999")
    for name, reason in [("missing", "there is no database"), ("text", "not an ibpm database"),
                         ("foreign", "not an ibpm database"), ("newer", "newer ibpm")]:
        for command in ("errors", "events", "links", "health"):
            done = installation.run(folder, command, "--db", folder / name)
            assert (done.returncode, done.stdout) == (3, "") and reason in done.stderr
    assert not (folder / "missing").exists()


@pytest.mark.parametrize("topology", [fat_tree(speed="HDR")], ids=["HDR"])
def test_a_hostile_name_stays_text(simulator, new_manager, compile_c, folder):
    name, shown = b'=1+1,"a";\\ \x1b[2J\xff\r\n%s', '=1+1,"a";\\ ?[2J???%s'
    (folder / "rewrite").write_bytes(b"n06 HCA-1".ljust(64, b"\0") + name.ljust(64, b"\0"))
    manager = new_manager(environment={"REWRITE_FILE": str(folder / "rewrite")},
                          preloads=[compile_c("interpose/rewrite.c", "rewrite.so", "-libumad")])
    manager.start().ibpm("links", "--save", folder / "cables.csv")
    host = simulator.topology.port("n06 HCA-1")
    simulator.set_counter(host, "symbol_errors", 5)
    manager.sweep()
    simulator.unlink(host)
    manager.sweep_until(lambda: manager.json("events", "--type", "link_down"))
    manager.sweep()

    for words, field in [(("dump", host.guid), "node_name"), (("errors",), "node_name"),
                         (("history", host.guid), "node_name"), (("links",), "peer_name"),
                         (("links", "--baseline", folder / "cables.csv"), "peer_name"),
                         (("events", "--type", "link_down"), "peer_name"),
                         (("health",), "node_name")]:
        table, text, objects = (manager.try_ibpm(*words, "--format", form).stdout
                                for form in ("table", "csv", "json"))
        assert shown in table and table.replace("\n", "").isprintable(), words
        assert shown in [row[field] for row in json.loads(objects)], words
        rows = list(csv.DictReader(io.StringIO(text)))
        assert "'" + shown in [row[field] for row in rows], words
        assert not any(cell.startswith("=") for row in rows for cell in row.values()), words
    ours = [line for line in (manager.folder / "opensm.log").read_bytes().split(b"\n")
            if b"ibpm: " in line]
    assert any(shown.encode() in line for line in ours)
    assert all(line.decode().isprintable() for line in ours)
