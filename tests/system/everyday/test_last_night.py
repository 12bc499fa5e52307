# SPDX-License-Identifier: BSD-2-Clause
"""What happened last night? Traps, operators' deeds, and hosts in the views and metrics."""
import os
import pwd

import pytest

from sim import Port, fat_tree, rail_optimised
from sim.metrics import Endpoint


def test_traps_name_their_node(simulator, manager):
    port = simulator.topology.port("n06 HCA-1")
    simulator.unlink(port)

    def traps(node, number):
        return [row for row in manager.json("events", node, "--type", "trap")
                if row["value"] == number]

    changed = manager.sweep_until(lambda: traps("leaf02", 128))[0]
    assert changed["node_name"] == "leaf02" and not traps("leaf01", 128)
    assert 'link changed state (went down or came up): "leaf02"' in changed["message"]
    gone = manager.sweep_until(lambda: traps("n06", 65))[0]
    assert (Port.of(gone), gone["peer_name"]) == (port, "leaf02")
    simulator.relink(port)
    manager.sweep_until(lambda: [row for row in traps("n06", 64) if row["time"] > gone["time"]])

    everything = manager.json("events")
    warnings = manager.json("events", "--severity", "WARNING")
    assert "link_down" in [row["type"] for row in warnings]
    assert [row for row in warnings if row["id"] <= everything[-1]["id"]] == [
        row for row in everything if row["severity"] != "info"]
    assert manager.json("events", "--severity", "error") == []


def test_operators_leave_events_with_their_names(simulator, manager):
    simulator.unlink(simulator.topology.port("n03 HCA-1"))
    (incident,) = manager.sweep_until(
        lambda: [row for row in manager.incidents() if row["kind"] == "hosts_down"])
    for words in (["pause"], ["pause"], ["resume"], ["reload"], ["mute", "n02", "--for", "2d"],
                  ["unmute", "n02"], ["ack", str(incident["id"]), "--note", "ticket 7"],
                  ["maintenance", "leaf02", "--for", "2h"], ["plugin", "restart", "sqlite"]):
        manager.ibpm(*words)
    assert manager.try_ibpm("ack", "999").returncode == 2
    manager.console("perfmgr disable")
    manager.wait_for(lambda: len(manager.json("events", "--type", "operator")) == 9)

    rows = manager.json("events", "--type", "operator")
    user = pwd.getpwuid(os.geteuid()).pw_name
    assert rows.pop()["message"] == "OpenSM's console paused the sweeps"
    for row, deed in zip(rows, [
            "paused the sweeps", "resumed the sweeps", "reloaded the options", "muted n02 for 2 d",
            "unmuted n02", f"acknowledged incident {incident['id']} (hosts_down): ticket 7",
            "planned maintenance of leaf02 for 2 h", "restarted the plugin sqlite"], strict=True):
        assert row["message"].startswith(f"{user} ") and row["message"].endswith(f" {deed}")
        assert row["value"] == os.geteuid()
    assert len(manager.json("events", "n02", "--type", "operator")) == 2


@pytest.mark.parametrize("topology", [fat_tree(leaves=5, hosts_per_leaf=13, spines=1)])
def test_a_mute_of_several_hosts_is_found_under_each(manager):
    def messages(*nodes):
        return [row["message"].rpartition(" muted ")[2]
                for row in manager.json("events", "--type", "operator", *nodes)]

    manager.ibpm("mute", "n[02-04]", "--for", "1h")
    manager.ibpm("mute", "n[01-65]", "--for", "2h")
    manager.wait_for(lambda: "n[01-65] for 2 h" in messages())
    assert messages() == 3 * ["n[02-04] for 1 h"] + ["n[01-65] for 2 h"]
    assert (messages("n03"), messages("n05")) == (["n[02-04] for 1 h"], [])


@pytest.mark.parametrize("topology", [rail_optimised(hosts=2, rails=2)])
def test_views_and_metrics_group_by_host(simulator, new_manager):
    port = simulator.topology.port("g1 HCA-2")
    with Endpoint() as endpoint:
        manager = new_manager(keys={"plugins": "sqlite,prometheus",
                                    "prometheus.listen": endpoint.address}).start()
        simulator.set_counter(port, "symbol_errors", 60000)
        manager.sweep()
        page = endpoint.scrape()
    for view in ("ports", "port_history", "port_totals", "port_rates", "current_rates",
                 "node_rates"):
        assert manager.sql(f"SELECT DISTINCT node_name, node_type FROM {view} WHERE host = 'g1'"
                           " ORDER BY 1") == [
            {"node_name": f"g1 HCA-{rail}", "node_type": "hca"} for rail in (1, 2)], view
    assert manager.sql("SELECT host, node_type FROM port_errors") == [
        {"host": "g1", "node_type": "hca"}]
    assert len(manager.sql("SELECT * FROM links WHERE host = 'rail1' AND peer_host = 'g2'")) == 1
    (cleared,) = manager.sql("SELECT * FROM events WHERE type = 'counter_cleared'")
    assert list(cleared.items())[-3:] == [
        ("host", "g1"), ("node_type", "hca"), ("counter", "symbol_errors")]

    guid = manager.dump()[port]["port_guid"]
    assert page.value("ibpm_host_info", guid=guid, host="g1", rail="HCA-2", node_type="hca") == 1
    assert len(page.find("ibpm_host_info", host="rail1", node_type="switch")) == 1
