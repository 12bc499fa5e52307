/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/dashboard/server/worker.h"
#include "tools/output/buffer.h"
#include "tools/output/messages.h"

/* The server stops a query much sooner. This is for one that outlives a killed server. */
#define ORPHAN_SECONDS 60

static const char *after(const char *text)
{
	return text + strlen(text) + 1;
}

static const char *parameter(void *context, const char *name)
{
	const struct ibpm_worker_request *request = context;

	for (const char *at = after(request->text); at < request->text + request->size;
	     at = after(after(at)))
		if (strcasecmp(at, name) == 0)
			return after(at);
	return NULL;
}

static void answer_request(struct ibpm_api *api, struct ibpm_worker_request *request, FILE *server)
{
	static struct ibpm_worker_answer answer;
	struct ibpm_buffer buffer;
	struct ibpm_api_call call = {
		.api = api,
		.parameter = parameter,
		.context = request,
		.out = ibpm_buffer_open(&buffer),
	};
	char *body;

	ibpm_api_answer(&call, request->text);
	body = ibpm_buffer_close(&buffer);
	answer.status = call.status;
	answer.error = call.error;
	answer.format = call.format;
	answer.truncated = call.truncated;
	answer.warnings = call.warnings;
	answer.size = call.status == 200 ? buffer.size : 0;
	fwrite(&answer, sizeof(answer), 1, server);
	fwrite(body, 1, answer.size, server);
	free(body);
}

void ibpm_worker_run(struct ibpm_api *api)
{
	static struct ibpm_worker_request request;
	FILE *server = ibpm_need(fdopen(dup(STDIN_FILENO), "w"));

	prctl(PR_SET_NAME, IBPM_WORKER_NAME);
	while (fflush(server) == 0 && !ferror(server) &&
	       fread(&request.size, sizeof(request.size), 1, stdin) == 1 &&
	       request.size <= sizeof(request.text) &&
	       fread(request.text, 1, request.size, stdin) == request.size) {
		alarm(ORPHAN_SECONDS);
		if (request.size)
			answer_request(api, &request, server);
		else
			ibpm_api_prepare(api);
		alarm(0);
	}
	fclose(server);
	ibpm_api_release(api);
}
