# SPDX-License-Identifier: BSD-2-Clause
"""The prometheus plugin under OpenSM."""
import os
import pwd
import signal
import subprocess
from pathlib import Path

import pytest

from sim import Port, fat_tree
from sim.counters import COUNTERS
from sim.metrics import Endpoint
from sim.process import PATIENCE, find_program, output_of

HOST = "n02 HCA-1"
EXPORTER_NAMES = {
    "xmit_bytes": "transmit_data_bytes", "rcv_bytes": "receive_data_bytes",
    "xmit_packets": "transmit_packets", "rcv_packets": "receive_packets",
    "unicast_xmit_packets": "unicast_transmit_packets",
    "unicast_rcv_packets": "unicast_receive_packets",
    "multicast_xmit_packets": "multicast_transmit_packets",
    "multicast_rcv_packets": "multicast_receive_packets",
    "xmit_wait": "transmit_wait", "symbol_errors": "symbol_error",
    "link_recoveries": "link_error_recovery", "link_downed": "link_downed",
    "rcv_errors": "receive_errors", "rcv_remote_physical_errors": "receive_remote_physical_errors",
    "rcv_switch_relay_errors": "receive_switch_relay_errors", "xmit_discards": "transmit_discards",
    "xmit_constraint_errors": "transmit_constraint_errors",
    "rcv_constraint_errors": "receive_constraint_errors",
    "link_integrity_errors": "local_link_integrity_errors",
    "buffer_overruns": "excessive_buffer_overrun_errors", "vl15_dropped": "vl15_dropped"}
SYMBOL_ERRORS = "infiniband_hca_port_symbol_error_total"


@pytest.fixture
def endpoint():
    with Endpoint() as reserved:
        yield reserved


@pytest.fixture
def new_exporter(new_manager, endpoint):
    def create(keys=None, **arguments):
        return new_manager(keys={"plugins": "prometheus", "prometheus.listen": endpoint.address,
                                 **(keys or {})}, **arguments)

    return create


def test_every_counter_reads_back_and_a_scrape_sends_no_mad(simulator, new_exporter, endpoint,
                                                            attach_tap):
    port = simulator.topology.port(HOST)
    values = {name: min(2 ** counter.bits // 32 + index, 2 ** counter.bits - 2 - index % 2)
              * counter.scale for index, (name, counter) in enumerate(COUNTERS.items())}
    values["multicast_rcv_packets"] = 0  # ibsim never sends it
    simulator.set_counters(port, **values)
    manager = new_exporter({"clear": "never"})
    tap = attach_tap(manager)
    row = manager.start().dump()[port]
    tap.forget()
    page = endpoint.scrape()
    assert not tap.sent()

    for name, exported in EXPORTER_NAMES.items():
        (sample,) = page.find(f"infiniband_hca_port_{exported}_total", hca=HOST)
        assert sample.value == row[name] >= values[name]
        assert sample.labels == {"guid": row["port_guid"], "port": "1", "hca": HOST}
        assert sample.time_ms / 1000 == pytest.approx(row["time"], rel=0, abs=0.002)
    assert page.value("infiniband_hca_port_unicast_receive_packets_total",
                      hca=HOST) == values["unicast_rcv_packets"] > 2 ** 53
    assert not any("fec" in name for name in page.names)
    assert page.value("ibpm_last_sweep_ports_linked") == len(simulator.topology.links)
    assert page.value("ibpm_sweeps_total") == manager.status()["sweeps"]


def test_links_have_the_labels_that_dashboards_join_on(simulator, new_exporter, endpoint):
    port = simulator.topology.port(HOST)
    dump = new_exporter().start().dump()
    host, leaf = dump[port], dump[simulator.topology.peer(port)]
    page = endpoint.scrape()

    def only(name, **labels):
        (sample,) = page.find(name, **labels)
        return sample.labels, sample.value

    hca, switch = {"guid": host["port_guid"]}, {"guid": leaf["port_guid"]}
    assert only("infiniband_switch_uplink_info", uplink=HOST) == ({
        **switch, "port": "2", "switch": "leaf01", "uplink": HOST, "uplink_guid": hca["guid"],
        "uplink_type": "CA", "uplink_port": "1", "uplink_lid": str(host["lid"])}, 1)
    assert page.value("infiniband_hca_uplink_info", **hca, uplink_type="SW", uplink_port=2) == 1
    assert only("infiniband_switch_info", **switch) == (
        {**switch, "switch": "leaf01", "lid": str(leaf["lid"])}, 1)
    assert only("infiniband_hca_up", **hca) == ({**hca, "hca": HOST}, 1)
    assert only("infiniband_hca_rate_bytes_per_second", **hca) == (hca, 1.25e10)
    assert only("infiniband_switch_port_raw_rate_bytes_per_second", **switch, port=2) == (
        {**switch, "port": "2"}, 1.2890625e10)


@pytest.mark.parametrize("topology, degraded", [(fat_tree(speed="HDR"), 0), (fat_tree(), 1)])
def test_a_link_below_what_both_ends_support_is_degraded(new_exporter, endpoint, degraded):
    """ibsim's ports all support HDR."""
    new_exporter().start()
    assert {sample.value for sample in endpoint.scrape().find("ibpm_port_degraded")} == {degraded}


def test_alerts_are_counted(simulator, new_exporter, endpoint):
    manager = new_exporter({"alerts.quiet": "100ms"}).start()
    simulator.set_counter(simulator.topology.port(HOST), "buffer_overruns", 1)
    manager.sweep_until(lambda: endpoint.scrape().value("ibpm_alerts_cleared_total"))
    assert endpoint.scrape().value("ibpm_alerts_raised_total") == 1


def awkward_names():
    topology = fat_tree()
    for name in ["twin", "twin", "", "back\\slash\\", "tab\tand é", "BAD BYTES",
                 *["Mellanox Technologies Aggregation Node"] * 2]:
        switch = next(node for node in topology.nodes.values()
                      if node.kind == "switch" and Port(node.guid, node.port_count)
                      not in topology.links)
        topology.connect(Port(topology.add(name, "hca", 1).guid, 1), topology.free_port(switch))
    return topology


class TestNames:
    @pytest.fixture
    def topology(self, folder):
        file = awkward_names().write(folder / "names.topo")
        file.write_bytes(file.read_bytes().replace(b"BAD BYTES", b"\xff\xc3 \x1b"))
        return file

    def test_no_name_spoils_the_page_or_merges_two_nodes(self, simulator, new_exporter, endpoint):
        dump = new_exporter().start().dump()
        page = endpoint.scrape()
        assert {(s.labels["node_guid"], int(s.labels["port"])): s.labels["node_name"]
                for s in page.find("ibpm_port_info")} == {
                    port: row["node_name"] for port, row in dump.items()}
        assert len(page.find(SYMBOL_ERRORS, hca="twin")) == 2
        assert len(page.find("infiniband_aggregation_port_symbol_error_total")) == 2
        checked = subprocess.run([find_program("promtool"), "check", "metrics"], timeout=PATIENCE,
                                 input=page.text.encode(), capture_output=True)
        assert (checked.returncode, checked.stderr) == (0, b"")


def test_a_pulled_cable_keeps_its_series_at_both_ends(simulator, new_exporter, endpoint):
    port = simulator.topology.port(HOST)
    simulator.set_counter(port, "symbol_errors", 7)
    manager = new_exporter().start()
    simulator.unlink(port)
    manager.sweep_until(lambda: manager.dump()[port]["state"] == "down")
    manager.sweep()
    page = endpoint.scrape()
    assert page.value(SYMBOL_ERRORS, hca=HOST) == 7
    assert page.value("infiniband_hca_up", hca=HOST) == 0
    assert page.value("infiniband_switch_port_state", switch="leaf01", port=2) == 0
    assert page.value("infiniband_switch_uplink_info", uplink=HOST) == 1
    assert page.value("ibpm_events_total", type="link_down") == 1
    assert len(page.find("infiniband_hca_rate_bytes_per_second")) == 7


def test_a_paused_manager_stops_passing_for_fresh(new_exporter, endpoint):
    manager = new_exporter({"interval": "100ms"}).start()
    manager.ibpm("pause")
    manager.wait_for(lambda: endpoint.scrape("groups=health").value("ibpm_fresh") == 0)
    assert not any("_port_" in name for name in endpoint.scrape().names)
    manager.ibpm("resume")
    manager.wait_for(lambda: SYMBOL_ERRORS in endpoint.scrape().names)


def test_a_standby_shows_no_ports(simulator, new_manager, new_exporter, endpoint):
    first = new_exporter(options={"sm_priority": 1}).start()
    new_manager(host=simulator.topology.node("n08 HCA-1"), keys={"plugins": "none"},
                options={"sm_priority": 9}).take_over_from(first)
    first.wait_for(lambda: endpoint.scrape().value("ibpm_sm_state", state="standby"))
    page = endpoint.scrape()
    assert page.value("ibpm_fresh") == 0 and SYMBOL_ERRORS not in page.names


@pytest.mark.parametrize("blow", [signal.SIGKILL,
                                  pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)])
def test_a_lost_child_serves_again_and_sweeps_go_on(simulator, new_exporter, endpoint, blow):
    manager = new_exporter({"interval": "100ms"}).start()
    pid = manager.plugins()["prometheus"]["pid"]
    with endpoint.connect():
        os.kill(pid, blow)
        port = simulator.topology.port(HOST)
        simulator.set_counter(port, "symbol_errors", 7)
        manager.wait_for(lambda: manager.dump()[port]["symbol_errors"] == 7)
        manager.wait_for(lambda: manager.plugins()["prometheus"]["pid"] not in (pid, None))
        manager.wait_for(endpoint.answers)
    manager.wait_for(lambda: endpoint.scrape().value(SYMBOL_ERRORS, hca=HOST) == 7)
    assert manager.plugins()["prometheus"]["restarts"] == 1


@pytest.mark.root
def test_only_a_child_without_root_has_the_server(new_exporter, endpoint):
    manager = new_exporter({"isolate": "none", "user": "daemon"}).start()
    child = Path(f"/proc/{manager.plugins()['prometheus']['pid']}")
    assert endpoint.answers()
    assert "microhttpd" not in Path(f"/proc/{manager.process.pid}/maps").read_text()
    uids = "Uid:" + f"\t{pwd.getpwnam('daemon').pw_uid}" * 4
    statuses = [file.read_text() for file in child.glob("task/*/status") if file.exists()]
    assert len(statuses) > 1 and all(uids in status for status in statuses)


def test_the_module_exports_one_symbol(installation):
    symbols = output_of(["nm", "-D", "--defined-only", "--format=just-symbols",
                         installation.lib / "ibpm/prometheus.so"]).split()
    assert [name for name in symbols if not name.startswith("__")] == ["ibpm_plugin"]


def test_a_busy_port_is_shown_and_tried_again(new_exporter, endpoint):
    with endpoint.occupied():
        manager = new_exporter().start()
        assert "Address already in use" in manager.plugins()["prometheus"]["fault"]
    manager.wait_for(lambda: not manager.plugins()["prometheus"]["fault"])
    assert endpoint.scrape().value("ibpm_fresh") == 1


@pytest.mark.parametrize("address, allowed", [
    ("127.0.0.1:9315", True), ("[::1]:65535", True), ("9315", False), (":9315", False),
    ("localhost:9315", False), ("127.0.0.1:0", False), ("127.0.0.1:65536", False),
    ("::1:9315", False), ("[127.0.0.1]:9315", False), ("[]:1", False)])
def test_the_address_is_checked(installation, folder, address, allowed):
    file = folder / "opensm.conf"
    file.write_text("event_plugin_name ibpm\n"
                    f"event_plugin_options ibpm.prometheus.listen={address}\n")
    done = installation.run(folder, "check-config", file)
    assert (done.returncode == 0) == allowed
    assert ("IPV4:PORT" in done.stdout + done.stderr) != allowed
