/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/query/database.h"

#define BUSY_MS 5000 /* the writer shuts readers out only while it recovers or migrates */

/* Returns the schema's version, or -1. */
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
	if (status == SQLITE_IOERR && sqlite3_system_errno(db) == ENOMEM)
		status = SQLITE_NOMEM;
	if (status != SQLITE_OK && status != SQLITE_NOTADB)
		return ibpm_fail(error, "cannot read %s: %s", path, sqlite3_errstr(status));
	if (id != IBPM_SQL_APPLICATION_ID)
		return ibpm_fail(error, "%s is not an ibpm database", path);
	if (version > IBPM_SQL_SCHEMA_VERSION)
		return ibpm_fail(error,
				 "%s is from a newer ibpm: it has version %d, and this reads %d",
				 path, version, IBPM_SQL_SCHEMA_VERSION);
	return version;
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

static int connect_to(struct ibpm_db *db, const char *path, struct ibpm_error *error)
{
	int version;

	if (sqlite3_open_v2(path, &db->sql.handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK)
		return ibpm_fail(error, "cannot open %s: %s", path, sqlite3_errmsg(db->sql.handle));
	sqlite3_busy_timeout(db->sql.handle, BUSY_MS);
	version = check_identity(db->sql.handle, path, error);
	if (version < 0)
		return -1;
	if (version > 1)
		return 0;
	ibpm_sql_exec(&db->sql, "PRAGMA temp_store = MEMORY");
	ibpm_db_begin(db);
	ibpm_sql_imitate_version_2(&db->sql);
	return ibpm_db_end(db, error);
}

struct ibpm_db *ibpm_db_open(const char *path, struct ibpm_error *error)
{
	struct ibpm_db *db;

	if (check_file(path, error) < 0)
		return NULL;
	db = calloc(1, sizeof(*db));
	if (!db) {
		ibpm_fail(error, "out of memory");
		return NULL;
	}
	db->samples.db = &db->sql;
	if (connect_to(db, path, error) == 0)
		return db;
	ibpm_db_close(db);
	return NULL;
}

void ibpm_db_close(struct ibpm_db *db)
{
	sqlite3_stmt *statement;

	if (!db)
		return;
	while (db->sql.handle && (statement = sqlite3_next_stmt(db->sql.handle, NULL)))
		sqlite3_finalize(statement);
	sqlite3_close(db->sql.handle);
	free(db);
}

const char *ibpm_db_path(const struct ibpm_db *db)
{
	return sqlite3_db_filename(db->sql.handle, "main");
}

bool ibpm_db_has_moved(const struct ibpm_db *db)
{
	int moved = 0;

	sqlite3_file_control(db->sql.handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	return moved;
}

void ibpm_db_begin(struct ibpm_db *db)
{
	if (db->depth++ == 0)
		ibpm_sql_exec(&db->sql, "BEGIN");
}

int ibpm_db_end(struct ibpm_db *db, struct ibpm_error *error)
{
	sqlite3_stmt *statement = NULL;

	if (--db->depth == 0) {
		while ((statement = sqlite3_next_stmt(db->sql.handle, statement)))
			sqlite3_reset(statement);
		sqlite3_exec(db->sql.handle, "COMMIT", NULL, NULL, NULL);
	}
	if (ibpm_sql_failed(&db->sql))
		return ibpm_fail(error, "cannot read %s: %s", ibpm_db_path(db), db->sql.error);
	return 0;
}

/* Times are shown cut to microseconds, so one that is typed back stands for its whole microsecond.
 */
static void bind_time(sqlite3_stmt *statement, const char *name, int64_t ns)
{
	int index = sqlite3_bind_parameter_index(statement, name);

	if (index)
		sqlite3_bind_double(statement, index, (double)ns / 1e9 + 1e-6);
}

sqlite3_stmt *ibpm_db_query(struct ibpm_db *db, const char *sql, const struct ibpm_span *span)
{
	size_t i = 0;

	while (i + 1 < IBPM_COUNT(db->prepared) && db->prepared[i].sql &&
	       db->prepared[i].sql != sql)
		i++;
	if (db->prepared[i].sql != sql) {
		db->prepared[i].sql = sql;
		db->prepared[i].statement = ibpm_sql_prepare(&db->sql, sql);
	}
	sqlite3_reset(db->prepared[i].statement);
	if (span) {
		bind_time(db->prepared[i].statement, ":since", span->since_ns);
		bind_time(db->prepared[i].statement, ":until", span->until_ns);
	}
	return db->prepared[i].statement;
}

void *ibpm_db_calloc(struct ibpm_db *db, size_t count, size_t size)
{
	void *items = calloc(count + 1, size);

	if (!items)
		ibpm_sql_fail(&db->sql, "out of memory");
	return items;
}

void *ibpm_db_grow(struct ibpm_db *db, void *items, size_t count, size_t size)
{
	/* The room doubles whenever the count reaches a power of two. */
	void *more = count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);

	if (!more) {
		ibpm_sql_fail(&db->sql, "out of memory");
		free(items);
	}
	return more;
}

void ibpm_db_bind(sqlite3_stmt *statement, const char *name, int64_t value)
{
	sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, name), value);
}

void ibpm_db_bind_port(sqlite3_stmt *statement, uint64_t guid, unsigned port)
{
	ibpm_sql_bind_guid(statement, sqlite3_bind_parameter_index(statement, ":guid"), true, guid);
	ibpm_db_bind(statement, ":port", port);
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

struct ibpm_end ibpm_db_port(sqlite3_stmt *row, int column)
{
	return (struct ibpm_end){ ibpm_db_guid(row, column),
				  (unsigned)sqlite3_column_int(row, column + 1), NULL };
}
