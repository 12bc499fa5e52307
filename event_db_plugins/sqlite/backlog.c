/* SPDX-License-Identifier: BSD-2-Clause */
/* Collects events and writes them together. */
#include "backlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void ibpm_sql_backlog_add(struct ibpm_sql_backlog *backlog, const struct ibpm_event *event)
{
	struct ibpm_event *copy;

	if (backlog->count == IBPM_SQL_BACKLOG_SIZE) {
		if (backlog->dropped++ == 0)
			backlog->first_dropped_ns = event->time_ns;
		return;
	}
	copy = &backlog->events[backlog->count++];
	memset(copy, 0, sizeof(*copy));
	memcpy(copy, event, event->size < sizeof(*copy) ? event->size : sizeof(*copy));
}

static void write_event(struct ibpm_sql *db, sqlite3_stmt *insert, const struct ibpm_event *event)
{
	ibpm_sql_bind_time(insert, 1, event->time_ns);
	ibpm_sql_bind_text(insert, 2, ibpm_event_type_name(event->type));
	ibpm_sql_bind_text(insert, 3, ibpm_severity_name(event->severity));
	ibpm_sql_bind_guid(insert, 4, event->guid, event->guid);
	ibpm_sql_bind_if(insert, 5, event->port, event->port);
	ibpm_sql_bind_guid(insert, 6, event->peer_guid, event->peer_guid);
	ibpm_sql_bind_if(insert, 7, event->peer_port, event->peer_port);
	sqlite3_bind_int64(insert, 8, (int64_t)event->counters);
	sqlite3_bind_int64(insert, 9, (int64_t)event->value);
	ibpm_sql_bind_text(insert, 10, event->message);
	ibpm_sql_step(db, insert);
}

static void write_gap(struct ibpm_sql *db, sqlite3_stmt *insert,
		      const struct ibpm_sql_backlog *backlog)
{
	struct ibpm_event gap = {
		.type = IBPM_EVENT_GAP,
		.severity = IBPM_WARNING,
		.time_ns = backlog->first_dropped_ns,
		.value = backlog->dropped,
	};

	snprintf(gap.message, sizeof(gap.message),
		 "%" PRIu64 " events were not kept while the database could not be written",
		 backlog->dropped);
	write_event(db, insert, &gap);
}

int ibpm_sql_backlog_store(struct ibpm_sql *db, struct ibpm_sql_backlog *backlog)
{
	sqlite3_stmt *insert;

	ibpm_sql_begin(db);
	insert = ibpm_sql_prepare(db, "INSERT INTO event VALUES(NULL,?,?,?,?,?,?,?,?,?,?)");
	for (unsigned i = 0; i < backlog->count; i++)
		write_event(db, insert, &backlog->events[i]);
	if (backlog->dropped)
		write_gap(db, insert, backlog);
	if (ibpm_sql_end(db) < 0)
		return -1;
	backlog->count = 0;
	backlog->dropped = 0;
	return 0;
}
