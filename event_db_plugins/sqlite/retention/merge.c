/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Merges periods. Their rows are replaced in one transaction by rows under the last one's id, so
 * each count is in one tier at any moment, and nothing is remembered between steps.
 */
#include "event_db_plugins/sqlite/retention/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/util/base.h"
#include "event_db_plugins/sqlite/retention/logs.h"
#include "event_db_plugins/sqlite/samples/read.h"
#include "event_db_plugins/sqlite/samples/write.h"
#include "event_db_plugins/sqlite/write/rollup.h"

/* The most periods that one transaction merges. A longer run takes several. */
#define MOST_PIECES 64
/* Version 1 has no row for an idle port, and finding that out takes as long as reading this much.
 */
#define OLD_PORT_BYTES 44

struct piece {
	struct ibpm_sql_period period;
	int64_t slot; /* the minute or hour of the wall clock that it ends in */
};

struct merge {
	struct ibpm_sql *db;
	struct piece pieces[MOST_PIECES];
	unsigned count;
	struct ibpm_sql_sample *sums; /* by port id */
	int64_t last_port;
	bool with_errors;
};

/* A period with counts of unknown duration is never merged, or it would inflate a rate. */
static bool belong_together(const struct piece *a, const struct piece *b)
{
	return a->slot == b->slot && !a->period.untimed && !b->period.untimed;
}

/*
 * Chooses the tier's oldest periods. The next tier's newest period goes in front of them if it is
 * in the same minute or hour.
 */
static void choose_pieces(struct merge *merge, enum ibpm_sql_tier tier, int64_t most_bytes)
{
	static const char sql[] =
		"SELECT " IBPM_SQL_PERIOD_COLUMNS ", CAST((time - 1e-6) / ?2 AS INTEGER)"
		" FROM period"
		" WHERE id >= coalesce((SELECT max(id) FROM period WHERE tier = ?1 + 1),"
		"  (SELECT min(id) FROM period WHERE tier = ?1))"
		" AND id <= (SELECT max(id) FROM period WHERE tier = ?1)"
		" AND id < (SELECT max(id) FROM period) ORDER BY id";
	sqlite3_stmt *rows = ibpm_sql_prepare(merge->db, sql);
	int64_t bytes = 0;
	unsigned taken = 0;

	sqlite3_bind_int(rows, 1, (int)tier);
	sqlite3_bind_int64(rows, 2, ibpm_sql_tier_seconds(tier + 1));
	while (merge->count < MOST_PIECES && ibpm_sql_step(merge->db, rows)) {
		struct piece piece = { ibpm_sql_read_period(merge->db, rows),
				       sqlite3_column_int64(rows, IBPM_SQL_PERIOD_COLUMN_COUNT) };
		int64_t cost =
			IBPM_MAX(piece.period.bytes,
				 piece.period.packed ? 0 : merge->last_port * OLD_PORT_BYTES);
		bool joins = merge->count && belong_together(&merge->pieces[0], &piece);

		if (taken && (!joins || bytes + cost > most_bytes))
			break;
		if (!joins)
			merge->count = 0;
		merge->pieces[merge->count++] = piece;
		if (piece.period.tier == tier) {
			bytes += cost;
			taken++;
		}
	}
	sqlite3_reset(rows);
	if (!taken)
		merge->count = 0;
}

static void add_sample(void *sums, int64_t port, const struct ibpm_sql_sample *sample)
{
	struct ibpm_sql_sample *sum = (struct ibpm_sql_sample *)sums + port;

	/* A counter that was unknown for a part of the time lacks that part's counts. */
	sum->lower_bound |= sample->lower_bound || (sum->valid && sum->valid != sample->valid);
	sum->valid |= sample->valid;
	sum->ns += sample->ns;
	for (unsigned id = 0; id <= IBPM_XMIT_WAIT; id = ibpm_sql_next_rated(id)) {
		sum->counts[id] += sample->counts[id];
		if (sum->counts[id] > INT64_MAX) {
			sum->counts[id] = INT64_MAX;
			sum->lower_bound = true;
		}
		if (sample->peaks[id] > sum->peaks[id])
			sum->peaks[id] = sample->peaks[id];
	}
}

static void delete_periods(struct ibpm_sql *db, int64_t first, int64_t last)
{
	ibpm_sql_run_on_range(db, "DELETE FROM period WHERE id BETWEEN ? AND ?", first, last);
	ibpm_sql_run_on_range(db, "DELETE FROM sweep WHERE id BETWEEN ? AND ?", first, last);
	ibpm_sql_run_on_range(db, "DELETE FROM rollup WHERE period BETWEEN ? AND ?", first, last);
}

static void update_period(struct ibpm_sql *db, const struct ibpm_sql_period *period)
{
	sqlite3_stmt *update = ibpm_sql_prepare(
		db, "UPDATE period SET (tier, ns, bytes, packed) = (?,?,?,1) WHERE id = ?");

	sqlite3_bind_int(update, 1, (int)period->tier);
	sqlite3_bind_int64(update, 2, period->ns);
	sqlite3_bind_int64(update, 3, period->bytes);
	sqlite3_bind_int64(update, 4, period->id);
	ibpm_sql_step(db, update);
}

static void write_sums(const struct merge *merge, struct ibpm_sql_period *period)
{
	struct ibpm_sql_sample_writer writer;

	ibpm_sql_begin_samples(&writer, merge->db, period);
	for (int64_t port = 0; port <= merge->last_port; port++)
		if (merge->sums[port].valid)
			ibpm_sql_write_sample(&writer, port, &merge->sums[port]);
	ibpm_sql_flush_samples(&writer);
}

/* Adds the batches from `first` on to that of the period `last`. A sum stops at the largest
 * integer. */
static void merge_batches(struct ibpm_sql *db, int64_t first, int64_t last)
{
	/* clang-format off */
	static const char *const steps[] = {
		"INSERT INTO error SELECT ?2, port, counter, increase FROM error"
		" WHERE batch >= ?1 AND batch < ?2 ON CONFLICT(batch, port, counter) DO UPDATE SET"
		" increase = min(increase, 9223372036854775807 - excluded.increase) + excluded.increase",

		"INSERT OR IGNORE INTO error_batch(id, bytes) VALUES(?2, 0)",

		"UPDATE error_batch SET (first, time, first_end, last_end) ="
		" (SELECT min(first), max(time), min(first_end), max(last_end) FROM error_batch"
		"  WHERE id BETWEEN ?1 AND ?2),"
		" (counters, bytes) = (SELECT sum(DISTINCT 1 << counter), count(*) *"
		"  " IBPM_SQL_NUMBER(IBPM_SQL_ERROR_BYTES) " + " IBPM_SQL_NUMBER(IBPM_SQL_BATCH_BYTES)
		"  FROM error WHERE batch = ?2) WHERE id = ?2",

		"DELETE FROM error_batch WHERE id >= ?1 AND id < ?2",
	};
	/* clang-format on */

	for (size_t i = 0; i < IBPM_COUNT(steps); i++)
		ibpm_sql_run_on_range(db, steps[i], first, last);
}

static int64_t of_batches(struct ibpm_sql *db, const char *value, int64_t first, int64_t last)
{
	return ibpm_sql_integer_of(
		db, "SELECT %s FROM error_batch WHERE id BETWEEN %" PRId64 " AND %" PRId64, value,
		first, last);
}

/* Returns the size of the errors that the merged period holds. */
static int64_t merge_errors(const struct merge *merge, const struct ibpm_sql_period *merged)
{
	const struct ibpm_sql_period *piece = &merge->pieces[0].period;
	/* A piece has the sweeps since the period before it, which may have been deleted. */
	int64_t start =
		1 + ibpm_sql_integer_of(
			    merge->db,
			    "SELECT ifnull((SELECT max(id) FROM period WHERE id < %" PRId64 "),"
			    " (SELECT id FROM horizon WHERE part = %d))",
			    piece->id, IBPM_SQL_HOURS);
	/* What an earlier merge left apart stays so, because it could be too much for one. */
	int64_t first = piece->tier == merged->tier ? piece->id : start;

	for (int64_t last; merge->with_errors && first < merged->id; first = last + 1) {
		last = ibpm_sql_integer_of(
			merge->db, "SELECT min(period) - 1 FROM recabling WHERE period > %" PRId64,
			first);
		if (!last || last > merged->id)
			last = merged->id;
		if (of_batches(merge->db, "count(*)", first, last) > 1)
			merge_batches(merge->db, first, last);
	}
	return of_batches(merge->db, "sum(bytes)", start, merged->id);
}

static void merge_pieces(const struct merge *merge, enum ibpm_sql_tier into)
{
	struct ibpm_sql_period period = { .id = merge->pieces[merge->count - 1].period.id,
					  .tier = into };
	struct ibpm_sql_sample_reader reader = { .db = merge->db };
	int64_t first = merge->pieces[0].period.id;

	for (unsigned i = 0; i < merge->count; i++) {
		const struct ibpm_sql_period *piece = &merge->pieces[i].period;

		ibpm_sql_read_samples(&reader, piece, 0, merge->last_port, add_sample, merge->sums);
		ibpm_sql_delete_samples(merge->db, piece);
		period.ns += piece->ns;
	}
	write_sums(merge, &period);
	period.bytes += merge_errors(merge, &period);
	if (merge->count > 1)
		ibpm_sql_rollup_merge(merge->db, first, period.id);
	delete_periods(merge->db, first, period.id - 1);
	update_period(merge->db, &period);
}

static bool merge_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes,
			 bool with_errors)
{
	struct merge merge = { .db = db,
			       .last_port = ibpm_sql_integer(db, "SELECT max(id) FROM port"),
			       .with_errors = with_errors };

	choose_pieces(&merge, tier, most_bytes);
	if (!merge.count)
		return false;
	merge.sums = calloc((size_t)merge.last_port + 1, sizeof(*merge.sums));
	if (merge.sums)
		merge_pieces(&merge, tier + 1);
	else
		ibpm_sql_fail(db, "out of memory");
	free(merge.sums);
	return true;
}

static bool drop_oldest_hour(struct ibpm_sql *db)
{
	static const char time_sql[] = "SELECT time FROM period WHERE id = ?2";
	sqlite3_stmt *row = ibpm_sql_prepare(db, "SELECT " IBPM_SQL_PERIOD_COLUMNS
						 " FROM period WHERE tier = 2 ORDER BY id LIMIT 1");
	struct ibpm_sql_period period = { 0 };

	while (ibpm_sql_step(db, row))
		period = ibpm_sql_read_period(db, row);
	if (!period.id)
		return false;
	ibpm_sql_move_horizon(db, IBPM_SQL_HOURS, period.id, time_sql);
	ibpm_sql_move_horizon(db, IBPM_SQL_SWEEPS, period.id, time_sql);
	ibpm_sql_run_on_range(db, "DELETE FROM recabling WHERE period BETWEEN ? AND ?", 0,
			      period.id);
	ibpm_sql_delete_samples(db, &period);
	delete_periods(db, period.id, period.id);
	return true;
}

bool ibpm_sql_retire_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes,
			    bool with_errors)
{
	return tier == IBPM_SQL_HOURS ? drop_oldest_hour(db)
				      : merge_oldest(db, tier, most_bytes, with_errors);
}
