/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that opens HELD_FILE as descriptors 200 to 999, which stay open across exec. It then
 * lowers the limit on descriptors to below most of them. Only a manager does so. ibpmd's discovery
 * child ends too soon to be looked at, so as it answers, it adds to that file how many it has.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define FIRST 200
#define LAST 999
#define ANSWER_FD 3

static bool is_named(const char *name)
{
	return strcmp(program_invocation_short_name, name) == 0;
}

static int open_held(int flags)
{
	const char *path = getenv("HELD_FILE");

	return path ? openat(AT_FDCWD, path, flags | O_CLOEXEC) : -1;
}

__attribute__((constructor)) static void hold(void)
{
	const struct rlimit limit = { 256, 256 };
	int fd;

	if (!is_named("opensm") && !is_named("ibpmd"))
		return;
	fd = open_held(O_RDONLY);
	for (int copy = FIRST; copy <= LAST; copy++)
		dup2(fd, copy);
	close(fd);
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void report(void)
{
	int fd, held = 0;

	for (int copy = FIRST; copy <= LAST; copy++)
		held += fcntl(copy, F_GETFD) >= 0;
	fd = open_held(O_WRONLY | O_APPEND);
	dprintf(fd, "%d\n", held);
	close(fd);
}

ssize_t write(int fd, const void *data, size_t size)
{
	ssize_t (*next)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");

	if (fd == ANSWER_FD && is_named("exe"))
		report();
	return next(fd, data, size);
}
