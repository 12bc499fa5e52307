/* SPDX-License-Identifier: BSD-2-Clause */
/* The performance management class on the wire. */
#ifndef IBPM_PMA_H
#define IBPM_PMA_H

#include "perfmgr/mad/transport.h"
#include "perfmgr/store/tally.h"

#define IBPM_PMA_HEADER_SIZE 24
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

struct ibpm_question {
	uint16_t attribute;
	uint8_t port;
	uint64_t clear; /* these narrow counters, with a Set; a Get if there are none */
};

enum ibpm_reply_kind {
	IBPM_REPLY_DATA,
	IBPM_REPLY_BUSY,
	IBPM_REPLY_REDIRECT,
	IBPM_REPLY_UNSUPPORTED,
	IBPM_REPLY_REFUSED,
	IBPM_REPLY_GARBLED, /* short, or no answer to this question */
};

/* What an agent has, as sets of counters. */
struct ibpm_abilities {
	uint64_t narrow;
	uint64_t wide;
	bool sums; /* AllPortSelect */
	bool rs_fec;
	bool answers_anything; /* with PortCounters' contents, so optional attributes are unsafe */
};

/* An attribute that splits one error counter by cause. */
struct ibpm_details {
	uint16_t attribute;
	unsigned counter;
	const char *causes[IBPM_PMA_MAX_CAUSES + 1];
};

#define IBPM_DETAILS_COUNT 2
extern const struct ibpm_details ibpm_details[IBPM_DETAILS_COUNT];

void ibpm_pma_encode(uint8_t *mad, const struct ibpm_question *question, uint32_t tid);
/* The kernel keeps the upper half of the TID for itself. */
uint32_t ibpm_pma_tid(const uint8_t *mad);
enum ibpm_reply_kind ibpm_pma_classify(const struct ibpm_packet *reply, uint16_t attribute);

/* The rest take a reply's data area. */

/* False for a target that cannot be reached: one with only a GID, or with another Q_Key. */
bool ibpm_pma_redirect(const uint8_t *data, struct ibpm_address *to, uint16_t *pkey);
/* With NULL: what is safe to try on an agent that will not say. */
struct ibpm_abilities ibpm_pma_abilities(const uint8_t *data);
void ibpm_pma_read_narrow(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading);
void ibpm_pma_read_wide(const uint8_t *data, uint64_t counters, struct ibpm_reading *reading);
uint16_t ibpm_pma_read_cause(const uint8_t *data, unsigned cause);
/* From PortSamplesControl: the symbol times in a tick. */
uint16_t ibpm_pma_read_tick(const uint8_t *data);

#endif
