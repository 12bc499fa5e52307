# SPDX-License-Identifier: BSD-2-Clause
"""Scripted modules and PHYs, through the real OpenSM, to the command, SQL and Prometheus."""
import json
import random
import subprocess

import pytest
from pytest import approx

from sim import Port
from sim.metrics import Endpoint
from sim.process import find_program

from .registers import (ACTIVE, BAD_PARAMETER, BUSY, NO_CLASS, NO_REGISTER, PDDR, PPCNT, UNPLUGGED,
                        Registers, drop, module, optics, page, phy, words)

MICROWATT_LIMITS, DBM_LIMITS = (3162, 100, 3162, 200), (5, -10, 5, -7)
ON = {"diagnostics": "on", "diagnostics.interval": "1s"}


class Site:
    """A manager whose diagnostics are off until its devices have been scripted."""

    def __init__(self, manager, registers):
        self.manager, self.registers = manager, registers
        self.lids = {row["node_name"].split()[0]: row["lid"] for row in manager.json("dump")}

    def host(self, number, **how):
        self.registers.add_node(self.lids[f"n{number}"], **how)
        return self.lids[f"n{number}"]

    def turn_on(self):
        self.manager.keys.update(ON)
        self.manager.write_options()
        self.manager.ibpm("reload")

    def end(self, name, **wanted):
        """Waits until the port has been tried, and has those fields."""
        def row():
            found = self.manager.json("cable", name)[0]
            return found if found["diagnostics"] and wanted.items() <= found.items() else None

        return self.manager.wait_for(row, f"{name} with {wanted}")

    def wait_until_stored(self, name, serial):
        self.manager.wait_for(lambda: self.manager.sql(
            "SELECT 1 FROM port_modules WHERE node_name = ? AND serial_number = ?"
            " AND until IS NULL", f"{name} HCA-1", serial), serial)


@pytest.fixture
def endpoint():
    with Endpoint() as reserved:
        yield reserved


@pytest.fixture
def library(compile_c):
    return compile_c("interpose/registers.c", "registers.so", "-libumad")


@pytest.fixture
def site(new_manager, folder, library, endpoint):
    registers = Registers(folder / "registers")
    manager = new_manager(keys={"plugins": "qmap,sqlite,prometheus", "alerts.settle": "10ms",
                                "prometheus.listen": endpoint.address})
    registers.attach(manager, library)
    return Site(manager.start(), registers)


def pick(row, *fields):
    return tuple(row[field] for field in fields)


def test_every_field_has_its_byte_order_sign_and_scale(site, endpoint):
    script, host = site.registers, site.host
    script.set_module(host(1), 1, optics(
        "MT2233FT01234567", (1000, 2000, 0x0102, 500), (1259, 1000, 1000, 3000), MICROWATT_LIMITS,
        {76: b"\x2a\x80"}), optics("MT2233FT01234567", (0, 3, -6, -3), (1, 0, 0, 4), DBM_LIMITS))
    script.set_phy(host(1), 1,
                   phy(0x0100000, 2 ** 50, raw=(2 ** 32, 2 ** 8, 0, 0, 0, 0, 0, 2 ** 33),
                       effective=0x010203, symbol=0x0100))
    script.set_drop(host(1), 1, drop(25, 20, blame=1))
    script.set_module(host(2), 1, optics("DBM", (-6, 2, 0, 1), (-1, 0, 1, 2), DBM_LIMITS,
                                         {76: b"\xfa\x80"}))
    script.set_drop(host(2), 1, drop(61))
    lengths = {3: (8, 0x0f, 1.5), 4: (6, 0x43, 3), 5: (7, 0x83, 30), 6: (10, 0xc2, 200),
               7: (0, 0x83, 131), 8: (1, 0, None)}
    for number, (form, code, _) in lengths.items():
        script.set_module(host(number), 1, module(f"CU{number}", form=form, length=code))
    script.set_module(host(9), 1, module("", UNPLUGGED))
    script.set_module(host(10), 1, module("AOC", ACTIVE, form=0, technology=0x04, more={
        80: words(-2, -1, -40, -40), 112: words(1, 1, 1, 1), 136: words(4, -14), 158: b"\x08",
        76: words(30 * 256)}))
    script.set_phy(host(11), 1, page({0: phy(1000, 10 ** 12, symbol=2)[:32]}))
    script.set_phy(host(12), 1, page({0: phy(1000, 10 ** 12)[:32], 98: b"\x06\x02",
                                      102: b"\x09\xf3"}))
    script.set_module(host(13), 1, *(
        optics("DEAD" + "\xff" * 12, [0] * 4, [0] * 4, limits, {112: bytes(8)})
        for limits in (MICROWATT_LIMITS, DBM_LIMITS)))
    script.set_lanes(host(13), 1, (0, 1, 2, 3))
    assert script.asked() == []
    site.turn_on()

    first = site.end("n1")
    assert pick(first, "vendor", "part_number", "serial_number", "revision", "module", "length_m",
                "temperature_c") == ("NVIDIA", "MCP4Y10-N001", "MT2233FT01234567", "A3", "optical",
                                     None, 42.5)
    assert pick(first, "rx_power_dbm", "rx_lanes_dbm", "tx_power_dbm", "tx_lanes_dbm") == (
        -5.88, "0 3.01 -5.88 -3.01", 0, "1 0 0 4.77")
    assert pick(first, "drop_reason", "drop_code") == ("module_too_hot", 25)
    assert pick(site.end("n2"), "temperature_c", "rx_power_dbm", "tx_lanes_dbm", "drop_reason",
                "drop_code", "raw_ber") == (-5.5, -6, "-1 0 1 2", "other", 61, None)
    for number, (_, _, metres) in lengths.items():
        assert pick(site.end(f"n{number}"), "module", "length_m", "temperature_c",
                    "rx_power_dbm") == ("copper", metres, None, None)
    assert pick(site.end("n9"), "module", "vendor", "serial_number") == ("unplugged", None, None)
    assert pick(site.end("n10"), "rx_power_dbm", "tx_power_dbm", "temperature_c") == (-2, None,
                                                                                      None)

    assert pick(site.end("n13"), "serial_number", "rx_power_dbm", "tx_power_dbm") == (
        "DEAD", -40, -40)

    # The same counts again make no rate, so the first readings are looked up in history.
    def rates(name):
        return site.manager.wait_for(lambda: site.manager.sql(
            "SELECT raw_ber, effective_ber, symbol_ber, ber_seconds FROM port_diagnostics"
            " WHERE node_name = ? AND ber_seconds ORDER BY time", f"{name} HCA-1"))

    assert rates("n1") == [{"raw_ber": approx((3 * 2 ** 32 + 256) / 2 ** 50, rel=1e-12, abs=0),
                            "effective_ber": approx(66051 / 2 ** 50, rel=1e-12, abs=0),
                            "symbol_ber": approx(256 / 2 ** 50, rel=1e-12, abs=0),
                            "ber_seconds": 1049}]
    assert pick(rates("n11")[0], "raw_ber", "effective_ber", "symbol_ber") == (None, None, 2e-12)
    assert pick(rates("n12")[0], "raw_ber", "effective_ber") == (2e-6, 3e-9)
    for count, data in enumerate([phy(5000, 3 * 10 ** 12, raw=(6000,), symbol=2),
                                  phy(2000, 10 ** 12, raw=(50,), effective=1)], 2):  # then cleared
        script.set_phy(site.lids["n11"], 1, data)
        site.manager.wait_for(lambda: len(rates("n11")) == count)
    assert [tuple(row.values()) for row in rates("n11")[1:]] == [(3e-9, 0, 0, 4),
                                                                 (5e-11, 1e-12, 0, 2)]
    stored = site.manager.json("cable", "n1", "--db", site.manager.database)[0]
    same = ("serial_number", "temperature_c", "rx_power_dbm", "tx_power_dbm", "drop_code", "module")
    assert pick(stored, *same) == pick(first, *same)

    guid = site.manager.json("dump", "n1")[0]["port_guid"]
    metrics = endpoint.scrape("groups=diagnostics")
    assert metrics.value("ibpm_module_info", guid=guid, serial_number="MT2233FT01234567") == 1
    assert [metrics.value(f"ibpm_{name}", guid=guid) for name in (
        "module_temperature_celsius", "module_rx_power_dbm", "module_length_meters",
        "port_last_drop_reason")] == [42.5, -5.88, None, 25]
    assert subprocess.run([find_program("promtool"), "check", "metrics"], text=True,
                          input=endpoint.get("/metrics?groups=diagnostics")).returncode == 0

    for _, mad in script.asked():
        assert mad[1:4] == b"\x0a\x01\x01" and not any(mad[24:37] + mad[44:])
        assert mad[22:24] != words(PPCNT) or mad[40] == 0  # 0x80 would clear
    assert site.lids["Mellanox"] not in {lid for lid, _ in script.asked()}


def test_a_switchs_ports_and_lanes_are_found_by_its_own_maps(site):
    script, leaf, spine = site.registers, site.lids["leaf"], site.lids["spine"]
    shared = (
        optics("TWIN", (1000, 1000, 1000, 1000, 500, 0, 500, 500), [1000] * 8, MICROWATT_LIMITS),
        optics("TWIN", [0] * 8, [0] * 8, DBM_LIMITS))
    script.add_node(leaf)
    for local, number in ((66, 33), (68, 34), (34, 21)):
        script.map_port(leaf, local, number)
    script.set_module(leaf, 66, *shared)
    script.set_lanes(leaf, 66, (0, 1, 2, 3))
    script.set_module(leaf, 68, *shared)
    script.set_lanes(leaf, 68, (4, 5, 6, 7), rx=(7, 6, 5, 4))
    script.set_module(leaf, 34, module("OF-21"))
    script.add_node(spine, otherwise=NO_REGISTER)
    script.set_module(spine, 64, *shared, by_number=True)
    site.turn_on()

    fields = ("serial_number", "rx_power_dbm", "rx_lanes_dbm")
    assert pick(site.end("leaf:17/1"), *fields) == ("TWIN", 0, "0 0 0 0")
    assert pick(site.end("leaf:17/2"), *fields) == ("TWIN", -40, "-3.01 -3.01 -40 -3.01")
    assert site.end("leaf:21")["serial_number"] == "OF-21"
    assert site.end("leaf:22")["serial_number"] is None
    assert pick(site.end("spine:64"), *fields) == ("TWIN", -40, "0 0 0 0 -3.01 -40 -3.01 -3.01")
    assert ("Look first at leaf port 34 (17/2): it receives -40.0 dBm, below its module's limit of "
            "-10.0 dBm") in site.manager.ibpm("cable", "n14")
    assert site.manager.events("cable_replaced") == []


def test_short_busy_and_garbage_replies_give_no_value(site):
    script, host, chance = site.registers, site.host, random.Random(1)
    good = module("GOOD"), phy(1000, 10 ** 12, raw=(5,)), drop(23)

    def reply(number, pages, **how):
        for write, data in zip((script.set_module, script.set_phy, script.set_drop), pages):
            write(host(number), 1, data, **how)

    reply(1, good, length=255)
    reply(2, good, length=24)
    reply(3, good, status=BUSY)
    reply(4, [b"\xff" * 212] * 3)
    reply(5, [bytes(byte | 0x84 for byte in chance.randbytes(212))] * 3)
    reply(6, [module("SN\x1b[2J"), phy(1000, 100, raw=(101,), effective=101, symbol=101)])
    script.set_module(host(7), 1, module("ONE"), module("OTHER"))
    for head in (bytes([0, 1, 0, 0, units, 0, 0, 3]) for units in (0, 0x20)):
        script.answer(host(8), PDDR, head, bytes([0, 2]) + head[2:] + good[0])  # of another port
    script.set_module(host(9), 1, optics("HOT", (1000, 900), (300, 400), (0, 0, 0, 0),
                                         {76: b"\x7f\xff"}))
    host(10, abilities=bytes(4))
    host(11, status=NO_CLASS)
    reply(13, good)
    site.turn_on()

    values = ("serial_number", "temperature_c", "rx_power_dbm", "tx_power_dbm", "raw_ber",
              "effective_ber", "symbol_ber", "drop_code")
    for number in range(1, 9):
        assert pick(site.end(f"n{number}"), *values) == (None,) * 8, number
    assert pick(site.end("n9"), *values[:4]) == ("HOT", None, None, None)
    assert [site.end(f"n{number}")["diagnostics"] for number in (1, 3, 4, 10, 11, 12)] == [
        *["bad_answer"] * 3, "unsupported", "unsupported", "no_answer"]
    site.end("n13", serial_number="GOOD", drop_reason="unplugged")

    # The module last: a visit that got garbage only for it would be a reading without one.
    for write in (script.set_drop, script.set_phy, script.set_module):
        write(host(13), 1, b"\xff" * 212)
    assert site.end("n13", diagnostics="bad_answer")["serial_number"] == "GOOD"
    reply(13, good)
    site.end("n13", diagnostics="read")
    script.set_module(host(13), 1, good[0], status=BAD_PARAMETER)
    site.end("n13", serial_number=None, drop_reason="unplugged")
    assert site.manager.events("cable_replaced") == []
    asked = [lid for lid, _ in script.asked()]
    assert [asked.count(site.lids[f"n{number}"]) for number in (10, 11, 12)] == [1, 1, 2]


def test_errors_follow_the_serial_number(simulator, site):
    manager, script = site.manager, site.registers

    def plug(serials):
        for number, serial in serials.items():
            script.set_module(site.lids[f"n{number}"], 1, module(serial))
        for number, serial in serials.items():
            site.wait_until_stored(f"n{number}", serial)

    def err(*ends):
        for end in ends:
            simulator.raise_counter(simulator.topology.port(*end), "symbol_errors", 50)
        manager.sweep()
        now = manager.sql("SELECT max(time) AS time FROM sweeps")[0]["time"]
        manager.wait_for(lambda: not manager.sql(
            "SELECT 1 FROM port_modules WHERE until IS NULL AND last_seen < ?", now))

    def verdict(name):
        return [pick(row, "look_first", "fault") for row in manager.json("cable", name)]

    for number in range(1, 5):
        site.host(number)
    site.turn_on()
    plug({1: "BAD", 2: "GOOD", 3: "FIRST", 4: "FINE"})
    err(("leaf", 21), ("leaf", 23))
    plug({1: "GOOD", 2: "BAD", 3: "SECOND"})
    err(("leaf", 22), ("leaf", 23))

    assert verdict("n2") == [(True, "moved_with_cable"), (False, "moved_with_cable")]
    assert "the fault moved with BAD, so replace that. Its link had 50 errors in" in manager.ibpm(
        "cable", "n2")
    assert verdict("n3") == [(False, "stayed_with_port"), (True, "stayed_with_port")]
    assert ("Look first at leaf port 23 (12/1): the fault stayed when SECOND replaced FIRST"
            in manager.ibpm("cable", "n3"))
    assert "With BAD the link had 50 errors" in manager.json("cable", "n1")[0]["reason"]
    assert verdict("n1")[1][0] is False and verdict("n4") == [(False, None)] * 2

    # Neither reseating nor a restart is a replacement, but one in the manager's absence is.
    script.set_module(site.lids["n4"], 1, module("", UNPLUGGED))
    site.end("n4", module="unplugged")
    plug({4: "FINE"})
    site.end("n4", module="copper")
    manager.stop()
    script.set_module(site.lids["n3"], 1, module("THIRD"))
    manager.start()
    manager.wait_for(lambda: len(manager.json("events", "--type", "cable_replaced")) == 4)
    site.end("n4", module="copper")
    assert sorted(row["message"].split(": ")[1]
                  for row in manager.json("events", "--type", "cable_replaced")) == [
        f"serial number {new}, was {old}" for new, old in (
            ("BAD", "GOOD"), ("GOOD", "BAD"), ("SECOND", "FIRST"), ("THIRD", "SECOND"))]


def test_an_incident_has_its_link_read_out_of_turn(simulator, site):
    for number in range(1, 15):
        site.registers.set_module(site.host(number), 1, module(f"SN{number}"))
    site.manager.keys["diagnostics"] = "on"
    site.manager.write_options()
    site.manager.ibpm("reload")
    simulator.set_counter(simulator.topology.port("n7 HCA-1"), "symbol_errors", 500)
    site.manager.sweep()
    assert site.end("n7")["serial_number"] == "SN7"
    assert len({lid for lid, _ in site.registers.asked()}) <= 4  # both ends, and a turn or two


def test_a_node_that_fell_silent_is_asked_again_when_its_link_returns(simulator, site):
    script, lid, port = site.registers, site.host(5), simulator.topology.port("n5 HCA-1")

    def asked():
        return sum(each == lid for each, _ in script.asked())

    script.set_module(lid, 1, module("OLD"))
    site.turn_on()
    site.end("n5", serial_number="OLD")
    for file in script.folder.glob(f"{lid}-*"):
        file.unlink()
    site.end("n5", diagnostics="no_answer")
    before = asked()
    site.manager.wait_for(lambda: asked() >= before + 2)  # its second chance, with one retry
    site.manager.change_subnet(lambda: simulator.unlink(port))
    script.set_module(site.host(5), 1, module("NEW"))
    site.manager.change_subnet(lambda: simulator.relink(port))
    site.manager.sweep()
    site.end("n5", serial_number="NEW")


def test_the_first_format_of_saved_serial_numbers_is_read(site):
    port = site.manager.topology.port("n1 HCA-1")
    (site.manager.state_dir / "modules").write_text(f"# a comment\n{port.guid} 1 OLD # 7\n")
    site.registers.set_module(site.host(1), 1, module("=NEW<b>"))
    site.turn_on()
    (event,) = site.manager.wait_for(lambda: site.manager.events("cable_replaced"))
    assert Port.of(event) == port and event["message"].endswith("=NEW<b>, was OLD # 7")
    assert ",\"'=NEW<b>\"," in site.manager.ibpm("cable", "n1", "--format", "csv")


def test_ibpmd_reads_them_too(opensm, new_daemon, folder, library):
    registers = Registers(folder / "registers")
    registers.add_node("any")
    registers.set_module("any", 1, module("BY-IBPMD"))
    daemon = new_daemon(**ON)
    registers.attach(daemon, library)
    daemon.start()
    daemon.wait_for(lambda: json.loads(daemon.ibpm("cable", "n5", "--format", "json"))[0][
        "serial_number"] == "BY-IBPMD")


def test_on_plain_ibsim_sweeps_go_on_and_nothing_is_claimed(new_manager):
    manager = new_manager(keys={**ON, "interval": "200ms"}).start()
    row = manager.wait_for(lambda: next((row for row in manager.json("cable", "n1")
                                         if row["diagnostics"]), None))
    assert pick(row, "diagnostics", "serial_number") == ("bad_answer", None)  # ibsim echoes
    manager.sweep()
    assert (manager.status()["faults"], manager.status()["last_sweep"]["ports_missed"]) == ([], 0)
