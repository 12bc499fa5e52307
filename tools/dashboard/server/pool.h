/* SPDX-License-Identifier: BSD-2-Clause */
/* The server's workers: who gets which, and when one is started or killed. */
#ifndef IBPM_DASHBOARD_SERVER_POOL_H
#define IBPM_DASHBOARD_SERVER_POOL_H

#include "common/util/http_server.h"
#include "tools/dashboard/server/worker.h"

/* The bytes of large answers that may wait for their readers, as the HTTP server's budget. */
#define IBPM_ANSWERS_BUDGET (64 << 20)

/* The workers get the paths in `api`, which must outlive the pool. */
struct ibpm_pool *ibpm_pool_create(const struct ibpm_api *api, struct ibpm_error *error);
void ibpm_pool_destroy(struct ibpm_pool *pool);

/*
 * Any thread may call it. Returns the whole body, for free(); or NULL, with a status other than 200
 * and the error in `answer`.
 */
char *ibpm_pool_ask(struct ibpm_pool *pool, struct ibpm_client *client,
		    const struct ibpm_worker_request *request, struct ibpm_worker_answer *answer);

#endif
