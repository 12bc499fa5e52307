/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The default VFS with three changes: the WAL has a size limit, a failed read is not taken for
 * damage, and links are followed only as common/util/paths.h allows.
 */
#ifndef IBPM_SQLITE_FILE_VFS_H
#define IBPM_SQLITE_FILE_VFS_H

#include <stdbool.h>
#include <stdint.h>

#include <sqlite3.h>

struct ibpm_sql_methods {
	sqlite3_io_methods ours;
	const sqlite3_io_methods *real;
};

/* For one connection at a time. Must not move while it is registered. */
struct ibpm_sql_vfs {
	int64_t wal_limit; /* a write that would end beyond it fails with SQLITE_FULL */
	bool hit_limit;

	char name[32];
	sqlite3_vfs ours, *real;
	struct ibpm_sql_methods main, wal;
};

int ibpm_sql_vfs_register(struct ibpm_sql_vfs *vfs);
void ibpm_sql_vfs_unregister(struct ibpm_sql_vfs *vfs);

#endif
