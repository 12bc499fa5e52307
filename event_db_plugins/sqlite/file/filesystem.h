/* SPDX-License-Identifier: BSD-2-Clause */
/* Operations on the database's files that do not go through SQLite. Errors go to db->error. */
#ifndef IBPM_SQLITE_FILE_FILESYSTEM_H
#define IBPM_SQLITE_FILE_FILESYSTEM_H

#include <limits.h>
#include <sys/types.h>

#include "event_db_plugins/sqlite/database.h"

#define IBPM_SQL_HEADER_SIZE 72

/* Error code: the file is not a database that this ibpm may write. */
#define IBPM_SQL_REFUSED SQLITE_AUTH

/* Zeros if there is no such file. */
struct ibpm_sql_inode {
	dev_t device;
	ino_t number;
};

/* Creates the folder, and resolves any links. The functions below take the resolved path. */
void ibpm_sql_locate(struct ibpm_sql *db, const char *path, char real_path[PATH_MAX]);

/*
 * Creates an empty file, or checks that the existing one is an ibpm database. Never call it while
 * connected: closing any descriptor of a file drops the process's locks on it.
 */
void ibpm_sql_create_or_check(struct ibpm_sql *db, const char *path);
void ibpm_sql_check_identity(struct ibpm_sql *db, int64_t application, int64_t version);
bool ibpm_sql_header_is_ours(const unsigned char header[IBPM_SQL_HEADER_SIZE]);

/* Renames a damaged file, along with its WAL, to PATH.damaged-N. */
void ibpm_sql_set_aside(struct ibpm_sql *db, const char *path, char new_path[PATH_MAX]);
void ibpm_sql_remove_wal(const char *path);

struct ibpm_sql_inode ibpm_sql_inode_of(const char *path, const char *suffix);
/* False only if that name is known to be gone or another file's. */
bool ibpm_sql_still_there(const char *path, const char *suffix, struct ibpm_sql_inode inode);

#endif
