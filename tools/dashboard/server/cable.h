/* SPDX-License-Identifier: BSD-2-Clause */
/* A cable's figures in the fabric view: its worse direction, or for errors the sum of both ends. */
#ifndef IBPM_DASHBOARD_SERVER_CABLE_H
#define IBPM_DASHBOARD_SERVER_CABLE_H

#include <math.h>

#include "tools/dashboard/server/api.h"

enum ibpm_metric {
	IBPM_BY_UTILISATION,
	IBPM_BY_WAIT,
	IBPM_BY_ERRORS
};

#define IBPM_METRIC_NAMES "utilisation", "wait", "errors"

/* Returns NAN if the figure is unknown. `errors` is by port; other metrics take NULL. */
static inline double ibpm_cable_metric(const struct ibpm_fabric_view *view, const int64_t *errors,
				       uint32_t index, enum ibpm_metric metric)
{
	uint32_t peer = ibpm_snapshot_port(view->fabric, index)->peer;
	const struct ibpm_port_load *near = &view->loads[index];
	const struct ibpm_port_load *far =
		near->peer == IBPM_NO_PORT ? near : &view->loads[near->peer];

	if (!view->period.stored.id)
		return NAN;
	if (metric == IBPM_BY_ERRORS)
		return (double)errors[index] + (peer == IBPM_NO_PORT ? 0 : (double)errors[peer]);
	return metric == IBPM_BY_WAIT ? fmax(near->wait, far->wait)
				      : fmax(near->utilisation, far->utilisation);
}

#endif
