/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/write/errors.h"

#include "common/util/base.h"

struct ibpm_sql_batch ibpm_sql_begin_batch(struct ibpm_sql *db, struct ibpm_sql_period *period)
{
	return (struct ibpm_sql_batch){
		.db = db,
		.period = period,
		.insert = ibpm_sql_prepare(db, "INSERT INTO error VALUES(?,?,?,?)"),
	};
}

void ibpm_sql_write_error(struct ibpm_sql_batch *batch, int64_t port, unsigned counter,
			  uint64_t increase, int64_t time_ns)
{
	sqlite3_bind_int64(batch->insert, 1, batch->period->id);
	sqlite3_bind_int64(batch->insert, 2, port);
	sqlite3_bind_int(batch->insert, 3, (int)counter);
	sqlite3_bind_int64(batch->insert, 4, (int64_t)increase);
	ibpm_sql_step(batch->db, batch->insert);
	batch->rows++;
	batch->counters |= IBPM_BIT(counter);
	batch->time_ns = IBPM_MAX(batch->time_ns, time_ns);
}

void ibpm_sql_end_batch(const struct ibpm_sql_batch *batch, int64_t sweep_end_ns)
{
	int64_t bytes = IBPM_SQL_BATCH_BYTES + batch->rows * IBPM_SQL_ERROR_BYTES;
	sqlite3_stmt *insert;

	if (!batch->rows)
		return;
	insert = ibpm_sql_prepare(batch->db,
				  "INSERT INTO error_batch VALUES(?1, ?2, ?2, ?5, ?5, ?3, ?4)");
	sqlite3_bind_int64(insert, 1, batch->period->id);
	ibpm_sql_bind_time(insert, 2, batch->time_ns);
	sqlite3_bind_int64(insert, 3, (int64_t)batch->counters);
	sqlite3_bind_int64(insert, 4, bytes);
	ibpm_sql_bind_time(insert, 5, sweep_end_ns);
	ibpm_sql_step(batch->db, insert);
	batch->period->bytes += bytes;
}
