/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/files.h"

static char *read_open_file(int fd, const char *path, size_t limit, size_t *size,
			    struct ibpm_error *error)
{
	struct stat status;
	char *data;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)) {
		errno = EINVAL;
		ibpm_fail(error, "%s is not a regular file", path);
		return NULL;
	}
	if ((uint64_t)status.st_size > limit) {
		errno = EFBIG;
		ibpm_fail(error, "%s is larger than the limit of %zu bytes", path, limit);
		return NULL;
	}
	data = malloc((size_t)status.st_size + 1);
	for (*size = 0; data && *size < (size_t)status.st_size;) {
		ssize_t got = read(fd, data + *size, (size_t)status.st_size - *size);

		if (got == 0)
			break;
		if (got > 0) {
			*size += (size_t)got;
		} else if (errno != EINTR) {
			free(data);
			data = NULL;
		}
	}
	if (data)
		data[*size] = '\0';
	else
		ibpm_fail_errno(error, "cannot read %s", path);
	return data;
}

char *ibpm_file_read(const char *path, size_t limit, size_t *size, struct ibpm_error *error)
{
	int fd = ibpm_open(path, O_RDONLY, 0, error);
	char *data;

	if (fd < 0) {
		ibpm_fail_because(error, "cannot read %s", path);
		return NULL;
	}
	data = read_open_file(fd, path, limit, size, error);
	ibpm_close(fd);
	return data;
}

bool ibpm_file_changed(const char *path, struct stat *seen)
{
	struct stat before = *seen;

	if (!path || stat(path, seen) < 0)
		*seen = (struct stat){ .st_size = path ? -1 : 0 };
	return before.st_ino != seen->st_ino || before.st_size != seen->st_size ||
	       before.st_ctim.tv_sec != seen->st_ctim.tv_sec ||
	       before.st_ctim.tv_nsec != seen->st_ctim.tv_nsec;
}

bool ibpm_file_edited(const char *path, struct stat *seen)
{
	struct stat now = *seen;
	bool is_first = !seen->st_ino && !seen->st_size;
	int64_t age;

	if (!ibpm_file_changed(path, &now))
		return false;
	age = ibpm_wall_ns() - (now.st_ctim.tv_sec * IBPM_SECOND + now.st_ctim.tv_nsec);
	if (!is_first && now.st_size == 0 && llabs(age) < IBPM_SECOND)
		return false;
	*seen = now;
	return true;
}

bool ibpm_file_has_magic(int fd, const char magic[8])
{
	char start[8];

	errno = EBADMSG;
	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       memcmp(start, magic, sizeof(start)) == 0;
}

int ibpm_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written > 0)
			done += (size_t)written;
		else if (written == 0 || errno != EINTR)
			return -1;
	}
	return 0;
}

int ibpm_write_parts(int fd, const struct iovec *parts, int count)
{
	for (int i = 0; i < count; i++)
		if (ibpm_write_all(fd, parts[i].iov_base, parts[i].iov_len) < 0)
			return -1;
	return 0;
}

int ibpm_draft_open(struct ibpm_draft *draft, const char *path, const char *writer,
		    struct ibpm_error *error)
{
	draft->path = path;
	if (ibpm_place_open(&draft->place, path, false, error) < 0)
		return ibpm_fail_because(error, "cannot write %s", path);
	snprintf(draft->name, sizeof(draft->name), "%s.%s", draft->place.name, writer);
	/* Always a new file, in case someone has left a link under this name. */
	unlinkat(draft->place.folder, draft->name, 0);
	draft->fd = openat(draft->place.folder, draft->name,
			   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (draft->fd >= 0 && fchmod(draft->fd, 0644) == 0)
		return 0;
	return ibpm_draft_close(draft, false, false, error);
}

static int sync_folder(const struct ibpm_place *place)
{
	int fd = openat(place->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result = fd < 0 ? -1 : fsync(fd);

	ibpm_close(fd);
	return result;
}

int ibpm_draft_close(struct ibpm_draft *draft, bool written, bool durable, struct ibpm_error *error)
{
	const struct ibpm_place *place = &draft->place;
	int result = 0;

	if (!written || (durable && fsync(draft->fd) < 0) ||
	    renameat(place->folder, draft->name, place->folder, place->name) < 0 ||
	    (durable && sync_folder(place) < 0)) {
		result = ibpm_fail_errno(error, "cannot write %s", draft->path);
		unlinkat(place->folder, draft->name, 0);
	}
	ibpm_close(draft->fd);
	ibpm_place_close(place);
	return result;
}

int ibpm_file_replace(const char *path, const char *writer, const struct iovec *parts, int count,
		      bool durable, struct ibpm_error *error)
{
	struct ibpm_draft draft;

	if (ibpm_draft_open(&draft, path, writer, error) < 0)
		return -1;
	return ibpm_draft_close(&draft, ibpm_write_parts(draft.fd, parts, count) == 0, durable,
				error);
}

int ibpm_file_print(const char *path, void (*print)(FILE *out, const void *context),
		    const void *context, struct ibpm_error *error)
{
	struct ibpm_draft draft;
	bool written = false;
	FILE *out;
	int fd;

	if (ibpm_draft_open(&draft, path, "new", error) < 0)
		return -1;
	fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, 0);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (out) {
		print(out, context);
		written = !ferror(out);
		written &= fclose(out) == 0;
	} else {
		ibpm_close(fd);
	}
	return ibpm_draft_close(&draft, written, true, error);
}

int ibpm_file_keep_aside(const char *path, struct ibpm_error *error)
{
	char suffix[32], aside[2 * NAME_MAX];
	struct ibpm_error ignored;
	struct ibpm_place place;

	if (ibpm_place_open(&place, path, false, &ignored) < 0)
		return -1;
	snprintf(suffix, sizeof(suffix), ".damaged-%" PRId64, ibpm_wall_ns() / IBPM_MS);
	snprintf(aside, sizeof(aside), "%s%s", place.name, suffix);
	if (linkat(place.folder, place.name, place.folder, aside, 0) == 0)
		ibpm_fail(error, "%s; kept as %s%s", error->text, path, suffix);
	ibpm_place_close(&place);
	return -1;
}

bool ibpm_is_same_file(const char *one, const char *other)
{
	struct stat first, second;

	return strcmp(one, other) == 0 ||
	       (stat(one, &first) == 0 && stat(other, &second) == 0 &&
		first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}
