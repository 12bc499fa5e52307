/* SPDX-License-Identifier: BSD-2-Clause */
/* Events that wait for their transaction. */
#ifndef IBPM_SQLITE_WRITE_BACKLOG_H
#define IBPM_SQLITE_WRITE_BACKLOG_H

#include <ibpm/events.h>

#include "event_db_plugins/sqlite/database.h"

/* About 2 MB. Only a manager of the first release sends more than IBPM_EVENT_BATCH at once. */
#define IBPM_SQL_BACKLOG_SIZE 4096
/* Extra room for gap events, so that a flood of events cannot hide another loss. */
#define IBPM_SQL_GAP_RESERVE 16

/* Starts as zeros. */
struct ibpm_sql_backlog {
	unsigned count;
	uint64_t dropped;
	int64_t first_dropped_ns;
	struct ibpm_event events[IBPM_SQL_BACKLOG_SIZE + IBPM_SQL_GAP_RESERVE];
};

/* If the backlog is full, drops the event and counts it for a later gap event. */
void ibpm_sql_backlog_add(struct ibpm_sql_backlog *backlog, const struct ibpm_event *event);
/* A time of 0 is now. */
void ibpm_sql_backlog_add_gap(struct ibpm_sql_backlog *backlog, int64_t time_ns, uint64_t value,
			      const char *message);
/* Stores the oldest events, up to `most`. On failure they stay in the backlog. */
int ibpm_sql_backlog_store(struct ibpm_sql *db, struct ibpm_sql_backlog *backlog, unsigned most);

#endif
