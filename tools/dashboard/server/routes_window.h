/* SPDX-License-Identifier: BSD-2-Clause */
/* What the job's route needs of those of the measuring windows. */
#ifndef IBPM_DASHBOARD_SERVER_ROUTES_WINDOW_H
#define IBPM_DASHBOARD_SERVER_ROUTES_WINDOW_H

#include "tools/dashboard/server/api.h"
#include "tools/query/windows/runs.h"

/*
 * The runs of that name that had begun by the range's end, newest first; with the parameter `run`,
 * only that one. Release them after -1 too.
 */
int ibpm_api_runs_of(struct ibpm_api_call *call, const char *name, struct ibpm_runs *runs);

#endif
