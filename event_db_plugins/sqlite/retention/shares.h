/* SPDX-License-Identifier: BSD-2-Clause */
/* How sqlite.max_size is divided, and how far back that lets each tier reach. */
#ifndef IBPM_SQLITE_RETENTION_SHARES_H
#define IBPM_SQLITE_RETENTION_SHARES_H

#include <stddef.h>

#include "event_db_plugins/sqlite/schema/schema.h"

struct ibpm_sql_limits {
	int64_t max_size;
	int64_t keep_ns[IBPM_SQL_TIERS];
};

struct ibpm_sql_shares {
	int64_t file;	/* max_size without the WAL's part */
	int64_t tables; /* `file`, less room for the next sweep and merge */
	int64_t parts[IBPM_SQL_PARTS];
	int64_t merge_bytes, log_rows; /* the most that one transaction removes */
	bool too_small;		       /* for this many ports, even with next to no history */
};

struct ibpm_sql_shares ibpm_sql_divide(int64_t max_size, int64_t ports);
/* Writes a sentence on how far back each tier reaches if every port is busy. */
void ibpm_sql_describe_reach(const struct ibpm_sql_limits *limits, int64_t ports,
			     int64_t interval_ns, char *text, size_t size);

#endif
