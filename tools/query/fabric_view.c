/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/query/fabric_view.h"

void ibpm_fabric_view_release(struct ibpm_fabric_view *view)
{
	free(view->fabric);
	free(view->names);
	free(view->hosts.nodes);
	free(view->rates);
	free(view->loads);
	memset(view, 0, sizeof(*view));
}

const struct ibpm_named_node *ibpm_fabric_view_name(struct ibpm_fabric_view *view, uint32_t node)
{
	if (view->names)
		return view->names[node];
	if (!view->hosts.nodes && ibpm_hosts_index(&view->hosts, view->fabric) < 0)
		return NULL;
	view->names = calloc((size_t)view->hosts.count + 1, sizeof(const struct ibpm_named_node *));
	for (uint32_t i = 0; view->names && i < view->hosts.count; i++)
		view->names[view->hosts.nodes[i].node - ibpm_snapshot_node(view->fabric, 0)] =
			&view->hosts.nodes[i];
	return view->names ? view->names[node] : NULL;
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
	if (!view->loads)
		ibpm_sql_fail(&db->sql, "out of memory");
}

int ibpm_fabric_view_load(struct ibpm_fabric_view *view, struct ibpm_db *db, struct ibpm_span span,
			  struct ibpm_error *error)
{
	struct ibpm_fabric_view wanted = { .until_ns = span.until_ns };
	struct ibpm_past past = { 0 };

	ibpm_db_begin(db);
	wanted.period = ibpm_find_last_reading(db, span);
	wanted.newest_sweep = ibpm_sql_integer(&db->sql, "SELECT max(id) FROM sweep");
	wanted.newest_change = ibpm_sql_integer(
		&db->sql,
		"SELECT (SELECT total(number) FROM edition) + ifnull(max(id), 0) FROM change");
	if (!view->fabric || view->newest_change != wanted.newest_change ||
	    view->period.stored.id != wanted.period.stored.id ||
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
