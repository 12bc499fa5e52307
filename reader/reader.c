/* SPDX-License-Identifier: BSD-2-Clause */
/* libibpm-reader, which the ibpm command is built with too. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ibpm/reader.h>

#include "common/config/options.h"
#include "common/snapshot/check.h"
#include "common/snapshot/table.h"

/* Used without a watch: a user's inotify instances are limited, and the folder may be missing. */
#define UNWATCHED_POLL_MS 100
/* Even with a watch: it does not report that the path now leads to another folder. */
#define WATCHED_POLL_MS 5000

struct mapping {
	struct stat file; /* the one last mapped, sound or not */
	void *data;
};

struct ibpm_reader {
	char folder[PATH_MAX];
	char path[PATH_MAX];
	struct mapping mapped;
	const struct ibpm_snapshot *snapshot; /* within `mapped` */
	struct mapping table;
	int inotify; /* made by the first wait */
	struct ibpm_error error;
};

struct ibpm_reader *ibpm_reader_open(const char *run_dir)
{
	struct ibpm_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	if (!run_dir)
		run_dir = secure_getenv("IBPM_RUN_DIR");
	if (!run_dir || !*run_dir)
		run_dir = IBPM_DEFAULT_RUN_DIR;
	reader->inotify = -1;
	snprintf(reader->folder, PATH_MAX, "%s", run_dir);
	if (snprintf(reader->path, PATH_MAX, "%s/" IBPM_SNAPSHOT_FILE, run_dir) < PATH_MAX)
		return reader;
	free(reader);
	errno = ENAMETOOLONG;
	return NULL;
}

static void unmap(struct mapping *mapping)
{
	if (mapping->data)
		munmap(mapping->data, (size_t)mapping->file.st_size + 1);
	mapping->data = NULL;
}

static void unload(struct ibpm_reader *reader)
{
	unmap(&reader->mapped);
	reader->snapshot = NULL;
}

void ibpm_reader_close(struct ibpm_reader *reader)
{
	int saved = errno;

	if (!reader)
		return;
	unload(reader);
	if (reader->inotify >= 0)
		close(reader->inotify);
	unmap(&reader->table);
	free(reader);
	errno = saved;
}

/* The manager replaces a file and never changes it, so the mapping stays whole. */
static int map_file(struct mapping *mapping, const char *path, struct ibpm_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *data = MAP_FAILED;

	/* One byte more, since an empty file could not be mapped. */
	if (fd >= 0 && fstat(fd, &mapping->file) == 0)
		data = mmap(NULL, (size_t)mapping->file.st_size + 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		ibpm_fail_errno(error, "cannot read %s", path);
	else
		mapping->data = data;
	if (fd >= 0)
		close(fd);
	return mapping->data ? 0 : -1;
}

static int refuse(struct ibpm_reader *reader, int code, const char *why)
{
	errno = code;
	return ibpm_fail(&reader->error, "cannot use %s: %s", reader->path, why);
}

const struct ibpm_snapshot *ibpm_reader_load(struct ibpm_reader *reader)
{
	struct ibpm_error why;

	unload(reader);
	/* Note the file even if it cannot be opened, or every wait would return at once. */
	if (stat(reader->path, &reader->mapped.file) < 0)
		reader->mapped.file = (struct stat){ 0 };
	if (map_file(&reader->mapped, reader->path, &reader->error) < 0)
		return NULL;
	reader->snapshot = reader->mapped.data;
	if (ibpm_snapshot_check_header(reader->snapshot, (size_t)reader->mapped.file.st_size,
				       &why) < 0)
		refuse(reader, errno, why.text);
	else if (!reader->snapshot->time_ns)
		refuse(reader, ENOENT, "it holds no sweep yet");
	else
		return reader->snapshot;
	unload(reader);
	return NULL;
}

const struct ibpm_port *ibpm_reader_port(struct ibpm_reader *reader, uint32_t index)
{
	if (!reader->snapshot)
		refuse(reader, EINVAL, "it is not loaded");
	else if (index >= reader->snapshot->port_count)
		refuse(reader, ENOENT, "it has no such port");
	else if (!ibpm_snapshot_port_is_sound(reader->snapshot, index))
		refuse(reader, EBADMSG, "it is damaged");
	else
		return ibpm_snapshot_port(reader->snapshot, index);
	return NULL;
}

int ibpm_reader_check(struct ibpm_reader *reader)
{
	struct ibpm_error why;

	if (!reader->snapshot)
		return refuse(reader, EINVAL, "it is not loaded");
	if (ibpm_snapshot_check(reader->snapshot, (size_t)reader->mapped.file.st_size, &why) < 0)
		return refuse(reader, errno, why.text);
	return 0;
}

/* Inode numbers are reused, so the modification time is compared too. */
static bool was_replaced(const struct ibpm_reader *reader)
{
	struct stat now;

	return stat(reader->path, &now) == 0 &&
	       (now.st_ino != reader->mapped.file.st_ino ||
		now.st_mtim.tv_sec != reader->mapped.file.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != reader->mapped.file.st_mtim.tv_nsec);
}

/* Watches the folder and discards old inotify events. Returns the longest time to sleep, in ms. */
static int watch(struct ibpm_reader *reader)
{
	char events[4096];

	if (reader->inotify < 0)
		reader->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (reader->inotify < 0)
		return UNWATCHED_POLL_MS;
	while (read(reader->inotify, events, sizeof(events)) > 0)
		;
	if (inotify_add_watch(reader->inotify, reader->folder, IN_MOVED_TO | IN_MOVE_SELF) < 0)
		return UNWATCHED_POLL_MS;
	return WATCHED_POLL_MS;
}

int ibpm_reader_wait(struct ibpm_reader *reader, int timeout_ms)
{
	int64_t deadline = timeout_ms < 0 ? IBPM_NEVER : ibpm_mono_ns() + timeout_ms * IBPM_MS;

	/* Unmap now: whoever holds a replaced file last must free its pages, which is slow. */
	unload(reader);
	for (;;) {
		int poll_ms = watch(reader);
		struct pollfd change = { .fd = reader->inotify, .events = POLLIN };
		int64_t left_ns = deadline - ibpm_mono_ns();

		if (was_replaced(reader))
			return 1;
		if (left_ns <= 0)
			return 0;
		if (poll(&change, 1, (int)IBPM_MIN(left_ns / IBPM_MS + 1, poll_ms)) < 0)
			return ibpm_fail_errno(&reader->error, "cannot wait for %s", reader->path);
	}
}

const struct ibpm_state_table *ibpm_reader_table(struct ibpm_reader *reader, const char *name)
{
	struct mapping *table = &reader->table;
	char path[2 * PATH_MAX];

	unmap(table);
	snprintf(path, sizeof(path), "%s/%s" IBPM_TABLE_FILE_ENDING, reader->folder, name);
	if (map_file(table, path, &reader->error) < 0)
		return NULL;
	if (ibpm_state_table_check(table->data, (size_t)table->file.st_size, &reader->error) == 0)
		return table->data;
	ibpm_fail_because(&reader->error, "cannot use %s", path);
	return NULL;
}

const char *ibpm_reader_error(const struct ibpm_reader *reader)
{
	return reader->error.text;
}
