/* SPDX-License-Identifier: BSD-2-Clause */
/* Decides what to prune next, and prunes it in short transactions between sweeps. */
#include "event_db_plugins/sqlite/retention/retention.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

#include "event_db_plugins/sqlite/retention/clock.h"
#include "event_db_plugins/sqlite/retention/logs.h"
#include "event_db_plugins/sqlite/retention/merge.h"

#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)
/* No further round of pruning starts after this long, so that the next sweep need not wait. */
#define WORK_NS (SECOND / 20)

static int64_t option_or(const struct ibpm_host *host, const char *key, int64_t otherwise)
{
	const char *text = host->option(host, key);
	int64_t value = text ? strtoll(text, NULL, 10) : 0;

	return value > 0 ? value : otherwise;
}

void ibpm_sql_retention_init(struct ibpm_sql_retention *retention, const struct ibpm_host *host)
{
	*retention = (struct ibpm_sql_retention){
		.host = host,
		.limits.max_size = option_or(host, "sqlite.max_size", INT64_C(10) << 30),
		.limits.keep_ns = { option_or(host, "sqlite.keep_sweeps", 6 * HOUR),
				    option_or(host, "sqlite.keep_minutes", HOUR * 24 * 7),
				    option_or(host, "sqlite.keep_hours", HOUR * 24 * 365) },
		.settled_size = INT64_MAX,
	};
}

void ibpm_sql_retention_announce(struct ibpm_sql_retention *retention,
				 const struct ibpm_snapshot *snapshot)
{
	const struct ibpm_host *host = retention->host;
	uint32_t ports = snapshot->port_count;
	char reach[160], detail[PATH_MAX + sizeof(reach)];

	if (!ports || (ports == retention->announced_ports &&
		       snapshot->interval_ns == retention->announced_interval_ns))
		return;
	ibpm_sql_describe_reach(&retention->limits, ports, snapshot->interval_ns, reach,
				sizeof(reach));
	if (ibpm_sql_divide(retention->limits.max_size, ports).too_small)
		host->log(host, IBPM_WARNING, reach);
	else if (!retention->announced_ports)
		host->log(host, IBPM_INFO, reach);
	snprintf(detail, sizeof(detail), "%s: %s", host->option(host, "sqlite.path"), reach);
	host->set_detail(host, detail);
	retention->announced_ports = ports;
	retention->announced_interval_ns = snapshot->interval_ns;
}

static int64_t age_of_tier(struct ibpm_sql *db, int tier)
{
	return ibpm_sql_integer_of(
		db,
		"SELECT (SELECT clock_ns FROM period ORDER BY id DESC LIMIT 1) - clock_ns"
		" FROM period WHERE tier = %d ORDER BY id LIMIT 1",
		tier);
}

/*
 * Prunes one part in one transaction. A log loses a little more than `excess`, so that it is not
 * due again at once.
 */
static bool prune(struct ibpm_sql *db, const struct ibpm_sql_shares *shares, int part,
		  int64_t excess)
{
	bool pruned;

	if (ibpm_sql_failed(db))
		return false;
	ibpm_sql_begin(db);
	/* Some builds of SQLite would write zeros, through the WAL, over every freed page. */
	ibpm_sql_exec(db, "PRAGMA secure_delete = OFF");
	if (part < IBPM_SQL_TIERS)
		pruned = ibpm_sql_retire_oldest(db, (enum ibpm_sql_tier)part, shares->merge_bytes,
						ibpm_sql_size_of_part(db, IBPM_SQL_ERRORS) >
							shares->parts[IBPM_SQL_ERRORS]);
	else
		/* cppcheck-suppress arrayIndexOutOfBoundsCond ; it confuses two enums */
		pruned = ibpm_sql_trim_log(db, part, excess + shares->parts[part] / 64,
					   shares->log_rows);
	return ibpm_sql_end(db) == 0 && pruned;
}

/* Among the first `parts`, prunes the fullest that can be, if it has over `least` times its share.
 */
static bool prune_fullest(struct ibpm_sql *db, const struct ibpm_sql_shares *shares, int parts,
			  double least)
{
	double fullness[IBPM_SQL_PARTS] = { 0 };

	for (int part = 0; part < parts; part++)
		fullness[part] =
			(double)ibpm_sql_size_of_part(db, part) / (double)(shares->parts[part] + 1);
	for (;;) {
		int fullest = 0;

		for (int part = 1; part < parts; part++)
			if (fullness[part] > fullness[fullest])
				fullest = part;
		if (fullness[fullest] <= least)
			return false;
		if (prune(db, shares, fullest, 0))
			return true;
		fullness[fullest] = 0;
	}
}

/* A tier may use what the others leave. When they all need more than they have, the fullest gives.
 */
static bool prune_fullest_tier(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	int64_t excess = 0;

	for (int tier = 0; tier < IBPM_SQL_TIERS; tier++)
		excess += ibpm_sql_size_of_part(db, tier) - shares->parts[tier];
	return excess > 0 && prune_fullest(db, shares, IBPM_SQL_TIERS, 1);
}

/* From the last part to the first, so that a merge finds the room that the next tier has made. */
static bool prune_what_is_due(struct ibpm_sql *db, const struct ibpm_sql_limits *limits,
			      const struct ibpm_sql_shares *shares)
{
	bool pruned = false;

	for (int part = IBPM_SQL_PARTS - 1; part >= IBPM_SQL_TIERS; part--) {
		int64_t excess = ibpm_sql_size_of_part(db, part) - shares->parts[part];

		if (excess > 0)
			pruned |= prune(db, shares, part, excess);
	}
	for (int tier = IBPM_SQL_TIERS - 1; tier >= 0; tier--)
		if (age_of_tier(db, tier) > limits->keep_ns[tier])
			pruned |= prune(db, shares, tier, 0);
	return prune_fullest_tier(db, shares) || pruned;
}

/* Free pages are reused, so the file has to shrink only after its limit was lowered. */
static bool shrink_file(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	if (ibpm_sql_integer(db, IBPM_SQL_FILE_BYTES) <= shares->file ||
	    !ibpm_sql_integer(db, IBPM_SQL_FREE_BYTES))
		return false;
	ibpm_sql_begin(db);
	/* A small WAL must hold the pages that move. */
	ibpm_sql_exec(db, shares->file < (64 << 20) ? "PRAGMA incremental_vacuum(4)"
						    : "PRAGMA incremental_vacuum(256)");
	return ibpm_sql_end(db) == 0;
}

/* The parts' sizes are estimates, so the true total may be too large although none is due. */
static bool is_too_large(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	return ibpm_sql_size_of_tables(db) > shares->tables;
}

static bool run_round(struct ibpm_sql *db, const struct ibpm_sql_limits *limits,
		      const struct ibpm_sql_shares *shares)
{
	bool pruned = ibpm_sql_correct_times(db, shares->log_rows) ||
		      prune_what_is_due(db, limits, shares) ||
		      (is_too_large(db, shares) && prune_fullest(db, shares, IBPM_SQL_PARTS, 0));

	return shrink_file(db, shares) || pruned;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int ibpm_sql_maintain(struct ibpm_sql *db, struct ibpm_sql_retention *retention)
{
	int64_t deadline_ns = now_ns() + WORK_NS;
	struct ibpm_sql_shares shares;

	ibpm_sql_forget_error(db);
	shares = ibpm_sql_divide(retention->limits.max_size,
				 ibpm_sql_integer(db, "SELECT max(id) FROM port"));
	while (run_round(db, &retention->limits, &shares)) {
		/* Work past the deadline if the file is too large and still growing. */
		bool losing_ground = is_too_large(db, &shares) &&
				     ibpm_sql_size_of_tables(db) > retention->settled_size;

		if (now_ns() > deadline_ns && !losing_ground)
			break;
	}
	if (!ibpm_sql_failed(db))
		retention->settled_size = ibpm_sql_size_of_tables(db);
	return ibpm_sql_failed(db) ? -1 : 0;
}
