/* SPDX-License-Identifier: BSD-2-Clause */
/* Brings an older database up to date. */
#ifndef IBPM_SQLITE_SCHEMA_MIGRATE_H
#define IBPM_SQLITE_SCHEMA_MIGRATE_H

#include "event_db_plugins/sqlite/database.h"

/*
 * steps[N - 1] is the SQL from user_version N to N + 1. All that are due run in one transaction, so
 * after -1 the file is as it was.
 */
int ibpm_sql_migrate(struct ibpm_sql *db, const char *const *steps, int newest_version);

#endif
