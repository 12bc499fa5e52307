/* SPDX-License-Identifier: BSD-2-Clause */
/* Any bytes from a control client, in pieces of any size. */
#include "perfmgr/control/session.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct ibpm_session *session = calloc(1, sizeof(*session));
	size_t piece = size ? (size_t)data[0] * data[0] + 1 : 0;
	struct iovec parts[2];

	REQUIRE(session);
	for (size_t at = 1; at < size && session->stage < IBPM_SESSION_HANDLING; at += piece) {
		piece = IBPM_MIN(IBPM_MIN(piece, size - at),
				 sizeof(session->input) - session->received);
		REQUIRE(piece > 0);
		memcpy(session->input + session->received, data + at, piece);
		session->received += piece;
		ibpm_session_parse(session);
	}
	if (session->stage == IBPM_SESSION_HANDLING) {
		REQUIRE(session->request.count >= 1);
		for (int i = 0; i < session->request.count; i++)
			REQUIRE(is_clean(session->request.words[i]));
		ibpm_control_fail(&session->request, "%s", session->request.words[0]);
		ibpm_session_answer(session);
	}
	while (ibpm_session_output(session, parts))
		session->sent++;
	REQUIRE(session->sent == strlen(session->heads) + session->request.length);
	free(session->request.answer);
	free(session);
	return 0;
}
