/* SPDX-License-Identifier: BSD-2-Clause */
/* Collects events and writes them together. */
#include <ibpm/snapshot.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/schema/schema.h"
#include "event_db_plugins/sqlite/write/backlog.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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
	ibpm_record_copy(copy, sizeof(*copy), event, event->size);
}

void ibpm_sql_backlog_add(struct ibpm_sql_backlog *backlog, const struct ibpm_event *event)
{
	add_below(backlog, event, IBPM_SQL_BACKLOG_SIZE);
}

void ibpm_sql_backlog_add_gap(struct ibpm_sql_backlog *backlog, int64_t time_ns, uint64_t value,
			      const char *message)
{
	struct ibpm_event gap = {
		.size = sizeof(gap),
		.type = IBPM_EVENT_GAP,
		.severity = IBPM_WARNING,
		.time_ns = time_ns ? time_ns : ibpm_wall_ns(),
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

/*
 * After a restart, the manager sends again what was not acknowledged. The last sequence is stored
 * in the same transaction as the events, so that none is stored twice.
 */
static uint64_t last_stored(struct ibpm_sql *db, uint64_t stream)
{
	sqlite3_stmt *row;
	uint64_t sequence = 0;

	ibpm_sql_create_event_position(db);
	row = ibpm_sql_prepare(db, "SELECT sequence FROM event_position WHERE stream = ?");
	sqlite3_bind_int64(row, 1, (int64_t)stream);
	while (ibpm_sql_step(db, row))
		sequence = (uint64_t)sqlite3_column_int64(row, 0);
	return sequence;
}

static void set_last_stored(struct ibpm_sql *db, uint64_t stream, uint64_t sequence)
{
	sqlite3_stmt *write =
		ibpm_sql_prepare(db, "REPLACE INTO event_position VALUES(NULL, ?, ?)");

	sqlite3_bind_int64(write, 1, (int64_t)stream);
	sqlite3_bind_int64(write, 2, (int64_t)sequence);
	ibpm_sql_step(db, write);
	/* Several are kept, for managers that take turns. */
	ibpm_sql_exec(db, "DELETE FROM event_position WHERE id NOT IN"
			  " (SELECT id FROM event_position ORDER BY id DESC LIMIT 8)");
}

static void write_events(struct ibpm_sql *db, const struct ibpm_event *events, unsigned count)
{
	sqlite3_stmt *insert =
		ibpm_sql_prepare(db, "INSERT INTO event VALUES(NULL,?,?,?,?,?,?,?,?,?,?)");
	uint64_t stream = 0, last = 0;

	for (const struct ibpm_event *event = events; event < events + count; event++) {
		if (event->stream && !stream) {
			stream = event->stream;
			last = last_stored(db, stream);
		}
		/* Our own gaps, and an older manager's events, have no identity. */
		if (!event->stream || event->sequence > last)
			write_event(db, insert, event);
		last = IBPM_MAX(last, event->sequence);
	}
	if (stream)
		set_last_stored(db, stream, last);
}

int ibpm_sql_backlog_store(struct ibpm_sql *db, struct ibpm_sql_backlog *backlog, unsigned most)
{
	unsigned count = backlog->count < most ? backlog->count : most;

	ibpm_sql_begin(db);
	write_events(db, backlog->events, count);
	if (ibpm_sql_end(db) < 0)
		return -1;
	backlog->count -= count;
	memmove(backlog->events, backlog->events + count,
		backlog->count * sizeof(backlog->events[0]));
	if (backlog->dropped)
		add_gap_for_dropped(backlog);
	return 0;
}
