/* SPDX-License-Identifier: BSD-2-Clause */
/* Opens the database, having made sure that it is ours. */
#include "file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema.h"

#define WORLD_READABLE 0644
/* Readers never block us. Another writer does, and must not hold up the manager's exit. */
#define LOCK_WAIT_MS 500

/* The start of every SQLite file; numbers are big-endian. */
struct file_header {
	char magic[16];
	char unused[44];
	uint32_t user_version;
	uint32_t incremental_vacuum;
	uint32_t application_id;
};

static void check_identity(struct ibpm_sql *db, int64_t application, int64_t version)
{
	if (application != IBPM_SQL_APPLICATION_ID || version < 1)
		ibpm_sql_fail(db, "not an ibpm database; left untouched");
	else if (version > IBPM_SQL_SCHEMA_VERSION)
		ibpm_sql_fail(db,
			      "schema version %lld is newer than this ibpm's %d; left untouched",
			      (long long)version, IBPM_SQL_SCHEMA_VERSION);
}

static void fail_with_errno(struct ibpm_sql *db)
{
	char text[128];

	ibpm_sql_fail(db, "%s", strerror_r(errno, text, sizeof(text)));
}

static void check_header(struct ibpm_sql *db, int fd)
{
	struct file_header header = { 0 };

	if (read(fd, &header, sizeof(header)) < 0)
		fail_with_errno(db);
	else if (memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) != 0)
		ibpm_sql_fail(db, "not an SQLite database; left untouched");
	else
		check_identity(db, ntohl(header.application_id), ntohl(header.user_version));
}

/* Done without SQLite, which would recover a stranger's journal just by looking. */
static void claim_file(struct ibpm_sql *db, const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, WORLD_READABLE);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		fail_with_errno(db);
	else if (!S_ISREG(status.st_mode))
		ibpm_sql_fail(db, "not a regular file");
	else if (status.st_size > 0)
		check_header(db, fd);
	else /* whatever the umask; an empty file that another user made keeps its mode */
		(void)fchmod(fd, WORLD_READABLE);
	if (fd >= 0)
		close(fd);
}

/* Comes before WAL mode, so that the identity is always in the file's own header. */
static void create_schema(struct ibpm_sql *db)
{
	/*
	 * Neither can be changed later without copying the whole file. BEGIN IMMEDIATE would fix
	 * both at their defaults; outside a transaction they would commit a header that is not
	 * ours.
	 */
	ibpm_sql_exec(db, "BEGIN; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
	ibpm_sql_create_schema(db);
	ibpm_sql_end(db);
}

static void configure(struct ibpm_sql *db)
{
	int keep_wal = 1;

	/* A reader who may not write to the folder cannot make the WAL's files for itself. */
	sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_wal);
	ibpm_sql_exec(db, "PRAGMA journal_mode = WAL;"
			  /* A power cut may cost the last commits, but not consistency. */
			  "PRAGMA synchronous = NORMAL;"
			  /* 32 MiB hold all that a sweep of 70,000 ports changes. */
			  "PRAGMA cache_size = -32768;"
			  /* Gives back the space after a slow reader has let the WAL grow. */
			  "PRAGMA journal_size_limit = 67108864;"
			  "PRAGMA temp_store = MEMORY");
	if (!ibpm_sql_integer(db, "SELECT journal_mode = 'wal' FROM pragma_journal_mode"))
		ibpm_sql_fail(db, "the file system does not support WAL mode");
}

static void connect_to(struct ibpm_sql *db, const char *path)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;

	if (sqlite3_open_v2(path, &db->handle, flags, NULL) != SQLITE_OK) {
		ibpm_sql_fail(db, "%s", sqlite3_errmsg(db->handle));
		return;
	}
	sqlite3_busy_timeout(db->handle, LOCK_WAIT_MS);

	/* A newer version may so far be in the WAL alone, which must then stay as it is. */
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	if (ibpm_sql_integer(db, "SELECT count(*) FROM sqlite_schema") == 0)
		create_schema(db);
	check_identity(db, ibpm_sql_integer(db, "PRAGMA application_id"),
		       ibpm_sql_integer(db, "PRAGMA user_version"));
	if (ibpm_sql_failed(db))
		return;
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	configure(db);
}

int ibpm_sql_open(struct ibpm_sql *db, const char *path)
{
	*db = (struct ibpm_sql){ 0 };
	claim_file(db, path);
	if (!ibpm_sql_failed(db))
		connect_to(db, path);
	if (!ibpm_sql_failed(db))
		return 0;
	ibpm_sql_close(db);
	return -1;
}

void ibpm_sql_close(struct ibpm_sql *db)
{
	sqlite3_close(db->handle);
	db->handle = NULL;
}
