/* SPDX-License-Identifier: BSD-2-Clause */
/* Traffic, wait and errors over time. */
#ifndef IBPM_QUERY_HISTORY_H
#define IBPM_QUERY_HISTORY_H

#include "tools/query/points.h"

/*
 * Gives `steps` the points of a port, oldest first. Port 0 sums the node's ports. GUID 0 sums the
 * traffic of all HCAs, and the wait and errors of all ports.
 *
 * A period in which the port was not read has no point, and its errors go to the next one.
 */
int ibpm_query_history(struct ibpm_steps *steps, struct ibpm_span span, struct ibpm_end port,
		       struct ibpm_error *error);

#endif
