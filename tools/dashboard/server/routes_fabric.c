/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes that read the fabric view: ports, problems and congestion. */
#include <stdlib.h>

#include "tools/dashboard/server/cable.h"
#include "tools/output/messages.h"
#include "tools/output/rows.h"
#include "tools/query/drops.h"
#include "tools/query/links.h"

static const struct ibpm_column port_columns[] = {
	IBPM_END_COLUMNS,
	{ "node_type", NULL, IBPM_AS_TEXT },
	{ "lid", NULL, IBPM_AS_NUMBER },
	{ "state", NULL, IBPM_AS_TEXT },
	{ "width", NULL, IBPM_AS_NUMBER },
	{ "speed", NULL, IBPM_AS_TEXT },
	{ "bytes_per_s", NULL, IBPM_AS_NUMBER },
	IBPM_PEER_COLUMNS(NULL, NULL),
	{ "xmit_bytes_per_s", NULL, IBPM_AS_NUMBER },
	{ "rcv_bytes_per_s", NULL, IBPM_AS_NUMBER },
	{ "wait_share", NULL, IBPM_AS_SHARE },
	{ "errors", NULL, IBPM_AS_NUMBER },
	{ "cable_utilisation", NULL, IBPM_AS_SHARE },
	{ "cable_wait", NULL, IBPM_AS_SHARE },
	{ "cable_errors", NULL, IBPM_AS_NUMBER },
	{ "host", NULL, IBPM_AS_TEXT },
	{ "rail", NULL, IBPM_AS_TEXT },
	{ "peer_errors", NULL, IBPM_AS_NUMBER },
	IBPM_LABEL_COLUMNS,
};

static void put_port(struct ibpm_api_call *call, const int64_t *errors, uint32_t index)
{
	struct ibpm_fabric_view *view = &call->api->view;
	const struct ibpm_port *port = ibpm_snapshot_port(view->fabric, index);
	struct ibpm_table *table = call->table;
	char rail[IBPM_NAME_SIZE];

	ibpm_put_end(table, ibpm_end_at(view->fabric, index));
	ibpm_table_text(table, ibpm_node_type_name(view->loads[index].node_type));
	ibpm_table_integer_if(table, port->lid, port->lid);
	ibpm_table_text(table, ibpm_port_state_name(port->link.state));
	ibpm_table_integer_if(table, port->link.width, port->link.width);
	ibpm_table_text(table, ibpm_speed_name(port->link.speed));
	ibpm_table_integer_if(table, port->link.bytes_per_s, (int64_t)port->link.bytes_per_s);
	ibpm_put_end(table, ibpm_end_at(view->fabric, port->peer));
	ibpm_table_real(table, view->rates[index].xmit_bytes);
	ibpm_table_real(table, view->rates[index].rcv_bytes);
	ibpm_table_real(table, view->loads[index].wait);
	ibpm_table_integer_if(table, view->period.stored.id, errors[index]);
	for (int metric = IBPM_BY_UTILISATION; metric <= IBPM_BY_ERRORS; metric++)
		ibpm_table_real(table, ibpm_cable_metric(view, errors, index, metric));
	ibpm_api_put_host(call, port->node);
	ibpm_rail_of(ibpm_api_name(view, port->node), rail);
	ibpm_put_unless_empty(table, rail);
	ibpm_table_integer_if(table, view->period.stored.id && port->peer != IBPM_NO_PORT,
			      port->peer == IBPM_NO_PORT ? 0 : errors[port->peer]);
}

struct ranked {
	double value;
	uint32_t index;
};

static int by_value(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->value != b->value)
		return a->value > b->value ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

/* A ranking of the whole fabric has each cable once, and so does an incident. */
static bool is_listed(const struct ibpm_api_call *call, uint32_t index, int sort)
{
	const struct ibpm_snapshot *fabric = call->api->view.fabric;
	const struct ibpm_scope *scope = &call->scope;
	struct ibpm_cable cable;

	if (!scope->chosen)
		return !sort || ibpm_cable_at(fabric, index, &cable);
	if (scope->fabric == fabric ? !scope->chosen[index]
				    : !ibpm_scope_has(scope, ibpm_end_at(fabric, index)))
		return false;
	return ibpm_api_text(call, "node") || ibpm_cable_at(fabric, index, &cable) ||
	       !ibpm_scope_has(scope, cable.peer);
}

/* When sorting by a metric, ranks only ports whose cable has a figure above 0. */
static struct ranked *rank_ports(const struct ibpm_api_call *call, const int64_t *errors, int sort,
				 size_t *count)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	struct ranked *ranking =
		ibpm_need(calloc((size_t)view->fabric->port_count + 1, sizeof(*ranking)));

	*count = 0;
	for (uint32_t i = 0; i < view->fabric->port_count; i++) {
		double value = sort ? ibpm_cable_metric(view, errors, i, sort - 1) : 1;

		if (value > 0 && is_listed(call, i, sort))
			ranking[(*count)++] = (struct ranked){ value, i };
	}
	qsort(ranking, *count, sizeof(*ranking), by_value);
	return ranking;
}

static int64_t *find_errors_of_rows(struct ibpm_api_call *call, const struct ranked *ranking,
				    size_t count)
{
	const struct ibpm_snapshot *fabric = call->api->view.fabric;
	bool *wanted = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*wanted)));
	int64_t *errors;

	for (size_t i = 0; i < IBPM_MIN(count, (size_t)call->rows_left); i++)
		wanted[ranking[i].index] = true;
	errors = ibpm_query_rises_at(call->api->db, call->span, fabric, wanted, &call->error);
	free(wanted);
	return errors;
}

int ibpm_route_ports(struct ibpm_api_call *call)
{
	int sort = ibpm_api_choice(call, "sort",
				   (const char *const[]){ "port", IBPM_METRIC_NAMES, NULL });
	int64_t *errors = NULL;
	struct ranked *ranking;
	size_t count;
	int result;

	if (sort < 0 || ibpm_api_load_view(call) < 0 || ibpm_api_scope(call) < 0 ||
	    (sort - 1 == IBPM_BY_ERRORS && !(errors = ibpm_api_errors_by_port(call))))
		return -1;
	ranking = rank_ports(call, errors, sort, &count);
	if (!errors)
		errors = find_errors_of_rows(call, ranking, count);
	result = errors ? 0 : -1;
	IBPM_API_COLUMNS(call, port_columns);
	for (size_t i = 0; errors && i < count && ibpm_api_row(call); i++)
		put_port(call, errors, ranking[i].index);
	free(ranking);
	free(errors);
	return result;
}

static int find_present_problems(struct ibpm_api_call *call, struct ibpm_link_findings *findings)
{
	int64_t *drops = ibpm_api_load_view(call) < 0
				 ? NULL
				 : ibpm_query_drops(call->api->db, call->span,
						    call->api->view.fabric, &call->error);
	int result = drops ? ibpm_check_links(call->api->view.fabric, drops, NULL, findings,
					      &call->error)
			   : -1;

	free(drops);
	return result;
}

/* A cable counts once, however much is wrong with it. */
static int64_t count_faulty_cables(const struct ibpm_snapshot *fabric,
				   const struct ibpm_link_findings *findings)
{
	bool *is_counted = ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*is_counted)));
	int64_t count = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct ibpm_end end = findings->items[i].cable.end;
		uint32_t index = ibpm_snapshot_find(fabric, end.guid, end.port);

		if (index == IBPM_NO_PORT || !ibpm_is_lasting_fault(&findings->items[i]))
			continue;
		count += !is_counted[index];
		is_counted[index] = true;
	}
	free(is_counted);
	return count;
}

static void put_faults_first(struct ibpm_api_call *call, const struct ibpm_snapshot *fabric,
			     const struct ibpm_link_findings *findings)
{
	static const struct ibpm_column columns[] = { { "faulty_cables", NULL, IBPM_AS_NUMBER } };
	int64_t cables = count_faulty_cables(fabric, findings);

	IBPM_API_COLUMNS(call, columns);
	for (int is_fault = 1; is_fault >= 0; is_fault--) {
		for (size_t i = 0; i < findings->count; i++) {
			if (ibpm_is_lasting_fault(&findings->items[i]) != is_fault ||
			    !ibpm_api_row(call))
				continue;
			ibpm_put_finding(call->table, &findings->items[i]);
			ibpm_table_integer(call->table, cables);
		}
	}
}

int ibpm_route_problems(struct ibpm_api_call *call)
{
	int by_fault =
		ibpm_api_choice(call, "order", (const char *const[]){ "kind", "faults", NULL });
	struct ibpm_link_findings findings = { 0 };
	struct ibpm_past past = { 0 };
	int result;

	if (by_fault < 0)
		return -1;
	result = ibpm_api_text(call, "since") || ibpm_api_text(call, "until")
			 ? ibpm_query_links(call->api->db, call->span, NULL, &past, &findings,
					    &call->error)
			 : find_present_problems(call, &findings);

	ibpm_add_finding_columns(call->table, true);
	if (result == 0 && by_fault)
		put_faults_first(call, past.fabric ? past.fabric : call->api->view.fabric,
				 &findings);
	for (size_t i = 0; result == 0 && !by_fault && i < findings.count && ibpm_api_row(call);
	     i++)
		ibpm_put_finding(call->table, &findings.items[i]);
	free(findings.items);
	ibpm_past_release(&past);
	return result;
}

static bool has_waiting_port(const struct ibpm_fabric_view *view)
{
	for (uint32_t i = 0; i < view->fabric->port_count; i++)
		if (view->loads[i].wait >= IBPM_DEFAULT_MIN_WAIT)
			return true;
	return false;
}

static int find_last_trees(struct ibpm_api_call *call, struct ibpm_past_congestion *found)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	struct ibpm_trees *trees = &found->trees;

	if (ibpm_api_load_view(call) < 0)
		return -1;
	if (!has_waiting_port(view))
		return 0;
	*trees = (struct ibpm_trees){ .fabric = view->fabric,
				      .min_wait = IBPM_DEFAULT_MIN_WAIT,
				      .routes = &found->routes.routes };
	ibpm_db_begin(call->api->db);
	ibpm_past_routes_load(&found->routes, call->api->db, view->fabric, call->span.until_ns);
	if (ibpm_db_end(call->api->db, &call->error) < 0)
		return -1;
	if (ibpm_trees_add(trees, view->rates, view->period.time_ns) < 0)
		return ibpm_fail(&call->error, "out of memory");
	ibpm_trees_sort(trees);
	return 0;
}

int ibpm_route_congestion(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		IBPM_END_COLUMNS,
		IBPM_PEER_COLUMNS(NULL, NULL),
		{ "cause", NULL, IBPM_AS_TEXT },
		{ "victims", NULL, IBPM_AS_NUMBER },
		{ "wait_share", NULL, IBPM_AS_SHARE },
		{ "time", NULL, IBPM_AS_TIME },
		IBPM_LABEL_COLUMNS,
	};
	struct ibpm_past_congestion found = { 0 };
	int at =
		ibpm_api_text(call, "at")
			? ibpm_api_choice(call, "at", (const char *const[]){ "end", "worst", NULL })
			: call->span.until_ns != IBPM_NEVER;
	int result;

	if (at < 0)
		return -1;
	result = at ? ibpm_query_congestion(call->api->db, call->span, &call->scope,
					    IBPM_DEFAULT_MIN_WAIT, &found, &call->error)
		    : find_last_trees(call, &found);
	ibpm_describe_search(&call->warnings, &found);
	IBPM_API_COLUMNS(call, columns);
	for (size_t i = 0; result == 0 && i < found.trees.count && ibpm_api_row(call); i++) {
		const struct ibpm_tree *tree = &found.trees.items[i];

		ibpm_put_end(call->table, ibpm_end_at(found.trees.fabric, tree->ports[0].index));
		ibpm_put_end(call->table, ibpm_end_at(found.trees.fabric, tree->ports[0].peer));
		ibpm_table_text(call->table, ibpm_cause_name(tree->cause));
		ibpm_table_integer(call->table, tree->count - 1);
		ibpm_table_real(call->table, tree->ports[0].wait);
		ibpm_table_integer(call->table, tree->time_ns);
	}
	ibpm_past_congestion_release(&found);
	return result;
}
