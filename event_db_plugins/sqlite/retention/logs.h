/* SPDX-License-Identifier: BSD-2-Clause */
/* The parts of the file that are not tiers: their sizes, and deleting their oldest rows. */
#ifndef IBPM_SQLITE_RETENTION_LOGS_H
#define IBPM_SQLITE_RETENTION_LOGS_H

#include "event_db_plugins/sqlite/schema/schema.h"

static inline int64_t ibpm_sql_size_of_tables(struct ibpm_sql *db)
{
	return ibpm_sql_integer(db, IBPM_SQL_FILE_BYTES) -
	       ibpm_sql_integer(db, IBPM_SQL_FREE_BYTES);
}

/* An estimate, for a tier too. */
int64_t ibpm_sql_size_of_part(struct ibpm_sql *db, int part);
/* Deletes about that many bytes, within a transaction. False if no row may be deleted. */
bool ibpm_sql_trim_log(struct ibpm_sql *db, int part, int64_t bytes, int64_t most_rows);

/* Notes that a part loses its rows up to `id`. `time_sql` gives their latest time; ?2 is `id`. */
void ibpm_sql_move_horizon(struct ibpm_sql *db, int part, int64_t id, const char *time_sql);

#endif
