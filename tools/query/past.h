/* SPDX-License-Identifier: BSD-2-Clause */
/* The fabric of an earlier time as a snapshot, so that code for live snapshots works on it too. */
#ifndef IBPM_QUERY_PAST_H
#define IBPM_QUERY_PAST_H

#include "common/analysis/rates.h"
#include "tools/query/periods.h"

/* What a row of the table `link` says. */
struct ibpm_link_change {
	int64_t time_ns;
	uint32_t index;
	struct ibpm_port port; /* only its addresses, link and peer */
};

/*
 * The snapshot has nodes, links and peers, but no totals or times. It starts with the links of the
 * span's start, and has the names of its end. A port that is not there yet, or no longer, has the
 * state 0.
 */
struct ibpm_past {
	struct ibpm_snapshot *fabric;
	int64_t *changed_ns; /* for each port, when its link became as it is */
	uint32_t *index;     /* of each port id, or IBPM_NO_PORT */
	int64_t last_id;
	struct ibpm_link_change *changes; /* those within the span, in order */
	size_t change_count;
	size_t next; /* the first change that has not been made */
};

/*
 * The newest fabric, from which ibpm_past_load() makes that of another time by reading only the
 * ports that differ. For a program that loads many. Starts as zeros; release its `past` in the end.
 */
struct ibpm_past_cache {
	struct ibpm_past past;
	int64_t edition, sweep; /* of the database when it was loaded */
};

/* The span may be one moment, and { IBPM_NEVER, IBPM_NEVER } is now. Release it after -1 too. */
int ibpm_past_load(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span,
		   struct ibpm_error *error);
void ibpm_past_release(struct ibpm_past *past);
void ibpm_past_make_next_change(struct ibpm_past *past);
/* Makes the changes up to that time. True if there were any. */
bool ibpm_past_advance(struct ibpm_past *past, int64_t time_ns);
/* For going through the changes twice, in far less time than a second load. Release it too. */
struct ibpm_past ibpm_past_copy(const struct ibpm_past *past, struct ibpm_db *db);

/* IBPM_NO_PORT if the fabric has no port of that id. */
static inline uint32_t ibpm_past_index(const struct ibpm_past *past, int64_t id)
{
	return id > 0 && id <= past->last_id ? past->index[id] : IBPM_NO_PORT;
}

/* Sets each port's mean or peak rates in that period. Call it within a transaction. */
void ibpm_past_read_rates(const struct ibpm_past *past, struct ibpm_db *db,
			  const struct ibpm_period *period, bool peaks, struct ibpm_rates *rates);

#endif
