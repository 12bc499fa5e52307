/* SPDX-License-Identifier: BSD-2-Clause */
/* Stores a snapshot, in one transaction. */
#ifndef IBPM_SQLITE_WRITE_SWEEP_H
#define IBPM_SQLITE_WRITE_SWEEP_H

#include "event_db_plugins/sqlite/write/port_cache.h"

/* Starts as zeros. To free it, clear the cache. */
struct ibpm_sql_sweeps {
	struct ibpm_sql_port_cache cache;
	int64_t data_version; /* changes when another connection writes */
	int64_t last_event;   /* the newest event's id when the last sweep was stored */
};

/* `stored` is the last snapshot that was committed, or NULL. After -1, any snapshot may follow. */
int ibpm_sql_store_snapshot(struct ibpm_sql *db, struct ibpm_sql_sweeps *sweeps,
			    const struct ibpm_snapshot *snapshot,
			    const struct ibpm_snapshot *stored);

#endif
