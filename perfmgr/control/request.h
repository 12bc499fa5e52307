/* SPDX-License-Identifier: BSD-2-Clause */
/* A client's request, and the handler that answers it. */
#ifndef IBPM_CONTROL_REQUEST_H
#define IBPM_CONTROL_REQUEST_H

#include <sys/types.h>

#include "common/protocol.h"

struct ibpm_control_request {
	int count;
	char *words[IBPM_MAX_WORDS];
	uid_t uid;
	pid_t pid;	 /* 0 if it is in a namespace that the manager cannot see */
	bool privileged; /* root, or of the manager's user or group */
	/* False while other clients' unread answers take up all the memory allowed for answers. */
	bool may_be_large;

	/* The handler's state between calls; zero at first. */
	uint64_t ticket;
	uint64_t second_ticket;
	uint64_t third_ticket;
	void *pending;

	bool failed;
	char *answer; /* for free() */
	size_t length;
};

struct ibpm_handler {
	/* Must not block. Called again every few milliseconds until it returns true. */
	bool (*handle)(void *context, struct ibpm_control_request *request);
	/* When a request is over, or its client has gone. */
	void (*release)(void *context, struct ibpm_control_request *request);
	void *context;
};

/* For handlers; both return true. */
IBPM_PRINTF(2)
bool ibpm_control_fail(struct ibpm_control_request *request, const char *format, ...);
bool ibpm_control_answer(struct ibpm_control_request *request, char *answer);

#endif
