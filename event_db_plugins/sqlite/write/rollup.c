/* SPDX-License-Identifier: BSD-2-Clause */
/* Adds up, stores and merges the sums over many ports. */
#include "event_db_plugins/sqlite/write/rollup.h"

#include <stddef.h>

void ibpm_sql_rollup_add(struct ibpm_sql_rollup *rollup, const struct ibpm_sql_sample *sample)
{
	double per_second = sample->ns ? 1e9 / (double)sample->ns : 0;

	rollup->counted |= sample->valid;
	if (sample->ns)
		rollup->rated |= sample->valid;
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		if (sample->valid & IBPM_BIT(id)) {
			rollup->counts[id] += (double)sample->counts[id];
			rollup->rates[id] += (double)sample->counts[id] * per_second;
		}
	}
}

static void bind_sums(sqlite3_stmt *insert, int *index, uint64_t valid, const double *sums)
{
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		if (valid & IBPM_BIT(id))
			sqlite3_bind_double(insert, *index, sums[id]);
		++*index;
	}
}

void ibpm_sql_rollup_write(struct ibpm_sql *db, const struct ibpm_sql_rollup *rollup,
			   const struct ibpm_sql_period *period, enum ibpm_sql_scope scope)
{
	sqlite3_stmt *insert;
	int index = 1;

	if (!rollup->counted && !rollup->errors)
		return;
	insert = ibpm_sql_prepare(db, "INSERT INTO rollup VALUES(?,?,?,? {rated:,?,?,?})");
	sqlite3_bind_int64(insert, index++, period->id);
	sqlite3_bind_int(insert, index++, (int)scope);
	ibpm_sql_bind_if(insert, index++, period->ns, (uint64_t)period->ns);
	sqlite3_bind_double(insert, index++, rollup->errors);
	bind_sums(insert, &index, rollup->counted, rollup->counts);
	bind_sums(insert, &index, rollup->rated, rollup->rates);
	bind_sums(insert, &index, rollup->rated, rollup->rates); /* a sweep is its own peak */
	ibpm_sql_step(db, insert);
}

void ibpm_sql_rollup_merge(struct ibpm_sql *db, int64_t first, int64_t last)
{
	static const char *const steps[] = {
		"REPLACE INTO rollup SELECT ?2, scope, sum(ns), sum(errors) {rated:, sum(@)}"
		" {rated:, sum(@_per_s * ns) / sum(ns * (@_per_s IS NOT NULL))}"
		" {rated:, max(peak_@_per_s)}"
		" FROM rollup WHERE period BETWEEN ?1 AND ?2 GROUP BY scope",
		"DELETE FROM rollup WHERE period >= ?1 AND period < ?2",
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++)
		ibpm_sql_run_on_range(db, steps[i], first, last);
}
