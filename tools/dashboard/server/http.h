/* SPDX-License-Identifier: BSD-2-Clause */
/* Serves the dashboard's files and its API, on one thread. */
#ifndef IBPM_DASHBOARD_SERVER_HTTP_H
#define IBPM_DASHBOARD_SERVER_HTTP_H

#include "tools/dashboard/server/api.h"

struct ibpm_site {
	struct ibpm_api api;
	char files[PATH_MAX];	  /* the dashboard's folder */
	const char *const *names; /* names to answer to besides localhost; ends with NULL */
	struct MHD_Daemon *daemon;
};

/* Takes ownership of the listening socket. */
int ibpm_http_start(struct ibpm_site *site, int listener);
void ibpm_http_stop(struct ibpm_site *site);

#endif
