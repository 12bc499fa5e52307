/* SPDX-License-Identifier: BSD-2-Clause */
/* The one table of counters. Ids and names never change; new counters go at the end. */
#ifndef IBPM_COUNTERS_H
#define IBPM_COUNTERS_H

#include <stdint.h>

enum ibpm_counter_kind {
	IBPM_KIND_TRAFFIC,
	IBPM_KIND_WAIT,
	IBPM_KIND_ERROR,
	IBPM_KIND_FEC, /* read less often, so the port's time does not apply to it */
};

/*
 * Columns: id, name, kind, unit, units per wire count; the narrow field's bit offset, width and
 * clear bit; the wide field's byte offset; meaning. An offset of 0 means no such field.
 *
 * Narrow fields are in PortCounters, or for FEC in PortExtendedSpeedsCounters. Clear bits from 16
 * are CounterSelect2, and -1 is never cleared. Wide fields are in PortCountersExtended.
 */
/* clang-format off */
#define IBPM_COUNTER_TABLE(X) \
X(XMIT_BYTES, xmit_bytes, TRAFFIC, "bytes", 4, 192, 32, 12, 8, "Data sent") \
X(RCV_BYTES, rcv_bytes, TRAFFIC, "bytes", 4, 224, 32, 13, 16, "Data received") \
X(XMIT_PACKETS, xmit_packets, TRAFFIC, "packets", 1, 256, 32, 14, 24, "Packets sent") \
X(RCV_PACKETS, rcv_packets, TRAFFIC, "packets", 1, 288, 32, 15, 32, "Packets received") \
X(UNICAST_XMIT_PACKETS, unicast_xmit_packets, TRAFFIC, "packets", 1, 0, 0, -1, 40, \
  "Unicast packets sent") \
X(UNICAST_RCV_PACKETS, unicast_rcv_packets, TRAFFIC, "packets", 1, 0, 0, -1, 48, \
  "Unicast packets received") \
X(MULTICAST_XMIT_PACKETS, multicast_xmit_packets, TRAFFIC, "packets", 1, 0, 0, -1, 56, \
  "Multicast packets sent") \
X(MULTICAST_RCV_PACKETS, multicast_rcv_packets, TRAFFIC, "packets", 1, 0, 0, -1, 64, \
  "Multicast packets received") \
X(XMIT_WAIT, xmit_wait, WAIT, "ticks", 1, 320, 32, 16, 168, \
  "Ticks in which the port had data to send and sent none") \
X(SYMBOL_ERRORS, symbol_errors, ERROR, "errors", 1, 32, 16, 0, 72, \
  "Minor errors on a physical lane") \
X(LINK_RECOVERIES, link_recoveries, ERROR, "events", 1, 48, 8, 1, 80, \
  "Times the link retrained and stayed up") \
X(LINK_DOWNED, link_downed, ERROR, "events", 1, 56, 8, 2, 88, \
  "Times the link failed to retrain and went down") \
X(RCV_ERRORS, rcv_errors, ERROR, "packets", 1, 64, 16, 3, 96, "Packets received with an error") \
X(RCV_REMOTE_PHYSICAL_ERRORS, rcv_remote_physical_errors, ERROR, "packets", 1, 80, 16, 4, 104, \
  "Packets received that an earlier hop had marked as bad") \
X(RCV_SWITCH_RELAY_ERRORS, rcv_switch_relay_errors, ERROR, "packets", 1, 96, 16, 5, 112, \
  "Packets received that the switch could not forward") \
X(XMIT_DISCARDS, xmit_discards, ERROR, "packets", 1, 112, 16, 6, 120, \
  "Packets dropped because the port was down or congested") \
X(XMIT_CONSTRAINT_ERRORS, xmit_constraint_errors, ERROR, "packets", 1, 128, 8, 7, 128, \
  "Packets not sent because of a partition or raw-packet rule") \
X(RCV_CONSTRAINT_ERRORS, rcv_constraint_errors, ERROR, "packets", 1, 136, 8, 8, 136, \
  "Packets received and dropped because of a partition or raw-packet rule") \
X(LINK_INTEGRITY_ERRORS, link_integrity_errors, ERROR, "events", 1, 152, 4, 9, 144, \
  "Times that physical errors passed the port's threshold") \
X(BUFFER_OVERRUNS, buffer_overruns, ERROR, "events", 1, 156, 4, 10, 152, \
  "Times that buffer overruns passed the port's threshold") \
X(VL15_DROPPED, vl15_dropped, ERROR, "packets", 1, 176, 16, 11, 160, \
  "Subnet management packets dropped for lack of buffers") \
X(QP1_DROPPED, qp1_dropped, ERROR, "packets", 1, 160, 16, 17, 176, \
  "General management packets dropped for lack of buffers") \
X(FEC_CORRECTED_BLOCKS, fec_corrected_blocks, FEC, "blocks", 1, 1120, 32, -1, 0, \
  "Blocks that forward error correction repaired") \
X(FEC_UNCORRECTABLE_BLOCKS, fec_uncorrectable_blocks, FEC, "blocks", 1, 1152, 32, -1, 0, \
  "Blocks that forward error correction could not repair") \
X(FEC_CORRECTED_SYMBOLS, fec_corrected_symbols, FEC, "symbols", 1, 1184, 32, -1, 0, \
  "Symbols that forward error correction repaired")

enum ibpm_counter_id {
#define IBPM_COUNTER_ID(id, ...) IBPM_##id,
	IBPM_COUNTER_TABLE(IBPM_COUNTER_ID)
#undef IBPM_COUNTER_ID
	IBPM_COUNTER_COUNT
};
/* clang-format on */

/* Sets of counters, and of event types, are masks of these bits. */
#define IBPM_BIT(id) (UINT64_C(1) << (id))

struct ibpm_counter {
	const char *name;
	const char *unit;
	const char *meaning;
	enum ibpm_counter_kind kind;
	uint8_t scale;
	uint16_t narrow_bit;
	uint8_t narrow_width;
	int8_t clear_bit;
	uint8_t wide_byte;
};

/* id must be below IBPM_COUNTER_COUNT. */
static inline const struct ibpm_counter *ibpm_counter(unsigned id)
{
#define IBPM_COUNTER_ROW(id, name, kind, unit, scale, bit, width, clear, wide, meaning) \
	{ #name, unit, meaning, IBPM_KIND_##kind, scale, bit, width, clear, wide },
	static const struct ibpm_counter table[] = { IBPM_COUNTER_TABLE(IBPM_COUNTER_ROW) };
#undef IBPM_COUNTER_ROW

	return &table[id];
}

static inline uint64_t ibpm_counters_of_kind(enum ibpm_counter_kind wanted)
{
#define IBPM_COUNTER_IF(id, name, kind, ...) | ((uint64_t)(IBPM_KIND_##kind == wanted) << IBPM_##id)
	return 0 IBPM_COUNTER_TABLE(IBPM_COUNTER_IF);
#undef IBPM_COUNTER_IF
}

#endif
