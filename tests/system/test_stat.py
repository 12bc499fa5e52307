# SPDX-License-Identifier: BSD-2-Clause
"""ibpm stat. Bytes are rates times seconds, so no test depends on how long a sweep took."""
import csv
import json
import shutil
import signal
from contextlib import contextmanager

import pytest

from running import next_line, running
from sim import Port
from sim.process import PATIENCE

SENT = 4 * 10 ** 8


@pytest.fixture
def manager(new_manager):
    return new_manager(keys={"plugins": "none"}).start()


def start(manager, *words):
    return running([manager.installation.command, "stat", "--run-dir", manager.run_dir, *words])


@contextmanager
def stat(manager, *words):
    """Gives the rows as they come, once the baseline is taken."""
    with start(manager, "--format", "csv", *words) as process:
        names = next_line(process.stdout).strip().split(",")
        yield csv.DictReader(iter(lambda: next_line(process.stdout), ""), names)


def sent(row):
    return float(row["xmit_bytes_per_s"]) * float(row["seconds"])


def test_each_reader_has_its_baseline_and_no_hop_counts_twice(simulator, manager):
    fabric = simulator.topology
    host, uplink = fabric.port("n02 HCA-1"), fabric.port("leaf01", 5)
    with (stat(manager) as whole, stat(manager, "--by", "port", "n02", "leaf01:5") as ports,
          stat(manager, "leaf01", "spine01") as switches,
          stat(manager, "--by", "node", "n[02-03]") as nodes):
        simulator.set_counter(host, "xmit_bytes", SENT)
        simulator.set_counters(uplink, xmit_bytes=100 * SENT, symbol_errors=3)
        manager.sweep()
        by_port = {Port.of(row): row for row in (next(ports), next(ports))}
        assert sent(by_port[host]) == pytest.approx(SENT, rel=0.001)
        assert sent(by_port[uplink]) == pytest.approx(100 * SENT, rel=0.001)
        host_rate = float(by_port[host]["xmit_bytes_per_s"])
        row = next(whole)
        assert float(row["xmit_bytes_per_s"]) == pytest.approx(host_rate, rel=0.001)
        assert (row["errors"], row["ports_missed"]) == ("3", "0")
        assert sent(next(switches)) < SENT / 1000
        assert {row["node_name"]: round(sent(row) / SENT) for row in (next(nodes), next(nodes))
                } == {"n02 HCA-1": 1, "n03 HCA-1": 0}
        with stat(manager) as late:
            manager.sweep()
            assert next(late)["errors"] == next(whole)["errors"] == "0"


def test_a_stale_port_and_a_new_epoch_make_no_false_rate(simulator, manager):
    host = simulator.topology.port("n02 HCA-1")
    with stat(manager, "n02") as rows:
        simulator.set_error_rate(host, 100)
        simulator.set_counter(host, "xmit_bytes", SENT)
        manager.sweep()
        row = next(rows)
        assert (row["xmit_bytes_per_s"], row["errors"], row["ports_missed"]) == ("", "", "1")
        simulator.set_error_rate(host, 0)
        manager.sweep()
        assert sent(next(rows)) == pytest.approx(SENT, rel=0.001)

        manager.stop()
        shutil.rmtree(manager.run_dir)
        shutil.rmtree(manager.state_dir)
        simulator.set_counter(host, "xmit_bytes", 100 * SENT)
        manager.start()
        assert next(rows)["xmit_bytes_per_s"] == ""
        manager.sweep()
        assert sent(next(row for row in rows if row["seconds"])) < SENT / 1000


def test_a_follower_of_the_fabric_sees_a_cable_go(simulator, manager):
    with stat(manager) as rows:
        simulator.unlink(simulator.topology.port("n08 HCA-1"))
        remaining = str(len(simulator.topology.links) - 2)
        row = manager.sweep_until(lambda: (row := next(rows))["ports"] == remaining and row)
        assert row["ports_missed"] == "0"


def test_intervals_counts_and_endings(new_manager):
    manager = new_manager(keys={"plugins": "none", "interval": "100ms"}).start()
    done = manager.try_ibpm("stat", "-i", "10ms", "-c", "2")
    assert "sweeps only every 100 ms" in done.stderr
    assert [len(line) for line in done.stdout.splitlines()][1:] == [
        done.stdout.index("AT LEAST") + len("no")] * 2
    assert len(manager.json("stat", "-i", "200ms", "-c", "1")) == 1
    with start(manager, "--format", "json") as process:
        begun = next_line(process.stdout)
        process.send_signal(signal.SIGINT)
        assert json.loads(begun + process.communicate(timeout=PATIENCE)[0].decode())
    with start(manager) as process:
        process.stdout.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (-signal.SIGPIPE, b"")
    manager.stop()
    done = manager.try_ibpm("stat")
    assert done.returncode == 3 and "not running" in done.stderr
