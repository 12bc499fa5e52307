/* SPDX-License-Identifier: BSD-2-Clause */
/* Figures over time, and merging them into steps. */
#ifndef IBPM_QUERY_POINTS_H
#define IBPM_QUERY_POINTS_H

#include "tools/query/database.h"

enum ibpm_point_rate {
	IBPM_POINT_XMIT_BYTES,
	IBPM_POINT_RCV_BYTES,
	IBPM_POINT_XMIT_PACKETS,
	IBPM_POINT_RCV_PACKETS,
	IBPM_POINT_WAIT,
	IBPM_POINT_PEER_WAIT,
	IBPM_POINT_RATES
};

/* Unknown figures are NAN. Only the points of one port have ends. */
struct ibpm_point {
	struct ibpm_end end, peer;
	int64_t time_ns; /* the end of the period */
	double seconds;
	double per_s[IBPM_POINT_RATES];
	int64_t errors, peer_errors;
	bool has_peers; /* so that peer_errors is known */
	bool lower_bound;
};

/* Set the first four fields. With step_ns above 0, points that end in the same step become one. */
struct ibpm_steps {
	struct ibpm_db *db;
	int64_t step_ns;
	void (*each)(void *context, const struct ibpm_point *point);
	void *context;

	struct ibpm_point
		sum; /* its rates are weighted with their seconds; empty with a time of 0 */
	double seconds[IBPM_POINT_RATES];
};

struct ibpm_point ibpm_point_unknown(int64_t time_ns);
/* Adds a known figure to one that may not be. */
void ibpm_add_known(double *sum, double value);

/* The ends get their names when `each` is called. */
void ibpm_steps_add(struct ibpm_steps *steps, const struct ibpm_point *point);
void ibpm_steps_flush(struct ibpm_steps *steps);

#endif
