/* SPDX-License-Identifier: BSD-2-Clause */
/* How fast a fabric's cables run, beside others of their kind. Does no I/O. */
#ifndef IBPM_ANALYSIS_SPEEDS_H
#define IBPM_ANALYSIS_SPEEDS_H

#include <ibpm/snapshot.h>

/* One for each bit of a link's speeds_supported. */
#define IBPM_MOST_SPEEDS 16

/* Active cables: by whether they join two switches, what their ends support, and their speed. */
struct ibpm_speeds {
	uint32_t cables[2][IBPM_MOST_SPEEDS][IBPM_MOST_SPEEDS];
};

/* Whether its cable joins two switches. */
bool ibpm_is_trunk(const struct ibpm_snapshot *fabric, const struct ibpm_port *port);

void ibpm_count_speeds(struct ibpm_speeds *speeds, const struct ibpm_snapshot *fabric);

/* Whether most cables of its kind are no faster, as where new switches have the old cables. */
bool ibpm_speed_is_usual(const struct ibpm_speeds *speeds, const struct ibpm_snapshot *fabric,
			 const struct ibpm_port *port);

#endif
