/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/errors.h"

static const char errors_sql[] =
	"WITH rises AS (SELECT guid, port, node_name, peer_guid, peer_port, peer_name, counter,"
	"  total(increase) AS increase, min(time) AS first, max(time) AS last"
	" FROM port_errors WHERE time > :since AND time <= :until"
	" GROUP BY guid, port, counter, peer_guid, peer_port),"
	" watched AS MATERIALIZED (SELECT total(seconds) AS seconds FROM fabric_rates"
	"  WHERE time > :since AND time <= :until)"
	"SELECT rises.*, seconds, iif(counter = 'symbol_errors', increase / seconds / 8 /"
	" (SELECT bytes_per_s FROM port_history AS h WHERE h.guid = rises.guid"
	"  AND h.port = rises.port AND bytes_per_s AND time <= last ORDER BY time DESC LIMIT 1), NULL)"
	" FROM rises, watched ORDER BY total(increase) OVER (PARTITION BY guid, port) DESC,"
	" guid, port, increase DESC, counter";

enum {
	END,
	PEER = 3,
	COUNTER = 6,
	INCREASE,
	FIRST,
	LAST,
	SECONDS,
	BIT_ERROR_RATE
};

static const char rises_sql[] =
	"SELECT guid, port, total(increase) FROM port_errors"
	" WHERE time > :since AND time <= :until AND counter = ifnull(:counter, counter)"
	" GROUP BY guid, port";

int ibpm_query_errors(sqlite3 *db, struct ibpm_span span, const struct ibpm_scope *scope,
		      void (*each)(void *context, const struct ibpm_rise *rise), void *context,
		      struct ibpm_error *error)
{
	sqlite3_stmt *row = ibpm_db_prepare(db, errors_sql, &span, error);

	if (!row)
		return -1;
	while (sqlite3_step(row) == SQLITE_ROW) {
		const struct ibpm_rise rise = {
			.end = ibpm_db_end(row, END),
			.peer = ibpm_db_end(row, PEER),
			.counter = ibpm_db_text(row, COUNTER),
			.increase = ibpm_db_count(row, INCREASE),
			.first_ns = ibpm_db_time_ns(row, FIRST),
			.last_ns = ibpm_db_time_ns(row, LAST),
			.seconds = ibpm_db_real(row, SECONDS),
			.bit_error_rate = ibpm_db_real(row, BIT_ERROR_RATE),
		};

		if (rise.counter &&
		    (ibpm_scope_has(scope, rise.end) || ibpm_scope_has(scope, rise.peer)))
			each(context, &rise);
	}
	return ibpm_db_finish(row, error);
}

int64_t *ibpm_query_rises(sqlite3 *db, struct ibpm_span span, const struct ibpm_snapshot *fabric,
			  const char *counter, struct ibpm_error *error)
{
	sqlite3_stmt *row = ibpm_db_prepare(db, rises_sql, &span, error);
	int64_t *rises;

	if (!row)
		return NULL;
	sqlite3_bind_text(row, sqlite3_bind_parameter_index(row, ":counter"), counter, -1,
			  SQLITE_STATIC);
	rises = calloc(fabric->port_count + 1, sizeof(*rises));
	if (!rises)
		ibpm_fail(error, "out of memory");
	while (rises && sqlite3_step(row) == SQLITE_ROW) {
		uint32_t index = ibpm_snapshot_find(fabric, ibpm_db_guid(row, 0),
						    (unsigned)sqlite3_column_int(row, 1));

		if (index != IBPM_NO_PORT)
			rises[index] = ibpm_db_count(row, 2);
	}
	if (ibpm_db_finish(row, error) == 0)
		return rises;
	free(rises);
	return NULL;
}
