/* SPDX-License-Identifier: BSD-2-Clause */
/* Statements and transactions. */
#include "event_db_plugins/sqlite/database.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ibpm_sql_fail_as(struct ibpm_sql *db, int code, const char *format, ...)
{
	va_list arguments;

	if (ibpm_sql_failed(db))
		return;
	db->code = code;
	va_start(arguments, format);
	vsnprintf(db->error, sizeof(db->error), format, arguments);
	va_end(arguments);
}

void ibpm_sql_fail_as_sqlite_says(struct ibpm_sql *db)
{
	int code = sqlite3_errcode(db->handle);

	/* SQLite takes a mapping that does not fit for an I/O error. */
	if (code == SQLITE_IOERR && sqlite3_system_errno(db->handle) == ENOMEM)
		ibpm_sql_fail_as(db, SQLITE_NOMEM, "out of memory");
	else
		ibpm_sql_fail_as(db, code, "%s", sqlite3_errmsg(db->handle));
}

void ibpm_sql_forget_error(struct ibpm_sql *db)
{
	db->error[0] = '\0';
	db->code = SQLITE_OK;
}

void ibpm_sql_check_memory(struct ibpm_sql *db)
{
	if (sqlite3_errcode(db->handle) == SQLITE_NOMEM)
		ibpm_sql_fail_as_sqlite_says(db);
}

static void append_for_counter(sqlite3_str *out, const char *text, unsigned id)
{
	for (; *text != '}'; text++) {
		if (*text == '@')
			sqlite3_str_appendall(out, ibpm_counter(id)->name);
		else if (*text == '#')
			sqlite3_str_appendf(out, "%u", id);
		else
			sqlite3_str_appendchar(out, 1, *text);
	}
}

static char *expand_counters(struct ibpm_sql *db, const char *sql)
{
	sqlite3_str *out = sqlite3_str_new(db->handle);
	const char *group;
	char *expanded;

	while ((group = strchr(sql, '{'))) {
		bool all = strncmp(group, "{all:", strlen("{all:")) == 0;

		sqlite3_str_append(out, sql, (int)(group - sql));
		for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
			if (all || (IBPM_SQL_RATED & IBPM_BIT(id)))
				append_for_counter(out, strchr(group, ':') + 1, id);
		sql = strchr(group, '}') + 1;
	}
	sqlite3_str_appendall(out, sql);
	expanded = sqlite3_str_finish(out);
	if (!expanded)
		ibpm_sql_fail(db, "out of memory");
	return expanded;
}

void ibpm_sql_exec(struct ibpm_sql *db, const char *sql)
{
	char *expanded = expand_counters(db, sql);

	if (!ibpm_sql_failed(db) && sqlite3_exec(db->handle, expanded, NULL, NULL, NULL))
		ibpm_sql_fail_as_sqlite_says(db);
	sqlite3_free(expanded);
}

sqlite3_stmt *ibpm_sql_prepare(struct ibpm_sql *db, const char *sql)
{
	char *expanded = expand_counters(db, sql);
	sqlite3_stmt *statement = NULL;

	if (!ibpm_sql_failed(db) && sqlite3_prepare_v2(db->handle, expanded, -1, &statement, NULL))
		ibpm_sql_fail_as_sqlite_says(db);
	sqlite3_free(expanded);
	return statement;
}

bool ibpm_sql_step(struct ibpm_sql *db, sqlite3_stmt *statement)
{
	int result;

	if (ibpm_sql_failed(db))
		return false;
	result = sqlite3_step(statement);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		ibpm_sql_fail_as_sqlite_says(db);
	sqlite3_reset(statement);
	return false;
}

int64_t ibpm_sql_integer(struct ibpm_sql *db, const char *sql)
{
	sqlite3_stmt *query = ibpm_sql_prepare(db, sql);
	int64_t value = ibpm_sql_step(db, query) ? sqlite3_column_int64(query, 0) : 0;

	sqlite3_finalize(query);
	return value;
}

int64_t ibpm_sql_integer_of(struct ibpm_sql *db, const char *format, ...)
{
	char sql[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sql, sizeof(sql), format, arguments);
	va_end(arguments);
	return ibpm_sql_integer(db, sql);
}

void ibpm_sql_run_on_range(struct ibpm_sql *db, const char *sql, int64_t first, int64_t last)
{
	sqlite3_stmt *statement = ibpm_sql_prepare(db, sql);

	sqlite3_bind_int64(statement, 1, first);
	sqlite3_bind_int64(statement, 2, last);
	ibpm_sql_step(db, statement);
	sqlite3_finalize(statement);
}

void ibpm_sql_set_pragma(struct ibpm_sql *db, const char *name, int64_t value)
{
	char sql[128];

	snprintf(sql, sizeof(sql), "PRAGMA %s = %" PRId64, name, value);
	ibpm_sql_exec(db, sql);
}

void ibpm_sql_begin(struct ibpm_sql *db)
{
	ibpm_sql_forget_error(db);
	ibpm_sql_exec(db, "BEGIN IMMEDIATE");
}

int ibpm_sql_end(struct ibpm_sql *db)
{
	sqlite3_stmt *statement;

	while ((statement = sqlite3_next_stmt(db->handle, NULL)))
		sqlite3_finalize(statement);
	ibpm_sql_exec(db, "COMMIT");
	if (!sqlite3_get_autocommit(db->handle))
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	return ibpm_sql_failed(db) ? -1 : 0;
}

void ibpm_sql_bind_if(sqlite3_stmt *statement, int index, bool known, uint64_t value)
{
	if (known)
		sqlite3_bind_int64(statement, index, (int64_t)value);
	else
		sqlite3_bind_null(statement, index);
}

void ibpm_sql_bind_guid(sqlite3_stmt *statement, int index, bool known, uint64_t guid)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	sqlite3_bind_text(statement, index, known ? text : NULL, -1, SQLITE_TRANSIENT);
}

void ibpm_sql_bind_time(sqlite3_stmt *statement, int index, int64_t time_ns)
{
	/* In two parts, because a double cannot hold the nanoseconds since 1970. */
	int64_t seconds = time_ns / 1000000000, rest_ns = time_ns % 1000000000;

	if (time_ns)
		sqlite3_bind_double(statement, index, (double)seconds + (double)rest_ns / 1e9);
	else
		sqlite3_bind_null(statement, index);
}

void ibpm_sql_bind_text(sqlite3_stmt *statement, int index, const char *text)
{
	sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}
