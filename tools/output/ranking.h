/* SPDX-License-Identifier: BSD-2-Clause */
/* The report of `ibpm top`: ports in order of their rates. */
#ifndef IBPM_OUTPUT_RANKING_H
#define IBPM_OUTPUT_RANKING_H

#include "common/analysis/rates.h"
#include "tools/output/table.h"

#define IBPM_ORDERS "traffic|utilisation|wait|errors"
enum ibpm_order {
	IBPM_BY_TRAFFIC,
	IBPM_BY_UTILISATION,
	IBPM_BY_WAIT,
	IBPM_BY_ERRORS,
};

struct ibpm_ranking {
	enum ibpm_order order;
	char filter[IBPM_NAME_SIZE]; /* part of the name at either end; case is ignored */
	size_t skip;
	size_t limit;
	const struct ibpm_rates *rates; /* by port; NULL for those between the last two sweeps */
	const struct ibpm_link_shares *shares; /* given with the rates */
};

/* Prints the chosen ports that have a link, and returns how many pass the filter. */
size_t ibpm_ranking_print(const struct ibpm_ranking *ranking, const struct ibpm_snapshot *snapshot,
			  const bool *chosen, FILE *out, enum ibpm_format format);

#endif
