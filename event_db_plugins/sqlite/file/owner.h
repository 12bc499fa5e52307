/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Lets one manager write the database at a time. That manager locks PATH.lock and writes its
 * state_dir into it. Another may take over only if the lock is free and it sweeps the same fabric,
 * as in a failover.
 */
#ifndef IBPM_SQLITE_FILE_OWNER_H
#define IBPM_SQLITE_FILE_OWNER_H

#include <ibpm/snapshot.h>

#include "event_db_plugins/sqlite/file/filesystem.h"

/* Error code: another manager owns the file. */
#define IBPM_SQL_OTHER_OWNER SQLITE_PERM

struct ibpm_sql_owner {
	const char *name; /* this manager's state_dir; NULL if no manager runs the plugin */
	int lock;	  /* -1 while it is not held */
	struct ibpm_sql_inode inode;
};

/* Takes the lock, or checks that it still holds. `fabric` is NULL before the first sweep. */
int ibpm_sql_own(struct ibpm_sql_owner *owner, struct ibpm_sql *db, const char *path,
		 const struct ibpm_snapshot *fabric);
void ibpm_sql_disown(struct ibpm_sql_owner *owner);

#endif
