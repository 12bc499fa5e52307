/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One run of notify.exec, under a supervisor: a fork of the plugin's process that waits for the
 * program, and at the time limit ends it and all that it has started. The process must have only
 * one thread.
 */
#ifndef IBPM_NOTIFY_RUN_H
#define IBPM_NOTIFY_RUN_H

#include <sys/types.h>

#include "backlog.h"

struct program {
	const char *path;
	const char *run_dir; /* for its environment */
	int64_t timeout_ns;
};

/* Starts as zeros. */
struct run {
	pid_t supervisor; /* 0 while none runs */
	int report;	  /* a pipe from it, with the cause of a failure */
	int64_t stamp;	  /* of the notice */
};

int run_start(struct run *run, const struct program *program, const struct backlog *backlog,
	      const struct notice *notice, struct ibpm_error *error);
/* Returns 0 if it still runs after wait_ns, 1 if it has succeeded, and -1 if it has failed. */
int run_wait(struct run *run, int64_t wait_ns, struct ibpm_error *error);
/* Ends it as the time limit would. run_wait() then returns soon. */
void run_cancel(const struct run *run);

#endif
