/* SPDX-License-Identifier: BSD-2-Clause */
/* Threads that take none of the process's signals, and waits on the monotonic clock. */
#ifndef IBPM_UTIL_THREAD_H
#define IBPM_UTIL_THREAD_H

#include <pthread.h>

#include "common/util/base.h"
#include "common/util/cond.h"

int ibpm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		      struct ibpm_error *error);

/* For one made with ibpm_cond_init(). Returns false if it timed out. */
bool ibpm_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t mono_ns);

#endif
