/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/control/session.h"

static void end_with(struct ibpm_session *session, const char *kind)
{
	ibpm_text_append(session->heads, sizeof(session->heads), "%s %zu\n", kind,
			 session->request.length);
	session->stage = IBPM_SESSION_ANSWERED;
}

void ibpm_session_answer(struct ibpm_session *session)
{
	end_with(session, session->request.failed ? "error" : "ok");
}

void ibpm_session_refuse(struct ibpm_session *session, const char *kind, const char *why)
{
	ibpm_control_fail(&session->request, "%s", why);
	end_with(session, kind);
}

static void take_greeting(struct ibpm_session *session, char *line)
{
	const char *name = strsep(&line, " "), *first = strsep(&line, " ");
	const char *second = strsep(&line, " \r");
	long long oldest = first ? ibpm_parse_count(first) : -1;
	long long newest = second ? ibpm_parse_count(second) : -1;
	struct ibpm_error error;

	if (strcmp(name, "ibpm") != 0 || oldest < 0 || newest < 0) {
		ibpm_session_refuse(session, "error", "expected the greeting `ibpm OLDEST NEWEST`");
	} else if (oldest > IBPM_PROTOCOL_VERSION || newest < IBPM_PROTOCOL_VERSION) {
		ibpm_fail(
			&error,
			"the client speaks protocol versions %lld to %lld, and the manager (ibpm %s) version %d",
			oldest, newest, PACKAGE_VERSION, IBPM_PROTOCOL_VERSION);
		ibpm_session_refuse(session, "error", error.text);
	} else {
		snprintf(session->heads, sizeof(session->heads), "ok 1\n%d", IBPM_PROTOCOL_VERSION);
		session->stage = IBPM_SESSION_REQUEST;
	}
}

static void take_request(struct ibpm_session *session, char *line)
{
	struct ibpm_control_request *request = &session->request;

	while (line && request->count < IBPM_MAX_WORDS) {
		char *word = strsep(&line, "\t");

		ibpm_text_clean(word, strlen(word) + 1, word, strlen(word));
		request->words[request->count++] = word;
	}
	if (line)
		ibpm_session_refuse(session, "error", "a request may have up to 256 words");
	else
		session->stage = IBPM_SESSION_HANDLING;
}

void ibpm_session_parse(struct ibpm_session *session)
{
	while (session->stage < IBPM_SESSION_HANDLING) {
		char *line = session->input + session->greeting_length;
		char *end = memchr(line, '\n', session->received - session->greeting_length);

		if (!end) {
			if (session->received == sizeof(session->input))
				ibpm_session_refuse(session, "error",
						    "a request may have up to 16384 bytes");
			return;
		}
		*end = '\0';
		if (session->stage == IBPM_SESSION_REQUEST) {
			take_request(session, line);
		} else {
			session->greeting_length = (size_t)(end + 1 - line);
			take_greeting(session, line);
		}
	}
}

size_t ibpm_session_output(const struct ibpm_session *session, struct iovec parts[2])
{
	size_t heads = strlen(session->heads), heads_sent = IBPM_MIN(session->sent, heads);
	size_t answer_sent = session->sent - heads_sent;

	parts[0] = (struct iovec){ (char *)session->heads + heads_sent, heads - heads_sent };
	parts[1] = (struct iovec){ 0 };
	if (session->stage == IBPM_SESSION_ANSWERED && session->request.answer)
		parts[1] = (struct iovec){ session->request.answer + answer_sent,
					   session->request.length - answer_sent };
	return parts[0].iov_len + parts[1].iov_len;
}
