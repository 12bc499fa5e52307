/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload under which SQLite's reads, writes or syncs fail with EIO while the folder BAD_DISK
 * holds a file named `read`, `write` or `sync`; syncs wait while it holds `stall`. With DIE_AT=N
 * the Nth write is cut short by SIGKILL.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(const char *operation)
{
	const char *folder = getenv("BAD_DISK");
	char path[PATH_MAX];

	if (!folder)
		return false;
	snprintf(path, sizeof(path), "%s/%s", folder, operation);
	if (access(path, F_OK) < 0)
		return false;
	errno = EIO;
	return true;
}

ssize_t pread64(int fd, void *data, size_t size, off64_t offset)
{
	return fails("read") ? -1 : syscall(SYS_pread64, fd, data, size, offset);
}

static bool is_fatal_write(void)
{
	const char *fatal = getenv("DIE_AT");
	static long writes;

	return fatal && ++writes == strtol(fatal, NULL, 10);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset)
{
	if (is_fatal_write()) {
		syscall(SYS_pwrite64, fd, data, size / 2, offset);
		raise(SIGKILL);
	}
	return fails("write") ? -1 : syscall(SYS_pwrite64, fd, data, size, offset);
}

/* Some builds of SQLite seek, and then read or write. Other code must not notice. */
static bool is_sqlite(const void *caller)
{
	Dl_info library;

	return dladdr(caller, &library) && strstr(library.dli_fname, "libsqlite3");
}

ssize_t read(int fd, void *data, size_t size)
{
	ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");

	return is_sqlite(__builtin_return_address(0)) && fails("read") ? -1 : next(fd, data, size);
}

ssize_t write(int fd, const void *data, size_t size)
{
	ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");

	if (!is_sqlite(__builtin_return_address(0)))
		return next(fd, data, size);
	if (is_fatal_write()) {
		next(fd, data, size / 2);
		raise(SIGKILL);
	}
	return fails("write") ? -1 : next(fd, data, size);
}

int fsync(int fd)
{
	while (fails("stall"))
		usleep(1000);
	return fails("sync") ? -1 : (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fd)
{
	return fsync(fd);
}
