/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Starts one of our programs, with no inherited signal settings. It must begin by calling
 * ibpm_close_inherited(IBPM_CHILD_FD): glibc 2.28's posix_spawn() closes only the descriptors that
 * it is given, and OpenSM's threads may open more after any list is made.
 */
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

/*
 * Closes both descriptors, waits up to wait_ns for the process to end, and then kills it. Returns
 * its wait() status.
 */
int ibpm_reap(struct ibpm_process *process, int64_t wait_ns);

#endif
