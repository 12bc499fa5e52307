/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What is read too seldom for the samples is stored in rounds, each of which has all ports:
 *
 *   IBPM_SQL_FEC_ROUND       `fec_total` has the totals of corrected blocks at the round's time
 *   IBPM_SQL_READINGS_ROUND  `reading` has the diagnostics from then until the next round
 *
 * No round depends on another, so old history is thinned by deleting some of them.
 */
#ifndef IBPM_SQLITE_SCHEMA_ROUNDS_H
#define IBPM_SQLITE_SCHEMA_ROUNDS_H

/* These are stored. */
enum ibpm_sql_round_kind {
	IBPM_SQL_FEC_ROUND,
	IBPM_SQL_READINGS_ROUND,
};

/* Whole numbers take the least room. */
#define IBPM_SQL_PER_DEGREE 256.0
#define IBPM_SQL_PER_DB 100.0

/* Of the tables `module` and `former_module`. */
#define IBPM_SQL_MODULE_COLUMNS                                         \
	"kind, vendor, part_number, serial_number, revision, length_m," \
	" temperature_limit, rx_limit, tx_limit"

#endif
