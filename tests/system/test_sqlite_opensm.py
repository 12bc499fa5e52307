# SPDX-License-Identifier: BSD-2-Clause
"""The sqlite plugin inside the real OpenSM."""
from feeder import query
from sim import Port


def about(port):
    return f"guid = '{port.guid}' AND port = {port.number}"


def test_ports_shows_every_cable(manager, topology):
    rows = query(manager.database, "SELECT * FROM ports")
    assert {Port.of(row): (Port(row["peer_guid"], row["peer_port"]), row["peer_name"])
            for row in rows} == {port: (link.peer, topology.name(link.peer))
                                 for port, link in topology.links.items()}
    assert {(row["width"], row["speed"]) for row in rows} == {(4, "EDR")}


def test_counts_are_visible_when_the_sweep_returns(manager, simulator, topology):
    port = topology.port("n03 HCA-1")
    simulator.set_counters(port, xmit_bytes=2**40, symbol_errors=12)
    manager.sweep()
    (totals,) = query(manager.database, f"SELECT * FROM port_totals WHERE {about(port)}")
    assert totals["symbol_errors"] == 12
    assert totals["xmit_bytes"] == manager.dump()[port]["xmit_bytes"] >= 2**40
    (rate,) = query(manager.database,
                    f"SELECT * FROM port_rates WHERE {about(port)} ORDER BY time DESC LIMIT 1")
    assert abs(rate["xmit_bytes_per_s"] * rate["seconds"] - 2**40) < 2**20
    assert query(manager.database, "SELECT node_name, counter, increase FROM port_errors") == [
        {"node_name": "n03 HCA-1", "counter": "symbol_errors", "increase": 12}]


def test_errors_while_stopped_are_counted_once(manager, simulator, topology):
    port = topology.port("n03 HCA-1")
    simulator.set_counters(port, rcv_errors=5)
    manager.sweep()
    manager.stop()
    simulator.set_counters(port, rcv_errors=7)
    manager.start()
    assert query(manager.database, f"SELECT increase FROM port_errors WHERE {about(port)}"
                 " ORDER BY time") == [{"increase": 5}, {"increase": 2}]


def test_unlinked_cable_is_down_and_has_an_event(manager, simulator, topology):
    port = topology.port("n03 HCA-1")
    simulator.unlink(port)
    (event,) = manager.sweep_until(
        lambda: query(manager.database, "SELECT * FROM events WHERE type = 'link_down'"))
    ends = {port, topology.peer(port)}
    assert {Port.of(event), Port(event["peer_guid"], event["peer_port"])} == ends
    manager.sweep()
    down = query(manager.database, "SELECT * FROM ports WHERE state = 'down' AND speed IS NULL")
    assert {Port.of(row) for row in down} == ends
