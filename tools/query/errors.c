/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/query/errors.h"
#include "tools/query/periods.h"
#include "tools/query/rises.h"

struct sum {
	struct ibpm_rise rise;
	double bytes_per_s;
	struct tally *tally;
	size_t before; /* the port's sum before this one, counted from 1 */
};

struct tally {
	struct ibpm_cabling cabling;
	int64_t total;
	size_t newest; /* of the port's sums, counted from 1 */
};

struct summing {
	struct ibpm_db *db;
	struct tally *tallies; /* by port id */
	int64_t last_port;
	struct sum *sums;
	size_t count;
};

static struct sum *sum_for(struct summing *summing, struct tally *tally, unsigned counter)
{
	const struct ibpm_cabling *cabling = &tally->cabling;
	struct sum *sum;

	for (size_t at = tally->newest; at; at = sum->before) {
		sum = &summing->sums[at - 1];
		if (sum->rise.counter_id == counter && sum->rise.peer.guid == cabling->peer.guid &&
		    sum->rise.peer.port == cabling->peer.port)
			return sum;
	}
	summing->sums = ibpm_db_grow(summing->db, summing->sums, summing->count, sizeof(*sum));
	if (!summing->sums)
		return NULL;
	sum = &summing->sums[summing->count++];
	*sum = (struct sum){ .rise = { cabling->end, cabling->peer, ibpm_counter(counter)->name,
				       .first_ns = INT64_MAX, .counter_id = counter },
			     .tally = tally,
			     .before = tally->newest };
	tally->newest = summing->count;
	return sum;
}

static void add_to_sum(void *context, const struct ibpm_stored_rise *rise)
{
	struct summing *summing = context;
	struct tally *tally;
	struct sum *sum;

	if (rise->port < 0 || rise->port > summing->last_port)
		return;
	tally = &summing->tallies[rise->port];
	ibpm_find_cabling(summing->db, rise->port, rise->period, &tally->cabling);
	sum = sum_for(summing, tally, rise->counter);
	if (!sum)
		return;
	tally->total = ibpm_add_counts(tally->total, rise->increase);
	sum->rise.increase = ibpm_add_counts(sum->rise.increase, rise->increase);
	sum->rise.first_ns = IBPM_MIN(sum->rise.first_ns, rise->first_ns);
	sum->rise.last_ns = IBPM_MAX(sum->rise.last_ns, rise->last_ns);
	sum->bytes_per_s = tally->cabling.bytes_per_s;
}

static int worst_first(const void *left, const void *right)
{
	const struct sum *a = left, *b = right;

	if (a->tally->total != b->tally->total)
		return a->tally->total > b->tally->total ? -1 : 1;
	if (a->rise.end.guid != b->rise.end.guid)
		return a->rise.end.guid < b->rise.end.guid ? -1 : 1;
	if (a->rise.end.port != b->rise.end.port)
		return a->rise.end.port < b->rise.end.port ? -1 : 1;
	if (a->rise.increase != b->rise.increase)
		return a->rise.increase > b->rise.increase ? -1 : 1;
	return strcmp(a->rise.counter, b->rise.counter);
}

/* Of a merged period, only the part in the span counts. */
static double seconds_swept(struct ibpm_db *db, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT total(CASE WHEN tier THEN max(0, ns / 1e9 - max(0, time - :until)"
		"  - max(0, :since - time + ns / 1e9)) WHEN time <= :until THEN ns / 1e9 END)"
		" FROM period WHERE time > :since AND time <= :until + 3600";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);
	double seconds = 0;

	while (ibpm_db_next(db, row))
		seconds = sqlite3_column_double(row, 0);
	return seconds;
}

static struct ibpm_port_ids both_ends(struct ibpm_db *db, const struct ibpm_scope *scope)
{
	struct ibpm_port_ids ids = { 0 };

	for (uint32_t i = 0; scope->chosen && i < scope->fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(scope->fabric, i);
		const struct ibpm_end end = { port->guid, port->number, NULL };

		if (!scope->chosen[i])
			continue;
		ibpm_find_port_ids(db, end, &ids);
		ibpm_find_peer_ids(db, end, &ids);
	}
	ibpm_sort_port_ids(&ids);
	return ids;
}

static void sum_up(struct summing *summing, struct ibpm_span span, const struct ibpm_scope *scope)
{
	struct ibpm_port_ids ports = both_ends(summing->db, scope);

	summing->last_port = ibpm_last_port_id(summing->db);
	summing->tallies =
		ibpm_db_calloc(summing->db, (size_t)summing->last_port, sizeof(struct tally));
	if (summing->tallies)
		ibpm_find_rises(summing->db,
				&(struct ibpm_rise_search){ .span = span,
							    .ports = scope->chosen ? &ports : NULL,
							    .counters = UINT64_MAX,
							    .each = add_to_sum,
							    .context = summing });
	if (summing->sums)
		qsort(summing->sums, summing->count, sizeof(*summing->sums), worst_first);
	free(ports.ids);
}

int ibpm_query_errors(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_scope *scope,
		      void (*each)(void *context, const struct ibpm_rise *rise), void *context,
		      struct ibpm_error *error)
{
	struct summing summing = { .db = db };
	double seconds;

	ibpm_db_begin(db);
	span = ibpm_span_as_read(db, span, false);
	sum_up(&summing, span, scope);
	seconds = seconds_swept(db, ibpm_span_of_rises(db, span));
	for (size_t i = 0; summing.sums && i < summing.count; i++) {
		struct ibpm_rise rise = summing.sums[i].rise;
		char name[IBPM_NAME_SIZE], peer_name[IBPM_NAME_SIZE];

		if (!ibpm_scope_has(scope, rise.end) && !ibpm_scope_has(scope, rise.peer))
			continue;
		ibpm_find_name(db, &rise.end, rise.last_ns, name);
		ibpm_find_name(db, &rise.peer, rise.last_ns, peer_name);
		rise.seconds = seconds;
		rise.bit_error_rate =
			rise.counter_id == IBPM_SYMBOL_ERRORS && seconds > 0
				? (double)rise.increase / seconds / 8 / summing.sums[i].bytes_per_s
				: NAN;
		each(context, &rise);
	}
	free(summing.sums);
	free(summing.tallies);
	return ibpm_db_end(db, error);
}

/* Looking up more ports than this takes longer than it can save. */
#define MOST_WANTED 1024

struct totals {
	int64_t *by_id;
	int64_t last_port;
};

static void add_to_total(void *context, const struct ibpm_stored_rise *rise)
{
	struct totals *totals = context;

	if (rise->port >= 0 && rise->port <= totals->last_port)
		totals->by_id[rise->port] =
			ibpm_add_counts(totals->by_id[rise->port], rise->increase);
}

static void put_in_order(struct ibpm_db *db, const struct totals *totals,
			 const struct ibpm_snapshot *fabric, int64_t *rises)
{
	sqlite3_stmt *row = ibpm_db_query(db, "SELECT guid, number FROM port WHERE id = ?", NULL);

	for (int64_t id = 0; id <= totals->last_port; id++) {
		if (!totals->by_id[id])
			continue;
		sqlite3_bind_int64(row, 1, id);
		while (ibpm_db_next(db, row)) {
			struct ibpm_end end = ibpm_db_port(row, 0);
			uint32_t index = ibpm_snapshot_find(fabric, end.guid, end.port);

			if (index != IBPM_NO_PORT)
				rises[index] = totals->by_id[id];
		}
	}
}

static int64_t *query_rises(struct ibpm_db *db, struct ibpm_span span, struct ibpm_scope scope,
			    uint64_t counters, struct ibpm_error *error)
{
	const struct ibpm_snapshot *fabric = scope.fabric;
	int64_t *rises = ibpm_db_calloc(db, fabric->port_count, sizeof(*rises));
	struct ibpm_port_ids ports;
	struct totals totals;

	ibpm_db_begin(db);
	ports = both_ends(db, &scope);
	totals.last_port = ibpm_last_port_id(db);
	totals.by_id = ibpm_db_calloc(db, (size_t)totals.last_port, sizeof(*totals.by_id));
	if (rises && totals.by_id) {
		ibpm_find_rises(
			db, &(struct ibpm_rise_search){ .span = ibpm_span_as_read(db, span, false),
							.ports = scope.chosen ? &ports : NULL,
							.counters = counters,
							.each = add_to_total,
							.context = &totals });
		put_in_order(db, &totals, fabric, rises);
	}
	free(totals.by_id);
	free(ports.ids);
	if (ibpm_db_end(db, error) == 0)
		return rises;
	free(rises);
	return NULL;
}

int64_t *ibpm_query_rises(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, uint64_t counters,
			  struct ibpm_error *error)
{
	return query_rises(db, span, (struct ibpm_scope){ fabric, NULL }, counters, error);
}

int64_t *ibpm_query_rises_at(struct ibpm_db *db, struct ibpm_span span,
			     const struct ibpm_snapshot *fabric, const bool *wanted,
			     struct ibpm_error *error)
{
	struct ibpm_scope scope = { fabric, wanted };

	if (ibpm_scope_count(&scope) > MOST_WANTED)
		scope.chosen = NULL;
	return query_rises(db, span, scope, UINT64_MAX, error);
}
