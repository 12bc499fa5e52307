/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeps the history within its ages and its size. */
#ifndef IBPM_SQLITE_RETENTION_RETENTION_H
#define IBPM_SQLITE_RETENTION_RETENTION_H

#include <ibpm/plugin.h>

#include "event_db_plugins/sqlite/database.h"
#include "event_db_plugins/sqlite/retention/shares.h"

struct ibpm_sql_retention {
	const struct ibpm_host *host;
	struct ibpm_sql_limits limits;
	int64_t settled_size; /* of the tables when the last call of maintain ended */
	uint32_t announced_ports;
	int64_t announced_interval_ns;
};

void ibpm_sql_retention_init(struct ibpm_sql_retention *retention, const struct ibpm_host *host);
/* Says how far back each tier will reach: in the log once, and in the status when it changes. */
void ibpm_sql_retention_announce(struct ibpm_sql_retention *retention,
				 const struct ibpm_snapshot *snapshot);
/* Does a bounded amount of work, in transactions of its own. With -1, db->error says why. */
int ibpm_sql_maintain(struct ibpm_sql *db, struct ibpm_sql_retention *retention);

#endif
