/* SPDX-License-Identifier: BSD-2-Clause */
/* The sweeper's events about ports and nodes, held to a rate that cannot flood a queue. */
#ifndef IBPM_NOTICES_H
#define IBPM_NOTICES_H

#include "perfmgr/sweep/pma.h"
#include "perfmgr/util/event.h"
#include "perfmgr/util/throttle.h"

enum ibpm_notice {
	IBPM_NOTICE_CLEARED,
	IBPM_NOTICE_RESET,
	IBPM_NOTICE_STUCK,
	IBPM_NOTICE_ERROR,
	IBPM_NOTICE_SILENCE,
	IBPM_NOTICE_ANSWERS,
	IBPM_NOTICE_COUNT,
};

/* For each port. Falling silent and answering again share one throttle. */
struct ibpm_port_notices {
	struct ibpm_throttle throttles[IBPM_NOTICE_ANSWERS];
};

struct ibpm_notices {
	struct ibpm_event_sink sink;
	struct ibpm_throttle throttles[IBPM_NOTICE_COUNT];
};

/* The port that a notice is about, and what is needed to post the notice. */
struct ibpm_notice_context {
	struct ibpm_notices *notices;
	struct ibpm_port_notices *history;
	const struct ibpm_snapshot *snapshot;
	const struct ibpm_port *port;
	int64_t mono_ns;
};

void ibpm_notice_outcome(const struct ibpm_notice_context *context,
			 const struct ibpm_outcome *outcome);
void ibpm_notice_silence(const struct ibpm_notice_context *context, bool silent);

/*
 * `causes` has the rise of each cause, or is NULL. With `so_far` they are totals instead, because
 * there was no earlier reading.
 */
void ibpm_notice_error(const struct ibpm_notice_context *context,
		       const struct ibpm_details *details, uint64_t rise, const uint16_t *causes,
		       bool so_far);

/* After a sweep: says how many events the fabric-wide limit held back. */
void ibpm_notices_summarise(struct ibpm_notices *notices);

#endif
