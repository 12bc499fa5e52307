/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "common/analysis/degraded.h"

static const char *source(unsigned planned)
{
	return planned ? "the baseline has" : "both ends support";
}

struct ibpm_rate_check ibpm_check_rate(const struct ibpm_snapshot *fabric,
				       const struct ibpm_port *port,
				       const struct ibpm_cable *planned)
{
	struct ibpm_rate_check check = { .expected = ibpm_cable_best_rate(fabric, port) };
	unsigned width = planned ? planned->width : 0, speed = planned ? planned->speed : 0;
	const struct ibpm_link *link = &port->link;

	if (width)
		check.expected.width = width;
	if (speed)
		check.expected.speed = speed;
	if (link->width && link->width < check.expected.width)
		snprintf(check.narrow, sizeof(check.narrow), "runs at %ux; %s %ux", link->width,
			 source(width), check.expected.width);
	if (link->speed && link->speed < check.expected.speed &&
	    ibpm_speed_name(check.expected.speed))
		snprintf(check.slow, sizeof(check.slow), "runs at %s; %s %s",
			 ibpm_speed_name(link->speed), source(speed),
			 ibpm_speed_name(check.expected.speed));
	return check;
}
