/* SPDX-License-Identifier: BSD-2-Clause */
/* migrate FILE STEP...: runs the sqlite plugin's migrations with made-up steps from version 1. */
#include <stdio.h>

#include "event_db_plugins/sqlite/schema/migrate.h"

static char **words;

static void step(struct ibpm_sql *db, int to_version)
{
	ibpm_sql_exec(db, words[to_version]);
}

int main(int argc, char **argv)
{
	struct ibpm_sql db = { 0 };
	int result;

	if (argc < 3 || sqlite3_open(argv[1], &db.handle) != SQLITE_OK)
		return 2;
	words = argv;
	result = ibpm_sql_migrate(&db, step, argc - 1);
	fputs(db.error, stderr);
	sqlite3_close(db.handle);
	return result < 0;
}
