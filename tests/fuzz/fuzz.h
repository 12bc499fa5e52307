/* SPDX-License-Identifier: BSD-2-Clause */
/* What the libFuzzer targets share. */
#ifndef IBPM_FUZZ_H
#define IBPM_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/util/files.h"
#include "common/util/paths.h"
#include "common/util/text.h"

#define REQUIRE(condition)                                             \
	do {                                                           \
		if (!(condition)) {                                    \
			fprintf(stderr, "not true: %s\n", #condition); \
			abort();                                       \
		}                                                      \
	} while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds these bytes, until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		ibpm_follow_all_links(true); /* this file has no name but a link in /proc */
		fd = memfd_create("fuzz", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	REQUIRE(ftruncate(fd, 0) == 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return path;
}

static inline bool is_clean(const char *text)
{
	size_t size = strlen(text) + 1;
	char *clean = malloc(size);
	bool same;

	REQUIRE(clean);
	ibpm_text_clean(clean, size, text, size);
	same = strcmp(clean, text) == 0;
	free(clean);
	return same;
}

#endif
