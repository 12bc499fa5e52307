/* SPDX-License-Identifier: BSD-2-Clause */
/* Collects events and writes them together. */
#include "event_db_plugins/sqlite/write/backlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void add_below(struct ibpm_sql_backlog *backlog, const struct ibpm_event *event,
		      unsigned limit)
{
	struct ibpm_event *copy;

	if (backlog->count >= limit) {
		if (backlog->dropped++ == 0)
			backlog->first_dropped_ns = event->time_ns;
		return;
	}
	copy = &backlog->events[backlog->count++];
	memset(copy, 0, sizeof(*copy));
	memcpy(copy, event, event->size < sizeof(*copy) ? event->size : sizeof(*copy));
}

void ibpm_sql_backlog_add(struct ibpm_sql_backlog *backlog, const struct ibpm_event *event)
{
	add_below(backlog, event, IBPM_SQL_BACKLOG_SIZE);
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void ibpm_sql_backlog_add_gap(struct ibpm_sql_backlog *backlog, int64_t time_ns, uint64_t value,
			      const char *message)
{
	struct ibpm_event gap = {
		.size = sizeof(gap),
		.type = IBPM_EVENT_GAP,
		.severity = IBPM_WARNING,
		.time_ns = time_ns ? time_ns : now_ns(),
		.value = value,
	};

	snprintf(gap.message, sizeof(gap.message), "%s", message);
	add_below(backlog, &gap, IBPM_SQL_BACKLOG_SIZE + IBPM_SQL_GAP_RESERVE);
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

static void add_gap_for_dropped(struct ibpm_sql_backlog *backlog)
{
	char message[IBPM_MESSAGE_SIZE];

	snprintf(message, sizeof(message),
		 "%" PRIu64 " events were not kept while the database could not be written",
		 backlog->dropped);
	ibpm_sql_backlog_add_gap(backlog, backlog->first_dropped_ns, backlog->dropped, message);
	backlog->dropped = 0;
}

int ibpm_sql_backlog_store(struct ibpm_sql *db, struct ibpm_sql_backlog *backlog, unsigned most)
{
	unsigned count = backlog->count < most ? backlog->count : most;
	sqlite3_stmt *insert;

	ibpm_sql_begin(db);
	insert = ibpm_sql_prepare(db, "INSERT INTO event VALUES(NULL,?,?,?,?,?,?,?,?,?,?)");
	for (unsigned i = 0; i < count; i++)
		write_event(db, insert, &backlog->events[i]);
	if (ibpm_sql_end(db) < 0)
		return -1;
	backlog->count -= count;
	memmove(backlog->events, backlog->events + count,
		backlog->count * sizeof(backlog->events[0]));
	if (backlog->dropped)
		add_gap_for_dropped(backlog);
	return 0;
}
