/* SPDX-License-Identifier: BSD-2-Clause */
/* Answers HTTP, with a thread for each connection, so that no scrape waits for another. */
#ifndef IBPM_PROMETHEUS_SERVER_H
#define IBPM_PROMETHEUS_SERVER_H

#include "latest.h"

struct server_limits {
	unsigned connections;
	unsigned idle_seconds;
};

/* Takes ownership of the listening socket, even on failure. */
struct MHD_Daemon *ibpm_http_start(int listener, struct latest *latest,
				   const struct server_limits *limits);
void ibpm_http_stop(struct MHD_Daemon *server);

#endif
