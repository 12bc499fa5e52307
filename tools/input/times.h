/* SPDX-License-Identifier: BSD-2-Clause */
/* Times as people type them. */
#ifndef IBPM_INPUT_TIMES_H
#define IBPM_INPUT_TIMES_H

#include "common/util/base.h"

/* The time after since_ns, up to and including until_ns. Both are Unix times. */
struct ibpm_span {
	int64_t since_ns;
	int64_t until_ns; /* IBPM_NEVER if there is no end */
};

/*
 * Accepts "now", "15m", "2h ago", "03:12" (the most recent), "yesterday 03:12", "2026-03-01",
 * "2026-03-01T03:12:30+01:00" or Unix seconds. A time without a zone is local. Returns -1 for
 * anything else.
 */
int64_t ibpm_parse_time(const char *text, int64_t now_ns);

/* The same for a time that is to come: "2h" is from now, and "22:00" is the next,
 * unless the last was within the hour. */
int64_t ibpm_parse_start(const char *text, int64_t now_ns);

/*
 * `since` and `until` may be NULL. Without `since`, the span starts usual_ns before `until` or now.
 * With `since`, a bare time of day in `until` means its first occurrence after `since`.
 */
int ibpm_parse_span(struct ibpm_span *span, const char *since, const char *until, int64_t usual_ns,
		    int64_t now_ns, struct ibpm_error *error);
/* Refuses a span that lasts until now, and starts later. */
int ibpm_span_check_start(struct ibpm_span span, int64_t now_ns, struct ibpm_error *error);

#endif
