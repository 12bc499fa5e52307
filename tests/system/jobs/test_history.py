# SPDX-License-Identifier: BSD-2-Clause
"""Jobs and routes over made-up hours, on fabrics and routes that OpenSM has really made."""
import json
import random
import shutil
import struct

import pytest

from feeder import Feeder
from history.past import Past
from sim import Port, Simulator, SubnetManager, rail_optimised

GB = 10 ** 9
HOSTS = "g[1-4]"
NO_ROUTE = 255
TABLE_HEADER, TABLE_ROW = struct.Struct("8sIIQqII32s"), struct.Struct("QII")


@pytest.fixture(scope="module")
def taken(installation, tmp_path_factory):
    """A folder with a manager's snapshot and routes, and its ports in the snapshot's order."""
    folder = tmp_path_factory.mktemp("s")
    with (Simulator(rail_optimised(rails=4).write(folder / "f.topo"), folder / "sim") as simulator,
          SubnetManager(simulator, folder, {"plugins": "none"}, installation=installation) as sm):
        sm.start().wait_for((sm.run_dir / "routes.table").exists)
        for name in ("snapshot", "routes.table"):
            shutil.copy(sm.run_dir / name, folder)
    return folder, simulator.topology


class Fabric(Past):
    def __init__(self, installation, feed, taken):
        super().__init__(installation, feed)
        self.feed, (self.files, self.topology) = feed, taken
        self.ports = sorted(self.topology.links)
        feed("open", f"adopt {self.files}/snapshot", f"table {self.files}/routes.table", "sweep")

    def index(self, name, number=1):
        return self.ports.index(self.topology.port(name, number))

    def work(self, sent=lambda host, rail: 10 * GB, waited=lambda host, rail: 0, sweeps=1):
        for _ in range(sweeps):
            for host in range(1, 5):
                for rail in range(1, 5):
                    index = self.index(f"g{host} HCA-{rail}")
                    self.feed(f"add {index} xmit_bytes {sent(host, rail)}",
                              f"add {index} xmit_wait {waited(host, rail)}")
            self.feed("sweep")

    def judge(self, since=10, until=None):
        return json.loads(self.run("job", HOSTS, since=since, until=until).stdout)

    def reasons(self, **times):
        return [(row["node_name"], row["reason"]) for row in self.judge(**times)["findings"]]


@pytest.fixture
def keys():
    return {}


@pytest.fixture
def fabric(installation, folder, taken, keys):
    with Feeder(installation, folder / "ibpm.db", keys) as feed:
        yield Fabric(installation, feed, taken)
        assert feed.fault == ""


def test_a_straggler_is_a_host_a_rail_or_a_port(fabric):
    fabric.work(lambda host, rail: (10 + host + rail) * GB)
    fabric.work(lambda host, rail: GB if host == 3 else 10 * GB)
    fabric.work(lambda host, rail: 2 * GB if rail == 2 else 10 * GB)
    fabric.work(lambda host, rail: 0 if (host, rail) == (4, 3) else 10 * GB)
    fabric.work(lambda host, rail: 1000 if host == 1 else 10 ** 6)  # an idle job has none
    fabric.work(lambda host, rail: 0 if host < 3 else 10 * GB)  # nor has one with two roles
    assert [fabric.reasons(since=time, until=time + 10) for time in range(10, 70, 10)] == [
        [], [("g3 HCA-1", "straggler: host g3 moved 10 % of what its fellows did")],
        [("g1 HCA-2", "straggler: rail HCA-2 moved 20 % of what its fellows did")],
        [("g4 HCA-3", "straggler: this port moved 0 % of what its fellows did")], [], []]
    fabric.work(waited=lambda host, rail: 10 ** 9 if host == 2 else 0)
    assert [reason[:25] for name, reason in fabric.reasons(since=70)
            if "straggler" in reason] == ["straggler: host g2 waited"]


def test_a_sweep_at_the_edge_counts_with_a_doubt(fabric):
    fabric.work(sweeps=2)
    fabric.feed(f"add {fabric.index('g1 HCA-1')} symbol_errors 5")
    fabric.work(sweeps=3)  # the errors came from 30 to 40
    doubtful = [("g1 HCA-1", "symbol_errors +5 (perhaps just outside the job's time)")]
    assert fabric.reasons(since=10, until=35) == fabric.reasons(since=35, until=60) == doubtful
    assert fabric.reasons(since=10, until=31.5) == doubtful
    assert fabric.reasons(since=30, until=40) == [("g1 HCA-1", "symbol_errors +5")]
    for since, until in (10, 30), (40, 60):
        assert fabric.judge(since, until)["verdict"] == "clean"
    assert "just after its end" in fabric.judge(10, 30.5)["notes"][0]
    fabric.work(waited=lambda host, rail: 10 ** 10 if (host, rail) == (1, 1) else 0)
    fabric.work()
    assert [fabric.reasons(since=since)[0][1].endswith("outside the job's time)")
            for since in (60, 65)] == [False, True]


def test_time_that_no_sweep_read_makes_it_unknown(fabric):
    fabric.work(sweeps=2)
    fabric.feed(*["skip"] * 20, "epoch", "sweep")
    fabric.work(sweeps=2)
    assert [fabric.judge(*times)["verdict"] for times in [
        (10, 30), (10, 260), (100, 200), (240, 260), (240, 262), (5, 30)]] == [
        "clean", "unknown", "unknown", "clean", "unknown", "unknown"]


@pytest.mark.parametrize("keys", [{"keep_sweeps": 60 * 10 ** 9}])
def test_loads_that_are_merged_beyond_its_length_make_it_unknown(fabric):
    fabric.work(sweeps=30)
    assert [fabric.judge(*times)["verdict"] for times in [(50, 70), (40, 160)]] == [
        "unknown", "clean"]


def test_a_drop_that_only_the_counter_shows_is_a_finding(fabric):
    fabric.feed(*(f"add {fabric.index(*end)} link_downed 2" for end in [("g2 HCA-1",),
                                                                        ("rail1", 2)]))
    fabric.work()
    assert fabric.reasons() == [("rail1", "link dropped briefly: link_downed rose by 2")]


def test_congestion_is_traced_on_the_links_of_its_own_time(fabric):
    root, receiver = fabric.index("rail1", 2), fabric.index("g2 HCA-1")
    fabric.feed(*(f"add {port} xmit_wait {10 ** 11}" for port in (root, fabric.index("g1 HCA-1"))))
    fabric.work(sweeps=2)
    fabric.feed(*(f"link {port} down 0 unknown 0" for port in (root, receiver)))
    fabric.work()
    assert [(name, reason.partition(";")[2]) for name, reason in fabric.reasons()
            if "congestion" in reason] == [
        ("rail1", " it starts here (slow_receiver), and holds up 1 more of its ports")]


def change_routes(fabric, folder, choose):
    """choose(LEAF) gives the entry for each route by which that leaf sends to a spine."""
    table = bytearray((fabric.files / "routes.table").read_bytes())
    _, _, start, _, _, count, stride, _ = TABLE_HEADER.unpack_from(table)
    for row in range(count):
        guid, offset, size = TABLE_ROW.unpack_from(table, start + row * stride)
        name = fabric.topology.nodes[f"{guid:#018x}"].name
        for at in range(start + offset, start + offset + size):
            if "rail" in name and table[at] in (5, 6):
                table[at] = choose(name)
    (folder / "next.table").write_bytes(table)
    fabric.feed(f"table {folder}/next.table", "sweep")


def test_a_route_that_leads_nowhere_is_a_finding(fabric, folder):
    change_routes(fabric, folder, lambda leaf: NO_ROUTE if leaf == "rail1" else 5)
    fabric.work(sweeps=2)
    assert fabric.reasons(since=20) == [
        ("g1 HCA-2", "rail1 had no working route to this port; 11 more of the job's routes led"
         " nowhere")]
    ends = {"from": "g1 HCA-1", "to": "admin"}
    (broken,) = fabric.warnings("path", *ends.values(), since=20, until=40)
    assert broken.startswith("rail1 has no working route to LID")
    assert fabric.api_warnings("path", **ends, since=20, until=40) == [broken]


def shuffled_routes(fabric, folder, chance):
    """Returns the port by which rail1 then sends to other leaves."""
    uplink = chance.choice([5, 6])
    change_routes(fabric, folder, lambda leaf: uplink if leaf == "rail1" else chance.choice([5, 6]))
    return uplink


def uplink_at(fabric, time):
    return [(Port.of(row).number, row["certainty"])
            for row in fabric.rows("path", "g1 HCA-1", "admin", since=time - 1, until=time)
            if row["direction"] == "forward" and row["hop"] == 2]


def test_each_moment_gets_the_routes_of_then(fabric, folder):
    chance = random.Random(1)
    uplinks = [shuffled_routes(fabric, folder, chance) for _ in range(12)]
    assert {row["is_whole"] for row in fabric.feed.sql("SELECT * FROM routing WHERE id > 1")} == {
        0, 1}
    assert [uplink_at(fabric, 15 + 10 * step) for step in range(12)] == [
        [(uplink, "routed")] for uplink in uplinks]


@pytest.mark.parametrize("keys", [{"max_size": 2 << 20}])
def test_routes_stay_in_their_share_and_the_lost_ones_become_possible(fabric, folder):
    chance = random.Random(1)
    uplinks = [shuffled_routes(fabric, folder, chance) for _ in range(300)]
    ((stored,),) = fabric.feed.rows("SELECT sum(bytes) FROM routing")
    assert stored < (2 << 20) / 100
    assert uplink_at(fabric, 3005) == [(uplinks[-1], "routed")]
    assert uplink_at(fabric, 15) == [(5, "possible"), (6, "possible")]
