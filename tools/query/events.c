/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/util/text.h"
#include "event_db_plugins/sqlite/schema/indexes.h"
#include "tools/query/events.h"
#include "tools/query/ports.h"

#define SELECT_EVENTS \
	"SELECT id, time, type, severity, message, guid, port, peer_guid, peer_port, value FROM event "

/*
 * A unary plus keeps SQLite from using a column's index. So the first query uses the index on time,
 * and later ones the index on id.
 */
static const char first_sql[] = SELECT_EVENTS "WHERE time > :since AND time <= :until"
					      " AND +id > :after ORDER BY +id";
static const char later_sql[] = SELECT_EVENTS "WHERE +time > :since AND +time <= :until"
					      " AND id > :after ORDER BY id";
#define SELECT_NEWEST(condition)                             \
	SELECT_EVENTS                                        \
	"WHERE +time > :since AND +time <= :until" condition \
	" AND id >= (SELECT min(+id) FROM event WHERE time > :since) ORDER BY id DESC"

enum {
	ID,
	TIME,
	TYPE,
	SEVERITY,
	MESSAGE,
	END,
	PEER = END + 2,
	VALUE = PEER + 2
};

static uint64_t type_bit(const char *name, size_t length)
{
	for (unsigned type = IBPM_EVENT_SWEEP + 1; type < IBPM_EVENT_TYPE_COUNT; type++)
		if (strlen(ibpm_event_type_name(type)) == length &&
		    strncasecmp(ibpm_event_type_name(type), name, length) == 0)
			return IBPM_BIT(type);
	return 0;
}

static int refuse_type(const char *name, size_t length, struct ibpm_error *error)
{
	ibpm_fail(error, "no event has the type \"%.*s\"; there are:", (int)IBPM_MIN(length, 64),
		  name);
	for (unsigned type = IBPM_EVENT_SWEEP + 1; type < IBPM_EVENT_TYPE_COUNT; type++)
		ibpm_text_append(error->text, sizeof(error->text), " %s",
				 ibpm_event_type_name(type));
	return -1;
}

int ibpm_parse_event_types(const char *list, uint64_t *types, struct ibpm_error *error)
{
	do {
		size_t length = strcspn(list, ", ");

		if (!type_bit(list, length))
			return refuse_type(list, length, error);
		*types |= type_bit(list, length);
		list += length + strspn(list + length, ", ");
	} while (*list);
	return 0;
}

static struct ibpm_stored_event read_event(sqlite3_stmt *row)
{
	return (struct ibpm_stored_event){
		.id = ibpm_db_count(row, ID),
		.time_ns = ibpm_db_time_ns(row, TIME),
		.type = ibpm_db_text(row, TYPE),
		.severity = ibpm_db_text(row, SEVERITY),
		.message = ibpm_db_text(row, MESSAGE),
		.end = ibpm_db_port(row, END),
		.peer = ibpm_db_port(row, PEER),
		.value = ibpm_db_count(row, VALUE),
	};
}

static bool is_severe_enough(const struct ibpm_event_query *query, sqlite3_stmt *row)
{
	for (unsigned severity = IBPM_INFO; severity < query->least_severity; severity++) {
		const char *name = ibpm_db_text(row, SEVERITY);

		if (name && strcmp(name, ibpm_severity_name(severity)) == 0)
			return false;
	}
	return true;
}

static bool is_wanted(const struct ibpm_event_query *query, sqlite3_stmt *row, void *context)
{
	const char *type = query->types == IBPM_ALL_EVENTS ? NULL : ibpm_db_text(row, TYPE);
	struct ibpm_stored_event event;

	if (query->types != IBPM_ALL_EVENTS &&
	    !(type && (query->types & type_bit(type, strlen(type)))))
		return false;
	if (!is_severe_enough(query, row))
		return false;
	if (!ibpm_scope_has(&query->scope, ibpm_db_port(row, END)) &&
	    !ibpm_scope_has(&query->scope, ibpm_db_port(row, PEER)))
		return false;
	event = read_event(row);
	return !query->accepts || query->accepts(context, &event);
}

static void give_event(struct ibpm_db *db, sqlite3_stmt *row,
		       void (*each)(void *context, const struct ibpm_stored_event *event),
		       void *context)
{
	char name[IBPM_NAME_SIZE], peer_name[IBPM_NAME_SIZE];
	struct ibpm_stored_event event = read_event(row);

	ibpm_find_name(db, &event.end, event.time_ns, name);
	ibpm_find_name(db, &event.peer, event.time_ns, peer_name);
	each(context, &event);
}

int ibpm_query_events(struct ibpm_db *db, struct ibpm_event_query *query,
		      void (*each)(void *context, const struct ibpm_stored_event *event),
		      void *context, struct ibpm_error *error)
{
	sqlite3_stmt *row;

	ibpm_db_begin(db);
	row = ibpm_db_query(db, query->after_id ? later_sql : first_sql, &query->span);
	ibpm_db_bind(row, ":after", query->after_id);
	while (ibpm_db_next(db, row)) {
		query->after_id = ibpm_db_count(row, ID);
		if (is_wanted(query, row, context))
			give_event(db, row, each, context);
	}
	return ibpm_db_end(db, error);
}

int ibpm_query_newest_events(struct ibpm_db *db, const struct ibpm_event_query *query, size_t most,
			     void (*each)(void *context, const struct ibpm_stored_event *event),
			     void *context, struct ibpm_error *error)
{
	int64_t *ids = ibpm_db_calloc(db, most + 1, sizeof(*ids));
	sqlite3_stmt *row;
	size_t count = 0;

	ibpm_db_begin(db);
	row = ibpm_db_query(
		db,
		query->types & (IBPM_BIT(IBPM_EVENT_PORT_ERROR) | IBPM_BIT(IBPM_EVENT_TRAP))
			? SELECT_NEWEST("")
			: SELECT_NEWEST(" AND " IBPM_SQL_IS_OF_NOTE),
		&query->span);
	while (ids && count <= most && ibpm_db_next(db, row))
		if (is_wanted(query, row, context))
			ids[count++] = ibpm_db_count(row, ID);
	row = ibpm_db_query(db, SELECT_EVENTS "WHERE id = :id", NULL);
	for (size_t left = IBPM_MIN(count, most); left; left--) {
		ibpm_db_bind(row, ":id", ids[left - 1]);
		while (ibpm_db_next(db, row))
			give_event(db, row, each, context);
	}
	free(ids);
	return ibpm_db_end(db, error) < 0 ? -1 : count > most;
}
