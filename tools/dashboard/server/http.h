/* SPDX-License-Identifier: BSD-2-Clause */
/* Serves the dashboard's files and its API, with a thread for each connection. */
#ifndef IBPM_DASHBOARD_SERVER_HTTP_H
#define IBPM_DASHBOARD_SERVER_HTTP_H

#include "tools/dashboard/server/api.h"

struct ibpm_site {
	struct ibpm_api api;	  /* only the workers call it */
	char files[PATH_MAX];	  /* the dashboard's folder */
	const char *const *names; /* names to answer to besides localhost; ends with NULL */
	struct ibpm_pool *pool;
	struct ibpm_server *server;
};

/* On success, it owns the listening socket. */
int ibpm_http_start(struct ibpm_site *site, int listener, struct ibpm_error *error);
void ibpm_http_stop(struct ibpm_site *site);

#endif
