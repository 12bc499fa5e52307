# SPDX-License-Identifier: BSD-2-Clause
"""The database and Prometheus show the manager's incidents. test_snmp.py has SNMP's."""
import os
import signal

import pytest

from incidents.faults import announced, kinds, only, power_off, power_on
from sim import fat_tree
from sim.metrics import Endpoint


def test_the_view_has_what_the_command_shows(manager):
    power_off(manager, "leaf02")
    announced(manager, 1)
    manager.ibpm("ack", "1", "--note", "it's the PSU")
    manager.sweep()
    (row,) = manager.sql("SELECT * FROM incidents")
    incident = only(manager, "switch_down")
    assert list(row) == list(incident) and row == pytest.approx(incident, abs=1e-5, rel=0)
    assert manager.sql("SELECT severity, value, node_name FROM events WHERE type = 'incident'") == [
        {"severity": severity, "value": 1, "node_name": "leaf02"} for severity in ("error", "info")]
    manager.stop()
    assert kinds(manager, "--db", manager.database) == ["switch_down"]


def test_past_incidents_are_found_by_time_and_by_any_of_their_nodes(manager):
    power_off(manager, "n02", "n06")
    announced(manager, 1)
    power_on(manager, "n02")
    power_on(manager, "n06")
    past = only(manager, "hosts_down", "--since", "1h")
    assert (past["hosts"], past["links"]) == ("n[02,06]", 2)
    assert past["message"] == "2 hosts are down: n[02,06]"
    assert kinds(manager, "n02", "--since", "1h") == ["hosts_down"]
    assert kinds(manager, "n03", "--since", "1h") == []
    assert kinds(manager, "--since", f"{past['closed'] + 0.001:.3f}") == []
    assert kinds(manager, "--until", f"{past['opened'] - 0.001:.3f}") == []


def test_an_incident_whose_state_was_lost_is_closed_and_its_id_used_again(manager):
    power_off(manager, "n06")
    announced(manager, 1)
    manager.stop()
    (manager.state_dir / "incidents").unlink()
    manager.start()
    assert manager.sql("SELECT id, state FROM incidents ORDER BY opened") == [
        {"id": 1, "state": "closed"}, {"id": 1, "state": "open"}]


@pytest.mark.parametrize("topology", [fat_tree(leaves=4, hosts_per_leaf=22)], ids=["96 slow"])
def test_closed_incidents_make_room_and_open_ones_stay(start):
    manager = start({"sqlite.max_size": "2M", "sqlite.keep_sweeps": "1m"})

    def stored(state):
        return manager.sql(f"SELECT count(*) AS n FROM incidents WHERE state = '{state}'")[0]["n"]

    announced(manager, 96)
    manager.ibpm("forget", "leaf0[2-4]")
    manager.sweep_until(lambda: stored("open") == 24 and stored("closed") < 72)
    manager.ibpm("ack", "--kind", "link_degraded")
    manager.sweep_until(lambda: stored("acknowledged") == 24)
    assert "are not kept" in manager.try_ibpm("incidents", "--since", "1h").stderr


def test_prometheus_has_each_incident_also_after_its_child_restarts(start):
    with Endpoint() as endpoint:
        manager = start({"plugins": "qmap,prometheus", "prometheus.listen": endpoint.address})
        assert endpoint.scrape().value("ibpm_incidents_open", severity="critical") == 0
        power_off(manager, "leaf02")
        announced(manager, 1)
        os.kill(manager.plugins()["prometheus"]["pid"], signal.SIGKILL)
        manager.wait_for(lambda: manager.plugins()["prometheus"]["restarts"] and endpoint.answers()
                         and endpoint.scrape().find("ibpm_incident"))
        page = endpoint.scrape()
        assert page.value("ibpm_sm_state", state="master") == 1
        assert page.value("ibpm_incidents_open", severity="critical") == 1
        (sample,) = page.find("ibpm_incident")
        assert sample.labels == {
            "id": "1", "kind": "switch_down", "severity": "critical", "state": "open",
            "muted": "false", "settling": "false", "node_name": "leaf02", "peer_name": "",
            "node_guid": manager.topology.node("leaf02").guid, "hosts": "n[05-08]"}
        power_on(manager, "leaf02")
        assert endpoint.scrape().find("ibpm_incident") == []
