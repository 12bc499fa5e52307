# SPDX-License-Identifier: BSD-2-Clause
"""A bulk walk through the real snmpd, with the real OpenSM on a simulated fabric."""
from collections.abc import Iterator

from bench import BRING_UP_SECONDS, Figure, Run, large_topology, median_ms
from sim import HarnessError, Simulator, SubnetManager
from sim.snmp import ROOT, Snmpd, free_udp_address

XMIT_BYTES = f"{ROOT}.1.4.1.1"
LAST_COUNTER_OF_IBSIM = f"{ROOT}.1.4.1.21"


def _measure(snmpd: Snmpd, ports: int) -> Iterator[Figure]:
    def walk() -> None:
        if (rows := len(snmpd.walk(XMIT_BYTES))) != ports:
            raise HarnessError(f"the walk gave {rows} of {ports} ports")

    yield Figure(f"bulk walk of one column, {ports} ports", median_ms(walk, 3) / 1000, "s", 10)
    yield Figure("snmpgetnext past four columns that no port has",
                 median_ms(lambda: snmpd.ask("snmpgetnext", f"{LAST_COUNTER_OF_IBSIM}.256")), "ms")


def bulk_walk(run: Run) -> Iterator[Figure]:
    """snmpbulkwalk of one column, on the largest of $IBPM_TOPOLOGIES or on 25,704 ports"""
    snmpd = Snmpd(run.folder / "snmpd")
    snmpd.address = free_udp_address()
    snmpd.start()
    try:
        with (Simulator(large_topology(run), run.folder / "sim") as simulator,
              SubnetManager(simulator, run.folder / "sm", installation=run.installation,
                            keys={"plugins": "snmp", "snmp.agentx": snmpd.agentx}) as manager):
            manager.start(wait=False).wait_until_swept(BRING_UP_SECONDS)
            yield from _measure(snmpd, len(simulator.topology.links))
    finally:
        snmpd.stop()
