/* SPDX-License-Identifier: BSD-2-Clause */
/* Brings an older database up to date. */
#ifndef IBPM_SQLITE_SCHEMA_MIGRATE_H
#define IBPM_SQLITE_SCHEMA_MIGRATE_H

#include "event_db_plugins/sqlite/database.h"

/*
 * Calls `step` for each version above the file's user_version. All steps run in one transaction, so
 * after -1 the file is as it was.
 */
int ibpm_sql_migrate(struct ibpm_sql *db, void (*step)(struct ibpm_sql *db, int to_version),
		     int newest_version);

#endif
