/* SPDX-License-Identifier: BSD-2-Clause */
/* Where OpenSM's structs keep each counter: as X(ours, theirs). Data is in 4-byte words there. */
#ifndef IBPM_HOSTS_OPENSM_FIELDS_H
#define IBPM_HOSTS_OPENSM_FIELDS_H

#include <ibpm/counters.h>

#define IBPM_OSM_ERROR_FIELDS(X)                              \
	X(IBPM_SYMBOL_ERRORS, symbol_err_cnt)                 \
	X(IBPM_LINK_RECOVERIES, link_err_recover)             \
	X(IBPM_LINK_DOWNED, link_downed)                      \
	X(IBPM_RCV_ERRORS, rcv_err)                           \
	X(IBPM_RCV_REMOTE_PHYSICAL_ERRORS, rcv_rem_phys_err)  \
	X(IBPM_RCV_SWITCH_RELAY_ERRORS, rcv_switch_relay_err) \
	X(IBPM_XMIT_DISCARDS, xmit_discards)                  \
	X(IBPM_XMIT_CONSTRAINT_ERRORS, xmit_constraint_err)   \
	X(IBPM_RCV_CONSTRAINT_ERRORS, rcv_constraint_err)     \
	X(IBPM_LINK_INTEGRITY_ERRORS, link_integrity)         \
	X(IBPM_BUFFER_OVERRUNS, buffer_overrun)               \
	X(IBPM_VL15_DROPPED, vl15_dropped)                    \
	X(IBPM_XMIT_WAIT, xmit_wait)

#define IBPM_OSM_DATA_FIELDS(X)                             \
	X(IBPM_XMIT_BYTES, xmit_data)                       \
	X(IBPM_RCV_BYTES, rcv_data)                         \
	X(IBPM_XMIT_PACKETS, xmit_pkts)                     \
	X(IBPM_RCV_PACKETS, rcv_pkts)                       \
	X(IBPM_UNICAST_XMIT_PACKETS, unicast_xmit_pkts)     \
	X(IBPM_UNICAST_RCV_PACKETS, unicast_rcv_pkts)       \
	X(IBPM_MULTICAST_XMIT_PACKETS, multicast_xmit_pkts) \
	X(IBPM_MULTICAST_RCV_PACKETS, multicast_rcv_pkts)

#endif
