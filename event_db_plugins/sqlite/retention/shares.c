/* SPDX-License-Identifier: BSD-2-Clause */
/* The arithmetic of sizes. docs/database.md has a table of its results. */
#include "common/util/base.h"
#include "event_db_plugins/sqlite/retention/shares.h"

#include <stdio.h>

#include "event_db_plugins/sqlite/retention/merge.h"

/* The schema, and a page for each table and index. */
#define EMPTY_BYTES 565248
/* A port's totals, names and present link. */
#define PORT_BYTES 512
/* What a sweep may add for a port, with a few errors, or write for it to the WAL. */
#define SWEEP_BYTES 640
/* Each of these limits keeps a transaction to about a quarter of a second. */
#define MOST_MERGE_BYTES 10000000
#define MOST_LOG_ROWS 20000
/* The size of one sample in each tier, for a port with mixed packets at up to 400 Gb/s. */
static const int sample_bytes[IBPM_SQL_TIERS] = { 35, 65, 65 };

static const int per_mille[IBPM_SQL_PARTS] = {
	[IBPM_SQL_SWEEPS] = 200, [IBPM_SQL_MINUTES] = 220,  [IBPM_SQL_HOURS] = 400,
	[IBPM_SQL_ERRORS] = 35,	 [IBPM_SQL_EVENTS] = 30,    [IBPM_SQL_LINK_EVENTS] = 20,
	[IBPM_SQL_CHANGES] = 25, [IBPM_SQL_LAPSES] = 10,    [IBPM_SQL_HOLES] = 5,
	[IBPM_SQL_NAMES] = 5,	 [IBPM_SQL_INCIDENTS] = 10, [IBPM_SQL_ROUTES] = 10,
	[IBPM_SQL_ROUNDS] = 28,	 [IBPM_SQL_MODULES] = 2,
};

struct ibpm_sql_shares ibpm_sql_divide(int64_t max_size, int64_t ports)
{
	int64_t wal = max_size / 8;
	/* Deleted pages pass through the WAL, and each row of a log may touch an index page. */
	struct ibpm_sql_shares shares = {
		.file = max_size - wal,
		.merge_bytes = IBPM_MIN(wal / 8, MOST_MERGE_BYTES),
		.log_rows = IBPM_MIN(16 + wal / 32768, MOST_LOG_ROWS),
	};
	int64_t history, least = shares.file / 8;

	shares.tables = shares.file - shares.file / 32 - ports * SWEEP_BYTES;
	history = shares.tables - EMPTY_BYTES - ports * PORT_BYTES;
	shares.too_small = history < least || ports * SWEEP_BYTES > wal;
	for (int part = 0; part < IBPM_SQL_PARTS; part++)
		shares.parts[part] = (history < least ? least : history) / 1000 * per_mille[part];
	return shares;
}

static void format_span(double seconds, char *text, size_t size)
{
	if (seconds < 120)
		snprintf(text, size, "%.0f s", seconds);
	else if (seconds < 2 * 3600)
		snprintf(text, size, "%.0f min", seconds / 60);
	else if (seconds < 2 * 86400)
		snprintf(text, size, "%.1f h", seconds / 3600);
	else
		snprintf(text, size, "%.1f d", seconds / 86400);
}

static double period_seconds(enum ibpm_sql_tier tier, int64_t interval_ns)
{
	double interval = (double)interval_ns / 1e9;
	double merged = tier == IBPM_SQL_SWEEPS ? 0 : (double)ibpm_sql_tier_seconds(tier);

	return merged > interval ? merged : interval;
}

/* Fills in each tier's reach if it may have `scale` times its share. Returns the bytes left over.
 */
static double reach_with(const struct ibpm_sql_limits *limits, const struct ibpm_sql_shares *shares,
			 const double *bytes_per_s, double scale, double *reach)
{
	double left = 0, start = 0;

	for (int tier = 0; tier < IBPM_SQL_TIERS; tier++) {
		double by_size = start + scale * (double)shares->parts[tier] / bytes_per_s[tier];
		double by_age = IBPM_MAX((double)limits->keep_ns[tier] / 1e9, start);

		reach[tier] = IBPM_MIN(by_size, by_age);
		left += (double)shares->parts[tier] - (reach[tier] - start) * bytes_per_s[tier];
		start = reach[tier];
	}
	return left;
}

/* Tiers that end at their age leave room to the others. This finds the scale that uses it up. */
static void find_reach(const struct ibpm_sql_limits *limits, const struct ibpm_sql_shares *shares,
		       int64_t ports, int64_t interval_ns, double *reach)
{
	double bytes_per_s[IBPM_SQL_TIERS], low = 1, high = 100;

	for (int tier = 0; tier < IBPM_SQL_TIERS; tier++)
		bytes_per_s[tier] = (double)(ports * sample_bytes[tier] + IBPM_SQL_PERIOD_BYTES) /
				    period_seconds(tier, interval_ns);
	for (int i = 0; i < 40; i++) {
		double scale = (low + high) / 2;

		if (reach_with(limits, shares, bytes_per_s, scale, reach) < 0)
			high = scale;
		else
			low = scale;
	}
}

void ibpm_sql_describe_reach(const struct ibpm_sql_limits *limits, int64_t ports,
			     int64_t interval_ns, char *text, size_t size)
{
	struct ibpm_sql_shares shares = ibpm_sql_divide(limits->max_size, ports);
	char spans[IBPM_SQL_TIERS][32];
	double reach[IBPM_SQL_TIERS];

	if (shares.too_small) {
		snprintf(text, size,
			 "sqlite.max_size is too small for %lld ports; give it %lld MiB or more",
			 (long long)ports, (long long)((ports * SWEEP_BYTES * 8) >> 20) + 1);
		return;
	}
	find_reach(limits, &shares, ports, interval_ns, reach);
	for (int tier = 0; tier < IBPM_SQL_TIERS; tier++)
		format_span(reach[tier], spans[tier], sizeof(spans[tier]));
	snprintf(text, size, "with %lld busy ports, sweeps reach back %s, minutes %s, hours %s",
		 (long long)ports, spans[IBPM_SQL_SWEEPS], spans[IBPM_SQL_MINUTES],
		 spans[IBPM_SQL_HOURS]);
}
