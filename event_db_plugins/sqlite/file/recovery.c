/* SPDX-License-Identifier: BSD-2-Clause */
/* Handles a lost file, a damaged file, and a WAL that has reached its cap. */
#include "event_db_plugins/sqlite/file/recovery.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "common/util/base.h"

static void report_loss(struct ibpm_sql_recovery *recovery, const char *text)
{
	recovery->host->log(recovery->host, IBPM_ERROR, text);
	ibpm_sql_backlog_add_gap(recovery->backlog, 0, 0, text);
}

static bool is_damage(const struct ibpm_sql *db)
{
	return db->code == SQLITE_CORRUPT || db->code == SQLITE_NOTADB;
}

/* Leaves db->error empty if the way is clear for a new file. */
static void set_aside(struct ibpm_sql_recovery *recovery)
{
	struct ibpm_sql_file *file = &recovery->file;
	char new_path[PATH_MAX], text[PATH_MAX + 128];

	ibpm_sql_abandon(file);
	ibpm_sql_forget_error(&file->db);
	ibpm_sql_set_aside(&file->db, file->real_path, new_path);
	if (ibpm_sql_failed(&file->db))
		return;
	snprintf(text, sizeof(text), "the database was damaged; earlier history is set aside in %s",
		 new_path);
	report_loss(recovery, text);
}

static void close_lost_file(struct ibpm_sql_recovery *recovery)
{
	struct ibpm_sql_file *file = &recovery->file;

	/* Empty the WAL, so that a moved file gets its last commits and a replacement does not. */
	if (ibpm_sql_empty_wal(file, true) < 0 && file->checkpoint.running)
		return;
	if (ibpm_sql_still_there(file->real_path, "-wal", file->wal_inode))
		ibpm_sql_remove_wal(file->real_path);
	ibpm_sql_abandon(file);
	ibpm_sql_forget_error(&file->db);
	report_loss(recovery,
		    "the database was deleted, moved or replaced, along with its history");
}

/* Only our descriptors still reach the last commits, so close only after a checkpoint. */
static void close_lost_wal(struct ibpm_sql_file *file)
{
	if (ibpm_sql_empty_wal(file, true) < 0)
		return;
	ibpm_sql_remove_wal(file->real_path);
	ibpm_sql_abandon(file);
}

static void check_connection(struct ibpm_sql_recovery *recovery)
{
	switch (ibpm_sql_check(&recovery->file)) {
	case IBPM_SQL_IN_PLACE:
		break;
	case IBPM_SQL_GONE:
		close_lost_file(recovery);
		break;
	case IBPM_SQL_WAL_GONE:
		close_lost_wal(&recovery->file);
		break;
	case IBPM_SQL_OVERWRITTEN:
		set_aside(recovery);
		break;
	}
}

int ibpm_sql_connect(struct ibpm_sql_recovery *recovery)
{
	struct ibpm_sql_file *file = &recovery->file;

	if (ibpm_sql_checkpoint_await(&file->checkpoint, &file->db) == 0 && file->db.handle)
		check_connection(recovery);
	if (ibpm_sql_failed(&file->db))
		return -1;
	if (file->db.handle)
		return 0;
	recovery->pinned = false;
	if (ibpm_sql_open(file) < 0 && is_damage(&file->db)) {
		set_aside(recovery);
		if (!ibpm_sql_failed(&file->db))
			ibpm_sql_open(file);
	}
	return ibpm_sql_failed(&file->db) ? -1 : 1;
}

/* Once a reader is known to be in the way, waiting for it again would only hold up events. */
static int make_room(struct ibpm_sql_recovery *recovery)
{
	struct ibpm_sql_file *file = &recovery->file;
	int result = ibpm_sql_empty_wal(file, !recovery->pinned);

	recovery->pinned = file->db.code == SQLITE_BUSY || file->checkpoint.running;
	if (file->db.code == SQLITE_BUSY)
		snprintf(file->db.error, sizeof(file->db.error),
			 "a reader's long transaction holds the WAL at its cap");
	return result;
}

void ibpm_sql_yield_to_backup(struct ibpm_sql_recovery *recovery, bool backup_runs)
{
	struct ibpm_sql_file *file = &recovery->file;
	char wal[PATH_MAX + sizeof("-wal")];
	struct statvfs disk;
	struct stat status;

	recovery->backup_cap = 0;
	file->checkpoint.is_left_to_backup = backup_runs;
	snprintf(wal, sizeof(wal), "%s-wal", file->real_path);
	if (!backup_runs || stat(wal, &status) < 0 || statvfs(wal, &disk) < 0)
		return;
	recovery->backup_cap = (status.st_size + (int64_t)(disk.f_bavail * disk.f_frsize)) / 2;
	recovery->pinned &= status.st_size >= recovery->backup_cap / 2;
}

static int write_within_cap(struct ibpm_sql_recovery *recovery, enum ibpm_sql_payload payload,
			    int (*transaction)(void *context), void *context)
{
	struct ibpm_sql_file *file = &recovery->file;
	int64_t cap = IBPM_MAX(ibpm_sql_wal_cap(file), recovery->backup_cap);

	if (payload == IBPM_SQL_PAYLOAD_EVENTS || !recovery->pinned) {
		file->vfs.wal_limit = payload == IBPM_SQL_PAYLOAD_EVENTS ? cap : cap - cap / 4;
		file->vfs.hit_limit = false;
		if (transaction(context) == 0)
			return 0;
		if (!file->vfs.hit_limit)
			return -1;
	}
	if (make_room(recovery) < 0)
		return -1;
	file->vfs.wal_limit = cap;
	file->vfs.hit_limit = false;
	if (transaction(context) == 0)
		return 0;
	if (file->vfs.hit_limit)
		snprintf(file->db.error, sizeof(file->db.error),
			 "a transaction does not fit the WAL's cap of %" PRId64
			 " bytes; raise sqlite.max_size",
			 cap);
	return -1;
}

int ibpm_sql_write(struct ibpm_sql_recovery *recovery, enum ibpm_sql_payload payload,
		   int (*transaction)(void *context), void *context)
{
	struct ibpm_sql_file *file = &recovery->file;
	int result;

	if (ibpm_sql_checkpoint_await(&file->checkpoint, &file->db) < 0)
		return -1;
	result = write_within_cap(recovery, payload, transaction, context);
	/* If this checkpoint fails, the next commit sets `due` again. */
	if (result == 0 && file->checkpoint.due)
		ibpm_sql_checkpoint_run(&file->checkpoint, &file->db, SQLITE_CHECKPOINT_PASSIVE,
					false);
	if (result < 0 && is_damage(&file->db)) {
		set_aside(recovery);
		ibpm_sql_fail(&file->db, "it was damaged and has been set aside");
	}
	return result;
}
