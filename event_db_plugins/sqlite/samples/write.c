/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/samples/write.h"

#include <stdio.h>
#include <string.h>

/* A row without its slots and data, and what a page holds of rows. */
#define HEADER_BYTES 46
#define PAGE_BYTES 8184

void ibpm_sql_begin_samples(struct ibpm_sql_sample_writer *writer, struct ibpm_sql *db,
			    struct ibpm_sql_period *period)
{
	char sql[128];

	period->packed = true;
	snprintf(sql, sizeof(sql), "INSERT INTO %s VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
		 ibpm_sql_sample_table(period));
	*writer = (struct ibpm_sql_sample_writer){ .db = db,
						   .period = period,
						   .insert = ibpm_sql_prepare(db, sql) };
}

void ibpm_sql_flush_samples(struct ibpm_sql_sample_writer *writer)
{
	uint8_t data[IBPM_SQL_ROW_PORTS * IBPM_SQL_RECORD_BYTES];
	struct ibpm_sql_period *period = writer->period;
	struct ibpm_sql_row row = ibpm_sql_pack(writer->samples, period, data);
	int records = (int)strlen(row.slots), size = records * (int)row.stride, index = 1;
	bool all = records == IBPM_SQL_ROW_PORTS; /* then `slots` is left out */
	sqlite3_stmt *insert = writer->insert;

	if (!records && !row.idle)
		return;
	sqlite3_bind_int64(insert, index++,
			   (period->id << ibpm_sql_key_bits(period)) + writer->row);
	sqlite3_bind_int(insert, index++, (int32_t)row.idle); /* 32 ones take one byte, as -1 */
	ibpm_sql_bind_text(insert, index++, all ? NULL : row.slots);
	sqlite3_bind_int64(insert, index++, row.stride);
	sqlite3_bind_int64(insert, index++, (int64_t)row.ends);
	sqlite3_bind_int64(insert, index++, row.ns);
	sqlite3_bind_int64(insert, index++, row.unit);
	sqlite3_bind_int64(insert, index++, row.packets.size);
	sqlite3_bind_int64(insert, index++, row.packets.offset);
	ibpm_sql_bind_if(insert, index++, row.peak_ends, row.peak_ends);
	sqlite3_bind_int64(insert, index++, row.peak_packets.size);
	sqlite3_bind_int64(insert, index++, row.peak_packets.offset);
	sqlite3_bind_blob(insert, index, data, size, SQLITE_STATIC);
	ibpm_sql_step(writer->db, insert);

	/* An estimate, with the end of the page that stays empty. Asking SQLite would read the
	 * table. */
	period->bytes += PAGE_BYTES / (PAGE_BYTES / (HEADER_BYTES + size + (all ? 0 : records)));
	memset(writer->samples, 0, sizeof(writer->samples));
}

void ibpm_sql_write_sample(struct ibpm_sql_sample_writer *writer, int64_t port,
			   const struct ibpm_sql_sample *sample)
{
	if (port / IBPM_SQL_ROW_PORTS != writer->row)
		ibpm_sql_flush_samples(writer);
	writer->row = port / IBPM_SQL_ROW_PORTS;
	writer->samples[port % IBPM_SQL_ROW_PORTS] = *sample;
	writer->period->untimed |= !sample->ns;
}

void ibpm_sql_delete_samples(struct ibpm_sql *db, const struct ibpm_sql_period *period)
{
	int bits = ibpm_sql_key_bits(period);
	char sql[128];

	snprintf(sql, sizeof(sql), "DELETE FROM %s WHERE key >= ? AND key < ?",
		 ibpm_sql_sample_table(period));
	ibpm_sql_run_on_range(db, sql, period->id << bits, (period->id + 1) << bits);
}
