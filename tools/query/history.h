/* SPDX-License-Identifier: BSD-2-Clause */
/* Traffic, wait and errors over time. */
#ifndef IBPM_QUERY_HISTORY_H
#define IBPM_QUERY_HISTORY_H

#include "tools/query/points.h"

/*
 * Gives `steps` the points of a port or of the sum of several, oldest first. With no ports, they
 * sum the traffic of all HCAs, and the wait and errors of all ports.
 *
 * A period in which no port was read has no point, and its errors go to the next one. Of a merged
 * period at the span's edge, the errors outside the span are left out where they are kept apart.
 */
int ibpm_query_history(struct ibpm_steps *steps, struct ibpm_span span,
		       const struct ibpm_end *ports, size_t count, struct ibpm_error *error);

#endif
