/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The database has totals only for the newest sweep, and rises for the earlier ones. So an earlier
 * total is the newest less the rises since, which is exact:
 *
 *   start: 100     sweep 1: +30     sweep 2: +5 <- until     sweep 3: +60, total 180
 *
 * Up to sweep 2, the window counted 180 - 60 - 100 = 20. Of sweep 1's 30, half were before it
 * began.
 *
 * That fails after a new epoch, and takes too long for a large window long ago. Then the sweeps
 * that lie wholly in the window are added to its start instead. That gives 5, and is marked
 * incomplete.
 */
#include <stdlib.h>
#include <string.h>

#include "tools/query/periods.h"
#include "tools/query/rises.h"
#include "tools/query/totals.h"
#include "tools/query/windows/so_far.h"

/* Periods times ports. This takes about 0.2 s. */
#define MOST_SAMPLES 1000000

struct reading {
	struct ibpm_db *db;
	const struct ibpm_window *window;
	struct ibpm_snapshot *edge;
	struct ibpm_port_ids ids;
	uint32_t *index; /* in the edge, of each of those ids */
	int sign;	 /* whether rises are added or taken off */
};

static struct ibpm_port *port_at(const struct reading *reading, uint32_t index)
{
	return (struct ibpm_port *)ibpm_snapshot_port(reading->edge, index);
}

static uint64_t *totals_at(const struct reading *reading, uint32_t index)
{
	return (uint64_t *)ibpm_port_totals(reading->edge, port_at(reading, index));
}

/* An edge of an older manager may have fewer. */
static unsigned counter_count(const struct reading *reading)
{
	return IBPM_MIN(reading->edge->counter_count, IBPM_COUNTER_COUNT);
}

/* Returns whether all ports are still in the epoch of the window's start. */
static bool read_newest_totals(struct reading *reading, int64_t last_id)
{
	bool is_same_epoch = true;

	for (uint32_t i = 0; i < reading->edge->port_count; i++) {
		uint64_t epoch = port_at(reading, i)->epoch;
		int64_t id = ibpm_read_totals(reading->db, reading->edge, i, reading->sign);

		if (id <= 0 || id > last_id)
			continue;
		is_same_epoch &= port_at(reading, i)->epoch == epoch;
		reading->index[id] = i;
		reading->ids.ids[reading->ids.count++] = id;
	}
	ibpm_sort_port_ids(&reading->ids);
	return is_same_epoch;
}

static void read_samples(struct reading *reading, const struct ibpm_period *period,
			 ibpm_sql_take_sample *take)
{
	ibpm_sql_read_samples_of(&reading->db->samples, &period->stored, reading->ids.ids,
				 reading->ids.count, take, reading);
}

static void count(const struct reading *reading, uint32_t index, unsigned id, uint64_t rise)
{
	uint64_t *total = &totals_at(reading, index)[id];

	if (id < counter_count(reading))
		*total = reading->sign > 0 ? IBPM_MIN(*total + rise, (uint64_t)INT64_MAX)
					   : *total - IBPM_MIN(rise, *total);
}

static void count_sample(void *context, int64_t port, const struct ibpm_sql_sample *sample)
{
	const struct reading *reading = context;
	uint32_t index = reading->index[port];

	IBPM_FOR_EACH_BIT(id, sample->valid & IBPM_SQL_RATED)
		count(reading, index, id, sample->counts[id]);
	port_at(reading, index)->mono_ns += reading->sign * sample->ns;
}

static void count_errors(void *context, const struct ibpm_stored_rise *rise)
{
	const struct reading *reading = context;

	count(reading, reading->index[rise->port], rise->counter, (uint64_t)rise->increase);
}

static void count_periods(struct reading *reading, const struct ibpm_period *periods, size_t count)
{
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		read_samples(reading, &periods[i], count_sample);
	ibpm_find_rises(reading->db, &(struct ibpm_rise_search){
					     .span = { 0, IBPM_NEVER },
					     .after = periods[0].after,
					     .last = periods[count - 1].stored.id,
					     .ports = &reading->ids,
					     .counters = ibpm_counters_of_kind(IBPM_KIND_ERROR),
					     .each = count_errors,
					     .context = reading });
}

static void mark_as_read(void *context, int64_t port,
			 __attribute__((unused)) const struct ibpm_sql_sample *sample)
{
	const struct reading *reading = context;

	port_at(reading, reading->index[port])->stale = false;
}

static void mark_all_as_missed(const struct reading *reading)
{
	for (uint32_t i = 0; i < reading->edge->port_count; i++)
		port_at(reading, i)->stale = true;
}

/* A merged period may reach past the window's stop, and a reboot since has begun another clock. */
static void keep_within_window(const struct reading *reading, uint32_t index, int64_t time_ns)
{
	const struct ibpm_window *window = reading->window;
	const struct ibpm_port *first = ibpm_snapshot_port(window->start, index);
	const struct ibpm_port *last = ibpm_snapshot_match(window->start, index, window->end);
	struct ibpm_port *port = port_at(reading, index);
	uint64_t *totals = totals_at(reading, index);

	port->time_ns = first->time_ns;
	if (port->series != first->series) {
		port->series = first->series;
		port->mono_ns = first->mono_ns + (time_ns - first->time_ns);
	}
	if (!last || time_ns <= window->head.stopped_ns)
		return;
	port->series = last->series;
	port->mono_ns = last->mono_ns;
	IBPM_FOR_EACH_BIT(id, ibpm_port_comparable(last, port) & (IBPM_BIT(IBPM_COUNTER_COUNT) - 1))
		totals[id] = IBPM_MIN(totals[id], ibpm_port_totals(window->end, last)[id]);
}

static void mark_if_reset(void *context, int64_t port, const struct ibpm_sql_sample *sample)
{
	const struct reading *reading = context;

	if (sample->lower_bound)
		port_at(reading, reading->index[port])->stuck_ns = INT64_MAX;
}

/*
 * Marks the ports whose counters stuck or were reset in those periods. Samples tell it surely, and
 * are read as far back as time allows. Events have a rate limit, and stand in for the rest.
 */
static void mark_resets(struct reading *reading, const struct ibpm_period *periods, size_t count)
{
	size_t most = MOST_SAMPLES / (reading->ids.count + 1) + 1;
	sqlite3_stmt *row =
		ibpm_db_query(reading->db,
			      "SELECT guid, port FROM event WHERE time > :since AND time <= :until"
			      " AND type IN ('counter_reset', 'counter_stuck')",
			      &(struct ibpm_span){ reading->window->head.started_ns,
						   periods[count - 1].time_ns + 1000 });

	for (size_t i = count - IBPM_MIN(count, most); i < count; i++)
		read_samples(reading, &periods[i], mark_if_reset);
	while (count > most && ibpm_db_next(reading->db, row)) {
		struct ibpm_end end = ibpm_db_port(row, 0);
		uint32_t index = ibpm_snapshot_find(reading->edge, end.guid, end.port);

		if (index != IBPM_NO_PORT)
			port_at(reading, index)->stuck_ns = INT64_MAX;
	}
}

/* The first `within` of the periods, which are all since the start, are wanted. */
static void fill(struct reading *reading, struct ibpm_periods periods, size_t within,
		 int64_t last_id)
{
	const struct ibpm_snapshot *start = reading->window->start;
	const struct ibpm_period *last = &periods.items[within - 1];
	size_t later = periods.count - within;
	bool is_same_epoch;

	memcpy(reading->edge, start, start->size);
	reading->sign = later ? -1 : 0;
	is_same_epoch = read_newest_totals(reading, last_id);
	if (later && is_same_epoch &&
	    (later <= within || later * reading->ids.count <= MOST_SAMPLES)) {
		count_periods(reading, last + 1, later);
		mark_all_as_missed(reading);
		read_samples(reading, last, mark_as_read);
	} else if (later) {
		memcpy(reading->edge, start, start->size);
		reading->sign = 1;
		count_periods(reading, periods.items + 1, within - 1);
		mark_all_as_missed(reading);
	}
	for (uint32_t i = 0; later && i < start->port_count; i++)
		keep_within_window(reading, i, last->time_ns);
	mark_resets(reading, periods.items, within);
}

/* Of counters such as the multicast ones, the database has only the newest totals. */
static void forget_counters_without_history(const struct reading *reading)
{
	for (uint32_t i = 0; i < reading->edge->port_count; i++)
		port_at(reading, i)->valid &=
			IBPM_SQL_RATED | ibpm_counters_of_kind(IBPM_KIND_ERROR);
}

int ibpm_query_window_so_far(struct ibpm_db *db, const struct ibpm_window *window, int64_t until_ns,
			     struct ibpm_snapshot **edge, struct ibpm_error *error)
{
	struct reading reading = { .db = db, .window = window };
	struct ibpm_periods periods;
	size_t within = 0;
	int64_t last_id;

	ibpm_db_begin(db);
	periods = ibpm_find_periods(db, (struct ibpm_span){ window->head.started_ns, IBPM_NEVER });
	until_ns = ibpm_span_as_read(db, (struct ibpm_span){ 0, until_ns }, true).until_ns;
	while (within < periods.count && periods.items[within].time_ns <= until_ns)
		within++;
	last_id = ibpm_last_port_id(db);
	reading.edge = within ? ibpm_db_calloc(db, window->start->size, 1) : NULL;
	reading.ids.ids = ibpm_db_calloc(db, window->start->port_count, sizeof(int64_t));
	reading.index = ibpm_db_calloc(db, (size_t)last_id, sizeof(*reading.index));
	if (reading.edge && reading.ids.ids && reading.index) {
		fill(&reading, periods, within, last_id);
		if (until_ns != IBPM_NEVER)
			forget_counters_without_history(&reading);
	}
	free(reading.ids.ids);
	free(reading.index);
	free(periods.items);
	*edge = reading.edge;
	return ibpm_db_end(db, error);
}

/* Those that end after the time. Totals cannot be taken back across the start of an epoch. */
static struct ibpm_periods periods_of_this_epoch(struct ibpm_db *db, int64_t time_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		db,
		"SELECT time FROM sweep WHERE time > :since AND epoch != (SELECT epoch FROM sweep"
		" ORDER BY id DESC LIMIT 1) ORDER BY id DESC LIMIT 1",
		&(struct ibpm_span){ time_ns, IBPM_NEVER });

	while (ibpm_db_next(db, row))
		time_ns = ibpm_db_time_ns(row, 0) + 1000;
	return ibpm_find_periods(db, (struct ibpm_span){ time_ns, IBPM_NEVER });
}

static void forget_lower_bounds(const struct reading *reading, int64_t since_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		reading->db,
		"SELECT guid, port, counters FROM event WHERE time > :since AND type = 'counter_stuck'",
		&(struct ibpm_span){ since_ns, IBPM_NEVER });

	while (ibpm_db_next(reading->db, row)) {
		struct ibpm_end end = ibpm_db_port(row, 0);
		uint32_t index = ibpm_snapshot_find(reading->edge, end.guid, end.port);

		if (index != IBPM_NO_PORT)
			port_at(reading, index)->lower_bound &=
				~(uint64_t)sqlite3_column_int64(row, 2);
	}
}

/* A port that was not read at the edge would bring in counts from before it. */
static void mark_unread(const struct reading *reading, int64_t time_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		reading->db,
		"SELECT port FROM lapse WHERE time > :since AND since < :since - 0.001"
		" UNION ALL SELECT port FROM open_lapse WHERE since < :since - 0.001",
		&(struct ibpm_span){ time_ns, IBPM_NEVER });

	for (uint32_t i = 0; i < reading->edge->port_count; i++)
		port_at(reading, i)->stale = !port_at(reading, i)->valid;
	while (ibpm_db_next(reading->db, row))
		if (ibpm_find_port_id(&reading->ids, sqlite3_column_int64(row, 0)))
			port_at(reading, reading->index[sqlite3_column_int64(row, 0)])->stale =
				true;
}

static void take_back(struct reading *reading, struct ibpm_periods periods, int64_t last_id)
{
	struct ibpm_snapshot *edge = reading->edge;
	int64_t newest_ns = ibpm_find_kept(reading->db).span.until_ns, timed_ns = 0;

	edge->time_ns =
		periods.count ? periods.items[0].time_ns - periods.items[0].stored.ns : newest_ns;
	read_newest_totals(reading, last_id);
	count_periods(reading, periods.items, periods.count);
	for (size_t i = 0; i < periods.count; i++)
		timed_ns += periods.items[i].stored.ns;
	/* Across a reboot, only the wall clock tells how long it took. */
	for (uint32_t i = 0;
	     newest_ns - edge->time_ns - timed_ns > IBPM_LEAST_STEP_NS && i < edge->port_count; i++)
		port_at(reading, i)->mono_ns -= newest_ns - edge->time_ns - timed_ns;
	forget_counters_without_history(reading);
	forget_lower_bounds(reading, edge->time_ns);
	mark_unread(reading, edge->time_ns);
}

int ibpm_query_earlier_edge(struct ibpm_db *db, struct ibpm_snapshot *edge, int64_t time_ns,
			    struct ibpm_error *error)
{
	struct reading reading = { .db = db, .edge = edge, .sign = -1 };
	struct ibpm_periods periods;
	int64_t last_id;

	ibpm_db_begin(db);
	periods = periods_of_this_epoch(db, time_ns);
	last_id = ibpm_last_port_id(db);
	reading.ids.ids = ibpm_db_calloc(db, edge->port_count, sizeof(int64_t));
	reading.index = ibpm_db_calloc(db, (size_t)last_id, sizeof(*reading.index));
	if (reading.ids.ids && reading.index)
		take_back(&reading, periods, last_id);
	free(reading.ids.ids);
	free(reading.index);
	free(periods.items);
	return ibpm_db_end(db, error);
}
