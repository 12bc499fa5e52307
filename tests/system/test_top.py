# SPDX-License-Identifier: BSD-2-Clause
"""ibpm top, as a report and on a terminal."""
import os
import select

import pytest

from sim import Port, fat_tree
from sim.installation import SANITIZER_ENVIRONMENT
from sim.process import PATIENCE, spawn

HOSTILE = "=evil,\x1b]0;title\x07%s%n"


@pytest.fixture
def topology():
    fabric = fat_tree()
    host = fabric.add(HOSTILE, "hca", 1)
    fabric.connect(fabric.free_port(host), fabric.free_port(fabric.node("leaf02")))
    return fabric


@pytest.fixture
def manager(new_manager):
    return new_manager(keys={"plugins": "none"}).start()


def test_each_order_puts_its_port_first(simulator, manager):
    busy, waiting, faulty = (simulator.topology.port(f"n0{n} HCA-1") for n in (2, 3, 4))
    simulator.set_counter(busy, "xmit_bytes", 4 * 10 ** 8)
    simulator.set_counter(waiting, "xmit_wait", 10 ** 6)
    simulator.set_counter(faulty, "rcv_errors", 5)
    manager.sweep()
    for order, port in dict(traffic=busy, utilisation=busy, wait=waiting, errors=faulty).items():
        assert [Port.of(row) for row in manager.json("top", "--sort", order, "-n", "1")] == [port]
    assert {Port.of(row) for row in manager.json("top", "--filter", "N03")} == {
        waiting, simulator.topology.peer(waiting)}
    table = manager.ibpm("top").splitlines()
    assert len(table) == 21 and "n02 HCA-1" in table[1]
    manager.sweep()
    assert not any(row["errors"] for row in manager.json("top"))


def test_the_live_view_follows_keys_and_sweeps(simulator, manager):
    terminal, its_end = os.openpty()
    shown = bytearray()

    def expect(text):
        start = len(shown)
        while text not in shown[start:]:
            assert select.select([terminal], [], [], PATIENCE)[0], f"no {text} in {shown}"
            shown.extend(os.read(terminal, 65536))

    environment = {**SANITIZER_ENVIRONMENT, "TERM": "vt100", "COLUMNS": "120", "LINES": "10"}
    with spawn([manager.installation.command, "top", "--run-dir", manager.run_dir],
               env=environment, stdin=its_end, stdout=its_end) as top:
        try:
            expect(b"ports by traffic")
            os.write(terminal, b"e")
            simulator.set_counter(simulator.topology.port("n07 HCA-1"), "rcv_errors", 777)
            manager.sweep()
            expect(b"777")
            os.write(terminal, b"/evil\n")
            expect(b"title?%s%n")
            manager.ibpm("pause")
            expect(b"PAUSED")
            os.write(terminal, b"q")
            assert top.wait(PATIENCE) == 0
            assert b"\x1b]" not in shown
        finally:
            top.kill()
            os.close(terminal)
            os.close(its_end)
