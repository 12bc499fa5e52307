/* SPDX-License-Identifier: BSD-2-Clause */
/* Starts a program with nothing of its parent's but the environment. */
#ifndef IBPM_SPAWN_H
#define IBPM_SPAWN_H

#include <sys/types.h>

#include "common/util/base.h"

struct ibpm_process {
	pid_t pid;
	int socket; /* the child's descriptor 3 */
	int output; /* its standard output and error */
};

int ibpm_spawn(struct ibpm_process *process, char *const *arguments, struct ibpm_error *error);

/* Waits that long for it to end by itself, then kills it. Closes both, and returns wait()'s status.
 */
int ibpm_reap(struct ibpm_process *process, int64_t wait_ns);

#endif
