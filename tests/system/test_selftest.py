# SPDX-License-Identifier: BSD-2-Clause
"""ibpmd --selftest on ibsim, and the replay of what it records."""
import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from sim import Daemon, Simulator, SubnetManager, fat_tree
from sim.installation import SOURCE
from sim.process import run
from sim.replay import Replay
from tap import GET

pytestmark = pytest.mark.usefixtures("opensm")


@pytest.fixture
def daemon(new_daemon):
    return new_daemon()


def findings(report):
    """Without the times, which are not replayed."""
    return [line for line in report.splitlines() if not re.search("Replies|timeout=|_time=", line)]


@contextmanager
def replayed(record, folder):
    """The recorded fabric, under an OpenSM with the plugin."""
    with Simulator(record, folder / "again") as simulator, SubnetManager(
            simulator, folder / "again/sm", {"plugins": "none", "clear": "never"}) as manager:
        replay = Replay(record, folder)
        replay.attach(manager)
        manager.start()
        daemon = Daemon(simulator, folder / "again/ibpmd")
        replay.attach(daemon)
        yield manager, daemon


def test_it_passes_with_gets_only_and_stores_nothing(simulator, daemon, attach_tap):
    port = simulator.topology.port("leaf01")
    simulator.set_counter(port, "symbol_errors", 65535)
    daemon.keys["clear"] = "auto"
    tap = attach_tap(daemon)
    status, report = daemon.selftest()
    assert status == 0 and report.endswith("ibpm can work here.\n")
    assert "switch with vendor 0x0002c9, device 0xcb20: asked 4 of 4, read 4" in report
    assert "hca with vendor 0x0002c9, device 0x1013: asked 8 of 8, read 8" in report
    assert re.search("PortSamplesControl +no reply", report)
    assert re.search("Nearly full .*symbol_errors", report) and "would stick" in report
    assert {mad.method for mad in tap.sent()} == {GET} and tap.most_in_flight() == (1, 1)
    assert simulator.perfquery(port)["SymbolErrorCounter"] == 65535
    assert not daemon.run_dir.exists() and not daemon.state_dir.exists()


def test_it_works_on_a_hosts_own_port(daemon):
    daemon.keys["scope"] = "local"
    status, report = daemon.selftest()
    assert status == 0 and "asked 1 of 1, read 1" in report and "switch" not in report


def test_it_fails_if_the_switches_do_not_answer(simulator, daemon):
    for name in ("leaf01", "leaf02", "spine01", "spine02"):
        simulator.set_error_rate(simulator.topology.port(name, 0), 100, 0x12)
    status, report = daemon.selftest()
    assert status == 1 and "Problem: switch" in report and "ibpm cannot work" in report


@pytest.mark.parametrize("words, status, cause", [
    (["-C", "mlx5_9"], 1, "no InfiniBand port on mlx5_9"),
    (["--record", "/no/such/folder/file"], 1, "cannot write /no/such/folder/file: No such file"),
    (["--record", "/dev/full"], 1, "cannot write /dev/full"),
    (["--record", "file", "-oscope=local"], 2, "needs the whole fabric")])
def test_what_stops_it_is_named(daemon, words, status, cause):
    assert daemon.selftest(*words)[0] == status and cause in daemon.log()


def test_a_record_turns_a_faulty_device_into_a_test(simulator, daemon, compile_c, folder):
    record, fault = folder / "record", folder / "fault"
    fault.write_text("flat wide errors")
    daemon.preloads.append(compile_c("interpose/faults.c", "faults.so", "-libumad"))
    daemon.environment["FAULT_FILE"] = str(fault)
    port = simulator.topology.port("leaf02", 3)
    simulator.set_counters(port, symbol_errors=77, xmit_bytes=1 << 42)
    status, report = daemon.selftest("--record", str(record))
    assert status == 0 and "at 0 where the narrow one is not: symbol_errors" in report

    with replayed(record, folder) as (manager, again):
        assert findings(again.selftest()[1]) == findings(report)
        (row,) = (row for row in manager.dump().values() if row["symbol_errors"])
        assert (row["lid"], row["port"], row["symbol_errors"]) == (simulator.lid(port), 3, 77)
        assert 0 <= row["xmit_bytes"] - (1 << 42) < 1 << 20


def test_the_script_replays_a_record(daemon, folder):
    report = daemon.selftest("--record", str(folder / "record"))[1]
    done = run(["/usr/bin/python3", "-m", "sim.replay", folder / "record"], cwd=SOURCE)
    assert done.returncode == 0 and findings(done.stdout) == findings(report)


def named_fabrics():
    """A made-up one with a site's GUIDs, and those real ones that are quick to start."""
    folder = os.environ.get("IBPM_TOPOLOGIES")
    paths = sorted(Path(folder).glob("*.topo")) if folder else []
    made_up = fat_tree(leaves=3, first_guid=0xb8599f0300fc0000)
    return [pytest.param(made_up, id="fat-tree"),
            *(pytest.param(path, id=path.stem) for path in paths if path.stat().st_size < 500000)]


@pytest.mark.parametrize("topology", named_fabrics())
def test_a_record_has_the_whole_fabric_and_none_of_its_names_or_guids(simulator, daemon, folder):
    record = folder / "record"
    assert daemon.selftest("--record", str(record))[0] == 0
    text = record.read_text()
    for node in simulator.topology.nodes.values():
        assert node.guid[2:-2] not in text
        assert "Aggregation Node" in node.name or not node.name or node.name not in text
    with replayed(record, folder) as (manager, _):
        rows = manager.dump().values()
        assert len(rows) == len(simulator.topology.links) and not any(row["stale"] for row in rows)
