/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/query/history.h"
#include "tools/query/periods.h"
#include "tools/query/rises.h"

/* The periods of a span, and their points. */
struct stretch {
	struct ibpm_period *periods;
	struct ibpm_point *points;
	size_t count;
};

struct counting {
	struct ibpm_db *db;
	struct stretch all;
	const struct ibpm_port_ids *own;
	struct ibpm_port_ids both_ends;
	struct ibpm_cabling *cablings; /* for each of both_ends */
};

static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	const struct counting *counting = context;
	const struct ibpm_periods periods = { counting->all.periods, counting->all.count };
	struct ibpm_point *point = &counting->all.points[ibpm_period_of(periods, rise->period)];
	struct ibpm_cabling *cabling =
		&counting->cablings[ibpm_find_port_id(&counting->both_ends, rise->port) -
				    counting->both_ends.ids];

	if (ibpm_find_port_id(counting->own, rise->port)) {
		point->errors = ibpm_add_counts(point->errors, rise->increase);
		return;
	}
	ibpm_find_cabling(counting->db, rise->port, rise->period, cabling);
	if (ibpm_find_port_id(counting->own, cabling->peer_id))
		point->peer_errors = ibpm_add_counts(point->peer_errors, rise->increase);
}

/* These are the rises that ibpm_query_errors() finds, so that a chart agrees with its table. */
static void add_errors(struct counting *counting, struct ibpm_span span)
{
	struct ibpm_db *db = counting->db;

	counting->cablings =
		ibpm_db_calloc(db, counting->both_ends.count, sizeof(*counting->cablings));
	if (counting->cablings)
		ibpm_find_rises(
			db, &(struct ibpm_rise_search){ .span = ibpm_span_as_read(db, span, false),
							.ports = &counting->both_ends,
							.counters = UINT64_MAX,
							.each = add_rise,
							.context = counting });
	free(counting->cablings);
}

/* A point gets its time with its first sample. */
struct reading {
	struct ibpm_point *point;
	int64_t time_ns;
};

static void add_sample(void *context, __attribute__((unused)) int64_t port,
		       const struct ibpm_sql_sample *sample)
{
	const struct reading *reading = context;
	struct ibpm_point *point = reading->point;
	int rate = 0;

	point->time_ns = reading->time_ns;
	point->seconds = fmin(point->seconds, sample->ns ? (double)sample->ns / 1e9 : NAN);
	point->lower_bound |= sample->lower_bound;
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id))
		ibpm_add_known(&point->per_s[rate++], ibpm_sql_rate(sample, id));
}

static void add_peers_sample(void *context, __attribute__((unused)) int64_t port,
			     const struct ibpm_sql_sample *sample)
{
	((struct ibpm_point *)context)->per_s[IBPM_POINT_PEER_WAIT] =
		ibpm_sql_rate(sample, IBPM_XMIT_WAIT);
}

static void add_samples(struct ibpm_db *db, const struct ibpm_period *period,
			const struct ibpm_port_ids *ports, struct ibpm_point *point)
{
	struct reading reading = { point, period->time_ns };

	ibpm_sql_read_samples_of(&db->samples, &period->stored, ports->ids, ports->count,
				 add_sample, &reading);
}

static void add_peers(struct ibpm_db *db, int64_t port, struct stretch all)
{
	struct ibpm_cabling cabling = { 0 };

	for (size_t i = 0; i < all.count; i++) {
		ibpm_find_cabling(db, port, all.periods[i].stored.id, &cabling);
		all.points[i].end = cabling.end;
		all.points[i].peer = cabling.peer;
		all.points[i].has_peers = cabling.peer.guid;
		ibpm_sql_read_samples(&db->samples, &all.periods[i].stored, cabling.peer_id,
				      cabling.peer_id, add_peers_sample, &all.points[i]);
	}
}

static void give_points(struct ibpm_steps *steps, struct stretch all)
{
	for (size_t i = 0; i < all.count; i++) {
		struct ibpm_point *point = &all.points[i];

		if (!point->time_ns && i + 1 < all.count) {
			point[1].errors = ibpm_add_counts(point[1].errors, point->errors);
			point[1].peer_errors =
				ibpm_add_counts(point[1].peer_errors, point->peer_errors);
		} else if (point->time_ns || point->errors || point->peer_errors) {
			point->time_ns = all.periods[i].time_ns;
			ibpm_steps_add(steps, point);
		}
	}
}

static void read_ports(struct ibpm_steps *steps, struct ibpm_span span, const struct ibpm_end *ends,
		       size_t count)
{
	struct ibpm_db *db = steps->db;
	struct ibpm_periods periods = ibpm_find_periods(db, ibpm_span_as_read(db, span, true));
	struct stretch all = { periods.items,
			       ibpm_db_calloc(db, periods.count, sizeof(*all.points)),
			       periods.count };
	struct ibpm_port_ids own = { 0 };
	struct counting counting = { .db = db, .all = all, .own = &own };

	for (size_t i = 0; i < count; i++) {
		ibpm_find_port_ids(db, ends[i], &own);
		ibpm_find_port_ids(db, ends[i], &counting.both_ends);
		ibpm_find_peer_ids(db, ends[i], &counting.both_ends);
	}
	ibpm_sort_port_ids(&own);
	ibpm_sort_port_ids(&counting.both_ends);
	if (all.points && all.count && own.count) {
		for (size_t i = 0; i < all.count; i++) {
			all.points[i] = ibpm_point_unknown(0);
			all.points[i].has_peers = true;
			add_samples(db, &all.periods[i], &own, &all.points[i]);
		}
		add_errors(&counting, span);
		if (count == 1)
			add_peers(db, own.ids[0], all);
		give_points(steps, all);
	}
	free(counting.both_ends.ids);
	free(own.ids);
	free(all.points);
	free(periods.items);
}

static void add_up(void *total, const struct ibpm_stored_rise *rise)
{
	*(int64_t *)total = ibpm_add_counts(*(int64_t *)total, rise->increase);
}

/* A merged period may reach outside the span, where its errors are still kept sweep by sweep. */
static int64_t errors_in_span(struct ibpm_db *db, struct ibpm_span span, int64_t after,
			      int64_t period)
{
	int64_t total = 0;

	ibpm_find_rises(db, &(struct ibpm_rise_search){ .span = span,
							.after = after,
							.last = period,
							.counters = UINT64_MAX,
							.each = add_up,
							.context = &total });
	return total;
}

static void read_fabric(struct ibpm_steps *steps, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT h.xmit_bytes_per_s, h.rcv_bytes_per_s, h.xmit_packets_per_s, h.rcv_packets_per_s,"
		" a.xmit_wait_per_s, time, a.ns / 1e9, a.errors, tier, id,"
		" ifnull((SELECT max(id) FROM period AS p WHERE p.id < period.id), 0)"
		" FROM period CROSS JOIN rollup AS a ON a.period = id AND a.scope = 0"
		" LEFT JOIN rollup AS h ON h.period = id AND h.scope = 1"
		" WHERE time > :since AND time <= :until ORDER BY +id";
	const struct ibpm_span wide = ibpm_span_as_read(steps->db, span, true);
	sqlite3_stmt *row = ibpm_db_query(steps->db, sql, &wide);

	for (bool is_first = true; ibpm_db_next(steps->db, row); is_first = false) {
		struct ibpm_point point = ibpm_point_unknown(ibpm_db_time_ns(row, 5));

		for (int i = 0; i <= IBPM_POINT_WAIT; i++)
			point.per_s[i] = ibpm_db_real(row, i);
		point.seconds = ibpm_db_real(row, 6);
		point.errors = sqlite3_column_int64(row, 7);
		if (sqlite3_column_int(row, 8) && (is_first || point.time_ns > span.until_ns))
			point.errors =
				errors_in_span(steps->db, span, sqlite3_column_int64(row, 10),
					       sqlite3_column_int64(row, 9));
		ibpm_steps_add(steps, &point);
	}
}

int ibpm_query_history(struct ibpm_steps *steps, struct ibpm_span span,
		       const struct ibpm_end *ports, size_t count, struct ibpm_error *error)
{
	ibpm_db_begin(steps->db);
	if (count)
		read_ports(steps, span, ports, count);
	else
		read_fabric(steps, span);
	ibpm_steps_flush(steps);
	return ibpm_db_end(steps->db, error);
}
