# SPDX-License-Identifier: BSD-2-Clause
"""Did the repair work? `mark compare`, and windows that start in the past."""
import time
from urllib.parse import unquote

import pytest

from sim.dashboard import Dashboard

GB = 10 ** 9


class Cable:
    """n02's, with traffic and errors at the switch's end."""

    def __init__(self, manager):
        self.manager, self.simulator = manager, manager.simulator
        self.host = manager.topology.port("n02 HCA-1")
        self.switch = manager.topology.peer(self.host)
        self.bytes = self.errors = 0

    def carry(self, count, errors=0):
        if count:
            self.bytes += count
            self.simulator.set_counter(self.host, "xmit_bytes", self.bytes)
            self.simulator.set_counter(self.switch, "rcv_bytes", self.bytes)
        self.errors += errors
        self.simulator.set_counter(self.switch, "symbol_errors", self.errors)

    def window(self, name, count, errors=0):
        self.manager.ibpm("mark", "start", name, "n02")
        self.carry(count, errors)
        self.manager.ibpm("mark", "stop", name)

    def compare(self, before, after):
        return {(row["node_name"], row["counter"]): row
                for row in self.manager.json("mark", "compare", before, after)}


@pytest.fixture
def cable(manager):
    return Cable(manager)


def test_only_a_link_that_carried_traffic_is_called_mended(cable):
    cable.window("bad", 100 * GB, 9000)
    cable.window("idle", 0)
    cable.window("light", GB // 100)
    cable.window("loaded", 100 * GB)
    cable.window("failing", 100 * GB, 1)

    def result(before, after, counter="symbol_errors"):
        row = cable.compare(before, after)["leaf01", counter]
        return row["result"], row["note"]

    row = cable.compare("bad", "loaded")["leaf01", "symbol_errors"]
    assert (row["result"], row["before"], row["after"], row["after_per_s"], row["peer_name"]) == (
        "gone", 9000, 0, 0, "n02 HCA-1")
    assert row["before_per_s"] == pytest.approx(9000 / row["before_seconds"])
    assert result("bad", "idle") == (
        "unproven", "the link was idle this way, so no errors prove nothing")
    assert result("bad", "light") == (
        "unproven", "too little traffic to expect errors at the old rate")
    assert result("bad", "failing") == ("fewer", "errors go on")
    assert result("loaded", "failing")[0] == "new"
    assert result("idle", "loaded", "rcv_bytes")[0] == "clean"
    assert "2 of 2 ends: no errors, which proves nothing" in cable.manager.ibpm(
        "mark", "compare", "bad", "idle")


def test_a_link_that_is_down_is_not_mended(simulator, cable):
    cable.window("bad", GB, 50)
    cable.manager.ibpm("mark", "start", "after", "n02")
    simulator.unlink(cable.host)
    cable.manager.sweep_until(lambda: cable.manager.events("link_down"))
    cable.manager.ibpm("mark", "stop", "after")
    row = cable.compare("bad", "after")["leaf01", "symbol_errors"]
    assert (row["result"], row["note"]) == ("unknown", "the link is down")
    cable.manager.ibpm("mark", "start", "other", "n05")
    done = cable.manager.try_ibpm("mark", "compare", "bad", "other")
    assert done.returncode == 2 and "no port in common" in done.stderr


def test_a_window_starts_and_stops_in_the_past(cable):
    manager, times = cable.manager, []
    for count, errors in [(GB, 1), (10 * GB, 20), (100 * GB, 300)]:
        cable.carry(count, errors)
        manager.sweep()
        times.append(f"{time.time():.6f}")
    manager.ibpm("mark", "start", "open", "--since", times[0])
    manager.ibpm("mark", "start", "past", "n02", "--since", times[0], "--until", times[1])
    cable.carry(1000 * GB, 4000)
    manager.ibpm("mark", "stop", "open")
    manager.stop()
    manager.start()

    for name, count, errors in [("open", 1110 * GB, 4320), ("past", 10 * GB, 20)]:
        report = manager.json("mark", "report", name)
        (row,) = [row for row in report["rows"] if row["node_name"] == "n02 HCA-1"]
        assert (row["xmit_bytes"], row["peer_errors"], row["incomplete"]) == (
            pytest.approx(count, abs=10000), errors, False)
        assert report["started"] < float(times[0]) < report["stopped"]
        assert row["xmit_bytes"] / row["xmit_bytes_per_s"] == pytest.approx(
            report["stopped"] - report["started"], abs=0.5)
    assert "stopped after" in [row["message"] for row in manager.json("events", "--type", "window")
                               if "past" in row["message"]][1]


@pytest.mark.root
def test_any_user_can_start_where_the_history_begins(cable, as_user):
    cable.carry(GB, 5)
    cable.manager.sweep()
    done = as_user(cable.manager, 1, "mark", "start", "all", "n02", "--since", "1d")
    assert done.returncode == 0 and "starts only at" in done.stderr
    assert cable.manager.json("mark", "report", "all")["rows"][0]["peer_errors"] == 5
    for words in (["--until", "1m"], ["--since", "1m", "--until", "2100-01-01"]):
        assert cable.manager.try_ibpm("mark", "start", "bad", *words).returncode == 2


def test_traffic_the_other_way_proves_nothing(simulator, cable):
    cable.window("bad", 100 * GB, 900)
    cable.manager.ibpm("mark", "start", "back", "n02")
    simulator.set_counter(cable.switch, "xmit_bytes", 100 * GB)
    simulator.set_counter(cable.host, "rcv_bytes", 100 * GB)
    cable.manager.ibpm("mark", "stop", "back")
    assert cable.compare("bad", "back")["leaf01", "symbol_errors"]["result"] == "unproven"


def test_a_stuck_counter_gives_no_all_clear(new_manager, installation, folder):
    cable = Cable(new_manager(keys={"clear": "never"}).start())
    manager = cable.manager
    cable.carry(GB, 65535)
    manager.sweep_until(lambda: [row for row in manager.json("incidents", "--since", "1m")
                                 if row["kind"] == "counter_stuck"])
    cable.window("first", 100 * GB)
    cable.window("second", 100 * GB)
    assert cable.compare("first", "second")["leaf01", "rcv_bytes"]["result"] == "unknown"
    for words in (["top"], ["errors"], ["history", "--by", "total"]):
        assert "were stuck" in manager.try_ibpm(*words, "leaf01", "--since", "1m").stderr
        assert "were stuck" not in manager.try_ibpm(*words, "n08", "--since", "1m").stderr
    assert "were stuck" in manager.try_ibpm("congestion", "--since", "1m").stderr
    with Dashboard(installation, manager.database, folder) as dashboard:
        for route in ("errors", "ports", "series"):
            reply = dashboard.request(f"/api/{route}?node=leaf01&since=1m")
            assert "were stuck" in unquote(reply.headers["Ibpm-Warning"])


def test_a_past_window_does_not_lend_a_moved_cable_anothers_counts(simulator, cable):
    manager, since = cable.manager, f"{time.time():.6f}"
    cable.carry(100 * GB, 5000)
    manager.sweep()
    other = manager.topology.port("n03 HCA-1")
    spare = manager.topology.peer(other)
    simulator.unlink(cable.host)
    simulator.unlink(other)
    manager.sweep_until(lambda: len(manager.events("link_down")) >= 2)
    simulator.link(cable.host, spare)
    manager.sweep_until(lambda: manager.events("link_up"))
    manager.sweep()
    done = manager.try_ibpm("mark", "start", "before", "n02", "--since", since)
    assert done.returncode == 0 and "then led to leaf01" in done.stderr
    (row,) = manager.json("mark", "report", "before")["rows"]
    assert (row["peer_errors"], row["incomplete"]) == (None, True)
