/* SPDX-License-Identifier: BSD-2-Clause */
/* Host lists such as "n[01-16,20],login1". */
#ifndef IBPM_UTIL_HOSTLIST_H
#define IBPM_UTIL_HOSTLIST_H

#include <stdio.h>

#include "common/util/base.h"

#define IBPM_MAX_HOSTS 100000

/* Calls `take` with each name in turn. If any part of the list is bad, calls nothing. */
int ibpm_hostlist_expand(const char *list, void (*take)(void *context, const char *name),
			 void *context, struct ibpm_error *error);

/*
 * Sorts the names, and writes each once, as a list. None may hold a comma or a bracket. Returns how
 * many different names there are.
 */
size_t ibpm_hostlist_write(FILE *out, const char **names, size_t count);

#endif
