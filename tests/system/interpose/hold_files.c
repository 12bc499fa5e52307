/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that opens HELD_FILE as descriptors 200 to 999, which stay open across exec. It then
 * lowers the limit on descriptors to below most of them. Only a manager does so. ibpmd's discovery
 * child ends too soon to be looked at, so it adds to that file how many of them it has.
 */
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

static bool is_named(const char *name)
{
	return strcmp(program_invocation_short_name, name) == 0;
}

__attribute__((constructor)) static void hold(void)
{
	const struct rlimit limit = { 256, 256 };
	int fd;

	if (!is_named("opensm") && !is_named("ibpmd"))
		return;
	fd = openat(AT_FDCWD, getenv("HELD_FILE"), O_RDONLY | O_CLOEXEC);
	for (int copy = FIRST; copy <= LAST; copy++)
		dup2(fd, copy);
	close(fd);
	setrlimit(RLIMIT_NOFILE, &limit);
}

__attribute__((destructor)) static void report(void)
{
	int fd, held = 0;

	if (!is_named("exe"))
		return;
	for (int copy = FIRST; copy <= LAST; copy++)
		held += fcntl(copy, F_GETFD) >= 0;
	fd = openat(AT_FDCWD, getenv("HELD_FILE"), O_WRONLY | O_APPEND | O_CLOEXEC);
	dprintf(fd, "%d\n", held);
	close(fd);
}
