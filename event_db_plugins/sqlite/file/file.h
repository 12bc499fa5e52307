/* SPDX-License-Identifier: BSD-2-Clause */
/* The connection to the database file: opening it, keeping it within its size, and closing it. */
#ifndef IBPM_SQLITE_FILE_FILE_H
#define IBPM_SQLITE_FILE_FILE_H

#include "event_db_plugins/sqlite/file/checkpoint.h"
#include "event_db_plugins/sqlite/file/filesystem.h"
#include "event_db_plugins/sqlite/file/vfs.h"

/* Set path and max_size, and register `vfs`. After any -1, db.error says why. */
struct ibpm_sql_file {
	const char *path;
	int64_t max_size;
	struct ibpm_sql db; /* its handle is NULL while not connected */
	int64_t most_pages;
	struct ibpm_sql_vfs vfs;
	struct ibpm_sql_checkpoint checkpoint;
	char real_path[PATH_MAX]; /* the WAL lies beside a symbolic link's target */
	struct ibpm_sql_inode main_inode, wal_inode, index_inode;
};

enum ibpm_sql_health {
	IBPM_SQL_IN_PLACE,
	IBPM_SQL_GONE, /* deleted, moved or replaced */
	IBPM_SQL_WAL_GONE,
	IBPM_SQL_OVERWRITTEN,
};

static inline int64_t ibpm_sql_wal_cap(const struct ibpm_sql_file *file)
{
	return file->max_size / 8;
}

/* Creates or migrates the database if need be. With -1 there is nothing to close. */
int ibpm_sql_open(struct ibpm_sql_file *file);
/* An open file is limited to max_size. A merge may need a new page before it frees more. */
void ibpm_sql_limit_pages(struct ibpm_sql_file *file, bool limited);
/* Checks that the files are still in place. SQLite itself would go on writing to deleted ones. */
enum ibpm_sql_health ibpm_sql_check(struct ibpm_sql_file *file);
/*
 * Moves the whole WAL into the file. Fails with SQLITE_BUSY if a reader still needs the WAL, and
 * with IBPM_SQL_CHECKPOINTING if the move is still going on.
 */
int ibpm_sql_empty_wal(struct ibpm_sql_file *file, bool wait);

/* Switches the file out of WAL mode if it can, and closes it. */
void ibpm_sql_close(struct ibpm_sql_file *file);
/* Closes without writing anything. */
void ibpm_sql_abandon(struct ibpm_sql_file *file);

#endif
