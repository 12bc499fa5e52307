/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Checkpoints, which move the WAL into the file. After a slow reader one can take many seconds, and
 * SQLite cannot do it in parts. So a thread uses the connection for it, while the plugin keeps
 * answering.
 */
#ifndef IBPM_SQLITE_FILE_CHECKPOINT_H
#define IBPM_SQLITE_FILE_CHECKPOINT_H

#include <pthread.h>

#include "event_db_plugins/sqlite/database.h"

/* Error code: the checkpoint thread is still using the connection. */
#define IBPM_SQL_CHECKPOINTING SQLITE_LOCKED

/* Starts as zeros. */
struct ibpm_sql_checkpoint {
	int64_t least_pages, most_pages; /* a commit checkpoints a WAL within these sizes */
	bool due;			 /* the WAL is over most_pages */
	bool is_left_to_backup;

	bool running;
	pthread_t thread;
	sqlite3 *handle;
	int mode, lock_wait_ms, result;
};

/* Takes the place of SQLite's automatic checkpoints. */
void ibpm_sql_checkpoint_attach(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db,
				int64_t page_size, int64_t wal_cap);
/*
 * These two wait under a second for the thread. After IBPM_SQL_CHECKPOINTING, do not use the
 * connection until `await` returns 0.
 */
int ibpm_sql_checkpoint_run(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db, int mode,
			    bool wait_for_readers);
int ibpm_sql_checkpoint_await(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db);
/* Waits for the thread to end, with no time limit. */
void ibpm_sql_checkpoint_finish(struct ibpm_sql_checkpoint *checkpoint);

#endif
