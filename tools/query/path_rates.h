/* SPDX-License-Identifier: BSD-2-Clause */
/* The figures of a path's few ports over a span of time, without reading those of the others. */
#ifndef IBPM_QUERY_PATH_RATES_H
#define IBPM_QUERY_PATH_RATES_H

#include "common/analysis/rates.h"
#include "tools/analysis/ways.h"
#include "tools/query/database.h"

/*
 * Returns an array by port, which the caller frees. For both ends of each hop it has the mean
 * rates, and the count of errors.
 */
struct ibpm_rates *ibpm_query_path_rates(struct ibpm_db *db, struct ibpm_span span,
					 const struct ibpm_ways *ways, struct ibpm_error *error);

#endif
