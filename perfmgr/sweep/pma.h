/* SPDX-License-Identifier: BSD-2-Clause */
/* The performance management class on the wire. */
#ifndef IBPM_PMA_H
#define IBPM_PMA_H

#include "perfmgr/mad/codec.h"
#include "perfmgr/store/tally.h"

#define IBPM_PMA_QP 1
#define IBPM_PMA_DATA_OFFSET 64
#define IBPM_PMA_PORT_COUNTERS_SIZE 44
#define IBPM_PMA_MAX_CAUSES 6
#define IBPM_PMA_ALL_PORTS 0xff

enum ibpm_attribute {
	IBPM_CLASS_PORT_INFO = 0x01,
	IBPM_PORT_SAMPLES_CONTROL = 0x10,
	IBPM_PORT_COUNTERS = 0x12,
	IBPM_RCV_ERROR_DETAILS = 0x15,
	IBPM_XMIT_DISCARD_DETAILS = 0x16,
	IBPM_PORT_COUNTERS_EXTENDED = 0x1d,
	IBPM_EXTENDED_SPEEDS_COUNTERS = 0x1f,
};

/* What an agent has, as sets of counters. */
struct ibpm_abilities {
	uint64_t narrow;
	uint64_t wide;
	bool sums; /* AllPortSelect */
	bool rs_fec;
	/* It answers any attribute with PortCounters, so ask no optional one. */
	bool answers_anything;
};

/* An attribute that splits one error counter by cause. */
struct ibpm_details {
	uint16_t attribute;
	unsigned counter;
	const char *causes[IBPM_PMA_MAX_CAUSES + 1];
};

#define IBPM_DETAILS_COUNT 2
extern const struct ibpm_details ibpm_details[IBPM_DETAILS_COUNT];

extern const struct ibpm_codec ibpm_pma_codec;

/* How PortExtendedSpeedsCounters is laid out. Its reply does not say. */
enum ibpm_fec_layout {
	IBPM_FEC_UNKNOWN,
	IBPM_FEC_UNREADABLE, /* no FEC, or a kind whose counters we cannot vouch for */
	IBPM_FEC_FIRE_CODE,
	IBPM_FEC_REED_SOLOMON,
};

/* From a port's FECModeActive. */
enum ibpm_fec_layout ibpm_pma_fec_layout(uint16_t mode);

/* The rest take a reply's data area. */

/* Decodes ClassPortInfo. With NULL, returns what is safe to try on an agent that gave none. */
struct ibpm_abilities ibpm_pma_abilities(const uint8_t *data);
void ibpm_pma_read_narrow(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading);
void ibpm_pma_read_wide(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading);
void ibpm_pma_read_fec(const uint8_t *data, enum ibpm_fec_layout layout,
		       struct ibpm_reading *reading);
uint16_t ibpm_pma_read_cause(const uint8_t *data, unsigned cause);
/* From PortSamplesControl: the symbol times in a tick. */
uint16_t ibpm_pma_read_tick(const uint8_t *data);

/* The top of any width counts as stuck: ibsim sums XmitDiscards, which has 16 bits, in 8. */
static inline bool ibpm_sum_may_be_stuck(uint32_t sum)
{
	return sum == 0xf || sum == UINT8_MAX || sum == UINT16_MAX || sum == UINT32_MAX;
}

#endif
