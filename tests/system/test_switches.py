# SPDX-License-Identifier: BSD-2-Clause
"""The plugin on switches with a tick, FEC, withheld speeds and a port 0."""
import pytest

from sim import Installation, Port, fat_tree
from sim.replay import Replay

KEY = "0x1122334455667788"


@pytest.fixture
def smps(compile_c):
    return compile_c("interpose/smps.c", "smps.so", "-libumad")


def answer_with(manager, lid, *replies):
    """Each reply is a class, an attribute, a port and the data."""
    record = manager.folder / "replies"
    record.write_text("".join(f"#reply {lid} {kind} {attribute:#x} {port} answered 0 {data}\n"
                              for kind, attribute, port, data in replies))
    Replay(record, manager.folder).attach(manager)


def test_speeds_that_opensm_was_not_told_are_asked_for_with_its_key(new_manager, smps):
    manager = new_manager(options={"m_key": KEY}, preloads=[smps],
                          environment={"WITHHOLD": "1", "M_KEY": KEY}).start()
    # OpenSM's first sweep Sets each port, and those replies have the speed.
    manager.change_subnet(lambda: manager.console("resweep heavy"))
    manager.sweep()
    manager.wait_for(lambda: {row["speed"] for row in manager.dump().values()} == {"EDR"})
    assert manager.sql("SELECT * FROM port_history WHERE speed != 'EDR'") == []
    assert manager.events("link_changed") == []


def test_the_tick_is_stored_and_the_past_agrees_with_the_present(simulator, new_manager):
    def waits(*words):
        return {Port.of(row): (row["wait_share"] / row["xmit_wait_per_s"] * 12.5e9,
                               row["wait_estimated"])
                for row in manager.json("congestion", "--min-wait", "1e-9", *words)}

    told, untold = (simulator.topology.port(name) for name in ("leaf01", "leaf02"))
    manager = new_manager()
    answer_with(manager, simulator.lid(told), ("pma", 0x10, 1, "000107"))
    manager.start()
    for port in (told, untold):
        simulator.set_counter(port, "xmit_wait", 1000)
    manager.sweep()
    expected = {told: (pytest.approx(8, rel=0.01), False),
                untold: (pytest.approx(32 * 4, rel=0.01), True)}
    assert waits() == expected and waits("--since", "1h") == expected
    assert [manager.dump()[port]["tick"] for port in (told, untold)] == [8, None]
    assert manager.sql("SELECT node_name, port, tick FROM port_ticks") == [
        {"node_name": "leaf01", "port": 1, "tick": 8}]


def quantum_at_edr():
    topology = fat_tree()
    topology.switch_device_id = 0xd2f0
    return topology


@pytest.mark.parametrize("topology", [quantum_at_edr()], ids=["quantum"])
def test_without_a_tick_the_chip_is_known_by_its_model(simulator, manager):
    simulator.set_counter(simulator.topology.port("leaf01"), "xmit_wait", 1000)
    manager.sweep()
    for words in ((), ("--since", "1h")):
        (row,) = manager.json("congestion", "--min-wait", "1e-9", *words)
        assert row["wait_share"] / row["xmit_wait_per_s"] * 12.5e9 == pytest.approx(8, rel=0.01)
        assert row["wait_estimated"]


def test_fec_is_read_in_the_layout_of_each_ports_mode(simulator, new_manager):
    leaf = simulator.topology.node("leaf01")
    counters = "00" * 44 + "00000002" * 12 + "00000001" * 12 + "000000640000000500000190"
    manager = new_manager()
    answer_with(manager, simulator.lid(Port(leaf.guid, 1)), ("pma", 0x01, 0, "0101530000000012"),
                *(("pma", 0x1f, number, counters) for number in range(1, 7)),
                *(("smp", 0x33, number, f"00000001{mode:04x}")
                  for number, mode in enumerate([2, 1, 14, 0, 0, 0], 1)))
    manager.start()

    def blocks():
        rows = manager.dump(leaf.guid)
        return [(rows[port]["fec_corrected_blocks"], rows[port]["fec_uncorrectable_blocks"])
                for port in sorted(rows)[:4]]

    manager.sweep_until(lambda: blocks() == [(100, 5), (24, 12), (None, None), (None, None)])


def test_port_0_is_offered_and_a_released_command_is_not_upset(simulator, new_manager):
    port0 = simulator.topology.port("leaf01", 0)
    manager = new_manager().start()
    assert manager.dump().keys() == simulator.topology.links.keys()
    assert "switch_port0" in manager.try_ibpm("dump", "leaf01:0").stderr

    manager.keys["switch_port0"] = "on"
    manager.write_options()
    manager.ibpm("reload")
    simulator.set_counter(port0, "vl15_dropped", 9)
    manager.sweep()
    (row,) = manager.dump("leaf01:0").values()
    assert (Port.of(row), row["vl15_dropped"], row["stale"]) == (port0, 9, False)
    assert [port.number for port in manager.dump("leaf01")] == list(range(7))
    assert len(manager.dump()) == len(simulator.topology.links) + 4
    assert manager.status()["ports"] == len(simulator.topology.links)

    manager.installation = manager.installation.with_command_of(Installation.of_release("0.1.0"))
    assert manager.dump().keys() == simulator.topology.links.keys()
