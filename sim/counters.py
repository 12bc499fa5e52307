# SPDX-License-Identifier: BSD-2-Clause
"""What ibsim and OpenSM's console call ibpm's counters."""
from typing import NamedTuple


class Counter(NamedTuple):
    field: str  # in ibsim's PerformanceSet
    column: str  # in the console's `perfmgr dump_counters mach`
    bits: int
    scale: int = 1  # ibpm's units in one count on the wire


TRAFFIC = {
    "xmit_bytes": Counter("PortXmitData", "xmit_data", 64, 4),
    "rcv_bytes": Counter("PortRcvData", "rcv_data", 64, 4),
    "xmit_packets": Counter("PortXmitPkts", "xmit_pkts", 64),
    "rcv_packets": Counter("PortRcvPkts", "rcv_pkts", 64),
    "unicast_xmit_packets": Counter("PortUnicastXmitPkts", "unicast_xmit_pkts", 64),
    "unicast_rcv_packets": Counter("PortUnicastRcvPkts", "unicast_rcv_pkts", 64),
    "multicast_xmit_packets": Counter("PortMultiCastXmitPkts", "multicast_xmit_pkts", 64),
    "multicast_rcv_packets": Counter("PortMultiCastRcvPkts", "multicast_rcv_pkts", 64),
}
ERRORS = {
    "symbol_errors": Counter("SymbolErrorCounter", "symbol_err_cnt", 16),
    "link_recoveries": Counter("LinkErrorRecoveryCounter", "link_err_recover", 8),
    "link_downed": Counter("LinkDownedCounter", "link_downed", 8),
    "rcv_errors": Counter("PortRcvErrors", "rcv_err", 16),
    "rcv_remote_physical_errors": Counter("PortRcvRemotePhysicalErrors", "rcv_rem_phys_err", 16),
    "rcv_switch_relay_errors": Counter("PortRcvSwitchRelayErrors", "rcv_switch_relay_err", 16),
    "xmit_discards": Counter("PortXmitDiscards", "xmit_discards", 16),
    "xmit_constraint_errors": Counter("PortXmitConstraintErrors", "xmit_constraint_err", 8),
    "rcv_constraint_errors": Counter("PortRcvConstraintErrors", "rcv_constraint_err", 8),
    "link_integrity_errors": Counter("LocalLinkIntegrityErrors", "link_int_err", 4),
    "buffer_overruns": Counter("ExcessiveBufferOverrunErrors", "buf_overrun_err", 4),
    "vl15_dropped": Counter("VL15Dropped", "vl15_dropped", 16),
}
# All that ibsim has. It lacks qp1_dropped and the FEC counters.
COUNTERS = {**TRAFFIC, "xmit_wait": Counter("PortXmitWait", "xmit_wait", 32), **ERRORS}
