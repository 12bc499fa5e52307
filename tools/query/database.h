/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Read-only access to the database. Nothing in this folder prints or exits: a failure is -1 or NULL
 * and a message. One thread at a time may use a connection.
 *
 * A query calls back while its transaction is open. A callback must not wait for output, or the
 * manager could not reuse its write-ahead log.
 */
#ifndef IBPM_QUERY_DATABASE_H
#define IBPM_QUERY_DATABASE_H

#include "event_db_plugins/sqlite/samples/read.h"
#include "common/config/cable.h"
#include "tools/input/times.h"

struct ibpm_db {
	struct ibpm_sql sql; /* its first error sticks */
	struct ibpm_sql_sample_reader samples;
	struct ibpm_past_cache *cache; /* NULL, or one that outlives the connection: see past.h */
	unsigned depth;		       /* of ibpm_db_begin() */
	struct {
		const char *sql;
		sqlite3_stmt *statement;
	} prepared[128];
};

/* Refuses a file that is not ibpm's, or that a newer ibpm wrote. */
struct ibpm_db *ibpm_db_open(const char *path, struct ibpm_error *error);
void ibpm_db_close(struct ibpm_db *db);
const char *ibpm_db_path(const struct ibpm_db *db);
/* Whether the file has been replaced since it was opened. */
bool ibpm_db_has_moved(const struct ibpm_db *db);

/* All queries between these see the same data. They may nest. The end reports the first error. */
void ibpm_db_begin(struct ibpm_db *db);
int ibpm_db_end(struct ibpm_db *db, struct ibpm_error *error);

/*
 * Returns the statement for a constant `sql`, which is prepared once. Binds :since and :until to
 * the span, if there is one.
 */
sqlite3_stmt *ibpm_db_query(struct ibpm_db *db, const char *sql, const struct ibpm_span *span);
void ibpm_db_bind(sqlite3_stmt *statement, const char *name, int64_t value);
/* Binds :guid and :port. */
void ibpm_db_bind_port(sqlite3_stmt *statement, uint64_t guid, unsigned port);

static inline bool ibpm_db_next(struct ibpm_db *db, sqlite3_stmt *row)
{
	return ibpm_sql_step(&db->sql, row);
}

/* These fail the query, and return NULL, if memory is short. */
void *ibpm_db_calloc(struct ibpm_db *db, size_t count, size_t size);
/* Makes room for the item at index `count`. After a failure, `items` has been freed. */
void *ibpm_db_grow(struct ibpm_db *db, void *items, size_t count, size_t size);

const char *ibpm_db_text(sqlite3_stmt *row, int column);
double ibpm_db_real(sqlite3_stmt *row, int column);   /* NAN for NULL */
int64_t ibpm_db_count(sqlite3_stmt *row, int column); /* -1 for NULL */
int64_t ibpm_db_time_ns(sqlite3_stmt *row, int column);
uint64_t ibpm_db_guid(sqlite3_stmt *row, int column);
/* Reads two adjacent columns, GUID and port, and leaves the name NULL. */
struct ibpm_end ibpm_db_port(sqlite3_stmt *row, int column);

#endif
