/* SPDX-License-Identifier: BSD-2-Clause */
/* What is done to the database's files without SQLite. Failures are left in db->error. */
#ifndef IBPM_SQLITE_FILE_FILESYSTEM_H
#define IBPM_SQLITE_FILE_FILESYSTEM_H

#include <limits.h>
#include <sys/types.h>

#include "event_db_plugins/sqlite/database.h"

#define IBPM_SQL_HEADER_SIZE 72

/* The code of a failure that means: not ours to write. */
#define IBPM_SQL_REFUSED SQLITE_AUTH

/* Zeros if there is no such file. */
struct ibpm_sql_inode {
	dev_t device;
	ino_t number;
};

/* Makes the folder, and finds the path without links. The rest take that path. */
void ibpm_sql_locate(struct ibpm_sql *db, const char *path, char real_path[PATH_MAX]);

/*
 * Makes an empty file, or checks that the file there is ours. Not while connected:
 * closing any descriptor of a file drops the process's locks on it.
 */
void ibpm_sql_create_or_check(struct ibpm_sql *db, const char *path);
void ibpm_sql_check_identity(struct ibpm_sql *db, int64_t application, int64_t version);
bool ibpm_sql_header_is_ours(const unsigned char header[IBPM_SQL_HEADER_SIZE]);

/* Renames the file along with its WAL. */
void ibpm_sql_set_aside(struct ibpm_sql *db, const char *path, char new_path[PATH_MAX]);
void ibpm_sql_remove_wal(const char *path);

struct ibpm_sql_inode ibpm_sql_inode_of(const char *path, const char *suffix);
/* False only if that name is known to be gone or another file's. */
bool ibpm_sql_still_there(const char *path, const char *suffix, struct ibpm_sql_inode inode);

#endif
