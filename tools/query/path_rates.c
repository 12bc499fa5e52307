/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/errors.h"
#include "tools/query/means.h"
#include "tools/query/path_rates.h"
#include "tools/query/ports.h"

/* Periods times ports. Each takes a seek, and all together under a tenth of a second. */
#define MOST_SAMPLES 50000

/* Makes `past` know the ids of only the ports at both ends of the hops. Returns how many. */
static size_t index_ports(struct ibpm_past *past, struct ibpm_db *db, const struct ibpm_ways *ways)
{
	struct ibpm_port_ids ids = { 0 };

	memset(past->index, 0xff, ((size_t)past->last_id + 1) * sizeof(*past->index));
	for (uint32_t i = 0; i < ways->fabric->port_count; i++) {
		uint32_t peer = ibpm_snapshot_port(ways->fabric, i)->peer;
		size_t count = ids.count;

		if (!ways->sends[i] && (peer == IBPM_NO_PORT || !ways->sends[peer]))
			continue;
		ibpm_find_port_ids(db, ibpm_end_at(ways->fabric, i), &ids);
		if (ids.count > count && ids.ids[count] > 0)
			past->index[ids.ids[count]] = i;
	}
	free(ids.ids);
	return ids.count;
}

static struct ibpm_rates *find_means(struct ibpm_db *db, struct ibpm_span span,
				     const struct ibpm_ways *ways)
{
	struct ibpm_past past = { .fabric = (struct ibpm_snapshot *)ways->fabric,
				  .last_id = ibpm_last_port_id(db) };
	struct ibpm_means means = { 0 };
	size_t periods;

	past.index = ibpm_db_calloc(db, (size_t)past.last_id, sizeof(*past.index));
	if (!past.index)
		return NULL;
	periods = MOST_SAMPLES / (index_ports(&past, db, ways) + 1) + 1;
	means.most_samples = periods * ((size_t)ways->fabric->port_count + 1);
	ibpm_find_means(&means, db, &past, span, span.until_ns);
	free(past.index);
	return means.rates;
}

struct ibpm_rates *ibpm_query_path_rates(struct ibpm_db *db, struct ibpm_span span,
					 const struct ibpm_ways *ways, struct ibpm_error *error)
{
	struct ibpm_rates *rates;
	int64_t *errors;

	ibpm_db_begin(db);
	rates = find_means(db, span, ways);
	errors = ibpm_query_rises_at(db, span, ways->fabric, ways->sends, error);
	for (uint32_t i = 0; errors && rates && i < ways->fabric->port_count; i++)
		if (errors[i] || rates[i].seconds > 0)
			rates[i].errors = (double)errors[i];
	free(errors);
	if (ibpm_db_end(db, error) == 0)
		return rates;
	free(rates);
	return NULL;
}
