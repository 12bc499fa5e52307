/* SPDX-License-Identifier: BSD-2-Clause */
/* The periods that a span of time has. Call these within a transaction. */
#ifndef IBPM_QUERY_PERIODS_H
#define IBPM_QUERY_PERIODS_H

#include "tools/query/database.h"

struct ibpm_period {
	struct ibpm_sql_period stored;
	int64_t time_ns; /* its end */
	int64_t after;	 /* it holds the sweeps after this id, up to its own */
};

struct ibpm_periods {
	struct ibpm_period *items; /* the caller frees this */
	size_t count;
};

/*
 * A span that is so short that no sweep ends in it gets the sweep that read its time. With
 * `merged`, any span also gets the whole of the minute or hour that it ends in.
 */
struct ibpm_span ibpm_span_as_read(struct ibpm_db *db, struct ibpm_span span, bool merged);

/* In the order of their sweeps, whatever the wall clock did. */
struct ibpm_periods ibpm_find_periods(struct ibpm_db *db, struct ibpm_span span);
/* The last of those, or the newest of all if the span has no end. Its id is 0 if there is none. */
struct ibpm_period ibpm_find_last_period(struct ibpm_db *db, struct ibpm_span span);
/* The last period that read any of the span's time. Its id is 0 if there is none. */
struct ibpm_period ibpm_find_last_reading(struct ibpm_db *db, struct ibpm_span span);
/* Up to `most` of them in which a port waited, those with the most wait. Counts all in `total`. */
struct ibpm_periods ibpm_find_waiting_periods(struct ibpm_db *db, struct ibpm_span span,
					      size_t most, size_t *total);

/*
 * The index of the period that holds that sweep, or else the last. Errors go by ids, because their
 * times may repeat after a step of the clock.
 */
size_t ibpm_period_of(struct ibpm_periods periods, int64_t id);

struct ibpm_kept {
	struct ibpm_span span; /* from the oldest period's start to the newest sweep; 0 if none */
	int64_t interval_ns;   /* this and the next are of the newest sweep */
	int64_t fresh_for_ns;
};

struct ibpm_kept ibpm_find_kept(struct ibpm_db *db);

#endif
