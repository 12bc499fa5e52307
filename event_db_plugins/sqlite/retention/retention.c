/* SPDX-License-Identifier: BSD-2-Clause */
/* Decides what to prune next, and prunes it in short transactions between sweeps. */
#include "event_db_plugins/sqlite/retention/retention.h"

#include <limits.h>
#include <stdlib.h>
#include <time.h>

#include "event_db_plugins/sqlite/retention/merge.h"

#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)
/* No further round of pruning starts after this long, so that the next sweep need not wait. */
#define WORK_NS (SECOND / 20)
/* Bytes for each row, with its indexes. */
#define RISE_BYTES 80
#define CHANGE_BYTES 128
#define LONGEST_EVENT_BYTES (IBPM_SQL_EVENT_BYTES + IBPM_MESSAGE_SIZE)

#define FILE_BYTES "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
#define FREE_BYTES "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"

/* Rows leave a log only at its start, so its ids have no holes. */
static const struct log {
	const char *table;
	int row_bytes;
} logs[IBPM_SQL_PARTS] = {
	[IBPM_SQL_RISES] = { "rise", RISE_BYTES },
	[IBPM_SQL_EVENTS] = { "event", LONGEST_EVENT_BYTES },
	[IBPM_SQL_CHANGES] = { "change", CHANGE_BYTES },
};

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

__attribute__((format(printf, 2, 3))) static int64_t query_integer(struct ibpm_sql *db,
								   const char *format, ...)
{
	char sql[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sql, sizeof(sql), format, arguments);
	va_end(arguments);
	return ibpm_sql_integer(db, sql);
}

static int64_t size_of_tables(struct ibpm_sql *db)
{
	return ibpm_sql_integer(db, FILE_BYTES) - ibpm_sql_integer(db, FREE_BYTES);
}

static int64_t size_of_part(struct ibpm_sql *db, int part)
{
	const struct log *log = &logs[part];

	if (part < IBPM_SQL_TIERS || part == IBPM_SQL_EVENTS)
		return query_integer(db, "SELECT bytes FROM space WHERE part = %d", part);
	return log->row_bytes *
	       query_integer(db, "SELECT max(id) - (SELECT min(id) FROM %s) + 1 FROM %s",
			     log->table, log->table);
}

static int64_t age_of_tier(struct ibpm_sql *db, int tier)
{
	return query_integer(
		db,
		"SELECT (SELECT clock_ns FROM period ORDER BY id DESC LIMIT 1) - clock_ns"
		" FROM period WHERE tier = %d ORDER BY id LIMIT 1",
		tier);
}

static bool trim_log(struct ibpm_sql *db, const struct log *log, int64_t bytes, int64_t most_rows)
{
	int64_t first = query_integer(db, "SELECT min(id) FROM %s", log->table);
	int64_t rows = bytes / log->row_bytes + 1;
	char sql[64];

	snprintf(sql, sizeof(sql), "DELETE FROM %s WHERE id >= ? AND id < ?", log->table);
	ibpm_sql_run_on_range(db, sql, first, first + (rows < most_rows ? rows : most_rows));
	return first != 0;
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
		pruned = ibpm_sql_retire_oldest(db, (enum ibpm_sql_tier)part, shares->merge_bytes);
	else
		/* cppcheck-suppress arrayIndexOutOfBoundsCond ; it confuses two enums */
		pruned = trim_log(db, &logs[part], excess + shares->parts[part] / 64,
				  shares->log_rows);
	return ibpm_sql_end(db) == 0 && pruned;
}

/* From the last part to the first, so that a merge finds the room that the next tier has made. */
static bool prune_what_is_due(struct ibpm_sql *db, const struct ibpm_sql_limits *limits,
			      const struct ibpm_sql_shares *shares)
{
	bool pruned = false;

	for (int part = IBPM_SQL_PARTS - 1; part >= 0; part--) {
		int64_t excess = size_of_part(db, part) - shares->parts[part];

		if (excess > 0 ||
		    (part < IBPM_SQL_TIERS && age_of_tier(db, part) > limits->keep_ns[part]))
			pruned |= prune(db, shares, part, excess);
	}
	return pruned;
}

/*
 * The parts' sizes are estimates. When the true total is too large, this prunes the fullest part
 * that has anything to remove.
 */
static bool prune_fullest(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	double fullness[IBPM_SQL_PARTS];

	for (int part = 0; part < IBPM_SQL_PARTS; part++)
		fullness[part] = (double)size_of_part(db, part) / (double)(shares->parts[part] + 1);
	for (;;) {
		int fullest = 0;

		for (int part = 1; part < IBPM_SQL_PARTS; part++)
			if (fullness[part] > fullness[fullest])
				fullest = part;
		if (fullness[fullest] <= 0)
			return false;
		if (prune(db, shares, fullest, 0))
			return true;
		fullness[fullest] = 0;
	}
}

/* Free pages are reused, so the file has to shrink only after its limit was lowered. */
static bool shrink_file(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	if (ibpm_sql_integer(db, FILE_BYTES) <= shares->file || !ibpm_sql_integer(db, FREE_BYTES))
		return false;
	ibpm_sql_begin(db);
	/* A small WAL must hold the pages that move. */
	ibpm_sql_exec(db, shares->file < (64 << 20) ? "PRAGMA incremental_vacuum(4)"
						    : "PRAGMA incremental_vacuum(256)");
	return ibpm_sql_end(db) == 0;
}

static bool is_too_large(struct ibpm_sql *db, const struct ibpm_sql_shares *shares)
{
	return size_of_tables(db) > shares->tables;
}

static bool run_round(struct ibpm_sql *db, const struct ibpm_sql_limits *limits,
		      const struct ibpm_sql_shares *shares)
{
	bool pruned = prune_what_is_due(db, limits, shares) ||
		      (is_too_large(db, shares) && prune_fullest(db, shares));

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
		bool losing_ground =
			is_too_large(db, &shares) && size_of_tables(db) > retention->settled_size;

		if (now_ns() > deadline_ns && !losing_ground)
			break;
	}
	if (!ibpm_sql_failed(db))
		retention->settled_size = size_of_tables(db);
	return ibpm_sql_failed(db) ? -1 : 0;
}
