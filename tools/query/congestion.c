/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/congestion.h"

/* Periods times ports. This takes a second or two. */
#define MOST_SAMPLES 10000000

static void walk(struct ibpm_db *db, struct ibpm_span span, struct ibpm_past_congestion *found)
{
	struct ibpm_past *past = &found->past;
	uint32_t count = past->fabric->port_count;
	struct ibpm_rates *rates = ibpm_db_calloc(db, count, sizeof(*rates));
	struct ibpm_periods periods = ibpm_find_waiting_periods(
		db, span, MOST_SAMPLES / ((size_t)count + 1), &found->periods);
	int64_t merged_ns = 0;

	found->periods_seen = periods.count;
	if (periods.count)
		ibpm_past_routes_load(&found->routes, db, past->fabric, periods.items[0].time_ns);
	found->trees.routes = &found->routes.routes;
	for (size_t i = 0; rates && i < periods.count && !ibpm_sql_failed(&db->sql); i++) {
		const struct ibpm_period *period = &periods.items[i];

		if (ibpm_past_advance(past, period->time_ns))
			found->trees.has_feeds = false;
		if (ibpm_past_routes_advance(&found->routes, db, period->time_ns))
			found->trees.has_feeds = false;
		/* The mean of an hour would hide a bad minute. */
		ibpm_past_read_rates(past, db, period, period->stored.tier != IBPM_SQL_SWEEPS,
				     rates);
		if (ibpm_trees_add(&found->trees, rates, period->time_ns) < 0)
			ibpm_sql_fail(&db->sql, "out of memory");
		if (period->stored.tier != IBPM_SQL_SWEEPS)
			merged_ns = period->time_ns;
	}
	for (size_t i = 0; i < found->trees.count; i++)
		found->has_peaks |=
			found->trees.items[i].count && found->trees.items[i].time_ns <= merged_ns;
	free(periods.items);
	free(rates);
}

static bool *choose(struct ibpm_db *db, const struct ibpm_snapshot *fabric,
		    const struct ibpm_scope *scope)
{
	bool *chosen = ibpm_db_calloc(db, fabric->port_count, sizeof(*chosen));

	if (chosen)
		ibpm_scope_mark(scope, fabric, chosen);
	return chosen;
}

int ibpm_query_congestion(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
			  double min_wait, struct ibpm_past_congestion *found,
			  struct ibpm_error *error)
{
	found->trees.min_wait = min_wait;
	ibpm_db_begin(db);
	span = ibpm_span_as_read(db, span, true);
	if (ibpm_past_load(&found->past, db, span, error) == 0) {
		found->trees.fabric = found->past.fabric;
		found->trees.chosen = choose(db, found->past.fabric, scope);
		walk(db, span, found);
	}
	if (ibpm_db_end(db, error) < 0)
		return -1;
	ibpm_trees_sort(&found->trees);
	return 0;
}

void ibpm_past_congestion_release(struct ibpm_past_congestion *found)
{
	free((void *)found->trees.chosen);
	ibpm_trees_release(&found->trees);
	ibpm_routes_release(&found->routes.routes);
	ibpm_past_release(&found->past);
}
