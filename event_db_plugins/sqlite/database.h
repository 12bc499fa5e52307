/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A connection whose first error sticks. Later calls do nothing until the transaction ends, so
 * writers check once, and nothing runs outside a transaction that SQLite has already rolled back.
 * One thread at a time may use it.
 */
#ifndef IBPM_SQL_DATABASE_H
#define IBPM_SQL_DATABASE_H

#include <stdbool.h>
#include <stdint.h>

#include <sqlite3.h>

#include <ibpm/counters.h>

/* The counters that have a history of rates. */
#define IBPM_SQL_RATED                                                                        \
	(IBPM_BIT(IBPM_XMIT_BYTES) | IBPM_BIT(IBPM_RCV_BYTES) | IBPM_BIT(IBPM_XMIT_PACKETS) | \
	 IBPM_BIT(IBPM_RCV_PACKETS) | IBPM_BIT(IBPM_XMIT_WAIT))

/* Short, because a few waits may follow each other, and a call of 5 s counts as a stall. */
#define IBPM_SQL_LOCK_WAIT_MS 400

#define IBPM_SQL_FILE_BYTES "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
#define IBPM_SQL_FREE_BYTES \
	"SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"

struct ibpm_sql {
	sqlite3 *handle;
	char error[256]; /* empty while all is well */
	int code;	 /* of that error: SQLite's primary result code */
};

static inline bool ibpm_sql_failed(const struct ibpm_sql *db)
{
	return db->error[0] != '\0';
}

__attribute__((format(printf, 3, 4))) void ibpm_sql_fail_as(struct ibpm_sql *db, int code,
							    const char *format, ...);
#define ibpm_sql_fail(db, ...) ibpm_sql_fail_as(db, SQLITE_ERROR, __VA_ARGS__)
void ibpm_sql_fail_as_sqlite_says(struct ibpm_sql *db);
void ibpm_sql_forget_error(struct ibpm_sql *db);
/* Call after reading text or a blob: short of memory, SQLite gives it as NULL. */
void ibpm_sql_check_memory(struct ibpm_sql *db);

/*
 * In SQL given to these, {all:TEXT} and {rated:TEXT} repeat TEXT for each such counter in the
 * order of their ids, with @ for its name and # for its id.
 */
void ibpm_sql_exec(struct ibpm_sql *db, const char *sql);
int64_t ibpm_sql_integer(struct ibpm_sql *db, const char *sql);
__attribute__((format(printf, 2, 3))) int64_t ibpm_sql_integer_of(struct ibpm_sql *db,
								  const char *format, ...);
void ibpm_sql_set_pragma(struct ibpm_sql *db, const char *name, int64_t value);
/* Valid until the transaction ends. NULL after an error, which is safe to bind and to run. */
sqlite3_stmt *ibpm_sql_prepare(struct ibpm_sql *db, const char *sql);

/* True if a row is ready. Otherwise the statement has been reset for its next use. */
bool ibpm_sql_step(struct ibpm_sql *db, sqlite3_stmt *statement);

/* Runs one statement with two ids as ?1 and ?2. */
void ibpm_sql_run_on_range(struct ibpm_sql *db, const char *sql, int64_t first, int64_t last);

/* Clears the last error, and begins a write transaction. */
void ibpm_sql_begin(struct ibpm_sql *db);
/* Commits, or after any error rolls back and returns -1. */
int ibpm_sql_end(struct ibpm_sql *db);

/* These bind NULL for what is not known, and for a time of 0. */
void ibpm_sql_bind_if(sqlite3_stmt *statement, int index, bool known, uint64_t value);
void ibpm_sql_bind_guid(sqlite3_stmt *statement, int index, bool known, uint64_t guid);
void ibpm_sql_bind_time(sqlite3_stmt *statement, int index, int64_t time_ns);
/* The text must last until the statement has run. */
void ibpm_sql_bind_text(sqlite3_stmt *statement, int index, const char *text);

#endif
