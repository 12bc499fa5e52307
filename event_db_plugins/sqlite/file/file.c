/* SPDX-License-Identifier: BSD-2-Clause */
/* Opens and closes the database. */
#include "event_db_plugins/sqlite/file/file.h"
#include "event_db_plugins/sqlite/schema/views.h"

#include <stdio.h>
#include <stdlib.h>

#include "event_db_plugins/sqlite/schema/migrate.h"
#include "event_db_plugins/sqlite/schema/schema.h"

/* The size to which the WAL shrinks after a slow reader made it grow. A large sweep fits. */
#define KEPT_WAL_BYTES (64 << 20)

_Static_assert(IBPM_SQL_SCHEMA_VERSION == 2, "a new version needs a step, and a test fixture");

static void step_to(struct ibpm_sql *db, int version)
{
	ibpm_sql_drop_views(db);
	if (version == 2)
		ibpm_sql_step_to_version_2(db);
	if (version == IBPM_SQL_SCHEMA_VERSION)
		ibpm_sql_create_views(db);
}

static int64_t smaller(int64_t one, int64_t other)
{
	return one < other ? one : other;
}

/* Comes before WAL mode, so that the identity is always in the file's own header. */
static void create_schema(struct ibpm_sql *db)
{
	/*
	 * The page size and auto_vacuum cannot be changed later without copying the whole file.
	 * BEGIN IMMEDIATE would fix both at their defaults. Outside a transaction, they would
	 * commit a header without ibpm's application id.
	 */
	ibpm_sql_exec(db, "BEGIN; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
	ibpm_sql_create_version_1(db);
	for (int version = 2; version <= IBPM_SQL_SCHEMA_VERSION; version++)
		step_to(db, version);
	ibpm_sql_set_pragma(db, "user_version", IBPM_SQL_SCHEMA_VERSION);
	ibpm_sql_end(db);
}

static void enter_wal_mode(struct ibpm_sql *db)
{
	int keep_wal = 1;

	/* A reader who may not write to the folder cannot make the WAL's files for itself. */
	sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_wal);
	ibpm_sql_exec(db, "PRAGMA journal_mode = WAL;"
			  /* A power cut may cost the last commits, but not consistency. */
			  "PRAGMA synchronous = NORMAL;"
			  /* 32 MiB hold all that a sweep of 70,000 ports changes. */
			  "PRAGMA cache_size = -32768;"
			  "PRAGMA temp_store = MEMORY");
	if (!ibpm_sql_integer(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"))
		ibpm_sql_fail(db, "the file system does not support WAL mode");
}

void ibpm_sql_limit_pages(struct ibpm_sql_file *file, bool limited)
{
	char sql[64];

	/* Not through `db`, because the limit must come back after an error too. */
	snprintf(sql, sizeof(sql), "PRAGMA max_page_count = %d",
		 limited ? (int)file->most_pages : INT32_MAX);
	sqlite3_exec(file->db.handle, sql, NULL, NULL, NULL);
}

static void limit_size(struct ibpm_sql_file *file)
{
	struct ibpm_sql *db = &file->db;
	int64_t page_size = ibpm_sql_integer(db, "PRAGMA page_size");
	int64_t cap = ibpm_sql_wal_cap(file);

	if (ibpm_sql_failed(db))
		return;
	file->most_pages = smaller((file->max_size - cap) / page_size, INT32_MAX);
	ibpm_sql_limit_pages(file, true);
	ibpm_sql_checkpoint_attach(&file->checkpoint, db, page_size, cap);
	ibpm_sql_set_pragma(db, "journal_size_limit", smaller(cap, KEPT_WAL_BYTES));
}

/* The file may be full, and its few new pages must not wait for pruning, which needs them. */
static void migrate(struct ibpm_sql_file *file)
{
	/* What an earlier writer left in the WAL may be too much to move while the plugin opens. */
	sqlite3_wal_autocheckpoint(file->db.handle, 0);
	file->vfs.wal_limit = INT64_MAX;
	ibpm_sql_migrate(&file->db, step_to, IBPM_SQL_SCHEMA_VERSION);
	file->vfs.wal_limit = ibpm_sql_wal_cap(file);
}

static void connect_to(struct ibpm_sql_file *file)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
	struct ibpm_sql *db = &file->db;
	int64_t version;

	if (sqlite3_open_v2(file->real_path, &db->handle, flags, file->vfs.name) != SQLITE_OK) {
		ibpm_sql_fail_as_sqlite_says(db);
		return;
	}
	sqlite3_busy_timeout(db->handle, IBPM_SQL_LOCK_WAIT_MS);
	if (ibpm_sql_integer(db, "SELECT count(*) FROM sqlite_master") == 0)
		create_schema(db);
	/* Check the identity again, because a newer version number may be only in the WAL. */
	version = ibpm_sql_integer(db, "PRAGMA user_version");
	ibpm_sql_check_identity(db, ibpm_sql_integer(db, "PRAGMA application_id"), version);
	enter_wal_mode(db);
	if (!ibpm_sql_failed(db) && version < IBPM_SQL_SCHEMA_VERSION)
		migrate(file);
	limit_size(file);
}

int ibpm_sql_open(struct ibpm_sql_file *file)
{
	struct ibpm_sql *db = &file->db;

	*db = (struct ibpm_sql){ 0 };
	file->vfs.wal_limit = ibpm_sql_wal_cap(file);
	ibpm_sql_locate(db, file->path, file->real_path);
	if (!ibpm_sql_failed(db))
		ibpm_sql_create_or_check(db, file->real_path);
	file->main_inode = ibpm_sql_inode_of(file->real_path, "");
	if (!ibpm_sql_failed(db))
		connect_to(file);
	if (ibpm_sql_failed(db)) {
		ibpm_sql_abandon(file);
		return -1;
	}
	file->wal_inode = ibpm_sql_inode_of(file->real_path, "-wal");
	file->index_inode = ibpm_sql_inode_of(file->real_path, "-shm");
	return 0;
}

/* Reads through SQLite's descriptor; closing one of our own would drop its locks. */
static bool is_overwritten(struct ibpm_sql *db)
{
	unsigned char header[IBPM_SQL_HEADER_SIZE];
	sqlite3_file *main_file;
	int result;

	sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&main_file);
	result = main_file->pMethods->xRead(main_file, header, sizeof(header), 0);
	return result == SQLITE_IOERR_SHORT_READ ||
	       (result == SQLITE_OK && !ibpm_sql_header_is_ours(header));
}

enum ibpm_sql_health ibpm_sql_check(struct ibpm_sql_file *file)
{
	if (!ibpm_sql_still_there(file->real_path, "", file->main_inode))
		return IBPM_SQL_GONE;
	if (is_overwritten(&file->db))
		return IBPM_SQL_OVERWRITTEN;
	if (!ibpm_sql_still_there(file->real_path, "-wal", file->wal_inode) ||
	    !ibpm_sql_still_there(file->real_path, "-shm", file->index_inode))
		return IBPM_SQL_WAL_GONE;
	return IBPM_SQL_IN_PLACE;
}

int ibpm_sql_empty_wal(struct ibpm_sql_file *file, bool wait)
{
	return ibpm_sql_checkpoint_run(&file->checkpoint, &file->db, SQLITE_CHECKPOINT_TRUNCATE,
				       wait);
}

/*
 * Anyone can read a file that is not in WAL mode. Only its header changes, so no journal is
 * needed, for which a full disk would have no room. Fails while anyone else has the file open.
 */
static void leave_wal_mode(struct ibpm_sql_file *file)
{
	struct ibpm_sql *db = &file->db;

	ibpm_sql_forget_error(db);
	ibpm_sql_exec(db, "PRAGMA journal_mode = MEMORY");
	if (ibpm_sql_integer(db, "SELECT journal_mode = 'memory' FROM pragma_journal_mode"))
		ibpm_sql_remove_wal(file->real_path);
}

void ibpm_sql_close(struct ibpm_sql_file *file)
{
	ibpm_sql_checkpoint_finish(&file->checkpoint);
	if (file->db.handle && ibpm_sql_check(file) == IBPM_SQL_IN_PLACE)
		leave_wal_mode(file);
	ibpm_sql_abandon(file);
}

void ibpm_sql_abandon(struct ibpm_sql_file *file)
{
	if (!file->db.handle)
		return;
	sqlite3_db_config(file->db.handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(file->db.handle);
	file->db.handle = NULL;
}
