/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Checks the header without SQLite, because SQLite would change another program's database just by
 * opening it: it recovers any journal that it finds.
 */
#include "common/util/paths.h"
#include "event_db_plugins/sqlite/file/filesystem.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "event_db_plugins/sqlite/schema/schema.h"

#define FILE_MODE 0644

/* The most damaged files to keep, so that a disk that damages every new file does not fill up. */
#define MOST_SET_ASIDE 9

#define MAGIC "SQLite format 3"
#define VERSION_OFFSET 60
#define APPLICATION_OFFSET 68

static void fail_with_errno(struct ibpm_sql *db)
{
	char text[128];

	ibpm_sql_fail(db, "%s", strerror_r(errno, text, sizeof(text)));
}

/* A name that is too long becomes empty, which no file has. */
static const char *join(char name[PATH_MAX], const char *path, const char *suffix)
{
	if (snprintf(name, PATH_MAX, "%s%s", path, suffix) >= PATH_MAX)
		name[0] = '\0';
	return name;
}

static uint32_t big_endian(const unsigned char *bytes)
{
	return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 |
	       bytes[3];
}

void ibpm_sql_check_identity(struct ibpm_sql *db, int64_t application, int64_t version)
{
	if (application != IBPM_SQL_APPLICATION_ID || version < 1)
		ibpm_sql_fail_as(db, IBPM_SQL_REFUSED, "not an ibpm database; left untouched");
	else if (version > IBPM_SQL_SCHEMA_VERSION)
		ibpm_sql_fail_as(db, IBPM_SQL_REFUSED,
				 "schema version %lld is newer than this ibpm's %d; left untouched",
				 (long long)version, IBPM_SQL_SCHEMA_VERSION);
}

static bool has_magic(const unsigned char *header)
{
	return memcmp(header, MAGIC, sizeof(MAGIC)) == 0;
}

bool ibpm_sql_header_is_ours(const unsigned char header[IBPM_SQL_HEADER_SIZE])
{
	return has_magic(header) &&
	       big_endian(header + APPLICATION_OFFSET) == IBPM_SQL_APPLICATION_ID;
}

static void check_header(struct ibpm_sql *db, int fd)
{
	unsigned char header[IBPM_SQL_HEADER_SIZE] = { 0 };
	uint32_t application;

	if (read(fd, header, sizeof(header)) < 0)
		fail_with_errno(db);
	application = big_endian(header + APPLICATION_OFFSET);
	if (!has_magic(header) && application != IBPM_SQL_APPLICATION_ID)
		ibpm_sql_fail_as(db, IBPM_SQL_REFUSED, "not an SQLite database; left untouched");
	ibpm_sql_check_identity(db, application, big_endian(header + VERSION_OFFSET));
	if (!has_magic(header))
		ibpm_sql_fail_as(db, SQLITE_NOTADB, "its header is damaged");
}

/* Finds where the file lies, or would be made, after any links. */
static int resolve(const char *path, char real_path[PATH_MAX], struct ibpm_error *error)
{
	char folder[PATH_MAX], link[32];
	struct ibpm_place place;
	bool found;

	snprintf(folder, sizeof(folder), "%s", path);
	if (ibpm_make_folder(dirname(folder), error) < 0 ||
	    ibpm_place_open(&place, path, true, error) < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", place.folder);
	found = realpath(link, folder);
	ibpm_place_close(&place);
	if (!found)
		return ibpm_fail(error, "%s", strerror(errno));
	if (snprintf(real_path, PATH_MAX, "%s/%s", folder, place.name) >= PATH_MAX)
		return ibpm_fail(error, "%s", strerror(ENAMETOOLONG));
	return 0;
}

void ibpm_sql_locate(struct ibpm_sql *db, const char *path, char real_path[PATH_MAX])
{
	struct ibpm_error error;

	if (resolve(path, real_path, &error) < 0)
		ibpm_sql_fail(db, "%s", error.text);
}

static void adopt_empty_file(const char *path, int fd)
{
	/* This fails on another user's file, which then keeps its mode. */
	(void)fchmod(fd, FILE_MODE);
	/* Readers of a deleted database may still use its -shm file, so start a new one. */
	ibpm_sql_remove_wal(path);
}

void ibpm_sql_create_or_check(struct ibpm_sql *db, const char *path)
{
	struct ibpm_error error;
	int fd = ibpm_open(path, O_RDWR | O_CREAT | O_NOFOLLOW, FILE_MODE, &error);
	struct stat status;

	if (fd < 0)
		ibpm_sql_fail(db, "%s", error.text);
	else if (fstat(fd, &status) < 0)
		fail_with_errno(db);
	else if (!S_ISREG(status.st_mode))
		ibpm_sql_fail_as(db, IBPM_SQL_REFUSED, "not a regular file");
	else if (status.st_size > 0)
		check_header(db, fd);
	else
		adopt_empty_file(path, fd);
	if (fd >= 0)
		close(fd);
}

static bool find_free_name(const char *path, char name[PATH_MAX])
{
	for (int number = 1; number <= MOST_SET_ASIDE; number++) {
		char suffix[32];

		snprintf(suffix, sizeof(suffix), ".damaged-%d", number);
		if (access(join(name, path, suffix), F_OK) < 0)
			return true;
	}
	return false;
}

void ibpm_sql_set_aside(struct ibpm_sql *db, const char *path, char new_path[PATH_MAX])
{
	/* The main file goes last. After a crash, a WAL left without it would be removed. */
	static const char *const suffixes[] = { "-wal", "-shm", "-journal", "" };
	char from[PATH_MAX], to[PATH_MAX];
	struct ibpm_error error;

	if (!find_free_name(path, new_path))
		ibpm_sql_fail(db, "it is damaged, and %d damaged files are beside it already",
			      MOST_SET_ASIDE);
	for (size_t i = 0; i < sizeof(suffixes) / sizeof(suffixes[0]) && !ibpm_sql_failed(db); i++)
		if (access(join(from, path, suffixes[i]), F_OK) == 0 &&
		    ibpm_rename(from, join(to, new_path, suffixes[i]), &error) < 0)
			ibpm_sql_fail(db, "%s", error.text);
}

void ibpm_sql_remove_wal(const char *path)
{
	struct ibpm_error ignored;
	char name[PATH_MAX];

	ibpm_unlink(join(name, path, "-wal"), &ignored);
	ibpm_unlink(join(name, path, "-shm"), &ignored);
}

struct ibpm_sql_inode ibpm_sql_inode_of(const char *path, const char *suffix)
{
	char name[PATH_MAX];
	struct stat status;

	if (stat(join(name, path, suffix), &status) < 0)
		return (struct ibpm_sql_inode){ 0 };
	return (struct ibpm_sql_inode){ status.st_dev, status.st_ino };
}

bool ibpm_sql_still_there(const char *path, const char *suffix, struct ibpm_sql_inode inode)
{
	char name[PATH_MAX];
	struct stat status;

	if (stat(join(name, path, suffix), &status) < 0)
		return errno != ENOENT && errno != ENOTDIR;
	return status.st_dev == inode.device && status.st_ino == inode.number;
}
