# SPDX-License-Identifier: BSD-2-Clause
"""The totals, windows and mutes that each release stored open whole. make-state-fixture, in
tests/fixtures, has their history."""
import gzip
import json
import sys
import time

import pytest

from sim.installation import SOURCE

GB = 10 ** 9
HOUR = 3600
EXACT = ("multicast_xmit_packets", "xmit_wait", "symbol_errors")

pytestmark = pytest.mark.skipif(sys.byteorder != "little", reason="the fixtures are little-endian")


@pytest.fixture(params=sorted(SOURCE.glob("tests/fixtures/state-*")), ids=lambda path: path.name)
def stored(request):
    return request.param


@pytest.fixture
def topology(stored):
    return stored / "fabric.topo"


@pytest.fixture
def answers(stored):
    return json.loads((stored / "answers.json").read_text())


@pytest.fixture
def host(simulator):
    return simulator.topology.port("n02 HCA-1")


@pytest.fixture
def manager(new_manager, simulator, compile_c, stored, answers, host):
    """Starts a reboot and an hour after the files were stored, since windows and mutes expire."""
    shift = round(answers["time"] + HOUR - time.time())
    manager = new_manager(keys={"plugins": "none"}, environment={"CLOCK_SHIFT": str(shift)},
                          preloads=[compile_c("interpose/other_day.c", "other_day.so")])
    for packed in stored.rglob("*.gz"):
        file = manager.state_dir / packed.relative_to(stored).with_suffix("")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.decompress(packed.read_bytes()))
    # Since the last readings: 1 GB, 30 packets, 5 ticks and 4 errors.
    simulator.set_counters(host, xmit_bytes=4 * GB, multicast_xmit_packets=1730, xmit_wait=205,
                           symbol_errors=10)
    simulator.set_counter(simulator.topology.peer(host), "rcv_errors", 7)
    return manager.start()


def about(size):
    """ibsim counts the MADs themselves as traffic."""
    return pytest.approx(size, abs=10 ** 6)


def cut_to(old, new):
    """An answer without the fields that it has gained since."""
    if isinstance(old, dict):
        return {key: cut_to(old[key], new[key]) for key in old}
    if isinstance(old, list):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def test_totals_go_on_in_their_epoch(manager, answers, host):
    status, totals = manager.status(), manager.dump()[host]
    assert status["last_sweep"]["time"] == pytest.approx(answers["time"] + HOUR, abs=HOUR / 2)
    assert (status["epoch"], status["faults"]) == (answers["epoch"], [])
    assert [totals[name] for name in EXACT] == [2 ** 40 + 1730, 900 + 205, 40 + 10]
    assert totals["xmit_bytes"] == about(9 * GB)


def test_a_closed_window_reports_the_same_and_an_open_one_goes_on(manager, answers):
    def by_name(windows):
        return {window["name"]: window for window in windows}

    listed = by_name(answers["windows"])
    assert cut_to(listed, by_name(manager.json("mark", "list"))) == listed
    closed = manager.json("mark", "report", "closed")
    assert cut_to(answers["closed"], closed) == answers["closed"]
    assert [closed["rows"][0][name] for name in (*EXACT, "peer_errors")] == [500, 60, 3, 7]

    manager.ibpm("mark", "stop", "open")
    (row,) = manager.json("mark", "report", "open")["rows"]
    assert [row[name] for name in (*EXACT, "peer_errors")] == [230, 45, 5, 0]
    # The monotonic clock has started again, so there is no rate.
    assert (row["xmit_bytes"], row["xmit_bytes_per_s"]) == (about(2 * GB), None)


def test_mutes_keep_their_ports_and_ends(manager, answers):
    mutes = manager.json("mute")
    assert [(mute["node_name"], mute["port"]) for mute in mutes] == [
        ("leaf01", 1), ("n02 HCA-1", 1)]
    assert cut_to(answers["mutes"], mutes) == answers["mutes"]
