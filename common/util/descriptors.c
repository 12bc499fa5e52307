/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/util/descriptors.h"

static void give_up(void)
{
	perror("cannot list /proc/self/fd");
	exit(1);
}

/* Not a count up to RLIMIT_NOFILE, which may be a billion, or lower than an open descriptor. */
void ibpm_close_inherited(int last_kept)
{
	DIR *listing = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!listing)
		give_up();
	/* cppcheck-suppress readdirCalled ; there is only one thread */
	for (errno = 0; (entry = readdir(listing)); errno = 0) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		/* One that closes on exec was opened here, as the listing's own was. */
		if (fd > last_kept && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
			close(fd);
	}
	if (errno)
		give_up();
	closedir(listing);
}
