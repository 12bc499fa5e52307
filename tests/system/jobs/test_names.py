# SPDX-License-Identifier: BSD-2-Clause
"""Hosts as people name them, in the command, in windows and in the dashboard's search."""
import json
import re

import pytest

from sim import Port, Topology, rail_optimised
from sim.dashboard import Dashboard
from test_stat import stat

FACTORY = "MT4123 ConnectX6   Mellanox Technologies"
NAMES = ["admin HCA-1", "g1.lab HCA-1", "g1 HCA-2", "G2.lab HCA-1", "n1", "n1", "web.a HCA-1",
         "web.b HCA-1", "Db HCA-1", "dB HCA-1", FACTORY, FACTORY, "n10 HCA-1",
         "m1", "m1.lab", "H1 HCA-1", "h1 HCA-2"]
GB = 10 ** 9


def star():
    fabric = Topology()
    switch = fabric.add("sw", "switch", len(NAMES))
    for name in NAMES:
        fabric.connect(fabric.free_port(fabric.add(name, "hca", 1)), fabric.free_port(switch))
    return fabric


def names(rows):
    return sorted(row["node_name"] for row in rows)


@pytest.mark.parametrize("topology", [star()], ids=[""])
def test_every_part_finds_a_host_by_its_short_name_in_any_case(installation, manager):
    found = {"g[1-2]": NAMES[1:4], "G1": NAMES[1:3], "g1.lab.example.org": NAMES[1:3],
             "g1 hca-1": NAMES[1:2], "n1": ["n1", "n1"], "web.b": ["web.b HCA-1"],
             "dB": ["dB HCA-1"], "g1 HCA-[1-2]": NAMES[1:3], "m1": ["m1", "m1.lab"],
             "h1": ["H1 HCA-1", "h1 HCA-2"]}
    with Dashboard(installation, manager.database, manager.run_dir) as dashboard:
        for index, (text, expected) in enumerate(found.items()):
            manager.ibpm("mark", "start", f"w{index}", text)
            assert names(manager.json("dump", text)) == sorted(expected)
            assert names(manager.json("mark", "report", f"w{index}")["rows"]) == sorted(expected)
            assert names(dashboard.api("search", text=text)[:len(expected)]) == sorted(expected)
    job = manager.json("job", "g[1-2],n1,m1,h1", "web", "odd\x1b")
    assert (job["hosts"], job["own_links"], job["unknown_hosts"]) == (5, 9, ["odd?", "web"])
    for text, cause in [("web", "ambiguous"), ("db", "ambiguous"), (FACTORY, "ambiguous"),
                        ("MT4123", "ambiguous"), ("g2.other", "no node"), ("n", "no node")]:
        for words in (["dump"], ["errors"], ["mark", "start", "refused"]):
            done = manager.try_ibpm(*words, text)
            assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr, text


def test_guids_and_lids_are_taken_as_other_tools_print_them(simulator, manager):
    port = simulator.topology.port("n07 HCA-1")
    lid, digits = simulator.lid(port), f"{int(port.guid, 16) + 1:016x}"
    fours, twos = (":".join(re.findall("." * size, digits)) for size in (4, 2))
    for text in [digits, digits.lstrip("0"), f"0X{digits.upper()}", fours, f"{fours}:1", twos,
                 f"fe80:0000:0000:0000:{fours}", f"fe80::{fours.lstrip('0')}",
                 f"00:00:10:49:fe:80:00:00:00:00:00:00:{twos}", f"H-{port.guid[2:]}",
                 f"({digits.lstrip('0')})", f"{{0x{digits}}}", f"{lid}", f"{lid:#x}", f"{lid:#06x}",
                 f"lid:{lid:#x}", f"LID {lid}", f"lid={lid}:1"]:
        assert list(manager.dump(text)) == [port], text


def test_skip_unknown_warns_and_goes_on(manager):
    for words in (["dump"], ["errors"], ["history"], ["mark", "start", "job"]):
        assert manager.try_ibpm(*words, "n[12-13]").returncode == 2
        done = manager.try_ibpm(*words, "n[12-13]", "--skip-unknown")
        assert done.returncode == 0 and "n13" in done.stderr, words
        # With no name left, it must not fall back to the whole fabric.
        assert manager.try_ibpm(*words, "n[98-99]", "--skip-unknown").returncode == 2
    assert names(manager.json("dump", "n12", "n99", "--skip-unknown")) == ["n12 HCA-1"]
    assert names(manager.json("mark", "report", "job")["rows"]) == ["n12 HCA-1"]
    done = manager.try_ibpm("run", "--skip-unknown", "--format=json", "n[12-13]", "--", "true")
    assert names(json.loads(done.stdout)["rows"]) == ["n12 HCA-1"]


@pytest.mark.parametrize("topology", [rail_optimised(hosts=2, rails=3)], ids=[""])
def test_hosts_and_rails_add_up_their_ports(simulator, manager):
    expected = {"host": {"g1": 11 + 12 + 13, "g2": 21 + 22 + 23},
                "rail": {"HCA-1": 11 + 21, "HCA-2": 12 + 22, "HCA-3": 13 + 23}}
    manager.ibpm("mark", "start", "job", "g[1-2]")
    with (stat(manager, "--by=host", "g[1-2]") as hosts,
          stat(manager, "--by=rail", "g[1-2]") as rails):
        for node in simulator.topology.hosts():
            if name := re.fullmatch(r"g(\d) HCA-(\d)", node.name):
                simulator.set_counter(Port(node.guid, 1), "xmit_bytes", int(name[1] + name[2]) * GB)
        manager.sweep()
        for by, rows in ("host", hosts), ("rail", rails):
            shares = {row[by]: float(row["xmit_bytes_per_s"])
                      for row in (next(rows) for _ in expected[by])}
            scale = sum(expected[by].values()) / sum(shares.values())
            assert {name: share * scale for name, share in shares.items()} == pytest.approx(
                expected[by], rel=0.2)
    for by in expected:
        assert {row[by]: round(row["xmit_bytes"] / GB) for row
                in manager.json("mark", "report", "job", f"--by={by}")["rows"]} == expected[by]
