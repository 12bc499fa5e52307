/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>

#include "tools/query/history.h"
#include "tools/query/periods.h"
#include "tools/query/rises.h"

/* Periods with the same cable, and their points. */
struct stretch {
	const struct ibpm_period *periods;
	struct ibpm_point *points;
	size_t count;
	bool of_peer; /* whose rises are being added */
};

/* Errors go by the ids of periods, because their times may repeat after a step of the clock. */
static void add_rise(void *context, const struct ibpm_stored_rise *rise)
{
	struct stretch *stretch = context;
	size_t low = 0, high = stretch->count - 1;
	int64_t *errors;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stretch->periods[middle].stored.id < rise->period)
			low = middle + 1;
		else
			high = middle;
	}
	errors =
		stretch->of_peer ? &stretch->points[low].peer_errors : &stretch->points[low].errors;
	if (rise->period > stretch->periods[low].after)
		*errors = ibpm_add_counts(*errors, rise->increase);
}

static void add_errors(struct ibpm_db *db, struct stretch stretch,
		       const struct ibpm_port_ids *ports)
{
	ibpm_find_rises(db, &(struct ibpm_rise_search){
				    .after = stretch.periods[0].after,
				    .last = stretch.periods[stretch.count - 1].stored.id,
				    .ports = ports,
				    .counters = UINT64_MAX,
				    .each = add_rise,
				    .context = &stretch });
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

	/* Adjacent ids are read at once, since they share their rows. */
	for (size_t first = 0, end = 1; first < ports->count; first = end++) {
		while (end < ports->count && ports->ids[end] == ports->ids[end - 1] + 1)
			end++;
		ibpm_sql_read_samples(&db->samples, &period->stored, ports->ids[first],
				      ports->ids[end - 1], add_sample, &reading);
	}
}

static void add_peers(struct ibpm_db *db, int64_t port, struct stretch all)
{
	struct ibpm_cabling cabling = { 0 };

	for (size_t first = 0, end; first < all.count; first = end) {
		ibpm_find_cabling(db, port, all.periods[first].stored.id, &cabling);
		end = first;
		do {
			all.points[end].end = cabling.end;
			all.points[end].peer = cabling.peer;
			ibpm_sql_read_samples(&db->samples, &all.periods[end].stored,
					      cabling.peer_id, cabling.peer_id, add_peers_sample,
					      &all.points[end]);
		} while (++end < all.count && (double)all.periods[end].stored.id < cabling.next);
		add_errors(db,
			   (struct stretch){ all.periods + first, all.points + first, end - first,
					     true },
			   &(struct ibpm_port_ids){ &cabling.peer_id, 1 });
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

static void read_ports(struct ibpm_steps *steps, struct ibpm_span span, struct ibpm_end end)
{
	struct ibpm_db *db = steps->db;
	struct ibpm_periods periods = ibpm_find_periods(db, span);
	struct stretch all = { periods.items,
			       ibpm_db_calloc(db, periods.count, sizeof(*all.points)),
			       periods.count, false };
	struct ibpm_port_ids ports = { 0 };

	ibpm_find_port_ids(db, end, &ports);
	if (all.points && all.count && ports.count) {
		for (size_t i = 0; i < all.count; i++) {
			all.points[i] = ibpm_point_unknown(0);
			add_samples(db, &all.periods[i], &ports, &all.points[i]);
		}
		add_errors(db, all, &ports);
		if (end.port)
			add_peers(db, ports.ids[0], all);
		give_points(steps, all);
	}
	free(ports.ids);
	free(all.points);
	free(periods.items);
}

static void read_fabric(struct ibpm_steps *steps, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT h.xmit_bytes_per_s, h.rcv_bytes_per_s, h.xmit_packets_per_s, h.rcv_packets_per_s,"
		" a.xmit_wait_per_s, time, a.ns / 1e9, a.errors"
		" FROM period CROSS JOIN rollup AS a ON a.period = id AND a.scope = 0"
		" LEFT JOIN rollup AS h ON h.period = id AND h.scope = 1"
		" WHERE time > :since AND time <= :until ORDER BY +id";
	sqlite3_stmt *row = ibpm_db_query(steps->db, sql, &span);

	while (ibpm_db_next(steps->db, row)) {
		struct ibpm_point point = ibpm_point_unknown(ibpm_db_time_ns(row, 5));

		for (int i = 0; i <= IBPM_POINT_WAIT; i++)
			point.per_s[i] = ibpm_db_real(row, i);
		point.seconds = ibpm_db_real(row, 6);
		point.errors = sqlite3_column_int64(row, 7);
		ibpm_steps_add(steps, &point);
	}
}

int ibpm_query_history(struct ibpm_steps *steps, struct ibpm_span span, struct ibpm_end port,
		       struct ibpm_error *error)
{
	ibpm_db_begin(steps->db);
	span = ibpm_span_as_read(steps->db, span, true);
	if (port.guid)
		read_ports(steps, span, port);
	else
		read_fabric(steps, span);
	ibpm_steps_flush(steps);
	return ibpm_db_end(steps->db, error);
}
