/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that kills its process at an exact moment, once for each file that the folder
 * DIE_AT_FOLDER holds:
 *
 *	die-at-acknowledgement	a plugin's child is about to acknowledge events
 *	die-at-clean-mark	the saved totals have just lost their clean mark
 */
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../../perfmgr/isolation/frames.h"

static void die_if_asked(const char *moment)
{
	const char *folder = getenv("DIE_AT_FOLDER");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/die-at-%s", folder ? folder : "", moment);
	if (folder && unlink(path) == 0)
		raise(SIGKILL);
}

ssize_t write(int fd, const void *data, size_t size)
{
	ssize_t (*next_write)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");

	if (fd == IBPM_CHILD_FD && size == sizeof(struct ibpm_frame) &&
	    ((const struct ibpm_frame *)data)->kind == IBPM_FRAME_ACKNOWLEDGE)
		die_if_asked("acknowledgement");
	return next_write(fd, data, size);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
	ssize_t written = syscall(SYS_pwrite64, fd, data, size, offset);

	if (size == sizeof(uint64_t))
		die_if_asked("clean-mark");
	return written;
}
