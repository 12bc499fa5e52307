/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/query/fabric_view.h"

void ibpm_fabric_view_release(struct ibpm_fabric_view *view)
{
	free(view->fabric);
	free(view->rates);
	free(view->loads);
	free(view->congestion);
	memset(view, 0, sizeof(*view));
}

static void fill(struct ibpm_fabric_view *view, struct ibpm_db *db, struct ibpm_past *past)
{
	uint32_t count = past->fabric->port_count;

	view->rates = ibpm_db_calloc(db, count, sizeof(*view->rates));
	if (!view->rates)
		return;
	ibpm_past_read_rates(past, db, &view->period, false, view->rates);
	view->fabric = past->fabric;
	past->fabric = NULL;
	view->loads = ibpm_port_loads(view->fabric, view->rates);
	if (view->loads)
		view->congestion = ibpm_find_congestion(view->loads, count, IBPM_DEFAULT_MIN_WAIT);
	if (!view->congestion)
		ibpm_sql_fail(&db->sql, "out of memory");
}

int ibpm_fabric_view_load(struct ibpm_fabric_view *view, struct ibpm_db *db, struct ibpm_span span,
			  struct ibpm_error *error)
{
	struct ibpm_fabric_view wanted = { .until_ns = span.until_ns };
	struct ibpm_past past = { 0 };

	ibpm_db_begin(db);
	wanted.period = ibpm_find_last_period(db, ibpm_span_as_read(db, span, true));
	wanted.newest_sweep = ibpm_sql_integer(&db->sql, "SELECT max(id) FROM sweep");
	if (!view->fabric || view->period.stored.id != wanted.period.stored.id ||
	    view->until_ns != wanted.until_ns || view->newest_sweep != wanted.newest_sweep) {
		ibpm_fabric_view_release(view);
		*view = wanted;
		if (ibpm_past_load(&past, db, (struct ibpm_span){ span.until_ns, span.until_ns },
				   error) == 0)
			fill(view, db, &past);
		ibpm_past_release(&past);
	}
	if (ibpm_db_end(db, error) == 0)
		return 0;
	ibpm_fabric_view_release(view);
	return -1;
}
