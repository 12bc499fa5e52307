/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/write/rounds.h"

#include "common/util/base.h"
#include "event_db_plugins/sqlite/schema/rounds.h"
#include "event_db_plugins/sqlite/schema/schema.h"

/* FEC counters are read once a minute, so a rate over this time is right to 7 %. */
#define FEC_ROUND_NS (15 * IBPM_MINUTE)
#define SHORTEST_ROUND_NS IBPM_MINUTE
/* Estimates. Readings come in no order, and so leave their pages partly empty. */
#define ROUND_BYTES 64
#define FEC_TOTAL_BYTES 20
#define READING_BYTES 64

#define NEXT_PERIOD "(SELECT ifnull(max(id), 0) + 1 FROM period)"
#define MODULE_VALUES "?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11"

/* ?1 is the port, and ?2 the time of the reading. */
static const char *const module_steps[] = {
	"INSERT INTO former_module SELECT NULL, port, period, first, time, ?2, " IBPM_SQL_MODULE_COLUMNS
	" FROM module WHERE port = ?1 AND serial_number IS NOT ?6",
	"INSERT INTO module VALUES(?1, " NEXT_PERIOD ", ?2, ?2, " MODULE_VALUES ")"
	" ON CONFLICT(port) DO UPDATE SET (time, " IBPM_SQL_MODULE_COLUMNS ") = (?2, " MODULE_VALUES
	")",
};

struct round {
	int64_t id; /* 0 if there is none */
	int64_t time_ns, until_ns;
	uint64_t epoch;
};

static struct round last_round(struct ibpm_sql *db, enum ibpm_sql_round_kind kind)
{
	sqlite3_stmt *row = ibpm_sql_prepare(
		db,
		"SELECT id, time, until_ns, epoch FROM round WHERE kind = ? ORDER BY id DESC LIMIT 1");
	struct round round = { 0 };

	sqlite3_bind_int(row, 1, kind);
	while (ibpm_sql_step(db, row))
		round = (struct round){ sqlite3_column_int64(row, 0),
					(int64_t)(sqlite3_column_double(row, 1) * 1e9),
					sqlite3_column_int64(row, 2),
					(uint64_t)sqlite3_column_int64(row, 3) };
	return round;
}

static struct round begin_round(struct ibpm_sql *db, enum ibpm_sql_round_kind kind, int64_t time_ns,
				uint64_t epoch)
{
	sqlite3_stmt *insert = ibpm_sql_prepare(
		db, "INSERT INTO round VALUES(NULL, ?1, " NEXT_PERIOD ", ?2, 0, ?3, 0)");

	sqlite3_bind_int(insert, 1, kind);
	ibpm_sql_bind_time(insert, 2, time_ns);
	sqlite3_bind_int64(insert, 3, (int64_t)epoch);
	ibpm_sql_step(db, insert);
	return (struct round){ sqlite3_last_insert_rowid(db->handle), time_ns, 0, epoch };
}

static void grow_round(struct ibpm_sql *db, int64_t id, int64_t bytes)
{
	ibpm_sql_run_on_range(db, "UPDATE round SET bytes = bytes + ?2 WHERE id = ?1", id,
			      ROUND_BYTES + bytes);
}

static bool is_outside(int64_t time_ns, int64_t start_ns, int64_t length_ns)
{
	return time_ns < start_ns - IBPM_SECOND || time_ns - start_ns >= length_ns;
}

static bool has_fec(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	return port->valid & IBPM_BIT(IBPM_FEC_CORRECTED_BLOCKS) && !port->stale &&
	       port->epoch == snapshot->epoch;
}

bool ibpm_sql_fec_is_due(int64_t last_ns, const struct ibpm_snapshot *snapshot)
{
	return snapshot->sweep && is_outside(snapshot->time_ns, last_ns, FEC_ROUND_NS);
}

int ibpm_sql_store_fec(struct ibpm_sql *db, const struct ibpm_sql_port_cache *cache,
		       const struct ibpm_snapshot *snapshot)
{
	sqlite3_stmt *insert;
	int64_t round = 0, rows = 0;

	ibpm_sql_begin(db);
	insert = ibpm_sql_prepare(db, "INSERT INTO fec_total VALUES(?, ?)");
	for (uint32_t i = 0; i < cache->count && cache->by_id && !ibpm_sql_failed(db); i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, cache->by_id[i]);

		if (!has_fec(snapshot, port))
			continue;
		if (!rows++)
			round = begin_round(db, IBPM_SQL_FEC_ROUND, snapshot->time_ns,
					    snapshot->epoch)
					.id;
		sqlite3_bind_int64(insert, 1,
				   round << IBPM_SQL_PORT_BITS |
					   cache->entries[cache->by_id[i]].id);
		sqlite3_bind_int64(
			insert, 2,
			(int64_t)ibpm_port_totals(snapshot, port)[IBPM_FEC_CORRECTED_BLOCKS]);
		ibpm_sql_step(db, insert);
	}
	grow_round(db, round, rows * FEC_TOTAL_BYTES);
	return ibpm_sql_end(db);
}

struct writer {
	struct ibpm_sql *db;
	struct round round;
	sqlite3_stmt *find_port, *add_reading, *modules[IBPM_COUNT(module_steps)];
};

/* SQLite stores NAN as NULL, and a whole number as an integer. */
static void bind_scaled(sqlite3_stmt *statement, int index, double value, double scale)
{
	sqlite3_bind_double(statement, index, round(value * scale));
}

static void write_reading(const struct writer *writer, int64_t port,
			  const struct ibpm_diagnostics_row *row)
{
	sqlite3_stmt *add = writer->add_reading;

	sqlite3_bind_int64(add, 1, writer->round.id);
	sqlite3_bind_int64(add, 2, port);
	sqlite3_bind_int64(add, 3, (row->time_ns - writer->round.time_ns) / IBPM_MS);
	ibpm_sql_bind_if(add, 4, row->module_ns == row->time_ns, row->module.kind);
	bind_scaled(add, 5, row->temperature_c, IBPM_SQL_PER_DEGREE);
	bind_scaled(add, 6, row->rx_power_dbm, IBPM_SQL_PER_DB);
	bind_scaled(add, 7, row->tx_power_dbm, IBPM_SQL_PER_DB);
	sqlite3_bind_double(add, 8, row->raw_ber);
	sqlite3_bind_double(add, 9, row->effective_ber);
	sqlite3_bind_double(add, 10, row->symbol_ber);
	bind_scaled(add, 11, row->ber_seconds, 1);
	ibpm_sql_bind_if(add, 12, row->has_drop, row->drop_reason);
	ibpm_sql_bind_if(add, 13, row->has_drop, row->peer_drop_reason);
	ibpm_sql_bind_if(add, 14, row->has_drop, row->drop_blame);
	ibpm_sql_step(writer->db, add);
}

/* An empty cage keeps its last module, as does one that gave no serial number for once. */
static void write_module(const struct writer *writer, int64_t port,
			 const struct ibpm_diagnostics_row *row)
{
	const struct ibpm_module *module = &row->module;

	for (size_t i = 0; *module->serial_number && i < IBPM_COUNT(writer->modules); i++) {
		sqlite3_stmt *step = writer->modules[i];

		sqlite3_bind_int64(step, 1, port);
		ibpm_sql_bind_time(step, 2, row->module_ns);
		sqlite3_bind_int(step, 3, module->kind);
		ibpm_sql_bind_text(step, 4, module->vendor);
		ibpm_sql_bind_text(step, 5, module->part_number);
		ibpm_sql_bind_text(step, 6, module->serial_number);
		ibpm_sql_bind_text(step, 7, module->revision);
		sqlite3_bind_double(step, 8, module->length_m);
		sqlite3_bind_double(step, 9, module->temperature_limit_c);
		sqlite3_bind_double(step, 10, module->rx_limit_dbm);
		sqlite3_bind_double(step, 11, module->tx_limit_dbm);
		ibpm_sql_step(writer->db, step);
	}
}

static int64_t port_id(const struct writer *writer, const struct ibpm_diagnostics_row *row)
{
	int64_t id = 0;

	ibpm_sql_bind_guid(writer->find_port, 1, true, row->guid);
	sqlite3_bind_int(writer->find_port, 2, row->port);
	while (ibpm_sql_step(writer->db, writer->find_port))
		id = sqlite3_column_int64(writer->find_port, 0);
	return id;
}

static void write_readings(struct writer *writer, const struct ibpm_state_table *table,
			   int64_t after_ns)
{
	struct ibpm_diagnostics_row row;
	int64_t rows = 0;

	for (uint32_t i = 0; ibpm_diagnostics_read(table, i, &row); i++) {
		/* A row from before a step back of the clock seems newer than its table. */
		int64_t port = row.time_ns > after_ns && row.time_ns <= table->time_ns
				       ? port_id(writer, &row)
				       : 0;

		if (!port)
			continue;
		if (!rows++ && is_outside(table->time_ns, writer->round.time_ns,
					  IBPM_MAX(row.interval_ns, SHORTEST_ROUND_NS)))
			writer->round =
				begin_round(writer->db, IBPM_SQL_READINGS_ROUND, table->time_ns, 0);
		write_reading(writer, port, &row);
		if (row.module_ns > after_ns)
			write_module(writer, port, &row);
	}
	if (rows)
		grow_round(writer->db, writer->round.id, rows * READING_BYTES);
}

int ibpm_sql_store_readings(struct ibpm_sql *db, const struct ibpm_state_table *table)
{
	struct writer writer = { .db = db };

	ibpm_sql_begin(db);
	writer.round = last_round(db, IBPM_SQL_READINGS_ROUND);
	writer.find_port =
		ibpm_sql_prepare(db, "SELECT id FROM port WHERE guid = ? AND number = ?");
	writer.add_reading =
		ibpm_sql_prepare(db, "REPLACE INTO reading VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
	for (size_t i = 0; i < IBPM_COUNT(module_steps); i++)
		writer.modules[i] = ibpm_sql_prepare(db, module_steps[i]);
	write_readings(&writer, table, writer.round.until_ns);
	ibpm_sql_run_on_range(db, "UPDATE round SET until_ns = ?2 WHERE id = ?1", writer.round.id,
			      table->time_ns);
	return ibpm_sql_end(db);
}
