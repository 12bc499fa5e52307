/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "tools/query/series.h"

/* clang-format off */
#define MEAN(rate) "sum(" rate " * seconds) / sum(iif(" rate " IS NULL, NULL, seconds))"
#define IN_STEPS \
	" SELECT max(time), sum(seconds), " MEAN("xb") ", " MEAN("rb") ", " MEAN("xp") "," \
	" " MEAN("rp") ", " MEAN("wait") ", total(errors), total(lower_bound) > 0 FROM s" \
	" GROUP BY iif(:step, (CAST(time * 1e9 AS INTEGER) - 1) / :step, sweep) ORDER BY min(sweep)"

static const char fabric_sql[] =
	"WITH s AS (SELECT sweep, a.time AS time, a.seconds AS seconds, h.xmit_bytes_per_s AS xb,"
	" h.rcv_bytes_per_s AS rb, h.xmit_packets_per_s AS xp, h.rcv_packets_per_s AS rp,"
	" a.xmit_wait_per_s AS wait, a.errors AS errors, 0 AS lower_bound"
	" FROM fabric_rates AS a LEFT JOIN fabric_hca_rates AS h USING (sweep)"
	" WHERE a.time > :since AND a.time <= :until)"
	IN_STEPS;

/*
 * The view node_rates would walk the ports once for each column. This query goes period by period,
 * in the order of the index on time, so it reads neighbouring rows and needs no sorting.
 */
static const char node_sql[] =
	"WITH sums AS (SELECT f.sweep AS sweep, f.time AS time, min(r.seconds) AS seconds,"
	" sum(r.xmit_bytes_per_s) AS xb, sum(r.rcv_bytes_per_s) AS rb,"
	" sum(r.xmit_packets_per_s) AS xp, sum(r.rcv_packets_per_s) AS rp,"
	" sum(r.xmit_wait_per_s) AS wait, max(lower_bound) AS lower_bound"
	" FROM fabric_rates AS f CROSS JOIN port_rates AS r ON r.sweep = f.sweep AND guid = :guid"
	" WHERE f.time > :since AND f.time <= :until GROUP BY f.time, f.sweep),"
	" spans AS (SELECT *, coalesce(lag(time) OVER (ORDER BY sweep), time - seconds) AS began"
	" FROM sums),"
	" s AS (SELECT *, (SELECT total(increase) FROM port_errors AS e WHERE e.guid = :guid"
	" AND e.time > spans.began AND e.time <= spans.time) AS errors FROM spans)"
	IN_STEPS;
/* clang-format on */

int ibpm_query_series(sqlite3 *db, struct ibpm_span span, uint64_t guid, int64_t step_ns,
		      void (*each)(void *context, const struct ibpm_point *point), void *context,
		      struct ibpm_error *error)
{
	sqlite3_stmt *row = ibpm_db_prepare(db, guid ? node_sql : fabric_sql, &span, error);

	if (!row)
		return -1;
	if (guid)
		ibpm_db_bind_port(row, guid, 0);
	ibpm_db_bind(row, ":step", step_ns);
	while (sqlite3_step(row) == SQLITE_ROW) {
		const struct ibpm_point point = {
			.time_ns = ibpm_db_time_ns(row, 0),
			.seconds = ibpm_db_real(row, 1),
			.xmit_bytes_per_s = ibpm_db_real(row, 2),
			.rcv_bytes_per_s = ibpm_db_real(row, 3),
			.xmit_packets_per_s = ibpm_db_real(row, 4),
			.rcv_packets_per_s = ibpm_db_real(row, 5),
			.xmit_wait_per_s = ibpm_db_real(row, 6),
			.peer_xmit_wait_per_s = NAN,
			.errors = ibpm_db_count(row, 7),
			.peer_errors = -1,
			.lower_bound = sqlite3_column_int(row, 8),
		};

		each(context, &point);
	}
	return ibpm_db_finish(row, error);
}
