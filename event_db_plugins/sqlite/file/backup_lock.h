/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How `ibpm backup` tells the plugin that it runs: by a read lock on PATH.lock, which ends with the
 * process. It is a record lock, and so does not meet the owner's flock() on the same file.
 */
#ifndef IBPM_SQLITE_FILE_BACKUP_LOCK_H
#define IBPM_SQLITE_FILE_BACKUP_LOCK_H

#include <fcntl.h>
#include <stdbool.h>

#define IBPM_SQL_LOCK_ENDING ".lock"

static inline int ibpm_sql_announce_backup(int lock)
{
	return fcntl(lock, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

static inline bool ibpm_sql_backup_runs(int lock)
{
	struct flock held = { .l_type = F_WRLCK };

	return lock >= 0 && fcntl(lock, F_OFD_GETLK, &held) == 0 && held.l_type == F_RDLCK;
}

#endif
