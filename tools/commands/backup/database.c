/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * SQLite's backup starts again whenever another connection writes, unless it all happens in one
 * read transaction. That keeps the WAL from being reused, so the plugin is told to let it grow.
 * Afterwards, the WAL is moved into the file here, where it holds up no sweep.
 */
#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/util/paths.h"
#include "event_db_plugins/sqlite/file/backup_lock.h"
#include "tools/commands/backup/database.h"
#include "tools/commands/backup/files.h"
#include "tools/output/format.h"
#include "tools/output/messages.h"
#include "tools/query/database.h"

#define PAGES_PER_STEP 512
/* A manager on the same disk must not find it full. */
#define SPARE_SHARE 20
#define CHECKPOINTS 3

struct progress {
	int64_t bytes, next_ns;
	bool is_terminal;
};

static void show_progress(struct progress *progress, double share)
{
	if (ibpm_mono_ns() < progress->next_ns && share < 1)
		return;
	progress->next_ns =
		ibpm_mono_ns() + (progress->is_terminal ? 200 * IBPM_MS : 5 * IBPM_SECOND);
	fprintf(stderr, "ibpm: copying the database: %3d %% of %s%c", (int)(share * 100),
		ibpm_format_quantity((double)progress->bytes, "B").text,
		progress->is_terminal && share < 1 ? '\r' : '\n');
}

static int check_room(const char *to, int64_t bytes, struct ibpm_error *error)
{
	struct ibpm_path folder = ibpm_folder_of(to);
	double needed = (double)bytes + (double)bytes / SPARE_SHARE, available;
	struct statvfs disk;

	/* A file system without a limit reports a size of 0. */
	if (statvfs(folder.text, &disk) < 0 || !disk.f_blocks)
		return 0;
	available = (double)disk.f_bavail * (double)disk.f_frsize;
	return available >= needed
		       ? 0
		       : ibpm_fail(
				 error,
				 "the disk is too full: the database needs %s of space, and %s is free",
				 ibpm_format_quantity(needed, "B").text,
				 ibpm_format_quantity(available, "B").text);
}

static int copy_pages(sqlite3 *from, sqlite3 *to, int64_t bytes, struct ibpm_error *error)
{
	struct progress progress = { .bytes = bytes, .is_terminal = isatty(STDERR_FILENO) };
	sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
	int status = backup ? SQLITE_OK : sqlite3_errcode(to);

	show_progress(&progress, 0);
	while (status == SQLITE_OK && ibpm_check_stop(error) == 0) {
		status = sqlite3_backup_step(backup, PAGES_PER_STEP);
		if (status == SQLITE_OK || status == SQLITE_DONE)
			show_progress(&progress, 1 - (double)sqlite3_backup_remaining(backup) /
								 sqlite3_backup_pagecount(backup));
	}
	sqlite3_backup_finish(backup);
	if (status == SQLITE_OK)
		return -1;
	/* A file in WAL mode could not be read in a folder that the reader may not write to. */
	if (status == SQLITE_DONE)
		status = sqlite3_exec(to, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
	return status == SQLITE_OK
		       ? 0
		       : ibpm_fail(error, "cannot copy the database: %s", sqlite3_errstr(status));
}

static int copy_to(struct ibpm_db *db, const char *path, struct ibpm_error *error)
{
	int64_t bytes = ibpm_sql_integer(&db->sql, IBPM_SQL_FILE_BYTES);
	sqlite3 *to = NULL;
	int result = -1;

	if (ibpm_sql_failed(&db->sql) || check_room(path, bytes, error) < 0)
		return -1;
	if (sqlite3_open(path, &to) == SQLITE_OK &&
	    sqlite3_exec(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL,
			 NULL) == SQLITE_OK)
		result = copy_pages(db->sql.handle, to, bytes, error);
	else
		ibpm_fail(error, "cannot create %s: %s", path, sqlite3_errmsg(to));
	sqlite3_close(to);
	return result;
}

/* Each round has only what came during the one before. */
static void move_wal_into_file(const char *path)
{
	sqlite3 *db;

	if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK) {
		sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
		for (int i = 0; i < CHECKPOINTS; i++)
			sqlite3_exec(db, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
	}
	sqlite3_close(db);
}

/* Sets `lock` to -1 if no manager has ever written there. */
static int announce(const struct ibpm_db *db, int *lock, struct ibpm_error *error)
{
	struct ibpm_path path = ibpm_path_with(ibpm_db_path(db), IBPM_SQL_LOCK_ENDING);

	*lock = open(path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (*lock < 0 && errno == EACCES)
		return ibpm_fail(error,
				 "permission denied: a backup needs root, or the manager's user");
	if (*lock < 0 ? errno != ENOENT : ibpm_sql_announce_backup(*lock) < 0)
		return ibpm_fail_errno(error, "cannot lock %s", path.text);
	return 0;
}

int ibpm_copy_database(const char *from, const char *to, struct ibpm_error *error)
{
	struct ibpm_db *db = ibpm_db_open(from, error);
	int lock = -1, result = db ? announce(db, &lock, error) : -1;

	if (result == 0) {
		ibpm_db_begin(db);
		ibpm_sql_integer(&db->sql,
				 "SELECT count(*) FROM sqlite_master"); /* begins the read */
		result = copy_to(db, to, error);
		result |= ibpm_db_end(db, error);
	}
	ibpm_db_close(db);
	/* While this fills the disk's queue, the plugin's own checkpoints would be slow. */
	if (result == 0)
		result = ibpm_sync(to, error);
	if (lock >= 0)
		move_wal_into_file(from);
	ibpm_close(lock);
	return result;
}

int ibpm_check_database(const char *path, struct ibpm_error *error)
{
	struct ibpm_db *db = ibpm_db_open(path, error);
	bool is_sound;

	if (!db)
		return -1;
	is_sound = ibpm_sql_integer(&db->sql,
				    "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1");
	ibpm_db_close(db);
	return is_sound ? 0 : ibpm_fail(error, "%s is damaged", path);
}
