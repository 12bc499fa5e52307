/* SPDX-License-Identifier: BSD-2-Clause */
/* One command to a plugin, and its answer. The hub's lock guards all but the answer. */
#ifndef IBPM_EVENTS_CALL_H
#define IBPM_EVENTS_CALL_H

#include "common/protocol.h"

struct ibpm_consumer;

struct ibpm_call {
	struct ibpm_consumer *consumer; /* NULL once it has ended */
	bool released;			/* by the caller; whoever comes last frees it */
	bool failed;
	bool overflowed;
	char *answer;
	size_t length;
	size_t capacity;
	int count;
	const char
		*words[IBPM_MAX_WORDS + 3]; /* built-in consumers also get "UID PRIVILEGED PID" */
	char text[IBPM_MAX_REQUEST + 48];
};

/* Adds to the answer. Fails once that is too long. */
int ibpm_call_add(struct ibpm_call *call, const char *text, size_t length);
/* The consumer ends a call and the caller releases it. The later of the two frees it. */
void ibpm_call_end(struct ibpm_call *call, bool failed);
void ibpm_call_release(struct ibpm_call *call);

#endif
