/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that fails a tenth of the allocations of ibpm's threads, while the file NO_MEMORY_FILE
 * exists. Those inside the simulator's shim are spared, since it does not survive that.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static bool fails(const void *caller)
{
	static _Thread_local unsigned state __attribute__((tls_model("initial-exec")));
	const char *path = getenv("NO_MEMORY_FILE");
	char thread[16] = "";
	int saved = errno;
	Dl_info info;
	bool result;

	prctl(PR_GET_NAME, thread);
	state = state * 1103515245 + 12345;
	result = strncmp(thread, "ibpm-", 5) == 0 && (state >> 16) % 10 == 0 && path &&
		 access(path, F_OK) == 0 && dladdr(caller, &info) &&
		 !strstr(info.dli_fname, "umad2sim");
	errno = result ? ENOMEM : saved;
	return result;
}

void *malloc(size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}
