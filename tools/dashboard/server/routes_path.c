/* SPDX-License-Identifier: BSD-2-Clause */
/* The path between two hosts, as `ibpm path` gives it for a span of time. */
#include <stdlib.h>

#include "tools/dashboard/server/api.h"
#include "tools/output/path_rows.h"
#include "tools/query/naming.h"
#include "tools/query/path_rates.h"
#include "tools/query/routes.h"

/* For a name that the node had only at another time. This loads that time's fabric. */
static bool *find_by_other_name(struct ibpm_api_call *call, const char *text)
{
	const struct ibpm_snapshot *fabric = call->api->view.fabric;
	struct ibpm_scope scope;
	int result = ibpm_query_scope(call->api->db, call->span, 1, &text, &scope, &call->error);
	bool *chosen;

	if (result > 0)
		call->status = 404;
	if (result)
		return NULL;
	chosen = calloc((size_t)fabric->port_count + 1, sizeof(*chosen));
	if (chosen)
		ibpm_scope_mark(&scope, fabric, chosen);
	else
		ibpm_fail(&call->error, "out of memory");
	ibpm_scope_release(&scope);
	return chosen;
}

static int find_end(struct ibpm_api_call *call, const char *parameter, struct ibpm_path_end *end)
{
	end->text = ibpm_api_text(call, parameter);
	if (!end->text)
		return IBPM_API_REFUSE(call, 400, "%s is missing: name a host or a switch",
				       parameter);
	if (ibpm_api_load_view(call) < 0)
		return -1;
	if (!ibpm_names_changed(call->api->db, call->span))
		end->chosen = ibpm_selection(call->api->view.fabric, 1, &end->text, &call->error);
	if (!end->chosen)
		end->chosen = find_by_other_name(call, end->text);
	return end->chosen ? 0 : -1;
}

static int find_ways(struct ibpm_api_call *call, const struct ibpm_path_end ends[2],
		     struct ibpm_ways *ways)
{
	enum ibpm_ways_result result = IBPM_WAYS_NO_MEMORY;
	struct ibpm_db *db = call->api->db;
	struct ibpm_past_routes routes;

	ibpm_db_begin(db);
	ibpm_past_routes_load(&routes, db, call->api->view.fabric, call->span.until_ns);
	if (ibpm_db_end(db, &call->error) == 0)
		result = ibpm_find_ways(ways, &routes.routes, ends, &call->error);
	ibpm_routes_release(&routes.routes);
	if (result == IBPM_WAYS_BAD_END || result == IBPM_WAYS_NO_LINK)
		call->status = result == IBPM_WAYS_BAD_END ? 400 : 404;
	return result == IBPM_WAYS_FOUND ? 0 : -1;
}

static int put_ways(struct ibpm_api_call *call, struct ibpm_path_report *report)
{
	struct ibpm_ways *ways = &report->ways;
	struct ibpm_rates *rates =
		ibpm_query_path_rates(call->api->db, call->span, ways, &call->error);

	if (!rates)
		return -1;
	report->rates = rates;
	ibpm_add_hop_columns(call->table, report);
	for (const struct ibpm_way *way = ways->items; way < ways->items + ways->count; way++)
		for (size_t i = 0; i < way->path.count && ibpm_api_row(call); i++)
			ibpm_put_hop(call->table, report, way, &way->path.hops[i]);
	ibpm_describe_ways(&call->warnings, ways);
	/* Only the path's own ports count as unread. */
	call->scope = (struct ibpm_scope){ ways->fabric, ways->sends };
	ways->sends = NULL;
	free(rates);
	return 0;
}

int ibpm_route_path(struct ibpm_api_call *call)
{
	struct ibpm_path_report report = { 0 };
	struct ibpm_path_end ends[2] = { 0 };
	int result = -1;

	if (find_end(call, "from", &ends[0]) == 0 && find_end(call, "to", &ends[1]) == 0 &&
	    find_ways(call, ends, &report.ways) == 0)
		result = put_ways(call, &report);
	ibpm_ways_release(&report.ways);
	for (int i = 0; i < 2; i++)
		free((void *)ends[i].chosen);
	return result;
}
