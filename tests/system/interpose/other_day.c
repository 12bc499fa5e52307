/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that moves the wall clock, and hides which boot this is. The seconds are in
 * CLOCK_SHIFT, or are the target of the symbolic link CLOCK_LINK, which may change at any time.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* No dlsym here, since a sanitizer's runtime may ask for the time before that works. */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	const char *shift = getenv("CLOCK_SHIFT"), *link = getenv("CLOCK_LINK");
	char target[32] = "";
	int result = (int)syscall(SYS_clock_gettime, clock, now);

	if (clock == CLOCK_REALTIME && link &&
	    syscall(SYS_readlinkat, AT_FDCWD, link, target, sizeof(target) - 1) > 0)
		shift = target;
	if (result == 0 && clock == CLOCK_REALTIME && shift)
		now->tv_sec += strtol(shift, NULL, 10);
	return result;
}

int open(const char *path, int flags, ...)
{
	static int (*_Atomic next_open)(const char *, int, ...);
	mode_t mode = 0;
	va_list rest;

	/* Only once: ASan opens files while it holds a lock of the loader, which dlsym may wait
	 * for. */
	if (!next_open)
		next_open = dlsym(RTLD_NEXT, "open");
	if (strcmp(path, "/proc/sys/kernel/random/boot_id") == 0) {
		errno = ENOENT;
		return -1;
	}
	va_start(rest, flags);
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(rest, mode_t);
	va_end(rest);
	return next_open(path, flags, mode);
}
