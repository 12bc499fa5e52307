/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that opens HELD_FILE as descriptors 200 to 999, which stay open across exec. It then
 * lowers the limit on descriptors to below most of them. It does nothing in a child.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

__attribute__((constructor)) static void hold(void)
{
	const struct rlimit limit = { 256, 256 };
	int fd;

	if (strcmp(program_invocation_short_name, "opensm") != 0)
		return;
	fd = openat(AT_FDCWD, getenv("HELD_FILE"), O_RDONLY | O_CLOEXEC);
	for (int copy = 200; copy < 1000; copy++)
		dup2(fd, copy);
	close(fd);
	setrlimit(RLIMIT_NOFILE, &limit);
}
