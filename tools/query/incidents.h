/* SPDX-License-Identifier: BSD-2-Clause */
/* The incidents that were open at some moment of a span. */
#ifndef IBPM_QUERY_INCIDENTS_H
#define IBPM_QUERY_INCIDENTS_H

#include "tools/query/database.h"
#include "tools/query/scope.h"

typedef void (*ibpm_incident_taker)(void *context, const struct ibpm_incident *incident);

/* Oldest first. Each has the state that it was last stored in. */
int ibpm_query_incidents(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			 ibpm_incident_taker each, void *context, struct ibpm_error *error);
/*
 * The same, but as they were at the span's end, and only in the `states`, a mask. Those that nobody
 * had acknowledged come first, and within that the most severe and then the newest.
 */
int ibpm_query_incidents_then(struct ibpm_db *db, struct ibpm_span span,
			      const struct ibpm_scope *scope, uint64_t states,
			      ibpm_incident_taker each, void *context, struct ibpm_error *error);
/* The last incident that had that id by that time, as it was then. Returns 0 if there is none. */
int ibpm_query_incident(struct ibpm_db *db, int64_t id, int64_t time_ns, ibpm_incident_taker take,
			void *context, struct ibpm_error *error);
/* Whether one of that kind was open in the span. Call it within a transaction. */
bool ibpm_had_incident(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
		       enum ibpm_incident_kind kind);

static inline bool ibpm_was_open_at(const struct ibpm_incident *incident, int64_t time_ns)
{
	return !incident->row.closed_ns || incident->row.closed_ns > time_ns;
}

#endif
