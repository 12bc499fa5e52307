# SPDX-License-Identifier: BSD-2-Clause
"""Alerts name the right port and no other."""
import pytest

from sim import Port, fat_tree


@pytest.fixture
def port(simulator):
    return simulator.topology.port("leaf01", 2)


def raised(manager):
    return [(Port.of(row), row["counter"]) for row in manager.json("alerts")]


def announced(manager):
    return [event["message"].split(":")[0] for event in manager.events("alert")]


@pytest.mark.parametrize("topology, counter, bearable", [
    (fat_tree(), "symbol_errors", 72), (fat_tree(speed="HDR"), "symbol_errors", 1),
    (fat_tree(speed="QDR"), "rcv_errors", 23), (fat_tree(), "link_recoveries", 4),
    (fat_tree(), "xmit_discards", 60), (fat_tree(), "link_integrity_errors", 0)])
def test_one_rise_past_the_limit_raises_one_alert(simulator, manager, port, counter, bearable):
    simulator.set_counter(port, counter, bearable)
    manager.sweep()
    assert raised(manager) == []
    for more in (1, 2):
        simulator.set_counter(port, counter, bearable + more)
        manager.sweep()
    assert raised(manager) == [(port, counter)]
    (event,) = manager.sql("SELECT * FROM events WHERE type = 'alert'")
    assert Port.of(event) == port and event["severity"] == "warning"
    assert '"leaf01"' in event["message"] and '"n02 HCA-1"' in event["message"]
    assert any(event["message"] in line for line in manager.ibpm_log())


def test_a_first_reading_raises_nothing(simulator, new_manager, port):
    simulator.set_counters(port, symbol_errors=40000, link_integrity_errors=5)
    manager = new_manager().start()
    manager.sweep()
    assert raised(manager) == announced(manager) == []


def test_a_long_wait_raises_an_alert_and_a_short_one_does_not(simulator, manager, port):
    simulator.set_counter(port, "xmit_wait", 3 * 10 ** 9)
    simulator.set_counter(simulator.topology.port("leaf01", 3), "xmit_wait", 10 ** 8)
    manager.sweep()
    assert raised(manager) == [(port, "xmit_wait")]
    assert "about 51 %" in manager.json("alerts")[0]["message"]


def test_flapping_needs_rises_at_both_ends(simulator, manager, port):
    rebooting = simulator.topology.port("leaf01", 3)
    for flaps in (1, 2, 3):
        assert raised(manager) == []
        for end in (port, simulator.topology.peer(port), rebooting):
            simulator.set_counter(end, "link_downed", flaps)
        manager.sweep()
    assert raised(manager) == [(port, "link_downed")]


def test_an_alert_is_cleared_after_the_quiet_period(simulator, new_manager, port):
    manager = new_manager(keys={"alerts.quiet": "500ms"}).start()
    simulator.set_counter(port, "buffer_overruns", 1)
    manager.sweep_until(lambda: announced(manager) == ["raised", "cleared"])
    first, second = manager.events("alert")
    assert second["time"] - first["time"] > 0.4 and raised(manager) == []


def test_a_sites_thresholds_replace_the_rules(simulator, new_manager, port, folder):
    file = folder / "error_thresholds"
    file.write_bytes(b"\xef\xbb\xbf# ours\r\nSymbolErrorCounter = 1000\r\nTypo=1\r\n"
                     b"VL15Dropped=2 # few\r\n")
    manager = new_manager(keys={"alerts.thresholds": file}).start()
    simulator.set_counters(port, symbol_errors=1000, vl15_dropped=3)
    manager.sweep()
    assert raised(manager) == [(port, "vl15_dropped")]
    assert f'{file}:3: "Typo" is no error counter' in manager.ibpm("status")

    file.write_text("symbol_errors=5\n")
    simulator.set_counter(port, "symbol_errors", 1001)
    manager.sweep()
    assert (port, "symbol_errors") in raised(manager) and "Typo" not in manager.ibpm("status")


def test_a_mute_survives_a_restart_and_ends_when_told(simulator, manager, port):
    manager.ibpm("mute", "leaf01:2", "--for", "2d")
    manager.kill()
    (mute,) = manager.start().json("mute")
    assert Port.of(mute) == port
    assert mute["until"] - manager.status()["last_sweep"]["time"] == pytest.approx(172800, abs=600)

    simulator.set_counter(port, "symbol_errors", 500)
    manager.sweep()
    assert announced(manager) == [] and manager.json("alerts")[0]["muted"] is True
    assert manager.dump()[port]["symbol_errors"] == 500

    manager.ibpm("unmute", "leaf01:2")
    simulator.set_counter(port, "symbol_errors", 501)
    manager.sweep()
    assert announced(manager) == ["raised"] and manager.json("mute") == []


def test_tables_have_headings_and_csv_has_field_names(simulator, manager, port):
    def heading(*words):
        return manager.ibpm(*words).splitlines()[0]

    manager.ibpm("mute", "leaf01:2", "--for", "2d")
    simulator.set_counter(port, "symbol_errors", 500)
    manager.sweep()
    assert heading("alerts").split() == [
        "GUID", "PORT", "NODE", "PEER", "PORT", "COUNTER", "SINCE", "MUTED", "MESSAGE"]
    assert heading("mute").split() == ["GUID", "PORT", "NODE", "UNTIL"]
    assert heading("alerts", "--format", "csv") == (
        "guid,port,node_name,peer_name,peer_port,counter,since,muted,message,peer_guid,label,"
        "peer_label")


def test_a_mute_runs_out(manager):
    manager.ibpm("mute", "n01", "--for", "1s")
    assert (manager.state_dir / "mutes").read_text().count("0x") == 1
    manager.wait_for(lambda: manager.json("mute") == [])


@pytest.mark.parametrize("words", [["n01"], ["--for", "1d"], ["nobody", "--for", "1d"]])
def test_a_mute_needs_a_port_and_an_end(manager, words):
    assert manager.try_ibpm("mute", *words).returncode == 2


@pytest.mark.parametrize("topology", [fat_tree(leaves=4, hosts_per_leaf=16)], ids=["144-ports"])
def test_a_flood_is_bounded_and_counted(simulator, manager):
    for port in simulator.topology.links:
        simulator.set_counter(port, "symbol_errors", 500)
    manager.sweep()
    assert len(raised(manager)) == 144
    events = manager.sql("SELECT * FROM events WHERE type = 'alert' ORDER BY id")
    assert len(events) == 51 and events[-1]["message"].startswith("94 more alerts")
