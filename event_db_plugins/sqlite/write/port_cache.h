/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What the database holds for each listed port, kept in memory so that a sweep need not read it.
 * It changes along with a transaction; if that fails, clear it and load it again.
 */
#ifndef IBPM_SQLITE_WRITE_PORT_CACHE_H
#define IBPM_SQLITE_WRITE_PORT_CACHE_H

#include <ibpm/snapshot.h>

#include "event_db_plugins/sqlite/write/update.h"

struct ibpm_sql_cached_port {
	int64_t id;
	/*
	 * Only some fields are used. guid, number, stale, epoch and valid describe `totals`; series
	 * and mono_ns say when `unsampled` began.
	 */
	struct ibpm_port port;
	uint64_t totals[IBPM_COUNTER_COUNT];
	uint64_t unsampled[IBPM_XMIT_WAIT + 1]; /* counts that no sample holds yet */
	uint64_t unsampled_valid;
	bool missed, ignored; /* it has a row in `open_lapse`, and that row's reason is `ignored` */
};

struct ibpm_sql_port_cache {
	struct ibpm_sql_cached_port *entries; /* in a snapshot's order; NULL until loaded */
	uint32_t count;
	uint32_t *by_id; /* indexes of `entries`, in the order of their ids; NULL until aligned */
};

void ibpm_sql_port_cache_load(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache);
void ibpm_sql_port_cache_clear(struct ibpm_sql_port_cache *cache);
/* Lists and unlists ports, so that entries[i] belongs to the snapshot's port i. */
void ibpm_sql_port_cache_align(struct ibpm_sql *db, struct ibpm_sql_port_cache *cache,
			       const struct ibpm_sql_update *update);

struct ibpm_sql_lapse_ender {
	struct ibpm_sql *db;
	sqlite3_stmt *copy, *remove;
};

struct ibpm_sql_lapse_ender ibpm_sql_lapse_ender(struct ibpm_sql *db, int64_t period);
/* Ends the port's lapse at the last stored sweep. */
void ibpm_sql_end_lapse(const struct ibpm_sql_lapse_ender *ender,
			struct ibpm_sql_cached_port *cached);

sqlite3_stmt *ibpm_sql_prepare_save(struct ibpm_sql *db);
/* Writes the port's row in `total`. `cached` must already include `reading`. */
void ibpm_sql_cached_port_save(struct ibpm_sql *db, sqlite3_stmt *save,
			       const struct ibpm_sql_cached_port *cached,
			       const struct ibpm_port *reading);

#endif
