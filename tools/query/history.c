/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/history.h"

/* clang-format off */
#define MEAN(rate) "sum(" rate " * seconds) / sum(iif(" rate " IS NULL, NULL, seconds))"
#define ERRORS_AT(guid, port) \
	"(SELECT total(increase) FROM port_errors AS e WHERE e.guid = s." guid \
	" AND e.port = s." port " AND e.time > s.began AND e.time <= s.time)"

/*
 * Old samples are merged and may be an hour long, so the sample in which the span ends counts too.
 * In a query with max(), SQLite takes the bare columns from the row that has the maximum.
 */
static const char history_sql[] =
	"WITH s AS (SELECT guid, port, node_name, peer_guid, peer_port, peer_name, time, seconds,"
	"  xmit_bytes_per_s, rcv_bytes_per_s, xmit_packets_per_s, rcv_packets_per_s,"
	"  xmit_wait_per_s, lower_bound, sweep,"
	"  coalesce(lag(time) OVER (ORDER BY sweep), time - seconds, time) AS began"
	" FROM port_rates WHERE guid = :guid AND port = :port AND time > :since AND time <="
	"  ifnull((SELECT time FROM fabric_rates WHERE time >= :until AND time - seconds < :until"
	"   AND time < :until + 86400 ORDER BY time LIMIT 1), :until)),"
	" both_ends AS (SELECT *, (SELECT xmit_wait_per_s FROM port_rates AS r"
	"  WHERE r.guid = s.peer_guid AND r.port = s.peer_port AND r.sweep = s.sweep) AS peer_wait,"
	"  " ERRORS_AT("guid", "port") " AS errors,"
	"  " ERRORS_AT("peer_guid", "peer_port") " AS peer_errors FROM s)"
	"SELECT guid, port, node_name, peer_guid, peer_port, peer_name, max(time), sum(seconds),"
	" " MEAN("xmit_bytes_per_s") ", " MEAN("rcv_bytes_per_s") ","
	" " MEAN("xmit_packets_per_s") ", " MEAN("rcv_packets_per_s") ","
	" " MEAN("xmit_wait_per_s") ", " MEAN("peer_wait") ","
	" total(errors), total(peer_errors), total(lower_bound) > 0 FROM both_ends"
	" GROUP BY iif(:step, (CAST(time * 1e9 AS INTEGER) - 1) / :step, sweep) ORDER BY sweep";
/* clang-format on */

enum {
	END,
	PEER = 3,
	TIME = 6,
	SECONDS,
	XMIT_BYTES,
	RCV_BYTES,
	XMIT_PACKETS,
	RCV_PACKETS,
	WAIT,
	PEER_WAIT,
	ERRORS,
	PEER_ERRORS,
	LOWER_BOUND
};

int ibpm_query_history(sqlite3 *db, struct ibpm_span span, struct ibpm_end port, int64_t step_ns,
		       void (*each)(void *context, const struct ibpm_point *point), void *context,
		       struct ibpm_error *error)
{
	sqlite3_stmt *row = ibpm_db_prepare(db, history_sql, &span, error);

	if (!row)
		return -1;
	ibpm_db_bind_port(row, port.guid, port.port);
	ibpm_db_bind(row, ":step", step_ns);
	while (sqlite3_step(row) == SQLITE_ROW) {
		const struct ibpm_point point = {
			.end = ibpm_db_end(row, END),
			.peer = ibpm_db_end(row, PEER),
			.time_ns = ibpm_db_time_ns(row, TIME),
			.seconds = ibpm_db_real(row, SECONDS),
			.xmit_bytes_per_s = ibpm_db_real(row, XMIT_BYTES),
			.rcv_bytes_per_s = ibpm_db_real(row, RCV_BYTES),
			.xmit_packets_per_s = ibpm_db_real(row, XMIT_PACKETS),
			.rcv_packets_per_s = ibpm_db_real(row, RCV_PACKETS),
			.xmit_wait_per_s = ibpm_db_real(row, WAIT),
			.peer_xmit_wait_per_s = ibpm_db_real(row, PEER_WAIT),
			.errors = ibpm_db_count(row, ERRORS),
			.peer_errors = ibpm_db_count(row, PEER_ERRORS),
			.lower_bound = sqlite3_column_int(row, LOWER_BOUND),
		};

		each(context, &point);
	}
	return ibpm_db_finish(row, error);
}

int ibpm_query_kept(sqlite3 *db, struct ibpm_span *kept, struct ibpm_error *error)
{
	static const char sql[] =
		"SELECT (SELECT time - ifnull(seconds, 0) FROM fabric_rates ORDER BY time LIMIT 1),"
		" (SELECT max(time) FROM sweeps)";
	sqlite3_stmt *row = ibpm_db_prepare(db, sql, NULL, error);

	*kept = (struct ibpm_span){ 0 };
	if (!row)
		return -1;
	if (sqlite3_step(row) == SQLITE_ROW)
		*kept = (struct ibpm_span){ ibpm_db_time_ns(row, 0), ibpm_db_time_ns(row, 1) };
	if (!kept->since_ns)
		kept->since_ns = kept->until_ns;
	return ibpm_db_finish(row, error);
}
