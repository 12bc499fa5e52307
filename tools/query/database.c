/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "event_db_plugins/sqlite/schema/schema.h"
#include "tools/query/database.h"

#define BUSY_MS 5000 /* the writer shuts readers out only while it recovers or migrates */

static int check_identity(sqlite3 *db, const char *path, struct ibpm_error *error)
{
	sqlite3_stmt *row = NULL;
	int status = sqlite3_prepare_v2(
		db, "SELECT * FROM pragma_application_id, pragma_user_version", -1, &row, NULL);
	int id = 0, version = 0;

	if (status == SQLITE_OK && sqlite3_step(row) == SQLITE_ROW) {
		id = sqlite3_column_int(row, 0);
		version = sqlite3_column_int(row, 1);
	}
	if (row)
		status = sqlite3_finalize(row);
	if (status == SQLITE_READONLY || status == SQLITE_CANTOPEN)
		return ibpm_fail(error,
				 "cannot read %s without its -wal and -shm files; "
				 "copy it to a folder that you can write to",
				 path);
	if (status != SQLITE_OK && status != SQLITE_NOTADB)
		return ibpm_fail(error, "cannot read %s: %s", path, sqlite3_errstr(status));
	if (id != IBPM_SQL_APPLICATION_ID)
		return ibpm_fail(error, "%s is not an ibpm database", path);
	if (version > IBPM_SQL_SCHEMA_VERSION)
		return ibpm_fail(error,
				 "%s is from a newer ibpm: it has version %d, and this reads %d",
				 path, version, IBPM_SQL_SCHEMA_VERSION);
	return 0;
}

static int check_file(const char *path, struct ibpm_error *error)
{
	struct stat status;

	if (stat(path, &status) == 0 && access(path, R_OK) == 0)
		return S_ISREG(status.st_mode)
			       ? 0
			       : ibpm_fail(error, "%s is not an ibpm database", path);
	if (errno == ENOENT)
		return ibpm_fail(error, "there is no database at %s", path);
	return ibpm_fail_errno(error, "cannot read %s", path);
}

sqlite3 *ibpm_db_open(const char *path, struct ibpm_error *error)
{
	sqlite3 *db = NULL;

	if (check_file(path, error) < 0)
		return NULL;
	if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) !=
	    SQLITE_OK) {
		ibpm_fail(error, "cannot open %s: %s", path, sqlite3_errmsg(db));
	} else {
		sqlite3_busy_timeout(db, BUSY_MS);
		if (check_identity(db, path, error) == 0)
			return db;
	}
	sqlite3_close(db);
	return NULL;
}

bool ibpm_db_has_moved(sqlite3 *db)
{
	int moved = 0;

	sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	return moved;
}

static int fail(sqlite3 *db, struct ibpm_error *error)
{
	return ibpm_fail(error, "cannot read %s: %s", sqlite3_db_filename(db, "main"),
			 sqlite3_errmsg(db));
}

static void bind_time(sqlite3_stmt *statement, const char *name, int64_t ns)
{
	int index = sqlite3_bind_parameter_index(statement, name);

	if (index)
		sqlite3_bind_double(statement, index, (double)ns / 1e9);
}

sqlite3_stmt *ibpm_db_prepare(sqlite3 *db, const char *sql, const struct ibpm_span *span,
			      struct ibpm_error *error)
{
	sqlite3_stmt *statement;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK) {
		fail(db, error);
		return NULL;
	}
	if (span) {
		bind_time(statement, ":since", span->since_ns);
		bind_time(statement, ":until", span->until_ns);
	}
	return statement;
}

void ibpm_db_bind(sqlite3_stmt *statement, const char *name, int64_t value)
{
	sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, name), value);
}

void ibpm_db_bind_port(sqlite3_stmt *statement, uint64_t guid, unsigned port)
{
	char text[24];

	snprintf(text, sizeof(text), IBPM_GUID, guid);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
	sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, ":guid"), text, -1,
			  SQLITE_TRANSIENT);
	ibpm_db_bind(statement, ":port", port);
}

int ibpm_db_finish(sqlite3_stmt *statement, struct ibpm_error *error)
{
	sqlite3 *db = sqlite3_db_handle(statement);

	return sqlite3_finalize(statement) == SQLITE_OK ? 0 : fail(db, error);
}

const char *ibpm_db_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

double ibpm_db_real(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN
							       : sqlite3_column_double(row, column);
}

int64_t ibpm_db_count(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? -1
							       : sqlite3_column_int64(row, column);
}

int64_t ibpm_db_time_ns(sqlite3_stmt *row, int column)
{
	double seconds = sqlite3_column_double(row, column);

	return seconds > 0 && seconds < 9e9 ? (int64_t)(seconds * 1e6) * 1000 : 0;
}

uint64_t ibpm_db_guid(sqlite3_stmt *row, int column)
{
	const char *text = ibpm_db_text(row, column);

	return text ? strtoull(text, NULL, 16) : 0;
}

struct ibpm_end ibpm_db_end(sqlite3_stmt *row, int column)
{
	return (struct ibpm_end){ ibpm_db_guid(row, column),
				  (unsigned)sqlite3_column_int(row, column + 1),
				  ibpm_db_text(row, column + 2) };
}
