/* SPDX-License-Identifier: BSD-2-Clause */
/* The log of OpenSM or ibpmd. Any thread may write to it. */
#ifndef IBPM_UTIL_LOG_H
#define IBPM_UTIL_LOG_H

#include <pthread.h>

#include <ibpm/events.h>

#include "common/util/base.h"

struct ibpm_log {
	pthread_mutex_t lock;
	void (*write)(void *context, enum ibpm_severity severity, const char *text);
	void *context;
};

IBPM_PRINTF(3)
void ibpm_log(struct ibpm_log *log, enum ibpm_severity severity, const char *format, ...);

/* Discards all later messages. Threads that could not be stopped may outlive OpenSM's log. */
void ibpm_log_detach(struct ibpm_log *log);

/* Keeps `now` (NULL: no fault) in `fault`, and logs only where that is a change. */
void ibpm_log_fault(struct ibpm_log *log, struct ibpm_error *fault, const char *now);

#endif
