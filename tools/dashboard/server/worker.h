/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A process that answers the API's requests, one at a time, on the socket that is its standard
 * input. Queries run there because they exit when memory is short, and to be stopped at any point.
 */
#ifndef IBPM_DASHBOARD_SERVER_WORKER_H
#define IBPM_DASHBOARD_SERVER_WORKER_H

#include "tools/dashboard/server/api.h"

/* `ibpm serve` is a worker when it is started under this name. */
#define IBPM_WORKER_NAME "ibpm-worker"
#define IBPM_MAX_REQUEST_SIZE (32 << 10)

/* It is sent without the unused text. An empty one gets no answer, and has the fabric loaded. */
struct ibpm_worker_request {
	size_t size;
	/* The route, then each parameter's name and value; all end with a NUL. */
	char text[IBPM_MAX_REQUEST_SIZE];
};

/* `size` bytes of body follow it. */
struct ibpm_worker_answer {
	unsigned status;
	struct ibpm_error error; /* unless the status is 200 */
	enum ibpm_format format;
	bool truncated;
	struct ibpm_warnings warnings;
	size_t size;
};

/* Returns once the server has closed the socket. */
void ibpm_worker_run(struct ibpm_api *api);

#endif
