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

/* A user has only so many inotify instances, and a missing folder cannot be watched. */
#define UNWATCHED_LOOK_MS 100
/* A watch does not tell when the path comes to mean another folder. */
#define WATCHED_LOOK_MS 5000

struct ibpm_reader {
	char folder[PATH_MAX];
	char path[PATH_MAX];
	struct stat loaded; /* the file last loaded, sound or not */
	struct ibpm_snapshot *snapshot;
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

static void unload(struct ibpm_reader *reader)
{
	if (reader->snapshot)
		munmap(reader->snapshot, (size_t)reader->loaded.st_size + 1);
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
	free(reader);
	errno = saved;
}

/* The manager replaces the file and never changes it, so the mapping stays whole. */
static int map_file(struct ibpm_reader *reader)
{
	int fd = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *data = MAP_FAILED;

	/* One byte more, since an empty file could not be mapped. */
	if (fd >= 0 && fstat(fd, &reader->loaded) == 0)
		data = mmap(NULL, (size_t)reader->loaded.st_size + 1, PROT_READ, MAP_PRIVATE, fd,
			    0);
	if (data == MAP_FAILED)
		ibpm_fail_errno(&reader->error, "cannot read %s", reader->path);
	else
		reader->snapshot = data;
	if (fd >= 0)
		close(fd);
	return reader->snapshot ? 0 : -1;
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
	/* So that a wait does not keep finding a file that cannot be opened. */
	if (stat(reader->path, &reader->loaded) < 0)
		reader->loaded = (struct stat){ 0 };
	if (map_file(reader) < 0)
		return NULL;
	if (ibpm_snapshot_check_header(reader->snapshot, (size_t)reader->loaded.st_size, &why) < 0)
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
	if (ibpm_snapshot_check(reader->snapshot, (size_t)reader->loaded.st_size, &why) < 0)
		return refuse(reader, errno, why.text);
	return 0;
}

/* Inode numbers are used again, so the time counts too. */
static bool was_replaced(const struct ibpm_reader *reader)
{
	struct stat now;

	return stat(reader->path, &now) == 0 &&
	       (now.st_ino != reader->loaded.st_ino ||
		now.st_mtim.tv_sec != reader->loaded.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != reader->loaded.st_mtim.tv_nsec);
}

/* Drops past events. Returns how long to sleep before looking again without one. */
static int watch(struct ibpm_reader *reader)
{
	char events[4096];

	if (reader->inotify < 0)
		reader->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (reader->inotify < 0)
		return UNWATCHED_LOOK_MS;
	while (read(reader->inotify, events, sizeof(events)) > 0)
		;
	if (inotify_add_watch(reader->inotify, reader->folder, IN_MOVED_TO | IN_MOVE_SELF) < 0)
		return UNWATCHED_LOOK_MS;
	return WATCHED_LOOK_MS;
}

int ibpm_reader_wait(struct ibpm_reader *reader, int timeout_ms)
{
	int64_t deadline = timeout_ms < 0 ? IBPM_NEVER : ibpm_mono_ns() + timeout_ms * IBPM_MS;

	/* The last holder of a replaced file pays for freeing it, which costs more than reading. */
	unload(reader);
	for (;;) {
		int look_ms = watch(reader);
		struct pollfd change = { .fd = reader->inotify, .events = POLLIN };
		int64_t left_ns = deadline - ibpm_mono_ns();

		if (was_replaced(reader))
			return 1;
		if (left_ns <= 0)
			return 0;
		if (poll(&change, 1, (int)IBPM_MIN(left_ns / IBPM_MS + 1, look_ms)) < 0)
			return ibpm_fail_errno(&reader->error, "cannot wait for %s", reader->path);
	}
}

const char *ibpm_reader_error(const struct ibpm_reader *reader)
{
	return reader->error.text;
}
