/* SPDX-License-Identifier: BSD-2-Clause */
/* A snapshot that is being stored, and the sweep that it follows. */
#ifndef IBPM_SQLITE_WRITE_UPDATE_H
#define IBPM_SQLITE_WRITE_UPDATE_H

#include <ibpm/snapshot.h>

#include "event_db_plugins/sqlite/samples/sample.h"

struct ibpm_sql_update {
	const struct ibpm_snapshot *snapshot;
	struct ibpm_sql_period period; /* the one that the snapshot ends, or that is still open */
	bool ends_period;    /* false if the snapshot brings no new sweep, and so no samples */
	int64_t topology_ns; /* when its topology was first seen */

	/* Of the last stored sweep; zeros if there is none. */
	int64_t last_time_ns, last_interval_ns;
	uint64_t last_epoch;
};

#endif
