# SPDX-License-Identifier: BSD-2-Clause
"""The demo's fabric behaves like a cluster, by what ibpm itself says of it."""
import json
import time
from collections import Counter
from itertools import pairwise

import pytest

from sim import Port, Topology, fat_tree
from sim.cluster import Cluster
from sim.scenario import DAY, demo_fabric
from test_selftest import named_fabrics

OPEN = {"rail_down", "link_down", "link_flapping", "link_errors", "link_degraded", "congestion"}
CLOSED = {"switch_down", "hosts_down", "link_degraded", "congestion"}


def mixed_fabric():
    topology = fat_tree(leaves=3, hosts_per_leaf=4, spines=3, speed="NDR")
    rates = [(4, "XDR"), (2, "NDR"), (2, "HDR"), (4, "EDR"), (4, "FDR"), (4, "FDR10"), (4, "QDR"),
             (12, "DDR"), (8, "SDR")]
    for host, (width, speed) in zip(topology.hosts(), rates):
        port = Port(host.guid, 1)
        topology.connect(port, topology.peer(port), width, speed)
    return topology


def require_conservation(manager, since, until):
    """Over a time in which no link changed. The ends of a cable are read a moment apart."""
    rows = manager.sql("SELECT guid, port, total(xmit_bytes) / total(seconds) AS sent,"
                       " total(rcv_bytes) / total(seconds) AS received FROM port_rates"
                       " WHERE time > ? AND time <= ? GROUP BY guid, port", since, until)
    ports = {Port.of(row): row for row in rows}
    sent, received = Counter(), Counter()
    for port, row in ports.items():
        peer = ports.get(manager.topology.peer(port), {"received": 0})
        assert row["sent"] == pytest.approx(peer["received"], rel=0.1, abs=1e4), port
        group = port.guid if manager.topology.nodes[port.guid].kind == "switch" else "hosts"
        sent[group] += row["sent"]
        received[group] += row["received"]
    assert sent["hosts"] > 1e9
    assert sent == pytest.approx(received, rel=0.03)


def require_live_conservation(manager):
    def sweeps():
        return [row["time"] for row in manager.sql("SELECT time FROM sweeps ORDER BY id")]

    since = sweeps()[-1]
    manager.wait_for(lambda: sweeps()[-1] > since + 2, "two seconds of sweeps")
    require_conservation(manager, since, time.time())


def require_an_unbroken_day(manager):
    sweeps = manager.sql("SELECT time, epoch, ports_missed FROM sweeps")
    assert min(row["time"] for row in sweeps) < time.time() - DAY
    assert {(row["epoch"], row["ports_missed"]) for row in sweeps} == {
        (manager.status()["epoch"], 0)}
    assert manager.sql("SELECT * FROM unread") == []
    assert manager.sql("SELECT * FROM events WHERE time < (SELECT min(time) FROM sweeps) - 300"
                       " OR time IS NULL") == []
    assert manager.sql("SELECT * FROM events WHERE type IN ('gap', 'epoch', 'counter_reset')") == []
    assert manager.sql("SELECT * FROM port_rates WHERE lower_bound OR seconds IS NULL"
                       " OR seconds > 5 AND xmit_utilisation > 0.85") == []


def require_no_leap_to_the_present(manager, started):
    rates = [row["rate"] for row in manager.sql(
        "SELECT xmit_bytes_per_s AS rate FROM fabric_hca_rates WHERE time > ? AND seconds > 0.5"
        " ORDER BY time", started - 30)]
    assert len(rates) > 4
    assert all(after == pytest.approx(before, rel=0.15) for before, after in pairwise(rates))
    # A total is the sum of its history, so no count was lost or added where the two meet.
    assert manager.sql(
        "SELECT node_name, port FROM port_totals AS now JOIN (SELECT guid, port,"
        " sum(xmit_bytes) AS sent, sum(xmit_wait) AS waited FROM port_rates GROUP BY guid, port)"
        " USING (guid, port) WHERE xmit_bytes != sent OR xmit_wait != waited") == []
    drops = manager.sql("SELECT node_name FROM port_errors"
                        " WHERE counter = 'link_downed' AND time > ?", started)
    assert drops == [{"node_name": "rail4"}]


def require_each_kind_of_incident(manager):
    incidents = manager.incidents("--since", "25h")
    kinds = {state: [row["kind"] for row in incidents if (row["state"] == "closed") == state]
             for state in (False, True)}
    assert (sorted(kinds[False]), sorted(kinds[True])) == (sorted(OPEN), sorted(CLOSED))
    assert len({row["id"] for row in incidents}) == len(incidents)
    # The real manager has taken those over that were open.
    now = {row["kind"]: row for row in manager.incidents()}
    assert {row["id"] for row in now.values()} == {
        row["id"] for row in incidents if row["state"] != "closed"}
    (announced,) = manager.sql("SELECT time FROM events WHERE type = 'incident' AND value = ?",
                               now["link_down"]["id"])
    assert announced["time"] == pytest.approx(now["link_down"]["opened"], abs=10)
    assert now["link_degraded"]["state"] == "acknowledged"
    assert "g03 has lost 1 of its 4 links" in now["rail_down"]["message"]


def require_congestion_on_the_routes(manager):
    tree = manager.json("congestion")
    assert [(row["peer_name"], row["cause"]) for row in tree if row["role"] == "root"] == [
        ("n17 HCA-1", "slow_receiver")]
    assert all(row["xmit_utilisation"] > 0.05 for row in tree)
    assert {Port.of(row) for row in tree} == {
        Port.of(row) for sender in ("n18", "n25", "n32")
        for row in manager.json("path", sender, "n17") if row["direction"] == "forward"}
    job = json.loads(manager.try_ibpm("job", "n17,n25", "--since", "5m", "--format", "json").stdout)
    assert [row["peer_name"] for row in job["findings"] if row["kind"] == "congestion"] == [
        "n17 HCA-1"]
    assert manager.json("job", "n[01-08]", "--since", "4h", "--until", "3h")["verdict"] == "clean"


def require_two_jobs(manager):
    for name, has_stopped in (("job-4711", True), ("job-4712", False)):
        report = manager.json("mark", "report", name, "--by", "rail")
        assert bool(report["stopped"]) == has_stopped
        assert len(report["rows"]) == 4
        assert all(20e9 < row["xmit_bytes_per_s"] < 8 * 25e9 for row in report["rows"])


@pytest.mark.parametrize("topology", [demo_fabric()], ids=[""])
def test_the_demo_has_a_day_of_routed_traffic_jobs_and_incidents(new_manager):
    started = time.time()
    manager = new_manager(keys={"interval": "1s"})
    Cluster(manager).start()
    require_live_conservation(manager)
    for hours_ago in (19, 12.8, 2):  # with a narrow link, with a switch down, and with neither
        since = started - hours_ago * 3600
        require_conservation(manager, since, since + 1200)
    require_conservation(manager, started - 1800, started - 900)  # on new routes
    require_an_unbroken_day(manager)
    require_no_leap_to_the_present(manager, started)
    require_each_kind_of_incident(manager)
    require_congestion_on_the_routes(manager)
    require_two_jobs(manager)


@pytest.mark.slow
@pytest.mark.parametrize("topology", [pytest.param(mixed_fabric(), id="mixed"),
                                      *named_fabrics()[1:]])
def test_a_topology_keeps_its_speeds_and_widths(topology, new_manager):
    manager = new_manager(keys={"interval": "1s"})
    Cluster(manager).start()
    links = (topology if isinstance(topology, Topology) else Topology.read(topology)).links
    rates = {Port.of(row): (row["width"], row["speed"])
             for row in manager.sql("SELECT * FROM ports WHERE state = 'active'")}
    assert len(rates) >= len(links) - 4  # a rail and a link between switches are down
    assert rates == {port: (links[port].width, links[port].speed) for port in rates}
    assert "link_degraded" not in {row["kind"] for row in manager.incidents()}
    require_live_conservation(manager)
