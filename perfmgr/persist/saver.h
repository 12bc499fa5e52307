/* SPDX-License-Identifier: BSD-2-Clause */
/* A built-in consumer that copies the totals to state_dir, away from the sweeper's thread. */
#ifndef IBPM_PERSIST_SAVER_H
#define IBPM_PERSIST_SAVER_H

#include <limits.h>
#include <pthread.h>

#include <ibpm/plugin.h>

/* The folders that the manager holds, and so the only ones between which the saver may copy. */
struct ibpm_saver_folders {
	pthread_mutex_t lock; /* held during a copy */
	char run_dir[PATH_MAX];
	char state_dir[PATH_MAX]; /* empty while it holds none */
};

/* Waits for a copy that is under way. After a call with "", the saver writes nothing. */
void ibpm_saver_set_folders(struct ibpm_saver_folders *folders, const char *run_dir,
			    const char *state_dir);

/* Its context is a struct ibpm_saver_folders. */
extern const struct ibpm_plugin ibpm_saver;

#endif
