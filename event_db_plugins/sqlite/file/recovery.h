/* SPDX-License-Identifier: BSD-2-Clause */
/* Gets a file that can be written after whatever has happened to it, or says why not. */
#ifndef IBPM_SQLITE_FILE_RECOVERY_H
#define IBPM_SQLITE_FILE_RECOVERY_H

#include <ibpm/plugin.h>

#include "event_db_plugins/sqlite/file/file.h"
#include "event_db_plugins/sqlite/write/backlog.h"

/* After any -1, file.db.error says why. */
struct ibpm_sql_recovery {
	const struct ibpm_host *host;
	struct ibpm_sql_backlog *backlog; /* told of lost history */
	struct ibpm_sql_file file;
	bool pinned; /* the WAL is at its cap, and could not be emptied yet */
};

enum ibpm_sql_payload {
	IBPM_SQL_PAYLOAD_HISTORY,
	IBPM_SQL_PAYLOAD_EVENTS, /* may also use the end of the WAL */
};

/* Call before writing. 1 if the connection is a new one, 0 if it is the last. */
int ibpm_sql_connect(struct ibpm_sql_recovery *recovery);

/* Calls `transaction`, once more if room could be made for it. -1 may leave no connection. */
int ibpm_sql_write(struct ibpm_sql_recovery *recovery, enum ibpm_sql_payload payload,
		   int (*transaction)(void *context), void *context);

#endif
