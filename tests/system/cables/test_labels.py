# SPDX-License-Identifier: BSD-2-Clause
"""Labels: which model has which, where they are shown, and where they can be typed."""
import csv
import json

import pytest

from incidents.faults import Pager
from sim import Port, Topology
from sim.dashboard import Dashboard
from sim.metrics import Endpoint

PORTS = (1, 2, 34, 40, 41, 64, 65, 80, 81, 128, 129)
NONE = {}
QM8700 = {1: "1", 2: "2", 34: "34", 40: "40"}
TWO_A_CAGE = {1: "1/1", 2: "1/2", 34: "17/2", 40: "20/2", 41: "21/1", 64: "32/2"}
MODELS = {
    0xd2f0: {("MF0;a:MQM8700/U1", 41): QM8700,
             ("Quantum Mellanox Technologies", 81): {**TWO_A_CAGE, 65: "33/1", 80: "40/2"},
             ("MF0;b:MCS8500/L01/U1", 41): NONE, ("odd", 43): NONE},
    0xd2f2: {("MF0;a:MQM9700/U1", 65): TWO_A_CAGE, ("odd", 64): NONE,
             ("split", 129): {1: "1/1/1", 2: "1/1/2", 34: "9/1/2", 40: "10/2/2", 41: "11/1/1",
                              64: "16/2/2", 65: "17/1/1", 80: "20/2/2", 81: "21/1/1",
                              128: "32/2/2"}},
    0xcb20: {("MF0;a:MSB7700/U1", 36): NONE, ("other", 65): NONE},
}


def chain(device_id):
    fabric = Topology()
    fabric.switch_device_id = device_id
    before = None
    for name, ports in MODELS[device_id]:
        switch = fabric.add(name, "switch", ports)
        for number in (number for number in PORTS if number <= ports):
            host = fabric.add(f"n{len(fabric.nodes)} HCA-1", "hca", 1)
            fabric.connect(Port(host.guid, 1), Port(switch.guid, number))
        if before:
            fabric.connect(Port(before.guid, 4), Port(switch.guid, 3))
        before = switch
    return fabric


def labels_of(manager, name):
    return {row["port"]: row["label"] for row in manager.json("dump")
            if row["node_name"] == name and row["port"] in PORTS and row["label"]}


@pytest.mark.parametrize("topology", map(chain, MODELS), ids=map(hex, MODELS))
def test_each_model_has_its_labels_and_an_unknown_one_has_none(topology, manager):
    for (name, _), labels in MODELS[topology.switch_device_id].items():
        assert labels_of(manager, name) == labels
        guid = topology.node(name).guid
        for number, label in labels.items():
            assert list(manager.dump(f"{guid}:{label}")) == [(guid, number)]
            if "/" in label:  # as ibdiagnet has it
                assert list(manager.dump(f"{guid}:1/{label}")) == [(guid, number)]
        for label in {"17/2", "9/1/2", "1/3", "17/0", "/2", "17/2/"} - set(labels.values()):
            refused = manager.try_ibpm("dump", f"{guid}:{label}")
            assert refused.returncode == 2 and f"known by the label {label};" in refused.stderr
    assert not any(row["label"] for row in manager.json("dump") if row["node_type"] == "hca")


@pytest.mark.parametrize("topology", [chain(0xcb20)], ids=["unknown models"])
def test_a_site_extends_the_table(new_manager, folder):
    file = folder / "models"
    file.write_text(
        "\ufeff# ours\r\n2C9\tCB20 36 36  'mf0;*'\r\n0x2c9 0xcb20 65 20X2 # rest inside\r\n")
    manager = new_manager(keys={"switch_models": file}).start()
    assert labels_of(manager, "MF0;a:MSB7700/U1") == {1: "1", 2: "2", 34: "34"}
    assert labels_of(manager, "other") == {1: "1/1", 2: "1/2", 34: "17/2", 40: "20/2"}

    for line, why in [("0x2c9 0xcb20 65 33x2", "the cages have more ports than the switch"),
                      ("0x2c9 0xcb20 65 twin", "CAGES must be like"),
                      ("0x2c9 65 32x2", "PORTS must be"), ("QM9700 65", "expected VENDOR DEVICE"),
                      ("0x2c9 0xcb20 65 1 'a", "the quotes around NAME are not closed"),
                      ("0x2c9 0xcb20 65 1", "over 63 ports have no cage")]:
        file.write_text(f"\n{line}\n")
        fault = f"switch_models: {file}:2: {why}"
        manager.wait_for(lambda: fault in "".join(manager.status()["faults"]), fault)
        assert fault in manager.try_ibpm("check-config", manager.options_file).stderr
    assert labels_of(manager, "other")[34] == "17/2"

    file.write_text("0x2c9 0xcb20 65 none other\n0x2c9 0xcb20 65 32x2\n")
    manager.sweep_until(lambda: not labels_of(manager, "other"))
    assert manager.sql("SELECT label FROM ports WHERE label IS NOT NULL") == []


def test_no_label_is_given_while_the_sites_file_has_never_been_read(new_manager, folder):
    manager = new_manager(keys={"switch_models": folder / "absent"}).start()
    assert labels_of(manager, "leaf") == {}
    (folder / "absent").write_text("")
    assert manager.wait_for(lambda: labels_of(manager, "leaf"))[34] == "17/2"


@pytest.fixture
def endpoint():
    with Endpoint() as reserved:
        yield reserved


def test_every_output_shows_the_label_and_takes_it(simulator, new_manager, folder, endpoint):
    pager = Pager(folder)
    manager = new_manager(keys={**pager.keys, "plugins": "qmap,sqlite,notify,prometheus",
                                "prometheus.listen": endpoint.address,
                                "alerts.settle": "10ms"}).start()
    port = simulator.topology.port("leaf", 34)
    manager.ibpm("mark", "start", "job", "leaf:17/2")
    simulator.set_counter(port, "symbol_errors", 500)
    manager.sweep()
    page = manager.wait_for(pager.pages)[0]
    assert (page["port"], page["label"], page["peer_label"]) == (34, "17/2", None)
    assert "leaf port 34 (17/2)" in page["message"]
    manager.ibpm("mute", "leaf:17/2", "--for", "1h")
    manager.ibpm("maintenance", "leaf:17/2", "--for", "1h")
    manager.ibpm("mark", "stop", "job")
    simulator.set_counter(port, "xmit_wait", 10 ** 9)
    manager.sweep()

    for text in ("leaf:17/[1-2]", "leaf:17/1,leaf:17/2"):
        assert [row["port"] for row in manager.json("dump", text)] == [33, 34]
    for words in (["dump", "leaf:17/2"], ["top", "leaf:17/2"], ["errors", "leaf:17/2"],
                  ["history", "leaf:17/2"], ["events", "leaf:17/2"], ["incidents", "leaf:17/2"],
                  ["incidents", "leaf:17/2", "--since", "1h"], ["alerts"], ["mute"],
                  ["maintenance"],
                  ["mark", "report", "job", "--by", "port"], ["path", "n1", "n14"],
                  ["congestion", "leaf:17/2"], ["job", "n1,n14"], ["cable", "leaf:17/2"],
                  ["errors", "leaf:17/2", "--db", manager.database]):
        assert "34 (17/2)" in manager.try_ibpm(*words).stdout, words
        rows = list(csv.DictReader(manager.try_ibpm(*words, "--format=csv").stdout.splitlines()))
        assert any((row["port"], row["label"]) == ("34", "17/2")
                   or (row["peer_port"], row["peer_label"]) == ("34", "17/2")
                   for row in rows), words
    assert manager.json("dump", "n14")[0]["peer_label"] == "17/2"
    assert "17/2" in manager.ibpm("db", "qmap", "dump", "ports")

    for view in ("ports", "port_history", "port_totals", "port_rates", "current_rates",
                 "port_errors",
                 "events", "incidents", "links"):
        assert manager.sql(f"SELECT DISTINCT label FROM {view} WHERE port = 34") == [
            {"label": "17/2"}], view
    for view in ("ports", "port_rates"):
        assert manager.sql(f"SELECT DISTINCT peer_label FROM {view} WHERE peer_port = 34") == [
            {"peer_label": "17/2"}]

    metrics = endpoint.scrape()
    assert metrics.value("ibpm_port_info", port=34, label="17/2") == 1
    assert metrics.value("ibpm_port_info", peer_port=34, peer_label="17/2") == 1
    assert metrics.value("ibpm_incident", kind="link_errors", label="17/2") == 1
    with Dashboard(manager.installation, manager.database, folder) as dashboard:
        (row,) = json.loads(dashboard.request("/api/ports?node=leaf:17/2").text)
        assert (row["port"], row["label"]) == (34, "17/2")


def test_stat_shows_labels_and_a_baseline_may_have_them(simulator, new_manager, folder):
    manager = new_manager(keys={"interval": "100ms"}).start()
    assert manager.json("stat", "-c", "1", "--by", "port", "leaf:17/2")[0]["label"] == "17/2"
    fabric, file = simulator.topology, folder / "plan.csv"
    file.write_text("guid,port,peer_guid,peer_port\n"
                    f"{fabric.node('leaf').guid},17/2,{fabric.node('n14 HCA-1').guid},1\n"
                    f"{fabric.node('leaf').guid},1/1,{fabric.node('spine').guid},1/32/1\n")
    (moved,) = (row for row in manager.json("links", "--baseline", file) if row["problem"] != "new")
    assert (moved["problem"], moved["label"], moved["peer_label"], moved["detail"]) == (
        "moved", "1/1", "32/1", "leaf port 1 (1/1) now leads to spine port 64 (32/2)")
