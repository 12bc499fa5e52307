/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <zlib.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/schema/routing.h"
#include "event_db_plugins/sqlite/write/routes.h"

/* A run goes on over fewer unchanged entries than this, which cost less than a new run. */
#define RUN_GAP 8
#define RECORD_BYTES (IBPM_SQL_GUID_SIZE + 4 * IBPM_SQL_LID_SIZE)
/* A reader goes through all changes since the last whole row. */
#define MOST_CHANGES 2048

/* What does not fit in `room` is only counted. */
struct bytes {
	uint8_t *data;
	size_t size, room;
};

struct cursor {
	const struct ibpm_state_table *table;
	uint32_t index;
	struct ibpm_routes_row row;
	const uint8_t *entries; /* NULL past the last switch */
};

int ibpm_sql_routes_set(struct ibpm_sql_routes *routes, const struct ibpm_state_table *table,
			int64_t time_ns)
{
	bool is_known = table && table->version == IBPM_ROUTES_VERSION && table->row_count;

	if (routes->stored)
		free(routes->newest);
	else
		routes->stored = routes->newest;
	routes->newest = is_known ? malloc(table->size) : NULL;
	if (routes->newest)
		memcpy(routes->newest, table, table->size);
	routes->time_ns = time_ns;
	routes->waits = true;
	return is_known && !routes->newest ? -1 : 0;
}

void ibpm_sql_routes_release(struct ibpm_sql_routes *routes)
{
	free(routes->newest);
	free(routes->stored);
}

static int64_t hash_of(const struct ibpm_state_table *table)
{
	if (!table)
		return 0;
	return (int64_t)(ibpm_hash(0, (const char *)table + table->header_size,
				   table->size - table->header_size) |
			 1);
}

static void put(struct bytes *bytes, const uint8_t *data, size_t size)
{
	if (bytes->size + size <= bytes->room)
		memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

static void put_number(struct bytes *bytes, uint64_t number, unsigned size)
{
	while (size--)
		put(bytes, &(uint8_t){ (uint8_t)(number >> 8 * size) }, 1);
}

static void put_run(struct bytes *bytes, const uint8_t *entries, uint32_t first, uint32_t end)
{
	put_number(bytes, end - first, IBPM_SQL_LID_SIZE);
	put_number(bytes, first, IBPM_SQL_LID_SIZE);
	put(bytes, entries + first, end - first);
}

static void put_changed_runs(struct bytes *bytes, const struct cursor *old,
			     const struct cursor *next)
{
	uint32_t first = 0, end = 0;

	for (uint32_t lid = 0; lid < next->row.lid_count; lid++) {
		if (next->entries[lid] ==
		    (lid < old->row.lid_count ? old->entries[lid] : IBPM_NO_ROUTE))
			continue;
		if (end && lid - end >= RUN_GAP)
			put_run(bytes, next->entries, first, end);
		if (!end || lid - end >= RUN_GAP)
			first = lid;
		end = lid + 1;
	}
	if (end)
		put_run(bytes, next->entries, first, end);
}

/* Either may be NULL, for a switch that has come or gone. */
static void put_switch(struct bytes *bytes, uint64_t guid, const struct cursor *old,
		       const struct cursor *next)
{
	if (old && next && old->row.lid_count == next->row.lid_count &&
	    memcmp(old->entries, next->entries, next->row.lid_count) == 0)
		return;
	put_number(bytes, guid, IBPM_SQL_GUID_SIZE);
	put_number(bytes, next ? next->row.lid_count : 0, IBPM_SQL_LID_SIZE);
	if (old && next)
		put_changed_runs(bytes, old, next);
	else if (next && next->row.lid_count)
		put_run(bytes, next->entries, 0, next->row.lid_count);
	put_number(bytes, 0, IBPM_SQL_LID_SIZE);
}

static void advance(struct cursor *cursor)
{
	cursor->entries = cursor->table
				  ? ibpm_routes_read(cursor->table, cursor->index++, &cursor->row)
				  : NULL;
}

static void encode(struct bytes *bytes, const struct ibpm_state_table *before,
		   const struct ibpm_state_table *after)
{
	struct cursor old = { .table = before }, next = { .table = after };

	bytes->size = 0;
	advance(&old);
	advance(&next);
	while (old.entries || next.entries) {
		bool in_old = old.entries && (!next.entries || old.row.guid <= next.row.guid);
		bool in_next = next.entries && (!old.entries || next.row.guid <= old.row.guid);

		put_switch(bytes, in_next ? next.row.guid : old.row.guid, in_old ? &old : NULL,
			   in_next ? &next : NULL);
		if (in_old)
			advance(&old);
		if (in_next)
			advance(&next);
	}
}

/* Whether the changes since the last whole row, with one more, are still less than a whole one. */
static bool has_room_for_change(struct ibpm_sql *db, size_t size, size_t whole_size)
{
	return ibpm_sql_integer_of(db,
				   "SELECT count(*) < %d AND total(size) + %zu < %zu FROM routing"
				   " WHERE id > (SELECT max(id) FROM routing WHERE is_whole = 1)",
				   MOST_CHANGES, size, whole_size);
}

static void insert(struct ibpm_sql *db, int64_t time_ns, bool is_whole, int64_t hash, size_t size,
		   const struct bytes *deflated)
{
	sqlite3_stmt *row = ibpm_sql_prepare(
		db,
		"INSERT INTO routing VALUES(NULL, (SELECT ifnull(max(id), 0) + 1 FROM period), ?, ?, ?, ?, ?, ?)");

	ibpm_sql_bind_time(row, 1, time_ns);
	sqlite3_bind_int(row, 2, is_whole);
	sqlite3_bind_int64(row, 3, hash);
	sqlite3_bind_int64(row, 4, (int64_t)size);
	sqlite3_bind_int64(row, 5, (int64_t)deflated->size + IBPM_SQL_ROUTING_BYTES);
	sqlite3_bind_blob(row, 6, deflated->data, (int)deflated->size, SQLITE_STATIC);
	ibpm_sql_step(db, row);
}

/* False if it is too large. */
static bool write_row(struct ibpm_sql *db, const struct ibpm_sql_routes *routes, int64_t hash,
		      bool follows_stored, int64_t most_bytes)
{
	struct bytes plain = { .room = routes->newest->size +
				       (size_t)routes->newest->row_count * RECORD_BYTES };
	uLongf size = IBPM_MIN(compressBound(plain.room), (uLong)most_bytes);
	struct bytes deflated = { .data = malloc(size) };
	int result = Z_MEM_ERROR;
	bool is_whole = true;

	plain.data = malloc(plain.room);
	if (plain.data && deflated.data) {
		if (follows_stored) {
			encode(&plain, routes->stored, routes->newest);
			is_whole = !has_room_for_change(db, plain.size, routes->newest->size);
		}
		if (is_whole)
			encode(&plain, NULL, routes->newest);
		result = plain.size > plain.room ? Z_BUF_ERROR
						 : compress2(deflated.data, &size, plain.data,
							     plain.size, Z_BEST_SPEED);
	}
	deflated.size = size;
	if (result == Z_OK)
		insert(db, routes->time_ns, is_whole, hash, plain.size, &deflated);
	else if (result != Z_BUF_ERROR)
		ibpm_sql_fail_as(db, SQLITE_NOMEM, "out of memory");
	free(plain.data);
	free(deflated.data);
	return result != Z_BUF_ERROR;
}

int ibpm_sql_routes_store(struct ibpm_sql *db, struct ibpm_sql_routes *routes, int64_t most_bytes)
{
	int64_t hash = hash_of(routes->newest), last_hash;
	bool fits = true;

	ibpm_sql_begin(db);
	/* Another manager may have written to this file, or it may be a new one. */
	last_hash = ibpm_sql_integer(db, "SELECT hash FROM routing ORDER BY id DESC LIMIT 1");
	if (routes->newest && hash != last_hash)
		fits = write_row(db, routes, hash,
				 last_hash && last_hash == hash_of(routes->stored), most_bytes);
	if (last_hash && (!routes->newest || !fits))
		insert(db, routes->time_ns, true, 0, 0, &(struct bytes){ 0 });
	if (ibpm_sql_end(db) < 0)
		return -1;
	free(routes->stored);
	routes->stored = NULL;
	routes->waits = false;
	return !fits;
}
