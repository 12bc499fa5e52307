/* SPDX-License-Identifier: BSD-2-Clause */
/* Short checkpoints follow a commit; the others run on a thread. */
#include "event_db_plugins/sqlite/file/checkpoint.h"

#include <time.h>

#define SECOND 1000000000L
/* Longer than the wait for a lock, so that a reader in the way is reported as such. */
#define THREAD_WAIT_NS 700000000L
/* SQLite's own threshold. */
#define USUAL_PAGES 1000
/* A larger WAL is left to the thread. This is several sweeps of a large fabric. */
#define MOST_BYTES_AFTER_COMMIT (64 << 20)

static int after_commit(void *context, sqlite3 *handle, const char *name, int pages)
{
	struct ibpm_sql_checkpoint *checkpoint = context;

	if (checkpoint->is_left_to_backup)
		return SQLITE_OK;
	checkpoint->due = pages > checkpoint->most_pages;
	if (pages >= checkpoint->least_pages && !checkpoint->due)
		sqlite3_wal_checkpoint(handle, name);
	return SQLITE_OK;
}

void ibpm_sql_checkpoint_attach(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db,
				int64_t page_size, int64_t wal_cap)
{
	int64_t quarter = wal_cap / 4 / page_size;

	*checkpoint = (struct ibpm_sql_checkpoint){
		.least_pages = quarter < USUAL_PAGES ? quarter : USUAL_PAGES,
		.most_pages = MOST_BYTES_AFTER_COMMIT / page_size,
		.handle = db->handle,
	};
	sqlite3_wal_hook(db->handle, after_commit, checkpoint);
}

static void *move_wal(void *context)
{
	struct ibpm_sql_checkpoint *checkpoint = context;

	sqlite3_busy_timeout(checkpoint->handle, checkpoint->lock_wait_ms);
	checkpoint->result =
		sqlite3_wal_checkpoint_v2(checkpoint->handle, "main", checkpoint->mode, NULL, NULL);
	sqlite3_busy_timeout(checkpoint->handle, IBPM_SQL_LOCK_WAIT_MS);
	return NULL;
}

int ibpm_sql_checkpoint_await(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db)
{
	struct timespec deadline;

	ibpm_sql_forget_error(db);
	if (!checkpoint->running)
		return 0;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += (deadline.tv_nsec + THREAD_WAIT_NS) / SECOND;
	deadline.tv_nsec = (deadline.tv_nsec + THREAD_WAIT_NS) % SECOND;
	checkpoint->running = pthread_timedjoin_np(checkpoint->thread, NULL, &deadline) != 0;
	if (!checkpoint->running)
		return 0;
	ibpm_sql_fail_as(db, IBPM_SQL_CHECKPOINTING, "the WAL is still being moved into the file");
	return -1;
}

int ibpm_sql_checkpoint_run(struct ibpm_sql_checkpoint *checkpoint, struct ibpm_sql *db, int mode,
			    bool wait_for_readers)
{
	checkpoint->due = false;
	checkpoint->mode = mode;
	checkpoint->lock_wait_ms = wait_for_readers ? IBPM_SQL_LOCK_WAIT_MS : 0;
	checkpoint->running = pthread_create(&checkpoint->thread, NULL, move_wal, checkpoint) == 0;
	if (!checkpoint->running)
		move_wal(checkpoint);
	if (ibpm_sql_checkpoint_await(checkpoint, db) == 0 && checkpoint->result != SQLITE_OK)
		ibpm_sql_fail_as_sqlite_says(db);
	return ibpm_sql_failed(db) ? -1 : 0;
}

void ibpm_sql_checkpoint_finish(struct ibpm_sql_checkpoint *checkpoint)
{
	if (checkpoint->running)
		pthread_join(checkpoint->thread, NULL);
	checkpoint->running = false;
}
