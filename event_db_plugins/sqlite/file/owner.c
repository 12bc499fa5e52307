/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/util/paths.h"
#include "event_db_plugins/sqlite/file/backup_lock.h"
#include "event_db_plugins/sqlite/file/owner.h"

/* Most ports of the smaller are in both, so that a few hosts that have moved do not count. */
static bool is_same_fabric(struct ibpm_sql *db, const struct ibpm_snapshot *fabric)
{
	sqlite3_stmt *rows = ibpm_sql_prepare(db, "SELECT guid, number FROM port WHERE listed");
	uint32_t stored = 0, shared = 0;

	for (; ibpm_sql_step(db, rows); stored++) {
		const char *guid = (const char *)sqlite3_column_text(rows, 0);

		shared += guid &&
			  ibpm_snapshot_find(fabric, strtoull(guid, NULL, 16),
					     (unsigned)sqlite3_column_int(rows, 1)) != IBPM_NO_PORT;
	}
	sqlite3_finalize(rows);
	return !stored || 2 * shared > IBPM_MIN(stored, fabric->port_count);
}

static void refuse(struct ibpm_sql *db, const char *other, const char *remark)
{
	ibpm_sql_fail_as(
		db, IBPM_SQL_OTHER_OWNER,
		"it belongs to the manager with state_dir=%.140s%s; give each its own sqlite.path",
		other, remark);
}

static void take_lock(const struct ibpm_sql_owner *owner, struct ibpm_sql *db,
		      const struct ibpm_snapshot *fabric)
{
	char last[PATH_MAX] = "";
	bool is_other =
		read(owner->lock, last, sizeof(last) - 1) > 0 && strcmp(last, owner->name) != 0;

	/* Check the fabric first: the lock is free for a moment when its holder restarts. */
	if (is_other && !(fabric && is_same_fabric(db, fabric)))
		refuse(db, last, ", on another fabric");
	if (ibpm_sql_failed(db))
		return;
	if (flock(owner->lock, LOCK_EX | LOCK_NB) < 0) {
		if (errno == EWOULDBLOCK)
			refuse(db, last, "");
		else
			ibpm_sql_fail(db, "cannot lock it: %s", strerror(errno));
	} else if (strcmp(last, owner->name) != 0) {
		/*
		 * Write the NUL too, in case the last name was longer. If the disk is full, the
		 * lock alone has to do.
		 */
		if (pwrite(owner->lock, owner->name, strlen(owner->name) + 1, 0) < 0)
			errno = 0;
	}
}

int ibpm_sql_own(struct ibpm_sql_owner *owner, struct ibpm_sql *db, const char *path,
		 const struct ibpm_snapshot *fabric)
{
	char lock_path[PATH_MAX + sizeof(IBPM_SQL_LOCK_ENDING)];
	struct ibpm_error error;

	if (!owner->name ||
	    (owner->lock >= 0 && ibpm_sql_still_there(path, IBPM_SQL_LOCK_ENDING, owner->inode)))
		return 0;
	ibpm_sql_disown(owner);
	ibpm_sql_forget_error(db);

	snprintf(lock_path, sizeof(lock_path), "%s" IBPM_SQL_LOCK_ENDING, path);
	/* Private, or any user could take the lock first. */
	owner->lock = ibpm_open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600, &error);
	owner->inode = ibpm_sql_inode_of(path, IBPM_SQL_LOCK_ENDING);
	if (owner->lock < 0)
		ibpm_sql_fail(db, "cannot open its " IBPM_SQL_LOCK_ENDING " file: %s", error.text);
	else
		take_lock(owner, db, fabric);
	if (!ibpm_sql_failed(db))
		return 0;
	ibpm_sql_disown(owner);
	return -1;
}

void ibpm_sql_disown(struct ibpm_sql_owner *owner)
{
	ibpm_close(owner->lock);
	owner->lock = -1;
}
