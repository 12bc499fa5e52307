/* SPDX-License-Identifier: BSD-2-Clause */
/* What a span of time lacks, so that an empty report is not taken for a healthy fabric. */
#ifndef IBPM_QUERY_COVERAGE_H
#define IBPM_QUERY_COVERAGE_H

#include "tools/query/periods.h"
#include "tools/query/scope.h"

/* What a report is made from. */
enum ibpm_source {
	IBPM_FROM_SAMPLES = 1,
	IBPM_FROM_ERRORS = 2, /* summed over the span, not period by period */
	IBPM_FROM_LINKS = 4,
	IBPM_FROM_EVENTS = 8,
	IBPM_FROM_INCIDENTS = 16,
	IBPM_FROM_THE_START = 32, /* over a second before the first sweep is lacking too */
};

#define IBPM_NAMED_GAPS 4

struct ibpm_missed_port {
	char name[IBPM_NAME_SIZE];
	uint64_t guid;
	unsigned port;
	struct ibpm_span span;
};

/* All zeros, but for `kept` and `ignored_ports`, if the span was wholly read. */
struct ibpm_coverage {
	struct ibpm_span kept;
	bool no_sweep; /* the span has none at all, and the rest is not filled in */
	bool starts_early, start_deleted;
	int64_t future_ns; /* the latest sweep's time, if that is still to come */

	size_t hole_count, port_count; /* the arrays have the first few */
	struct ibpm_span holes[IBPM_NAMED_GAPS];
	int64_t holes_ns; /* of all of them */
	struct ibpm_missed_port ports[IBPM_NAMED_GAPS];
	size_t ignored_ports;  /* that the options leave out, and that were not asked for */
	int64_t unnamed_ports; /* the most that a sweep missed, where it is not known which */
	bool has_stuck_counters;

	int64_t deleted_ns[IBPM_SQL_PARTS]; /* up to when a part that the report needs is gone */
	struct ibpm_span merged_errors;	    /* if they reach outside the span */
};

/* `sources` is a mask. Missed ports count at both ends of the cables in scope. */
int ibpm_query_coverage(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			unsigned sources, struct ibpm_coverage *coverage, struct ibpm_error *error);

/* When the port was last read, up to that time; 0 if never. Call it within a transaction. */
int64_t ibpm_last_reading(struct ibpm_db *db, uint64_t guid, unsigned port, int64_t until_ns);

#endif
