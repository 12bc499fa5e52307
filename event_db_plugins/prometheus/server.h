/* SPDX-License-Identifier: BSD-2-Clause */
/* Answers HTTP, with a thread for each connection, so that no scrape waits for another. */
#ifndef IBPM_PROMETHEUS_SERVER_H
#define IBPM_PROMETHEUS_SERVER_H

#include "common/util/http_server.h"
#include "latest.h"

struct server_limits {
	unsigned connections;
	unsigned idle_seconds;
};

/* Takes ownership of the listening socket, even on failure. */
struct ibpm_server *ibpm_http_start(int listener, struct latest *latest,
				    const struct server_limits *limits);

#endif
