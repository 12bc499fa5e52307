/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/coverage.h"
#include "tools/query/incidents.h"
#include "tools/query/rises.h"

/* A span may start this long, or an interval if that is shorter, before the first sweep. */
#define EARLY_NS(sources) ((sources)&IBPM_FROM_THE_START ? IBPM_SECOND : 10 * IBPM_SECOND)
/* The clocks of the manager's host and of this one may differ by this much. */
#define CLOCK_ERROR_NS IBPM_MINUTE

/* A gap that begins just where the span ends does not touch it. */
#define BEGINS_IN_TIME "since < :until - 0.001"

static struct ibpm_span clip(struct ibpm_span gap, struct ibpm_span span)
{
	return (struct ibpm_span){ IBPM_MAX(gap.since_ns, span.since_ns),
				   IBPM_MIN(gap.until_ns, span.until_ns) };
}

static void add_hole(struct ibpm_coverage *coverage, struct ibpm_span hole)
{
	if (coverage->hole_count < IBPM_NAMED_GAPS)
		coverage->holes[coverage->hole_count] = hole;
	coverage->hole_count++;
	coverage->holes_ns += hole.until_ns - hole.since_ns;
}

static void find_holes(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_kept *kept,
		       struct ibpm_coverage *coverage)
{
	/* If the clock went back, later sweeps may have read a hole's time after all. */
	static const char sql[] =
		"SELECT since, ifnull((SELECT min(time) FROM period WHERE time > since"
		"  AND time < hole.time AND +period.id > hole.period), time) AS until FROM hole"
		" WHERE time > :since AND until > :since AND " BEGINS_IN_TIME
		" AND time > since ORDER BY time";
	const struct ibpm_span tail = { kept->span.until_ns + kept->interval_ns, ibpm_wall_ns() };
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	while (ibpm_db_next(db, row))
		add_hole(coverage, clip((struct ibpm_span){ ibpm_db_time_ns(row, 0),
							    ibpm_db_time_ns(row, 1) },
					span));
	if (tail.until_ns > kept->span.until_ns + kept->fresh_for_ns &&
	    span.until_ns > tail.since_ns)
		add_hole(coverage, clip(tail, span));
}

static bool has_cable_of(const struct ibpm_scope *scope, struct ibpm_end end)
{
	uint32_t index = scope->chosen ? ibpm_snapshot_find(scope->fabric, end.guid, end.port)
				       : IBPM_NO_PORT;
	uint32_t peer =
		index == IBPM_NO_PORT ? index : ibpm_snapshot_port(scope->fabric, index)->peer;

	return ibpm_scope_has(scope, end) || (peer != IBPM_NO_PORT && scope->chosen[peer]);
}

/* Ports that the options leave out count only if they were asked for. */
static void find_missed_ports(struct ibpm_db *db, struct ibpm_span span,
			      const struct ibpm_scope *scope, struct ibpm_coverage *coverage)
{
	static const char sql[] =
		"SELECT guid, number, min(since), max(time), min(reason = 'ignored') FROM"
		" (SELECT port, since, time, reason FROM lapse WHERE time > :since AND " BEGINS_IN_TIME
		"  UNION ALL SELECT port, since, :newest / 1e9, reason FROM open_lapse WHERE " BEGINS_IN_TIME
		")"
		" CROSS JOIN port ON port.id = port GROUP BY guid, number";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	ibpm_db_bind(row, ":newest", IBPM_MAX(coverage->kept.until_ns, span.since_ns));
	while (ibpm_db_next(db, row)) {
		struct ibpm_end end = ibpm_db_port(row, 0);
		struct ibpm_missed_port *missed;

		if (sqlite3_column_int(row, 4) ? !scope->chosen || !ibpm_scope_has(scope, end)
					       : !has_cable_of(scope, end)) {
			coverage->ignored_ports += (size_t)sqlite3_column_int(row, 4);
			continue;
		}
		if (coverage->port_count++ >= IBPM_NAMED_GAPS)
			continue;
		missed = &coverage->ports[coverage->port_count - 1];
		missed->guid = end.guid;
		missed->port = end.port;
		missed->span =
			clip((struct ibpm_span){ ibpm_db_time_ns(row, 2), ibpm_db_time_ns(row, 3) },
			     span);
		ibpm_find_name(db, &end, missed->span.until_ns, missed->name);
	}
}

static int64_t most_missed(struct ibpm_db *db, struct ibpm_span span, int64_t horizon_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		db, "SELECT max(ports_missed) FROM sweep WHERE time > :since AND time <= :until",
		&(struct ibpm_span){ span.since_ns, IBPM_MIN(span.until_ns, horizon_ns + 1000) });

	return ibpm_db_next(db, row) ? sqlite3_column_int64(row, 0) : 0;
}

/* A log has rows between sweeps too, and needs no port's readings. */
static bool is_a_log(unsigned sources)
{
	return sources == IBPM_FROM_EVENTS || sources == IBPM_FROM_INCIDENTS;
}

static void find_deleted(struct ibpm_db *db, struct ibpm_span span, unsigned sources,
			 struct ibpm_coverage *coverage)
{
	static const unsigned needed_by[IBPM_SQL_PARTS] = {
		[IBPM_SQL_ERRORS] = IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS,
		[IBPM_SQL_EVENTS] = IBPM_FROM_EVENTS,
		[IBPM_SQL_LINK_EVENTS] = IBPM_FROM_EVENTS,
		[IBPM_SQL_CHANGES] = IBPM_FROM_LINKS,
		[IBPM_SQL_LAPSES] = IBPM_FROM_SAMPLES | IBPM_FROM_ERRORS,
		[IBPM_SQL_HOLES] = ~0U,
		[IBPM_SQL_NAMES] = ~0U,
		[IBPM_SQL_INCIDENTS] = IBPM_FROM_INCIDENTS,
	};
	sqlite3_stmt *row =
		ibpm_db_query(db, "SELECT part, time, id FROM horizon WHERE time > :since", &span);

	while (ibpm_db_next(db, row)) {
		int part = sqlite3_column_int(row, 0);

		/* Without an id, this is the time of version 1, which only counted them. */
		if (part == IBPM_SQL_LAPSES && !sqlite3_column_int64(row, 2))
			coverage->unnamed_ports =
				is_a_log(sources) ? 0
						  : most_missed(db, span, ibpm_db_time_ns(row, 1));
		else if (part >= 0 && part < IBPM_SQL_PARTS && (needed_by[part] & sources))
			coverage->deleted_ns[part] = ibpm_db_time_ns(row, 1);
	}
}

static void check_ends(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_kept *kept,
		       unsigned sources, struct ibpm_coverage *coverage)
{
	int64_t now_ns = ibpm_wall_ns();
	struct ibpm_period latest = ibpm_find_last_period(
		db, (struct ibpm_span){ span.since_ns, IBPM_MIN(span.until_ns, IBPM_NEVER - 1) });

	/* Events come between sweeps too, and may outlast them. */
	coverage->no_sweep = !latest.stored.id && (!is_a_log(sources) || !kept->span.until_ns);
	coverage->start_deleted = ibpm_sql_integer_of(
		&db->sql, "SELECT 1 FROM horizon WHERE part = %d", IBPM_SQL_HOURS);
	coverage->starts_early =
		span.since_ns < kept->span.since_ns -
					IBPM_MIN(kept->interval_ns, EARLY_NS(sources)) - IBPM_MS &&
		!(is_a_log(sources) && coverage->start_deleted);
	if (latest.time_ns > now_ns + CLOCK_ERROR_NS)
		coverage->future_ns = latest.time_ns;
}

int ibpm_query_coverage(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			unsigned sources, struct ibpm_coverage *coverage, struct ibpm_error *error)
{
	struct ibpm_kept kept;

	ibpm_db_begin(db);
	kept = ibpm_find_kept(db);
	*coverage = (struct ibpm_coverage){ .kept = kept.span };
	check_ends(db, ibpm_span_as_read(db, span, true), &kept, sources, coverage);
	if (coverage->no_sweep)
		return ibpm_db_end(db, error);
	find_holes(db, span, &kept, coverage);
	find_deleted(db, span, sources, coverage);
	if (!is_a_log(sources)) {
		find_missed_ports(db, span, scope, coverage);
		coverage->has_stuck_counters =
			ibpm_had_incident(db, span, scope, IBPM_INCIDENT_COUNTER_STUCK);
	}
	if (sources & IBPM_FROM_ERRORS) {
		struct ibpm_span wide = ibpm_span_of_rises(db, span);

		if (wide.since_ns != span.since_ns || wide.until_ns != span.until_ns)
			coverage->merged_errors = wide;
	}
	return ibpm_db_end(db, error);
}

/* A lapse that is as old as the port's first link has no reading before it. */
int64_t ibpm_last_reading(struct ibpm_db *db, uint64_t guid, unsigned port, int64_t until_ns)
{
	static const char sql[] =
		"SELECT ifnull((SELECT since * (since > (SELECT min(time) FROM link"
		"   WHERE link.port = port.id))"
		"  FROM lapse WHERE lapse.port = port.id AND time >= :until AND since < :until),"
		" min(total.time, :until))"
		" FROM port CROSS JOIN total ON total.port = id WHERE guid = :guid AND number = :port";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &(struct ibpm_span){ 0, until_ns });

	ibpm_db_bind_port(row, guid, port);
	return ibpm_db_next(db, row) ? ibpm_db_time_ns(row, 0) : 0;
}
