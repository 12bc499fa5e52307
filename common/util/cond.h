/* SPDX-License-Identifier: BSD-2-Clause */
/* A condition variable whose timed waits use the monotonic clock. */
#ifndef IBPM_UTIL_COND_H
#define IBPM_UTIL_COND_H

#include <pthread.h>
#include <time.h>

static inline void ibpm_cond_init(pthread_cond_t *cond)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(cond, &attributes);
	pthread_condattr_destroy(&attributes);
}

#endif
