/* SPDX-License-Identifier: BSD-2-Clause */
/* Whose a file is, is decided here: SQLite would recover a stranger's journal just by looking. */
#include "event_db_plugins/sqlite/file/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "event_db_plugins/sqlite/schema/schema.h"

#define FILE_MODE 0644
#define FOLDER_MODE 0755
/* A disk that damages every new file must not be filled with them. */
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

/* If this fails, so does opening the file. Modes are set whatever the umask. */
static void make_folders(const char *path)
{
	char name[PATH_MAX];

	join(name, path, "");
	for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(name, FOLDER_MODE) == 0)
			(void)chmod(name, FOLDER_MODE);
		*slash = '/';
	}
}

static void adopt_empty_file(const char *path, int fd)
{
	/* One that another user made keeps its mode. */
	(void)fchmod(fd, FILE_MODE);
	/* Readers of a deleted file may still use its WAL's index, so the new one cannot. */
	ibpm_sql_remove_wal(path);
}

void ibpm_sql_claim(struct ibpm_sql *db, const char *path)
{
	struct stat status;
	int fd;

	make_folders(path);
	fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, FILE_MODE);
	if (fd < 0 || fstat(fd, &status) < 0)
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
	/* The file goes last: a WAL that a crash left without it would be removed. */
	static const char *const suffixes[] = { "-wal", "-shm", "-journal", "" };
	char from[PATH_MAX], to[PATH_MAX];

	if (!find_free_name(path, new_path))
		ibpm_sql_fail(db, "it is damaged, and %d damaged files are beside it already",
			      MOST_SET_ASIDE);
	for (size_t i = 0; i < sizeof(suffixes) / sizeof(suffixes[0]) && !ibpm_sql_failed(db); i++)
		if (access(join(from, path, suffixes[i]), F_OK) == 0 &&
		    rename(from, join(to, new_path, suffixes[i])) < 0)
			fail_with_errno(db);
}

void ibpm_sql_remove_wal(const char *path)
{
	char name[PATH_MAX];

	(void)unlink(join(name, path, "-wal"));
	(void)unlink(join(name, path, "-shm"));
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
