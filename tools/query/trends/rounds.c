/* SPDX-License-Identifier: BSD-2-Clause */
/* The series that are stored in rounds: corrected blocks, light, and errors before FEC. */
#include <math.h>
#include <stdlib.h>

#include "event_db_plugins/sqlite/schema/rounds.h"
#include "tools/query/trends/internal.h"

/* Rounds times ports, of each kind. This takes about a fifth of a second. */
#define MOST_ROWS 900000
#define LEAST_ROUNDS 10

struct round {
	int64_t id, time_ns, epoch;
	unsigned step;
};

struct rounds {
	struct round items[IBPM_TREND_STEPS];
	unsigned count;
};

/* Takes rounds at about even times, and always the newest. */
static struct rounds choose_rounds(const struct study *study, struct ibpm_span span,
				   enum ibpm_sql_round_kind kind)
{
	static const char sql[] =
		"SELECT id, time, epoch, period - 1, max(time) OVER () - min(time) OVER () FROM round"
		" WHERE kind = :kind AND time > :since AND time <= :until ORDER BY id DESC";
	size_t most = IBPM_MIN(
		IBPM_MAX(MOST_ROWS / ((size_t)study->past->fabric->port_count + 1), LEAST_ROUNDS),
		IBPM_TREND_STEPS);
	sqlite3_stmt *row = ibpm_db_query(study->db, sql, &span);
	struct round newest_first[IBPM_TREND_STEPS] = { 0 };
	struct rounds rounds = { 0 };
	double last_number = -1;

	ibpm_db_bind(row, ":kind", kind);
	while (ibpm_db_next(study->db, row) && rounds.count < most) {
		const struct round round = { sqlite3_column_int64(row, 0), ibpm_db_time_ns(row, 1),
					     sqlite3_column_int64(row, 2),
					     ibpm_step_of(study, sqlite3_column_int64(row, 3)) };
		double age =
			rounds.count ? (double)(newest_first[0].time_ns - round.time_ns) / 1e9 : 0;
		double number = floor(
			age / (sqlite3_column_double(row, 4) + 1e-3) * (double)(most - 1) + 0.01);

		if (number <= last_number)
			continue;
		newest_first[rounds.count++] = round;
		last_number = number;
	}
	for (unsigned i = 0; i < rounds.count; i++)
		rounds.items[i] = newest_first[rounds.count - 1 - i];
	return rounds;
}

static port_values *make_unknown_values(const struct study *study)
{
	uint32_t count = study->past->fabric->port_count;
	port_values *values = ibpm_db_calloc(study->db, count, sizeof(*values));

	for (uint32_t i = 0; values && i < count; i++)
		for (unsigned at = 0; at < IBPM_TREND_STEPS; at++)
			values[i][at] = NAN;
	return values;
}

/* A count covers the time since the round before. */
static void study_values(struct study *study, enum ibpm_signal signal, const struct rounds *rounds,
			 port_values *values)
{
	bool is_rise = ibpm_signal_is_count(signal);
	struct ibpm_series series;

	for (uint32_t index = 0; index < study->past->fabric->port_count; index++) {
		series.count = 0;
		for (unsigned i = is_rise; i < rounds->count; i++) {
			const struct round *round = &rounds->items[i],
					   *before = i ? round - 1 : round;
			uint32_t steps =
				ibpm_step_bits((is_rise ? before : round)->step, round->step);
			double seconds = (double)(round->time_ns - before->time_ns) / 1e9;

			if (isnan(values[index][i]) || (study->usable[index] & steps) != steps ||
			    (is_rise && seconds <= 0))
				continue;
			series.points[series.count++] = (struct ibpm_series_point){
				before->time_ns, round->time_ns,
				is_rise ? values[index][i] / seconds : values[index][i], seconds
			};
		}
		ibpm_study_series(study, index, signal, &series);
	}
}

struct fec_total {
	int64_t blocks;
	const struct round *round;
};

static void read_fec(const struct study *study, const struct rounds *rounds, port_values *rises,
		     struct fec_total *totals)
{
	for (const struct round *round = rounds->items; round < rounds->items + rounds->count;
	     round++) {
		const int64_t first = round->id << IBPM_SQL_PORT_BITS;
		sqlite3_stmt *row = ibpm_db_query(
			study->db,
			"SELECT key - ?1, blocks FROM fec_total WHERE key >= ?1 AND key < ?2",
			NULL);

		sqlite3_bind_int64(row, 1, first);
		sqlite3_bind_int64(row, 2, first + (1 << IBPM_SQL_PORT_BITS));
		while (ibpm_db_next(study->db, row)) {
			uint32_t index = ibpm_past_index(study->past, sqlite3_column_int64(row, 0));
			const struct fec_total now = { sqlite3_column_int64(row, 1), round };
			const struct fec_total *before;

			if (index == IBPM_NO_PORT)
				continue;
			before = &totals[index];
			if (before->round && before->round + 1 == round &&
			    before->round->epoch == round->epoch && now.blocks >= before->blocks)
				rises[index][round - rounds->items] =
					(float)(now.blocks - before->blocks);
			totals[index] = now;
		}
	}
}

static void study_fec(struct study *study, struct ibpm_span span)
{
	const struct rounds rounds = choose_rounds(study, span, IBPM_SQL_FEC_ROUND);
	struct fec_total *totals;
	port_values *rises;

	if (rounds.count <= IBPM_LEAST_TREND_STEPS)
		return;
	totals = ibpm_db_calloc(study->db, study->past->fabric->port_count, sizeof(*totals));
	rises = make_unknown_values(study);
	if (totals && rises) {
		read_fec(study, &rounds, rises, totals);
		study_values(study, IBPM_SIGNAL_FEC, &rounds, rises);
	}
	free(totals);
	free(rises);
}

/* Of a port's readings in one round, the last counts. */
static void read_readings(const struct study *study, const struct rounds *rounds,
			  port_values *light, port_values *raw_ber)
{
	for (unsigned i = 0; i < rounds->count; i++) {
		sqlite3_stmt *row = ibpm_db_query(
			study->db, "SELECT port, rx_power, raw_ber FROM reading WHERE round = ?",
			NULL);

		sqlite3_bind_int64(row, 1, rounds->items[i].id);
		while (ibpm_db_next(study->db, row)) {
			uint32_t index = ibpm_past_index(study->past, sqlite3_column_int64(row, 0));

			if (index == IBPM_NO_PORT)
				continue;
			light[index][i] = (float)(ibpm_db_real(row, 1) / IBPM_SQL_PER_DB);
			raw_ber[index][i] = (float)ibpm_db_real(row, 2);
		}
	}
}

static void study_readings(struct study *study, struct ibpm_span span)
{
	const struct rounds rounds = choose_rounds(study, span, IBPM_SQL_READINGS_ROUND);
	port_values *light, *raw_ber;

	if (rounds.count < IBPM_LEAST_TREND_STEPS)
		return;
	light = make_unknown_values(study);
	raw_ber = make_unknown_values(study);
	if (light && raw_ber) {
		read_readings(study, &rounds, light, raw_ber);
		study_values(study, IBPM_SIGNAL_LIGHT, &rounds, light);
		study_values(study, IBPM_SIGNAL_RAW_BER, &rounds, raw_ber);
	}
	free(light);
	free(raw_ber);
}

void ibpm_study_rounds(struct study *study, struct ibpm_span span)
{
	study_fec(study, span);
	study_readings(study, span);
}
