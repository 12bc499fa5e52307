/* SPDX-License-Identifier: BSD-2-Clause */
/* Brings the stored incidents into line with the manager's table of them. */
#ifndef IBPM_SQLITE_WRITE_INCIDENTS_H
#define IBPM_SQLITE_WRITE_INCIDENTS_H

#include <ibpm/incidents.h>

#include "event_db_plugins/sqlite/database.h"

/* Starts as zeros. */
struct ibpm_sql_incidents {
	struct ibpm_state_table *table; /* a copy of the newest, or NULL */
	uint32_t stored_rows;
	bool waits; /* some of it has not been stored */
};

/* Keeps a copy, unless `table` is NULL or says nothing of the fabric. Fails without memory. */
int ibpm_sql_incidents_set(struct ibpm_sql_incidents *incidents,
			   const struct ibpm_state_table *table);
/* For a file that may have none of them. */
void ibpm_sql_incidents_start_again(struct ibpm_sql_incidents *incidents);
/* Stores about most_bytes of what waits, in one transaction. */
int ibpm_sql_incidents_store(struct ibpm_sql *db, struct ibpm_sql_incidents *incidents,
			     int64_t most_bytes);

#endif
