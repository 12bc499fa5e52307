/* SPDX-License-Identifier: BSD-2-Clause */
/* A preload under which syncs below HANG_FOLDER wait while HANG_FILE exists, as on a lost NFS. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int fd)
{
	const char *folder = getenv("HANG_FOLDER"), *file = getenv("HANG_FILE");
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (folder && file && readlink(link, path, sizeof(path) - 1) > 0)
		while (strncmp(path, folder, strlen(folder)) == 0 && access(file, F_OK) == 0)
			usleep(1000);
	return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fd)
{
	return fsync(fd);
}
