# SPDX-License-Identifier: BSD-2-Clause
"""What is typed selects what was meant."""
import pytest

from sim import Port, fat_tree

GROUPS = ("# racks\r\nrack1: n[01-02] leaf01:1,3\r\nRack2 : n05,n06  # more below\r\n"
          "rack2: n07\r\nall: @rack1,@rack2\r\nloop: @loop\r\nempty:\r\nodd: n01,pdu1\r\n")


@pytest.fixture
def manager(new_manager, folder):
    (folder / "groups").write_text(GROUPS)
    return new_manager(keys={"groups": folder / "groups"}).start()


def short(rows):
    return " ".join(sorted({f"{row['node_name'].split()[0]}:{row['port']}".replace(":1", "")
                            if row["node_name"][0] == "n" else f"{row['node_name']}:{row['port']}"
                            for row in rows}))


def test_each_way_to_write_a_list(manager):
    manager.sweep()
    for words, expected in {
        ("leaf01:1,3",): "leaf01:1 leaf01:3",
        ("leaf01:1, 3-4,n08",): "leaf01:1 leaf01:3 leaf01:4 n08",
        ("leaf01:1,[3-4]",): "leaf01:1 leaf01:3 leaf01:4",
        ("leaf01:1,", "3"): "leaf01:1 leaf01:3",
        ("leaf[01-02]:1,2",): "leaf01:1 leaf01:2 leaf02:1 leaf02:2",
        ("n01 n02\tleaf02:2",): "leaf02:2 n01 n02",
        ("n01\r\nn02 HCA-1\n\n",): "n01 n02",
        ("n[01-02] HCA-1, n03 HCA-1:1",): "n01 n02 n03",
        ("N*1", "leaf*:2"): "leaf01:2 leaf02:2 n01",
        ("n0[1-2]* n?8",): "n01 n02 n08",
        ("@rack1",): "leaf01:1 leaf01:3 n01 n02",
        ("@ALL,n08",): "leaf01:1 leaf01:3 n01 n02 n05 n06 n07 n08",
        ("@odd\nnone n02", "--skip-unknown"): "n01 n02",
    }.items():
        assert short(manager.json("dump", *words)) == expected, words
    assert short(manager.json("history", "@rack2", "leaf01:1,3")) == (
        "leaf01:1 leaf01:3 n05 n06 n07")
    lids = [manager.dump(name).popitem()[1]["lid"] for name in ("n01", "n02")]
    assert short(manager.json("dump", f"lid:{lids[0]},{lids[1]}")) == "n01 n02"


def test_what_selects_nothing_is_refused(manager, folder):
    for word, cause in {"x*": "x*", "n01 HCA-9": "n01 HCA-9", "leaf01:1,99": "port 99",
                        "@rack3": "no group @rack3", "@loop": "within itself", "@empty": "empty",
                        "@odd": "pdu1", " \n": "no name", "leaf01:1 2": "lid:2",
                        "leaf01:1, 3 4": "lid:4", "leaf01 2": "lid:2"}.items():
        done = manager.try_ibpm("dump", word)
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr, word
    (folder / "other").write_text("rack1: n08\nno colon\n")
    done = manager.try_ibpm("dump", "@rack1", environment={"IBPM_GROUPS": str(folder / "other")})
    assert done.returncode == 2 and "other:2: expected" in done.stderr


def test_the_manager_gets_the_same_ports(manager):
    manager.ibpm("mute", "leaf01:1,3", "--for", "1H30M")
    assert short(manager.json("mute")) == "leaf01:1 leaf01:3"
    manager.ibpm("unmute", "leaf*")
    assert manager.json("mute") == []
    manager.ibpm("Maintenance", "@rack2", "--for", "1h")
    assert short(manager.json("maintenance")) == "n05 n06 n07"
    manager.ibpm("mark", "START", "job", "n01\nn02\n" * 4000)  # more than a request holds
    assert short(manager.json("mark", "report", "job", "--by", "PORT")["rows"]) == "n01 n02"


@pytest.mark.parametrize("topology", [fat_tree(speed="HDR")])
def test_a_hosts_mute_covers_both_ends_of_its_cables(simulator, manager):
    far = simulator.topology.peer(simulator.topology.port("n02 HCA-1"))
    manager.ibpm("mute", "n02", "--for", "1h")
    simulator.set_counter(far, "symbol_errors", 5000)
    manager.sweep()
    assert [(Port.of(row), row["muted"]) for row in manager.json("alerts")] == [(far, True)]
    assert manager.events("alert") == []
    manager.ibpm("unmute", "n02")
    assert [row["muted"] for row in manager.json("alerts")] == [False]


def test_a_start_in_the_future_gets_a_message(manager):
    done = manager.try_ibpm("errors", "--since", "2026122904")
    assert done.returncode == 2 and "2034-03-16" in done.stderr and "future" in done.stderr
    assert "in the future" in manager.try_ibpm("events", "--until", "2026122904").stderr
    assert manager.json("events", "--since", "1h30m", "--type", "Subnet_Up")


def test_a_capital_m_is_warned_of(manager):
    assert "M is minutes" in manager.try_ibpm("mute", "n01", "--for", "1M").stderr
    assert manager.try_ibpm("mute", "n01", "--for", "1m").stderr == ""
