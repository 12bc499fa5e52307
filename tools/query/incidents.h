/* SPDX-License-Identifier: BSD-2-Clause */
/* The incidents that were open at some moment of a span. */
#ifndef IBPM_QUERY_INCIDENTS_H
#define IBPM_QUERY_INCIDENTS_H

#include "tools/query/database.h"
#include "tools/query/scope.h"

/* Oldest first. Each has the state that it was last stored in. */
int ibpm_query_incidents(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			 void (*each)(void *context, const struct ibpm_incident *incident),
			 void *context, struct ibpm_error *error);

static inline bool ibpm_was_open_at(const struct ibpm_incident *incident, int64_t time_ns)
{
	return !incident->row.closed_ns || incident->row.closed_ns > time_ns;
}

#endif
