/* SPDX-License-Identifier: BSD-2-Clause */
/* What the self-test learns of each kind of device. */
#ifndef IBPM_SELFTEST_FINDINGS_H
#define IBPM_SELFTEST_FINDINGS_H

#include "perfmgr/mad/channel.h"
#include "perfmgr/sweep/pma.h"

#define IBPM_MAX_TIMED_REPLIES 2048

/* The attributes that a sweep may ask for. */
enum ibpm_tested {
	IBPM_TESTED_NODE_INFO,
	IBPM_TESTED_ABILITIES,
	IBPM_TESTED_NARROW,
	IBPM_TESTED_WIDE,
	IBPM_TESTED_RCV_DETAILS, /* this and all after it are optional */
	IBPM_TESTED_DISCARD_DETAILS,
	IBPM_TESTED_TICK,
	IBPM_TESTED_FEC,
	IBPM_TESTED_FEC_MODE,
	IBPM_TESTED_COUNT
};

struct ibpm_tested_attribute {
	const char *name;
	uint16_t id;
	uint8_t size;
	bool is_smp;
};

extern const struct ibpm_tested_attribute ibpm_tested_attributes[IBPM_TESTED_COUNT];

/* Of one switch's sum of its ports' errors, from the best to the worst. */
enum ibpm_sum_verdict {
	IBPM_SUM_EMPTY, /* it agrees, but only on zeros */
	IBPM_SUM_RIGHT,
	IBPM_SUM_FULL,
	IBPM_SUM_TOO_HIGH,
	IBPM_SUM_UNANSWERED,
	IBPM_SUM_TOO_LOW,
	IBPM_SUM_VERDICTS
};

/* The nodes of one type, vendor and device id. Masks are sets of counters. */
struct ibpm_findings {
	uint8_t type;
	uint32_t vendor_id;
	uint16_t device_id;
	uint32_t nodes;
	uint32_t ports;
	uint16_t most_ports; /* linked, on one node */

	unsigned nodes_asked;
	unsigned nodes_read;
	unsigned wrong_lids; /* NodeInfo came from another port */
	unsigned results[IBPM_TESTED_COUNT][IBPM_TIMED_OUT + 1];
	uint16_t capabilities;
	uint32_t capabilities2;
	bool answers_anything;
	bool offers_sums;

	uint64_t wide_agrees;
	uint64_t wide_is_higher; /* the narrow one is full, or was cleared */
	uint64_t wide_is_lower;
	uint64_t wide_is_zero; /* and the narrow one is not */
	uint64_t wide_is_impossible;
	uint64_t narrow_only;
	uint64_t nearly_full; /* of those that only a clear can keep counting */

	unsigned sums[IBPM_SUM_VERDICTS];
	uint16_t tick;	    /* 0 if none was given */
	uint64_t fec_modes; /* bit N: mode N was seen */

	unsigned replies;
	unsigned repeated; /* questions that were answered only after a retry */
	unsigned timed;
	int64_t reply_ns[IBPM_MAX_TIMED_REPLIES]; /* sorted, once all nodes have been asked */
	int64_t slowest_ns;
};

static inline unsigned ibpm_times_answered(const struct ibpm_findings *kind,
					   enum ibpm_tested tested)
{
	return kind->results[tested][IBPM_ANSWERED];
}

static inline unsigned ibpm_times_failed(const struct ibpm_findings *kind, enum ibpm_tested tested)
{
	const unsigned *results = kind->results[tested];

	return results[IBPM_UNSUPPORTED] + results[IBPM_REFUSED] + results[IBPM_NOT_SENT] +
	       results[IBPM_TIMED_OUT];
}

static inline int64_t ibpm_median_reply_ns(const struct ibpm_findings *kind)
{
	return kind->timed ? kind->reply_ns[kind->timed / 2] : kind->slowest_ns;
}

#endif
