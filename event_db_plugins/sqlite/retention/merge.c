/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Merges periods. Their rows are replaced in one transaction by rows under the last one's id, so
 * each count is in one tier at any moment, and nothing is remembered between steps.
 */
#include "event_db_plugins/sqlite/retention/merge.h"

#include <stdlib.h>

#include "event_db_plugins/sqlite/write/rollup.h"

/* The most periods that one transaction merges. A longer run takes several. */
#define MOST_PIECES 64

struct piece {
	int64_t id, ns, bytes;
	int64_t slot; /* the minute or hour of the wall clock that it ends in */
	enum ibpm_sql_tier tier;
	bool untimed;
};

struct sum {
	struct ibpm_sql_sample sample;
	unsigned pieces; /* the pieces before this index have been added */
	bool needed;	 /* false if the port's `idle` row already covers the whole time */
};

struct merge {
	struct ibpm_sql *db;
	struct piece pieces[MOST_PIECES];
	unsigned count;
	struct sum *sums; /* by port id */
	int64_t last_port;
	sqlite3_stmt *idle;
};

static struct piece read_piece(sqlite3_stmt *row)
{
	return (struct piece){
		.id = sqlite3_column_int64(row, 0),
		.ns = sqlite3_column_int64(row, 1),
		.bytes = sqlite3_column_int64(row, 2),
		.slot = sqlite3_column_int64(row, 3),
		.tier = (enum ibpm_sql_tier)sqlite3_column_int(row, 4),
		.untimed = sqlite3_column_int(row, 5),
	};
}

/* A period with counts of unknown duration is never merged, or it would inflate a rate. */
static bool belong_together(const struct piece *a, const struct piece *b)
{
	return a->slot == b->slot && !a->untimed && !b->untimed;
}

/*
 * Chooses the tier's oldest periods. The next tier's newest period goes in front of them if it is
 * in the same minute or hour.
 */
static void choose_pieces(struct merge *merge, enum ibpm_sql_tier tier, int64_t most_bytes)
{
	static const char sql[] =
		"SELECT id, ns, bytes, CAST((time - 1e-6) / ?2 AS INTEGER), tier, untimed"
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
		struct piece piece = read_piece(rows);
		bool joins = merge->count && belong_together(&merge->pieces[0], &piece);

		if (taken && (!joins || bytes + piece.bytes > most_bytes))
			break;
		if (!joins)
			merge->count = 0;
		merge->pieces[merge->count++] = piece;
		if (piece.tier == tier) {
			bytes += piece.bytes;
			taken++;
		}
	}
	sqlite3_reset(rows);
	if (!taken)
		merge->count = 0;
}

static void add_sample(struct ibpm_sql_sample *sum, const struct ibpm_sql_sample *sample)
{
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

/* Finds which counters were idle in `period`. Returns the period since which that was so. */
static int64_t look_up_idle(const struct merge *merge, int64_t port, int64_t period,
			    uint64_t *counters)
{
	int64_t since = 0;

	*counters = 0;
	sqlite3_bind_int64(merge->idle, 1, port);
	sqlite3_bind_int64(merge->idle, 2, period);
	while (ibpm_sql_step(merge->db, merge->idle)) {
		since = sqlite3_column_int64(merge->idle, 0);
		*counters = (uint64_t)sqlite3_column_int64(merge->idle, 1);
	}
	return since;
}

/* Adds the port's idle time in the pieces before `end` for which it had no sample. */
static void add_idle_time(const struct merge *merge, int64_t port, unsigned end)
{
	struct sum *sum = &merge->sums[port];
	int64_t since = INT64_MAX;
	uint64_t counters = 0;

	for (unsigned i = end; i > sum->pieces; i--) {
		const struct piece *piece = &merge->pieces[i - 1];

		if (piece->id < since)
			since = look_up_idle(merge, port, piece->id, &counters);
		if (counters)
			add_sample(&sum->sample,
				   &(struct ibpm_sql_sample){ .ns = piece->ns, .valid = counters });
	}
}

static void take_piece(const struct merge *merge, unsigned index)
{
	const struct piece *piece = &merge->pieces[index];
	sqlite3_stmt *rows = ibpm_sql_select_samples(merge->db, piece->tier, piece->id);
	struct ibpm_sql_sample sample = { 0 };

	while (ibpm_sql_step(merge->db, rows)) {
		int64_t port = ibpm_sql_read_sample(rows, piece->tier, piece->ns, &sample);

		if (port > merge->last_port)
			continue;
		add_idle_time(merge, port, index);
		add_sample(&merge->sums[port].sample, &sample);
		merge->sums[port].pieces = index + 1;
		merge->sums[port].needed = true;
	}
	ibpm_sql_delete_samples(merge->db, piece->tier, piece->id);
}

/* A port that was idle for only a part of the time needs a row to say for how long. */
static void mark_partly_idle(const struct merge *merge, int64_t first, int64_t last)
{
	sqlite3_stmt *rows = ibpm_sql_prepare(
		merge->db, "SELECT port FROM idle WHERE since > ?1 AND since <= ?2");

	sqlite3_bind_int64(rows, 1, first);
	sqlite3_bind_int64(rows, 2, last);
	while (ibpm_sql_step(merge->db, rows)) {
		int64_t port = sqlite3_column_int64(rows, 0);

		if (port >= 0 && port <= merge->last_port)
			merge->sums[port].needed = true;
	}
}

static void write_sums(const struct merge *merge, enum ibpm_sql_tier tier,
		       struct ibpm_sql_period *period)
{
	struct ibpm_sql_sample_writer writer = ibpm_sql_sample_writer(merge->db, tier, period);

	for (int64_t port = 0; port <= merge->last_port; port++) {
		if (!merge->sums[port].needed)
			continue;
		add_idle_time(merge, port, merge->count);
		if (merge->sums[port].sample.valid)
			ibpm_sql_write_sample(&writer, port, &merge->sums[port].sample);
	}
}

static void delete_periods(struct ibpm_sql *db, int64_t first, int64_t last)
{
	ibpm_sql_run_on_range(db, "DELETE FROM period WHERE id BETWEEN ? AND ?", first, last);
	ibpm_sql_run_on_range(db, "DELETE FROM sweep WHERE id BETWEEN ? AND ?", first, last);
	ibpm_sql_run_on_range(db, "DELETE FROM rollup WHERE period BETWEEN ? AND ?", first, last);
}

static void update_period(struct ibpm_sql *db, enum ibpm_sql_tier tier,
			  const struct ibpm_sql_period *period)
{
	sqlite3_stmt *update =
		ibpm_sql_prepare(db, "UPDATE period SET (tier, ns, bytes) = (?,?,?) WHERE id = ?");

	sqlite3_bind_int(update, 1, (int)tier);
	sqlite3_bind_int64(update, 2, period->ns);
	sqlite3_bind_int64(update, 3, period->bytes);
	sqlite3_bind_int64(update, 4, period->id);
	ibpm_sql_step(db, update);
}

static void merge_pieces(const struct merge *merge, enum ibpm_sql_tier into)
{
	struct ibpm_sql_period period = { .id = merge->pieces[merge->count - 1].id };
	int64_t first = merge->pieces[0].id;

	for (unsigned i = 0; i < merge->count; i++) {
		take_piece(merge, i);
		period.ns += merge->pieces[i].ns;
	}
	mark_partly_idle(merge, first, period.id);
	write_sums(merge, into, &period);
	if (merge->count > 1)
		ibpm_sql_rollup_merge(merge->db, first, period.id);
	delete_periods(merge->db, first, period.id - 1);
	update_period(merge->db, into, &period);
}

static bool merge_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes)
{
	struct merge merge = { .db = db };

	choose_pieces(&merge, tier, most_bytes);
	if (!merge.count)
		return false;
	merge.idle = ibpm_sql_prepare(db, "SELECT since, counters FROM idle WHERE port = ?"
					  " AND since <= ? ORDER BY since DESC LIMIT 1");
	merge.last_port = ibpm_sql_integer(db, "SELECT max(id) FROM port");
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
	int64_t id = ibpm_sql_integer(db, "SELECT min(id) FROM period WHERE tier = 2");

	if (!id)
		return false;
	ibpm_sql_delete_samples(db, IBPM_SQL_HOURS, id);
	delete_periods(db, id, id);
	return true;
}

bool ibpm_sql_retire_oldest(struct ibpm_sql *db, enum ibpm_sql_tier tier, int64_t most_bytes)
{
	return tier == IBPM_SQL_HOURS ? drop_oldest_hour(db) : merge_oldest(db, tier, most_bytes);
}
