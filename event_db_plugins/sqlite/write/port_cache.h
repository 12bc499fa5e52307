/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the database holds for each listed port, kept in memory so that a sweep need not read it.
 * It changes along with a transaction; if that fails, clear it and load it again.
 */
#ifndef IBPM_SQLITE_WRITE_PORT_CACHE_H
#define IBPM_SQLITE_WRITE_PORT_CACHE_H

#include <ibpm/snapshot.h>

#include "event_db_plugins/sqlite/database.h"

struct ibpm_sql_account {
	int64_t id;
	/* guid, number, stale, epoch and valid go with `totals`; series and mono_ns with
	 * `unsampled`. */
	struct ibpm_port port;
	uint64_t totals[IBPM_COUNTER_COUNT];
	uint64_t unsampled[IBPM_XMIT_WAIT + 1];
	uint64_t unsampled_valid;
	uint64_t idle; /* its newest row in that table */
};

struct ibpm_sql_ledger {
	struct ibpm_sql_account *accounts; /* in a snapshot's order; NULL until loaded */
	uint32_t count;
};

void ibpm_sql_ledger_load(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger);
void ibpm_sql_ledger_clear(struct ibpm_sql_ledger *ledger);
/* Lists and unlists ports, so that accounts[i] belongs to the snapshot's port i. */
void ibpm_sql_ledger_align(struct ibpm_sql *db, struct ibpm_sql_ledger *ledger,
			   const struct ibpm_snapshot *snapshot, int64_t period);

sqlite3_stmt *ibpm_sql_prepare_save(struct ibpm_sql *db);
/* Writes an account that has been brought up to this reading. */
void ibpm_sql_account_save(struct ibpm_sql *db, sqlite3_stmt *save,
			   const struct ibpm_sql_account *account, const struct ibpm_port *reading);

#endif
