/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs the steps between two schema versions. */
#include "event_db_plugins/sqlite/schema/migrate.h"

#include <stdio.h>

static void take_step(struct ibpm_sql *db, void (*step)(struct ibpm_sql *db, int to_version),
		      int to_version)
{
	char reason[sizeof(db->error)];

	step(db, to_version);
	ibpm_sql_set_pragma(db, "user_version", to_version);
	if (!ibpm_sql_failed(db))
		return;
	snprintf(reason, sizeof(reason), "%s", db->error);
	snprintf(db->error, sizeof(db->error), "migration to schema version %d: %.200s", to_version,
		 reason);
}

int ibpm_sql_migrate(struct ibpm_sql *db, void (*step)(struct ibpm_sql *db, int to_version),
		     int newest_version)
{
	int64_t version;

	ibpm_sql_begin(db);
	version = ibpm_sql_integer(db, "PRAGMA user_version");
	for (; version >= 1 && version < newest_version && !ibpm_sql_failed(db); version++)
		take_step(db, step, (int)version + 1);
	return ibpm_sql_end(db);
}
