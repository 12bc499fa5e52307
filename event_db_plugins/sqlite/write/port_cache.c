/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads and saves the ledger, and keeps its ports those of the snapshot. */
#include "event_db_plugins/sqlite/write/port_cache.h"

#include <stdlib.h>

#include "event_db_plugins/sqlite/schema/schema.h"

_Static_assert(IBPM_SQL_RATED < IBPM_BIT(IBPM_XMIT_WAIT + 1), "`unsampled` is too short");

static struct ibpm_sql_account *allocate(struct ibpm_sql *db, size_t count)
{
	struct ibpm_sql_account *accounts = calloc(count + 1, sizeof(*accounts));

	if (!accounts)
		ibpm_sql_fail(db, "out of memory");
	return accounts;
}

/* Returns the mask of those that are not NULL. */
static uint64_t read_counters(sqlite3_stmt *row, int *column, uint64_t wanted, uint64_t *values)
{
	uint64_t valid = 0;

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		if (!(wanted & IBPM_BIT(id)))
			continue;
		if (sqlite3_column_type(row, *column) != SQLITE_NULL)
			valid |= IBPM_BIT(id);
		values[id] = (uint64_t)sqlite3_column_int64(row, (*column)++);
	}
	return valid;
}

static void read_account(sqlite3_stmt *row, struct ibpm_sql_account *account)
{
	const char *guid = (const char *)sqlite3_column_text(row, 0);
	int column = 1;

	account->port.guid = guid ? strtoull(guid, NULL, 16) : 0;
	account->port.number = (uint8_t)sqlite3_column_int(row, column++);
	account->id = sqlite3_column_int64(row, column++);
	account->port.stale = (uint8_t)sqlite3_column_int(row, column++);
	account->port.epoch = (uint64_t)sqlite3_column_int64(row, column++);
	account->port.series = (uint64_t)sqlite3_column_int64(row, column++);
	account->port.mono_ns = sqlite3_column_int64(row, column++);
	account->idle = (uint64_t)sqlite3_column_int64(row, column++);
	account->port.valid = read_counters(row, &column, UINT64_MAX, account->totals);
	account->unsampled_valid = read_counters(row, &column, IBPM_SQL_RATED, account->unsampled);
}

void ibpm_sql_ledger_load(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger)
{
	static const char sql[] =
		"SELECT guid, number, id, stale, epoch, series, mono_ns,"
		" (SELECT counters FROM idle WHERE idle.port = id ORDER BY since DESC LIMIT 1)"
		" {all:, @} {rated:, unsampled_@}"
		" FROM port JOIN total ON total.port = id ORDER BY guid, number";
	int64_t count = ibpm_sql_integer(db, "SELECT count(*) FROM total");
	sqlite3_stmt *rows = ibpm_sql_prepare(db, sql);

	ibpm_sql_ledger_clear(ledger);
	ledger->accounts = allocate(db, (size_t)count);
	while (ledger->accounts && ledger->count < count && ibpm_sql_step(db, rows))
		read_account(rows, &ledger->accounts[ledger->count++]);
	sqlite3_reset(rows);
}

void ibpm_sql_ledger_clear(struct ibpm_sql_ledger *ledger)
{
	free(ledger->accounts);
	*ledger = (struct ibpm_sql_ledger){ 0 };
}

sqlite3_stmt *ibpm_sql_prepare_save(struct ibpm_sql *db)
{
	return ibpm_sql_prepare(db, "REPLACE INTO total VALUES(?,?,?,?,?,?,? {all:,?} {rated:,?})");
}

void ibpm_sql_account_save(struct ibpm_sql *db, sqlite3_stmt *save,
			   const struct ibpm_sql_account *account, const struct ibpm_port *reading)
{
	const struct ibpm_port *port = &account->port;
	int index = 1;

	sqlite3_bind_int64(save, index++, account->id);
	ibpm_sql_bind_time(save, index++, reading->time_ns);
	sqlite3_bind_int64(save, index++, (int64_t)port->epoch);
	sqlite3_bind_int(save, index++, port->stale != 0);
	sqlite3_bind_int64(save, index++, (int64_t)(reading->lower_bound & port->valid));
	sqlite3_bind_int64(save, index++, (int64_t)port->series);
	sqlite3_bind_int64(save, index++, port->mono_ns);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		ibpm_sql_bind_if(save, index++, port->valid & IBPM_BIT(id), account->totals[id]);
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id++)
		if (IBPM_SQL_RATED & IBPM_BIT(id))
			ibpm_sql_bind_if(save, index++, account->unsampled_valid & IBPM_BIT(id),
					 account->unsampled[id]);
	ibpm_sql_step(db, save);
}

/* A port that was listed before gets its old id, and so its history. */
static void list_port(struct ibpm_sql *db, sqlite3_stmt *list, const struct ibpm_port *port,
		      struct ibpm_sql_account *account)
{
	account->port.guid = port->guid;
	account->port.number = port->number;
	ibpm_sql_bind_guid(list, 1, true, port->guid);
	sqlite3_bind_int(list, 2, port->number);
	while (ibpm_sql_step(db, list))
		account->id = sqlite3_column_int64(list, 0);
	if (account->id >> IBPM_SQL_PORT_BITS)
		ibpm_sql_fail(db, "the database has seen more than %d ports",
			      (1 << IBPM_SQL_PORT_BITS) - 1);
}

static void unlist_missing(struct ibpm_sql *db, const struct ibpm_sql_ledger *ledger,
			   const struct ibpm_snapshot *snapshot, int64_t period,
			   struct ibpm_sql_account *kept)
{
	sqlite3_stmt *unlist[] = {
		ibpm_sql_prepare(db, "REPLACE INTO idle VALUES(?1, ?2, 0)"),
		ibpm_sql_prepare(db, "UPDATE port SET listed = 0 WHERE id = ?1"),
		ibpm_sql_prepare(db, "DELETE FROM total WHERE port = ?1"),
	};

	sqlite3_bind_int64(unlist[0], 2, period);
	for (uint32_t i = 0; i < ledger->count; i++) {
		const struct ibpm_sql_account *account = &ledger->accounts[i];
		uint32_t index =
			ibpm_snapshot_find(snapshot, account->port.guid, account->port.number);

		if (index != IBPM_NO_PORT) {
			kept[index] = *account;
			continue;
		}
		for (size_t step = 0; step < sizeof(unlist) / sizeof(unlist[0]); step++) {
			sqlite3_bind_int64(unlist[step], 1, account->id);
			ibpm_sql_step(db, unlist[step]);
		}
	}
}

static bool is_aligned(const struct ibpm_sql_ledger *ledger, const struct ibpm_snapshot *snapshot)
{
	if (ledger->count != snapshot->port_count)
		return false;
	for (uint32_t i = 0; i < ledger->count; i++) {
		const struct ibpm_port *ours = &ledger->accounts[i].port;
		const struct ibpm_port *theirs = ibpm_snapshot_port(snapshot, i);

		if (ours->guid != theirs->guid || ours->number != theirs->number)
			return false;
	}
	return true;
}

void ibpm_sql_ledger_align(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger,
			   const struct ibpm_snapshot *snapshot, int64_t period)
{
	struct ibpm_sql_account *accounts;
	sqlite3_stmt *list;

	if (ibpm_sql_failed(db) || is_aligned(ledger, snapshot))
		return;
	accounts = allocate(db, snapshot->port_count);
	if (!accounts)
		return;
	unlist_missing(db, ledger, snapshot, period, accounts);
	list = ibpm_sql_prepare(db, "INSERT INTO port(guid, number, listed)"
				    " VALUES(?, ?, 1)"
				    " ON CONFLICT DO UPDATE SET listed = 1 RETURNING id");
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		if (!accounts[i].id)
			list_port(db, list, ibpm_snapshot_port(snapshot, i), &accounts[i]);
	free(ledger->accounts);
	*ledger = (struct ibpm_sql_ledger){ accounts, snapshot->port_count };
}
