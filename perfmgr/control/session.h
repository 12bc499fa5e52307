/* SPDX-License-Identifier: BSD-2-Clause */
/* One client's conversation, as bytes in and bytes out. It touches no socket. */
#ifndef IBPM_SESSION_H
#define IBPM_SESSION_H

#include <sys/uio.h>

#include "perfmgr/control/request.h"

struct ibpm_session {
	enum {
		IBPM_SESSION_GREETING,
		IBPM_SESSION_REQUEST,
		IBPM_SESSION_HANDLING,
		IBPM_SESSION_ANSWERED,
	} stage;
	struct ibpm_control_request request;
	size_t received;
	size_t greeting_length;
	size_t sent;
	char heads[96]; /* the reply to the greeting, and the first line of the answer */
	char input[IBPM_MAX_REQUEST];
};

/* Call this after adding bytes to `input` and counting them in `received`. */
void ibpm_session_parse(struct ibpm_session *session);

/* Ends the conversation with the request's answer. */
void ibpm_session_answer(struct ibpm_session *session);
void ibpm_session_refuse(struct ibpm_session *session, const char *kind, const char *why);

/* Points `parts` at the bytes that are not sent yet, and returns their length. */
size_t ibpm_session_output(const struct ibpm_session *session, struct iovec parts[2]);

#endif
