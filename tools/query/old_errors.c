/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/old_errors.h"
#include "tools/query/rises.h"

#define FIRST_TOTAL 4

struct subtraction {
	struct ibpm_old_errors **by_id;
	int64_t last_id;
};

static void read_totals(struct ibpm_db *db, const struct ibpm_snapshot *fabric,
			struct ibpm_old_errors *old, const struct subtraction *subtraction)
{
	sqlite3_stmt *row = ibpm_db_query(db,
					  "SELECT guid, number, id, lower_bound {all:, @}"
					  " FROM total CROSS JOIN port ON id = port WHERE time",
					  NULL);

	while (ibpm_db_next(db, row)) {
		struct ibpm_end end = ibpm_db_port(row, 0);
		uint32_t index = ibpm_snapshot_find(fabric, end.guid, end.port);
		int64_t id = sqlite3_column_int64(row, 2);

		if (index == IBPM_NO_PORT || id < 0 || id > subtraction->last_id)
			continue;
		subtraction->by_id[id] = &old[index];
		old[index].is_known = true;
		old[index].lower_bound = (uint64_t)sqlite3_column_int64(row, 3);
		IBPM_FOR_EACH_BIT(counter, ibpm_counters_of_kind(IBPM_KIND_ERROR))
			old[index].counts[counter] =
				sqlite3_column_int64(row, FIRST_TOTAL + (int)counter);
	}
}

static void subtract(void *context, const struct ibpm_stored_rise *rise)
{
	const struct subtraction *subtraction = context;
	struct ibpm_old_errors *old = rise->port >= 0 && rise->port <= subtraction->last_id
					      ? subtraction->by_id[rise->port]
					      : NULL;

	if (old)
		old->counts[rise->counter] =
			IBPM_MAX(old->counts[rise->counter] - rise->increase, 0);
}

int ibpm_query_old_errors(struct ibpm_db *db, const struct ibpm_snapshot *fabric,
			  struct ibpm_old_errors *old, struct ibpm_error *error)
{
	struct subtraction subtraction;

	ibpm_db_begin(db);
	subtraction.last_id = ibpm_last_port_id(db);
	subtraction.by_id =
		ibpm_db_calloc(db, (size_t)subtraction.last_id, sizeof(struct ibpm_old_errors *));
	if (subtraction.by_id) {
		read_totals(db, fabric, old, &subtraction);
		ibpm_find_rises(db, &(struct ibpm_rise_search){ .span = { 0, IBPM_NEVER },
								.counters = UINT64_MAX,
								.each = subtract,
								.context = &subtraction });
	}
	free((void *)subtraction.by_id);
	return ibpm_db_end(db, error);
}
