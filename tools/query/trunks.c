/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/analysis/speeds.h"
#include "tools/query/means.h"
#include "tools/query/trunks.h"

#define CANDIDATES (2 * (size_t)IBPM_MOST_TRUNKS)
#define SAMPLES 1000000

struct candidate {
	struct ibpm_trunk trunk;
	int64_t id;
	double bytes, ticks, seconds;
};

static int busiest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->trunk.utilisation != b->trunk.utilisation)
		return a->trunk.utilisation > b->trunk.utilisation ? -1 : 1;
	return a->trunk.index < b->trunk.index ? -1 : 1;
}

/* By port id: the highest rate that a link lost in that time, by going down or falling back. */
static double *find_former_rates(struct ibpm_db *db, const struct ibpm_past *past,
				 struct ibpm_span span)
{
	static const char sql[] =
		"SELECT port, (SELECT bytes_per_s FROM link AS former WHERE former.port = link.port"
		"  AND former.since < link.since ORDER BY former.since DESC LIMIT 1)"
		" FROM link WHERE time > :since AND time <= :until";
	double *rates = ibpm_db_calloc(db, (size_t)past->last_id, sizeof(*rates));
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	while (rates && ibpm_db_next(db, row)) {
		int64_t id = sqlite3_column_int64(row, 0);

		if (ibpm_past_index(past, id) != IBPM_NO_PORT)
			rates[id] = fmax(rates[id], sqlite3_column_double(row, 1));
	}
	return rates;
}

/* `candidates` has room for one more, and stays sorted. */
static size_t pick(const struct ibpm_past *past, const struct ibpm_rates *rates,
		   const double *former_rates, struct candidate *candidates)
{
	size_t count = 0;

	for (int64_t id = 0; id <= past->last_id; id++) {
		struct ibpm_trunk trunk = { .index = ibpm_past_index(past, id) };
		const struct ibpm_port *port;

		if (trunk.index == IBPM_NO_PORT)
			continue;
		port = ibpm_snapshot_port(past->fabric, trunk.index);
		trunk.capacity = fmax((double)port->link.bytes_per_s, former_rates[id]);
		if (!ibpm_is_trunk(past->fabric, port) || trunk.capacity <= 0)
			continue;
		trunk.utilisation = rates[trunk.index].xmit_bytes / trunk.capacity;
		if (!isgreater(trunk.utilisation,
			       count < CANDIDATES ? 0 : candidates[count - 1].trunk.utilisation))
			continue;
		candidates[count] = (struct candidate){ trunk, .id = id };
		qsort(candidates, count + 1, sizeof(*candidates), busiest_first);
		count += count < CANDIDATES;
	}
	return count;
}

static void add_sample(void *context, __attribute__((unused)) int64_t port,
		       const struct ibpm_sql_sample *sample)
{
	struct candidate *candidate = context;

	if (isnan(ibpm_sql_rate(sample, IBPM_XMIT_BYTES)))
		return;
	candidate->seconds += (double)sample->ns / 1e9;
	candidate->bytes += (double)sample->counts[IBPM_XMIT_BYTES];
	candidate->ticks += ibpm_sql_rate(sample, IBPM_XMIT_WAIT) * (double)sample->ns / 1e9;
	candidate->trunk.peak = fmax(candidate->trunk.peak, (double)sample->peaks[IBPM_XMIT_BYTES]);
	candidate->trunk.lower_bound |= sample->lower_bound;
}

static void measure(struct ibpm_db *db, struct ibpm_periods periods, struct candidate *candidate)
{
	struct ibpm_trunk *trunk = &candidate->trunk;

	for (size_t i = 0; i < periods.count; i++)
		ibpm_sql_read_samples(&db->samples, &periods.items[i].stored, candidate->id,
				      candidate->id, add_sample, candidate);
	trunk->mean = candidate->bytes / candidate->seconds;
	trunk->wait = candidate->ticks / candidate->seconds;
	trunk->utilisation = fmin(fmax(trunk->mean / trunk->capacity, 0), 1);
}

int ibpm_query_trunks(struct ibpm_db *db, const struct ibpm_past *past, struct ibpm_span span,
		      struct ibpm_trunks *trunks, struct ibpm_error *error)
{
	struct ibpm_means means = { .most_samples = SAMPLES };
	struct candidate candidates[CANDIDATES + 1] = { 0 };
	struct ibpm_periods periods;
	double *former_rates;
	size_t count = 0;

	ibpm_db_begin(db);
	former_rates = find_former_rates(db, past, span);
	ibpm_find_means(&means, db, past, span, span.until_ns);
	if (means.rates && former_rates && !ibpm_sql_failed(&db->sql))
		count = pick(past, means.rates, former_rates, candidates);
	periods = ibpm_find_periods(db, ibpm_span_as_read(db, span, true));
	for (size_t i = 0; i < count; i++)
		measure(db, periods, &candidates[i]);
	qsort(candidates, count, sizeof(*candidates), busiest_first);
	*trunks = (struct ibpm_trunks){ .is_sampled = means.periods_seen < means.periods };
	for (; trunks->count < IBPM_MIN(count, IBPM_MOST_TRUNKS); trunks->count++)
		trunks->items[trunks->count] = candidates[trunks->count].trunk;
	free(periods.items);
	free(means.rates);
	free(former_rates);
	return ibpm_db_end(db, error);
}
