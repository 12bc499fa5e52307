/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <string.h>

#include "perfmgr/sweep/pma.h"
#include "perfmgr/topology/topology.h"

#define WELL_KNOWN_QKEY 0x80010000

#define HAS_ALL_PORT_SELECT 0x0100
#define HAS_EXTENDED 0x0200
#define HAS_EXTENDED_WITHOUT_CAST 0x0400
#define HAS_XMIT_WAIT 0x1000
#define HAS_RS_FEC 0x4000
#define HAS_QP1_DROPPED 0x8000
#define HAS_WIDE_ERRORS 0x40 /* in the word of CapabilityMask2 and RespTimeValue */

/* PortExtendedSpeedsCounters, without Reed-Solomon. */
#define LANES 12
#define CORRECTED_BY_LANE 44
#define UNCORRECTABLE_BY_LANE 92

#define CAST_COUNTERS                                                               \
	(IBPM_BIT(IBPM_UNICAST_XMIT_PACKETS) | IBPM_BIT(IBPM_UNICAST_RCV_PACKETS) | \
	 IBPM_BIT(IBPM_MULTICAST_XMIT_PACKETS) | IBPM_BIT(IBPM_MULTICAST_RCV_PACKETS))

const struct ibpm_details ibpm_details[IBPM_DETAILS_COUNT] = {
	{ IBPM_RCV_ERROR_DETAILS,
	  IBPM_RCV_ERRORS,
	  { "local physical errors", "malformed packets", "buffer overruns", "DLID mapping errors",
	    "VL mapping errors", "looping packets" } },
	{ IBPM_XMIT_DISCARD_DETAILS,
	  IBPM_XMIT_DISCARDS,
	  { "port inactive", "over the neighbour's MTU", "switch lifetime limit",
	    "head-of-queue lifetime limit" } },
};

/* A Set names the narrow counters to clear. */
static void encode(uint8_t *mad, const struct ibpm_question *question)
{
	uint8_t *data = mad + IBPM_PMA_DATA_OFFSET;
	uint32_t select = 0;

	IBPM_FOR_EACH_BIT(id, question->set)
		select |= 1U << ibpm_counter(id)->clear_bit;
	if (question->attribute != IBPM_CLASS_PORT_INFO)
		data[1] = question->port;
	ibpm_put16(data + 2, select);
	data[18] = (uint8_t)(select >> 16);
}

/* A target with only a GID, or with another Q_Key, cannot be reached. */
static bool read_redirect(const uint8_t *data, struct ibpm_address *to, uint16_t *pkey)
{
	to->sl = data[25] >> 4;
	to->lid = ibpm_get16(data + 28);
	to->qp = ibpm_get32(data + 32) & 0xffffff;
	*pkey = ibpm_get16(data + 30);
	return ibpm_lid_is_unicast(to->lid) && to->qp && ibpm_get32(data + 36) == WELL_KNOWN_QKEY;
}

const struct ibpm_codec ibpm_pma_codec = { IBPM_PERFORMANCE_CLASS, 1, IBPM_PMA_DATA_OFFSET, encode,
					   read_redirect };

struct ibpm_abilities ibpm_pma_abilities(const uint8_t *data)
{
	unsigned mask = data ? ibpm_get16(data + 2) : HAS_EXTENDED_WITHOUT_CAST;
	uint64_t traffic = ibpm_counters_of_kind(IBPM_KIND_TRAFFIC) & ~CAST_COUNTERS;
	uint64_t others = ibpm_counters_of_kind(IBPM_KIND_ERROR) & ~IBPM_BIT(IBPM_QP1_DROPPED);
	struct ibpm_abilities abilities = {
		.sums = mask & HAS_ALL_PORT_SELECT,
		.rs_fec = mask & HAS_RS_FEC,
		/* The mlx5 driver's own agent, known by its version fields. */
		.answers_anything = !data || !data[0] || !data[1],
	};

	if (mask & HAS_XMIT_WAIT)
		others |= IBPM_BIT(IBPM_XMIT_WAIT);
	if (mask & HAS_QP1_DROPPED)
		others |= IBPM_BIT(IBPM_QP1_DROPPED);
	abilities.narrow = traffic | others;
	if (mask & (HAS_EXTENDED | HAS_EXTENDED_WITHOUT_CAST))
		abilities.wide = traffic | (mask & HAS_EXTENDED ? CAST_COUNTERS : 0) |
				 (data && (ibpm_get32(data + 4) & HAS_WIDE_ERRORS) ? others : 0);
	return abilities;
}

void ibpm_pma_read_narrow(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading)
{
	reading->has_narrow = counters;
	IBPM_FOR_EACH_BIT(id, counters) {
		const struct ibpm_counter *counter = ibpm_counter(id);
		unsigned after = 32U - counter->narrow_bit % 32 - counter->narrow_width;

		reading->narrow[id] =
			ibpm_get32(data + (size_t)counter->narrow_bit / 32 * 4) >> after &
			ibpm_narrow_top(id);
	}
}

void ibpm_pma_read_wide(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading)
{
	reading->has_wide = counters;
	IBPM_FOR_EACH_BIT(id, counters) {
		uint64_t value;

		memcpy(&value, data + ibpm_counter(id)->wide_byte, sizeof(value));
		reading->wide[id] = be64toh(value);
	}
}

/*
 * Other modes are not read. The layout of mode 3 is not published, and in mode 14 a block that
 * cannot be corrected is sent again, so that counter would show harm where there is none.
 */
enum ibpm_fec_layout ibpm_pma_fec_layout(uint16_t mode)
{
	if (mode == 1)
		return IBPM_FEC_FIRE_CODE;
	return mode == 2 || mode == 4 ? IBPM_FEC_REED_SOLOMON : IBPM_FEC_UNREADABLE;
}

/* The sum sticks when any lane does. */
static uint32_t sum_of_lanes(const uint8_t *lanes)
{
	uint64_t sum = 0;

	for (size_t lane = 0; lane < LANES; lane++)
		sum += ibpm_get32(lanes + 4 * lane);
	return (uint32_t)IBPM_MIN(sum, UINT32_MAX);
}

void ibpm_pma_read_fec(const uint8_t *data, enum ibpm_fec_layout layout,
		       struct ibpm_reading *reading)
{
	if (layout == IBPM_FEC_REED_SOLOMON) {
		ibpm_pma_read_narrow(data, ibpm_counters_of_kind(IBPM_KIND_FEC), reading);
		return;
	}
	reading->has_narrow =
		IBPM_BIT(IBPM_FEC_CORRECTED_BLOCKS) | IBPM_BIT(IBPM_FEC_UNCORRECTABLE_BLOCKS);
	reading->narrow[IBPM_FEC_CORRECTED_BLOCKS] = sum_of_lanes(data + CORRECTED_BY_LANE);
	reading->narrow[IBPM_FEC_UNCORRECTABLE_BLOCKS] = sum_of_lanes(data + UNCORRECTABLE_BY_LANE);
}

uint16_t ibpm_pma_read_cause(const uint8_t *data, unsigned cause)
{
	return ibpm_get16(data + 4 + 2 * (size_t)cause);
}

uint16_t ibpm_pma_read_tick(const uint8_t *data)
{
	return (uint16_t)(data[2] + 1);
}
