/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads the stored events. */
#ifndef IBPM_QUERY_EVENTS_H
#define IBPM_QUERY_EVENTS_H

#include <ibpm/events.h>

#include "tools/query/database.h"
#include "tools/query/scope.h"

struct ibpm_stored_event {
	int64_t id, time_ns;
	const char *type, *severity, *message;
	struct ibpm_end end, peer; /* with their names at that time */
	int64_t value;		   /* -1 if it has none */
};

struct ibpm_event_query {
	struct ibpm_span span;
	struct ibpm_scope scope; /* an event matches if either end is in scope */
	uint64_t types;		 /* IBPM_BIT() of each, or IBPM_ALL_EVENTS */
	enum ibpm_severity least_severity;
	int64_t after_id; /* each query advances it, so the next gets only new events */
	/* A further test, or NULL. The event has no names yet. */
	bool (*accepts)(void *context, const struct ibpm_stored_event *event);
};

/* Adds a list such as "link_down,trap" to a mask. */
int ibpm_parse_event_types(const char *list, uint64_t *types, struct ibpm_error *error);

/* Calls `each` for the matching events, in the order of their arrival. */
int ibpm_query_events(struct ibpm_db *db, struct ibpm_event_query *query,
		      void (*each)(void *context, const struct ibpm_stored_event *event),
		      void *context, struct ibpm_error *error);
/* The same for the newest `most` of them. Returns 1 if there are more. */
int ibpm_query_newest_events(struct ibpm_db *db, const struct ibpm_event_query *query, size_t most,
			     void (*each)(void *context, const struct ibpm_stored_event *event),
			     void *context, struct ibpm_error *error);

#endif
