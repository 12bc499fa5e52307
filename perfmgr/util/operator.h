/* SPDX-License-Identifier: BSD-2-Clause */
/* The events that say what an operator did, and who it was. */
#ifndef IBPM_UTIL_OPERATOR_H
#define IBPM_UTIL_OPERATOR_H

#include <sys/types.h>

#include "perfmgr/util/event.h"

/* A process that has made a request. With a pid of 0, only its user is known. */
struct ibpm_operator {
	uid_t uid;
	pid_t pid;
};

/* Its message starts with "root " or, under sudo, "root (logged in as ann) ". The caller goes on.
 */
struct ibpm_event ibpm_operator_event(struct ibpm_operator who);

#endif
