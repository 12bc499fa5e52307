/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <zlib.h>

#include "event_db_plugins/sqlite/schema/routing.h"
#include "tools/query/routes.h"

struct bytes {
	const uint8_t *at, *end;
	bool is_short;
};

/* NULL past the end. */
static const uint8_t *take(struct bytes *bytes, size_t size)
{
	bytes->is_short |= size > (size_t)(bytes->end - bytes->at);
	if (bytes->is_short)
		return NULL;
	bytes->at += size;
	return bytes->at - size;
}

static uint64_t take_number(struct bytes *bytes, unsigned size)
{
	const uint8_t *digits = take(bytes, size);
	uint64_t number = 0;

	for (unsigned i = 0; digits && i < size; i++)
		number = number << 8 | digits[i];
	return number;
}

static void tell(const struct ibpm_past_routes *past, const struct ibpm_forwarding *table,
		 unsigned lid, unsigned before, unsigned after)
{
	if (past->changed)
		past->changed(past->context,
			      (struct ibpm_route_change){ (uint32_t)(table - past->routes.of_node),
							  lid, before, after });
}

/* A table of no LIDs is an unknown one. False if memory is short. */
static bool resize(const struct ibpm_past_routes *past, struct ibpm_forwarding *table,
		   uint32_t lid_count)
{
	uint8_t *entries = NULL;

	if (lid_count == table->lid_count)
		return true;
	if (!lid_count || !table->lid_count)
		tell(past, table, 0, IBPM_ROUTE_UNKNOWN, IBPM_ROUTE_UNKNOWN);
	if (!lid_count)
		free((void *)table->entries);
	else if (!(entries = realloc((void *)table->entries, lid_count)))
		return false;
	if (lid_count > table->lid_count)
		memset(entries + table->lid_count, IBPM_NO_ROUTE, lid_count - table->lid_count);
	*table = (struct ibpm_forwarding){ entries, lid_count };
	return true;
}

static void apply_run(const struct ibpm_past_routes *past, const struct ibpm_forwarding *table,
		      unsigned first, const uint8_t *run, unsigned length)
{
	uint8_t *entries = (uint8_t *)table->entries + first;

	for (unsigned i = 0; past->changed && i < length; i++)
		if (entries[i] != run[i] && first + i)
			tell(past, table, first + i, entries[i], run[i]);
	memcpy(entries, run, length);
}

/* Returns the switch's table, if the fabric has it. */
static struct ibpm_forwarding *apply_record(const struct ibpm_past_routes *past, struct ibpm_db *db,
					    struct bytes *bytes)
{
	struct ibpm_forwarding *table =
		ibpm_routes_find(&past->routes, take_number(bytes, IBPM_SQL_GUID_SIZE));
	uint32_t lid_count = (uint32_t)take_number(bytes, IBPM_SQL_LID_SIZE);
	unsigned length;

	if (table && !resize(past, table, lid_count)) {
		ibpm_sql_fail(&db->sql, "out of memory");
		return NULL;
	}
	while ((length = (unsigned)take_number(bytes, IBPM_SQL_LID_SIZE))) {
		unsigned first = (unsigned)take_number(bytes, IBPM_SQL_LID_SIZE);
		const uint8_t *run = take(bytes, length);

		bytes->is_short |= first + length > lid_count;
		if (table && run && !bytes->is_short)
			apply_run(past, table, first, run, length);
	}
	return table;
}

static void apply(const struct ibpm_past_routes *past, struct ibpm_db *db, struct bytes *bytes,
		  bool is_whole)
{
	struct ibpm_forwarding *unlisted = past->routes.of_node;
	const struct ibpm_forwarding *end = unlisted + past->routes.fabric->node_count;

	while (bytes->at < bytes->end && !bytes->is_short && !ibpm_sql_failed(&db->sql)) {
		struct ibpm_forwarding *table = apply_record(past, db, bytes);

		for (; is_whole && table && unlisted <= table; unlisted++)
			if (unlisted != table)
				resize(past, unlisted, 0);
	}
	for (; is_whole && unlisted < end; unlisted++)
		resize(past, unlisted, 0);
}

static void apply_row(const struct ibpm_past_routes *past, struct ibpm_db *db, sqlite3_stmt *row)
{
	const uint8_t *data = sqlite3_column_blob(row, 2);
	uLongf size =
		(uLongf)IBPM_MIN((uint64_t)sqlite3_column_int64(row, 1), 2U * IBPM_MAX_ROUTES_SIZE);
	uint8_t *plain = ibpm_db_calloc(db, size, 1);
	int result = Z_OK;
	struct bytes bytes;

	ibpm_sql_check_memory(&db->sql);
	if (!plain)
		return;
	if (size)
		result = uncompress(plain, &size, data, (uLong)sqlite3_column_bytes(row, 2));
	bytes = (struct bytes){ plain, plain + size, result != Z_OK };
	apply(past, db, &bytes, sqlite3_column_int(row, 0));
	if (bytes.is_short)
		ibpm_sql_fail(&db->sql, "%s",
			      result == Z_MEM_ERROR ? "out of memory"
						    : "the stored routes are damaged");
	free(plain);
}

static void look_ahead(struct ibpm_past_routes *past, struct ibpm_db *db, int64_t least_id)
{
	sqlite3_stmt *row = ibpm_db_query(
		db, "SELECT id, time FROM routing WHERE id >= :id ORDER BY id LIMIT 1", NULL);

	past->next_ns = IBPM_NEVER;
	ibpm_db_bind(row, ":id", least_id);
	while (ibpm_db_next(db, row)) {
		past->next_id = sqlite3_column_int64(row, 0);
		past->next_ns = ibpm_db_time_ns(row, 1);
	}
}

bool ibpm_past_routes_advance(struct ibpm_past_routes *past, struct ibpm_db *db, int64_t time_ns)
{
	bool has_changed = false;

	for (; past->next_ns <= time_ns && past->next_ns != IBPM_NEVER; has_changed = true) {
		sqlite3_stmt *row = ibpm_db_query(
			db, "SELECT is_whole, size, data FROM routing WHERE id = :id", NULL);

		ibpm_db_bind(row, ":id", past->next_id);
		while (ibpm_db_next(db, row))
			apply_row(past, db, row);
		look_ahead(past, db, past->next_id + 1);
	}
	return has_changed;
}

void ibpm_past_routes_load(struct ibpm_past_routes *past, struct ibpm_db *db,
			   const struct ibpm_snapshot *fabric, int64_t time_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		db,
		"SELECT id FROM routing WHERE is_whole = 1 AND time <= :until ORDER BY id DESC LIMIT 1",
		&(struct ibpm_span){ 0, time_ns });
	int64_t first = 0;

	*past = (struct ibpm_past_routes){ .next_ns = IBPM_NEVER };
	while (ibpm_db_next(db, row))
		first = sqlite3_column_int64(row, 0);
	if (ibpm_routes_init(&past->routes, fabric, NULL) < 0) {
		ibpm_sql_fail(&db->sql, "out of memory");
		return;
	}
	past->routes.owns_entries = true;
	look_ahead(past, db, first);
	ibpm_past_routes_advance(past, db, time_ns);
}
