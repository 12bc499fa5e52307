/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/retention/logs.h"

#include <inttypes.h>
#include <stdio.h>

#include <ibpm/events.h>

#include "common/util/base.h"

#define LINK_EVENT "(type LIKE 'link%' OR type = 'cable_replaced')"

struct log {
	const char *table;
	int row_bytes;	      /* with its indexes */
	const char *time_sql; /* for the horizon; NULL if the rows have a `time` */
};

static const struct log old_errors = { "rise", 80, NULL };
static const struct log logs[IBPM_SQL_PARTS] = {
	[IBPM_SQL_EVENTS] = { "event", IBPM_SQL_EVENT_BYTES + IBPM_MESSAGE_SIZE, NULL },
	[IBPM_SQL_CHANGES] = { "change", 128,
			       "SELECT max(time) FROM change CROSS JOIN link USING (port, since)"
			       " WHERE id <= ?2 AND is_link" },
	[IBPM_SQL_LAPSES] = { "lapse", 72, NULL },
	[IBPM_SQL_HOLES] = { "hole", 64, NULL },
	[IBPM_SQL_NAMES] = { "former_name", 128, NULL },
	[IBPM_SQL_MODULES] = { "former_module", 192, NULL },
	[IBPM_SQL_INCIDENTS] = { NULL, IBPM_SQL_INCIDENT_BYTES + IBPM_MESSAGE_SIZE, NULL },
};

static int64_t space_of(struct ibpm_sql *db, int part)
{
	return ibpm_sql_integer_of(db, "SELECT bytes FROM space WHERE part = %d", part);
}

static int64_t horizon_of(struct ibpm_sql *db, int part)
{
	return ibpm_sql_integer_of(db, "SELECT id FROM horizon WHERE part = %d", part);
}

/* Rows leave such a log only at its start, so its ids say how many there are. */
static int64_t size_of_log(struct ibpm_sql *db, const struct log *log)
{
	return log->row_bytes *
	       ibpm_sql_integer_of(db, "SELECT max(id) - (SELECT min(id) FROM %s) + 1 FROM %s",
				   log->table, log->table);
}

int64_t ibpm_sql_size_of_part(struct ibpm_sql *db, int part)
{
	if (part == IBPM_SQL_ERRORS)
		return space_of(db, part) + size_of_log(db, &old_errors);
	if (part == IBPM_SQL_EVENTS)
		return space_of(db, part) - space_of(db, IBPM_SQL_LINK_EVENTS);
	return logs[part].table ? size_of_log(db, &logs[part]) : space_of(db, part);
}

void ibpm_sql_move_horizon(struct ibpm_sql *db, int part, int64_t id, const char *time_sql)
{
	char sql[512];

	snprintf(sql, sizeof(sql),
		 "INSERT INTO horizon VALUES(?1, ?2, (%s)) ON CONFLICT(part)"
		 " DO UPDATE SET id = ?2, time = ifnull(excluded.time, time)",
		 time_sql);
	ibpm_sql_run_on_range(db, sql, part, id);
}

/* The last of the `rows` ids after `after`, up to `most`. 0 if there is none. */
static int64_t last_of_oldest(struct ibpm_sql *db, const char *table, int64_t after, int64_t most,
			      int64_t rows)
{
	return ibpm_sql_integer_of(db,
				   "SELECT max(id) FROM (SELECT id FROM %s WHERE id > %" PRId64
				   " AND id <= %" PRId64 " ORDER BY id LIMIT %" PRId64 ")",
				   table, after, most, rows);
}

static bool delete_oldest(struct ibpm_sql *db, int part, const struct log *log, int64_t most,
			  int64_t rows)
{
	int64_t last = last_of_oldest(db, log->table, 0, most, rows);
	char time_sql[128];

	if (!last)
		return false;
	snprintf(time_sql, sizeof(time_sql), "SELECT max(+time) FROM %s WHERE id <= ?2",
		 log->table);
	ibpm_sql_move_horizon(db, part, last, log->time_sql ? log->time_sql : time_sql);
	ibpm_sql_integer_of(db, "DELETE FROM %s WHERE id <= %" PRId64, log->table, last);
	return true;
}

/* Only errors that are older than all periods may go. Merging keeps the others within the tiers. */
static bool trim_errors(struct ibpm_sql *db, int64_t rows)
{
	static const struct log batches = { "error_batch", 0, NULL };
	int64_t period = horizon_of(db, IBPM_SQL_HOURS), last, bytes;

	last = ibpm_sql_integer_of(db,
				   "SELECT max(id) FROM (SELECT id, period FROM rise ORDER BY id"
				   " LIMIT %" PRId64 ") WHERE period <= %" PRId64,
				   rows, period);
	if (last)
		return delete_oldest(db, IBPM_SQL_ERRORS, &old_errors, last, rows);
	bytes = ibpm_sql_integer(
		db, "SELECT max(bytes) FROM (SELECT bytes FROM error_batch ORDER BY id LIMIT 64)");
	return bytes && delete_oldest(db, IBPM_SQL_ERRORS, &batches, period,
				      IBPM_MIN(1 + rows * IBPM_SQL_ERROR_BYTES / bytes, 64));
}

static void add_to_link_events(struct ibpm_sql *db, int64_t bytes)
{
	ibpm_sql_run_on_range(db, "UPDATE space SET bytes = bytes + ?2 WHERE part = ?1",
			      IBPM_SQL_LINK_EVENTS, bytes);
}

/* Link events stay behind, and count towards their own share from then on. */
static bool trim_events(struct ibpm_sql *db, int64_t rows)
{
	int64_t after = horizon_of(db, IBPM_SQL_EVENTS);
	/* The newest stays, or its id would be given out again. */
	int64_t last = last_of_oldest(db, "event", after,
				      ibpm_sql_integer(db, "SELECT max(id) - 1 FROM event"), rows);
	char time_sql[192];

	if (!last)
		return false;
	snprintf(time_sql, sizeof(time_sql),
		 "SELECT max(+time) FROM event WHERE id > %" PRId64 " AND id <= ?2 AND NOT %s",
		 after, LINK_EVENT);
	ibpm_sql_move_horizon(db, IBPM_SQL_EVENTS, last, time_sql);
	ibpm_sql_run_on_range(db, "DELETE FROM event WHERE id > ? AND id <= ? AND NOT " LINK_EVENT,
			      after, last);
	add_to_link_events(
		db, ibpm_sql_integer_of(
			    db,
			    "SELECT sum(ifnull(length(CAST(message AS BLOB)), 0) + %d) FROM event"
			    " WHERE id > %" PRId64 " AND id <= %" PRId64,
			    IBPM_SQL_EVENT_BYTES, after, last));
	return true;
}

/* Looking only at the first few keeps this short. */
#define BEFORE_CLOSED_INCIDENTS                            \
	"id < (SELECT min(id) FROM former_incident) + 256" \
	" AND until <= ifnull((SELECT min(time) FROM incident), until)"

/* Deletes the oldest former rows of incidents that meet the condition. False if there is none. */
static bool trim_former_incidents(struct ibpm_sql *db, const char *condition, int64_t rows)
{
	ibpm_sql_integer_of(
		db,
		"DELETE FROM former_incident WHERE id IN (SELECT id FROM former_incident"
		" WHERE %s ORDER BY id LIMIT %" PRId64 ")",
		condition, rows);
	return sqlite3_changes(db->handle) > 0;
}

/* Open incidents stay, however old. */
static bool trim_incidents(struct ibpm_sql *db, int64_t rows)
{
	int64_t last =
		ibpm_sql_integer_of(db,
				    "SELECT max(id) FROM (SELECT id FROM incident"
				    " WHERE +time IS NOT NULL ORDER BY id LIMIT %" PRId64 ")",
				    rows);

	if (!last)
		return false;
	ibpm_sql_move_horizon(
		db, IBPM_SQL_INCIDENTS, last,
		"SELECT max(time) FROM (SELECT +time AS time FROM incident WHERE id <= ?2"
		" UNION ALL SELECT time FROM horizon WHERE part = ?1)");
	ibpm_sql_integer_of(
		db, "DELETE FROM incident WHERE id <= %" PRId64 " AND +time IS NOT NULL", last);
	return true;
}

/* A change is of no use without the whole row before it, so they go together. The newest stay. */
static bool trim_routes(struct ibpm_sql *db)
{
	int64_t next = ibpm_sql_integer(
		db, "SELECT id FROM routing WHERE is_whole = 1 ORDER BY id LIMIT 1 OFFSET 1");

	if (next)
		ibpm_sql_integer_of(db, "DELETE FROM routing WHERE id < %" PRId64, next);
	return next;
}

/*
 * Deletes the round that leaves the smallest gap for its age, so that gaps grow with the square
 * root of the age. The oldest goes once it is more days old than there are rounds.
 */
static bool trim_rounds(struct ibpm_sql *db)
{
	int64_t id = ibpm_sql_integer(
		db, "SELECT id FROM (SELECT id, lead(time) OVER ordered AS next,"
		    "  lead(time) OVER ordered - lag(time) OVER ordered AS gap,"
		    "  abs(max(time) OVER kin - time) + 1 AS age, count(*) OVER kin AS rounds"
		    "  FROM round WINDOW kin AS (PARTITION BY kind),"
		    "  ordered AS (PARTITION BY kind ORDER BY id))"
		    " WHERE next IS NOT NULL"
		    " ORDER BY ifnull(gap * gap / age, (age < rounds * 86400) * 1e30), id LIMIT 1");

	if (id)
		ibpm_sql_integer_of(db, "DELETE FROM round WHERE id = %" PRId64, id);
	return id;
}

static bool trim_link_events(struct ibpm_sql *db, int64_t rows)
{
	int64_t before = space_of(db, IBPM_SQL_EVENTS);
	bool trimmed = delete_oldest(db, IBPM_SQL_LINK_EVENTS, &logs[IBPM_SQL_EVENTS],
				     horizon_of(db, IBPM_SQL_EVENTS), rows);

	add_to_link_events(db, space_of(db, IBPM_SQL_EVENTS) - before);
	return trimmed;
}

bool ibpm_sql_trim_log(struct ibpm_sql *db, int part, int64_t bytes, int64_t most_rows)
{
	const struct log *log =
		part == IBPM_SQL_ERRORS
			? &old_errors
			: &logs[part == IBPM_SQL_LINK_EVENTS ? IBPM_SQL_EVENTS : part];
	int64_t rows;

	if (part == IBPM_SQL_ROUTES)
		return trim_routes(db);
	if (part == IBPM_SQL_ROUNDS)
		return trim_rounds(db);
	rows = IBPM_MIN(bytes / log->row_bytes + 1, most_rows);
	if (part == IBPM_SQL_ERRORS)
		return trim_errors(db, rows);
	if (part == IBPM_SQL_EVENTS)
		return trim_events(db, rows);
	if (part == IBPM_SQL_LINK_EVENTS)
		return trim_link_events(db, rows);
	if (part == IBPM_SQL_INCIDENTS)
		return trim_former_incidents(db, "is_minor = 1", rows) ||
		       trim_former_incidents(db, BEFORE_CLOSED_INCIDENTS, rows) ||
		       trim_incidents(db, rows);
	return delete_oldest(db, part, log, INT64_MAX, rows);
}
