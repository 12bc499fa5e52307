/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "perfmgr/events/call.h"

int ibpm_call_add(struct ibpm_call *call, const char *text, size_t length)
{
	if (!call->overflowed && length > call->capacity - call->length) {
		size_t capacity = IBPM_MIN(2 * (call->length + length), IBPM_MAX_ANSWER);
		char *answer = length <= IBPM_MAX_ANSWER - call->length
				       ? realloc(call->answer, capacity)
				       : NULL;

		call->overflowed = !answer;
		if (answer) {
			call->answer = answer;
			call->capacity = capacity;
		}
	}
	if (call->overflowed)
		return -1;
	if (length)
		memcpy(call->answer + call->length, text, length);
	call->length += length;
	return 0;
}

static void destroy_if_unused(struct ibpm_call *call)
{
	if (call->consumer || !call->released)
		return;
	free(call->answer);
	free(call);
}

void ibpm_call_end(struct ibpm_call *call, bool failed)
{
	call->consumer = NULL;
	call->failed = failed;
	destroy_if_unused(call);
}

void ibpm_call_release(struct ibpm_call *call)
{
	call->released = true;
	destroy_if_unused(call);
}
