/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps the database writable after its file is lost or damaged, or says why it cannot. */
#ifndef IBPM_SQLITE_FILE_RECOVERY_H
#define IBPM_SQLITE_FILE_RECOVERY_H

#include <ibpm/plugin.h>

#include "event_db_plugins/sqlite/file/file.h"
#include "event_db_plugins/sqlite/write/backlog.h"

/* After any -1, file.db.error says why. */
struct ibpm_sql_recovery {
	const struct ibpm_host *host;
	struct ibpm_sql_backlog *backlog; /* gets a gap event when history is lost */
	struct ibpm_sql_file file;
	bool pinned;	    /* the WAL is at its cap, and could not be emptied yet */
	int64_t backup_cap; /* of the WAL; 0 unless a backup runs */
};

enum ibpm_sql_payload {
	IBPM_SQL_PAYLOAD_HISTORY,
	IBPM_SQL_PAYLOAD_EVENTS, /* may also use the WAL's last quarter */
};

/* Call before writing. Returns 1 after opening a new connection, and 0 if the old one is kept. */
int ibpm_sql_connect(struct ibpm_sql_recovery *recovery);

/*
 * Calls `transaction`. If the WAL is full, empties it and tries once more. After -1 the connection
 * may be closed.
 */
int ibpm_sql_write(struct ibpm_sql_recovery *recovery, enum ibpm_sql_payload payload,
		   int (*transaction)(void *context), void *context);
/*
 * Before each write. A backup's one long read keeps the WAL from being reused. So that no sweep is
 * lost, the WAL may then pass its cap, up to half of the disk's free space.
 */
void ibpm_sql_yield_to_backup(struct ibpm_sql_recovery *recovery, bool backup_runs);

#endif
