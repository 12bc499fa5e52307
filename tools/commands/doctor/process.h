/* SPDX-License-Identifier: BSD-2-Clause */
/* What /proc says of running programs. */
#ifndef IBPM_COMMANDS_DOCTOR_PROCESS_H
#define IBPM_COMMANDS_DOCTOR_PROCESS_H

#include <sys/types.h>

#include "common/util/base.h"

/* NUL-separated strings, as in /proc/PID/cmdline and /proc/PID/environ. */
struct ibpm_words {
	size_t size;
	char text[1 << 16];
};

struct ibpm_process {
	int pid; /* 0 for none */
	uid_t user;
	struct ibpm_words arguments;
};

/* Returns the word after `word`, or the first if `word` is NULL. Returns NULL at the end. */
const char *ibpm_words_next(const struct ibpm_words *words, const char *word);

/* Finds the first process of that name that `wanted` accepts. */
bool ibpm_process_find(struct ibpm_process *process, const char *name,
		       bool (*wanted)(const struct ibpm_process *process, const void *context),
		       const void *context);

/* Reads a file in /proc/PID. Some, such as "environ", are open only to their owner and root. */
bool ibpm_process_read(int pid, const char *file, struct ibpm_words *words);

#endif
