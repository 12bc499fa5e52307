/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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

static void close_quietly(int fd)
{
	int saved = errno;

	close(fd);
	errno = saved;
}

char *ibpm_file_read(const char *path, size_t limit, size_t *size, struct ibpm_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	char *data;

	if (fd < 0) {
		ibpm_fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	data = read_open_file(fd, path, limit, size, error);
	close_quietly(fd);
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

static int write_new_file(const char *path, const struct iovec *parts, int count, bool durable)
{
	int fd, result;

	/* Never write through a link that someone left under this name. */
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0)
		return -1;
	result = fchmod(fd, 0644);
	for (int i = 0; i < count && result == 0; i++)
		result = ibpm_write_all(fd, parts[i].iov_base, parts[i].iov_len);
	if (result == 0 && durable)
		result = fsync(fd);
	close_quietly(fd);
	return result;
}

static int sync_parent(const char *path)
{
	char copy[PATH_MAX];
	int fd, result;

	snprintf(copy, sizeof(copy), "%s", path);
	fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	result = fsync(fd);
	close_quietly(fd);
	return result;
}

int ibpm_file_replace(const char *path, const char *writer, const struct iovec *parts, int count,
		      bool durable, struct ibpm_error *error)
{
	char draft[PATH_MAX];

	snprintf(draft, sizeof(draft), "%s.%s", path, writer);
	if (write_new_file(draft, parts, count, durable) < 0 || rename(draft, path) < 0 ||
	    (durable && sync_parent(path) < 0)) {
		ibpm_fail_errno(error, "cannot write %s", path);
		unlink(draft);
		return -1;
	}
	return 0;
}

int ibpm_make_folder(const char *path, struct ibpm_error *error)
{
	char partial[PATH_MAX];

	for (size_t end = 0; path[end];) {
		end += strspn(path + end, "/");
		end += strcspn(path + end, "/");
		snprintf(partial, sizeof(partial), "%.*s", (int)end, path);
		if (mkdir(partial, 0755) == 0)
			chmod(partial, 0755); /* whatever the umask */
		else if (errno != EEXIST)
			return ibpm_fail_errno(error, "cannot create %s", partial);
	}
	return 0;
}
