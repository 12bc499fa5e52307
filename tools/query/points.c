/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <string.h>

#include "tools/query/points.h"
#include "tools/query/rises.h"

struct ibpm_point ibpm_point_unknown(int64_t time_ns)
{
	return (struct ibpm_point){ .time_ns = time_ns,
				    .seconds = NAN,
				    .per_s = { NAN, NAN, NAN, NAN, NAN, NAN } };
}

void ibpm_add_known(double *sum, double value)
{
	if (!isnan(value))
		*sum = isnan(*sum) ? value : *sum + value;
}

void ibpm_steps_flush(struct ibpm_steps *steps)
{
	char name[IBPM_NAME_SIZE], peer_name[IBPM_NAME_SIZE];
	struct ibpm_point point = steps->sum;

	if (!point.time_ns)
		return;
	for (int i = 0; i < IBPM_POINT_RATES; i++)
		point.per_s[i] /= steps->seconds[i];
	ibpm_find_name(steps->db, &point.end, point.time_ns, name);
	ibpm_find_name(steps->db, &point.peer, point.time_ns, peer_name);
	steps->each(steps->context, &point);
	steps->sum.time_ns = 0;
}

void ibpm_steps_add(struct ibpm_steps *steps, const struct ibpm_point *point)
{
	struct ibpm_point *sum = &steps->sum;

	if (!steps->step_ns ||
	    (sum->time_ns - 1) / steps->step_ns != (point->time_ns - 1) / steps->step_ns)
		ibpm_steps_flush(steps);
	if (!sum->time_ns) {
		*sum = ibpm_point_unknown(0);
		memset(steps->seconds, 0, sizeof(steps->seconds));
	}
	sum->end = point->end;
	sum->peer = point->peer;
	sum->time_ns = IBPM_MAX(sum->time_ns, point->time_ns);
	ibpm_add_known(&sum->seconds, point->seconds);
	for (int i = 0; i < IBPM_POINT_RATES; i++) {
		double count = point->per_s[i] * point->seconds;

		ibpm_add_known(&sum->per_s[i], count);
		steps->seconds[i] += isnan(count) ? 0 : point->seconds;
	}
	sum->errors = ibpm_add_counts(sum->errors, point->errors);
	sum->peer_errors = ibpm_add_counts(sum->peer_errors, point->peer_errors);
	sum->has_peers |= point->has_peers;
	sum->lower_bound |= point->lower_bound;
}
