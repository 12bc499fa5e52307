/* SPDX-License-Identifier: BSD-2-Clause */
/* Times as people type them. */
#ifndef IBPM_INPUT_TIMES_H
#define IBPM_INPUT_TIMES_H

#include "common/util/base.h"

/* After since_ns, up to and with until_ns; both count from 1970. */
struct ibpm_span {
	int64_t since_ns;
	int64_t until_ns; /* IBPM_NEVER if it is open */
};

/*
 * "now", "15m", "2h ago", "03:12" (the last one), "yesterday 03:12", "2026-03-01",
 * "2026-03-01T03:12:30+01:00" or Unix seconds. Without a zone it is local. -1 for anything else.
 */
int64_t ibpm_parse_time(const char *text, int64_t now_ns);

/*
 * Either text may be NULL. Without `since` the span is usual_ns long. With it, a bare time of day
 * in `until` is the first one after it.
 */
int ibpm_parse_span(struct ibpm_span *span, const char *since, const char *until, int64_t usual_ns,
		    int64_t now_ns, struct ibpm_error *error);

#endif
