/* SPDX-License-Identifier: BSD-2-Clause */
/* The routes that read the fabric view: search, ports, problems and congestion. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/selection.h"
#include "tools/dashboard/server/cable.h"
#include "tools/output/rows.h"
#include "tools/query/drops.h"
#include "tools/query/links.h"

static void put_node(struct ibpm_api_call *call, const struct ibpm_node *node)
{
	unsigned lid = ibpm_snapshot_port(call->api->view.fabric, node->first_port)->lid;

	if (!ibpm_api_row(call))
		return;
	ibpm_table_guid(call->table, node->guid);
	ibpm_table_text(call->table, node->name);
	ibpm_table_text(call->table, ibpm_node_type_name(node->type));
	ibpm_table_integer_if(call->table, lid, lid);
	ibpm_table_integer(call->table, node->port_count);
}

static bool is_chosen(const bool *chosen, const struct ibpm_node *node)
{
	return chosen && memchr(chosen + node->first_port, 1, node->port_count);
}

/*
 * Lists the nodes that the text selects as a NODE argument, then those whose name or GUID merely
 * contains it.
 */
int ibpm_route_search(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "guid", NULL, IBPM_AS_TEXT },	     { "node_name", NULL, IBPM_AS_TEXT },
		{ "node_type", NULL, IBPM_AS_TEXT }, { "lid", NULL, IBPM_AS_NUMBER },
		{ "ports", NULL, IBPM_AS_NUMBER },
	};
	const char *text = ibpm_api_text(call, "text");
	const struct ibpm_snapshot *fabric;
	struct ibpm_error no_match;
	bool *chosen;

	if (ibpm_api_load_view(call) < 0)
		return -1;
	fabric = call->api->view.fabric;
	chosen = ibpm_selection(fabric, text != NULL, &text, &no_match);
	IBPM_API_COLUMNS(call, columns);
	for (uint32_t i = 0; i < fabric->node_count; i++)
		if (is_chosen(chosen, ibpm_snapshot_node(fabric, i)))
			put_node(call, ibpm_snapshot_node(fabric, i));
	for (uint32_t i = 0; text && i < fabric->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(fabric, i);
		char guid[24];

		snprintf(guid, sizeof(guid), IBPM_GUID, node->guid);
		if (!is_chosen(chosen, node) &&
		    (strcasestr(node->name, text) || (strlen(text) > 5 && strcasestr(guid, text))))
			put_node(call, node);
	}
	free(chosen);
	return 0;
}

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
	IBPM_LABEL_COLUMNS,
};

static void put_port(struct ibpm_api_call *call, const int64_t *errors, uint32_t index)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	const struct ibpm_port *port = ibpm_snapshot_port(view->fabric, index);
	struct ibpm_table *table = call->table;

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
	ibpm_table_integer(table, errors[index]);
	for (int metric = IBPM_BY_UTILISATION; metric <= IBPM_BY_ERRORS; metric++)
		ibpm_table_real(table, ibpm_cable_metric(view, errors, index, metric));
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

/*
 * When sorting by a metric, lists only ports whose cable has a figure above 0, and only one end of
 * each cable unless nodes were chosen.
 */
static int put_ports(struct ibpm_api_call *call, const struct ibpm_scope *scope,
		     const int64_t *errors, int sort)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	struct ranked *ranking = calloc((size_t)view->fabric->port_count + 1, sizeof(*ranking));
	struct ibpm_cable cable;
	size_t count = 0;

	if (!ranking)
		return ibpm_fail(&call->error, "out of memory");
	for (uint32_t i = 0; i < view->fabric->port_count; i++) {
		double value = sort ? ibpm_cable_metric(view, errors, i, sort - 1) : 1;

		if (value > 0 &&
		    (scope->chosen ? ibpm_scope_has(scope, ibpm_end_at(view->fabric, i))
				   : !sort || ibpm_cable_at(view->fabric, i, &cable)))
			ranking[count++] = (struct ranked){ value, i };
	}
	qsort(ranking, count, sizeof(*ranking), by_value);
	IBPM_API_COLUMNS(call, port_columns);
	for (size_t i = 0; i < count && ibpm_api_row(call); i++)
		put_port(call, errors, ranking[i].index);
	free(ranking);
	return 0;
}

int ibpm_route_ports(struct ibpm_api_call *call)
{
	int sort = ibpm_api_choice(call, "sort",
				   (const char *const[]){ "port", IBPM_METRIC_NAMES, NULL });
	int64_t *errors;
	int result;

	if (sort < 0 || ibpm_api_load_view(call) < 0 || ibpm_api_scope(call) < 0)
		return -1;
	errors = ibpm_api_errors_by_port(call);
	result = errors ? put_ports(call, &call->scope, errors, sort) : -1;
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

int ibpm_route_problems(struct ibpm_api_call *call)
{
	struct ibpm_link_findings findings = { 0 };
	struct ibpm_past past = { 0 };
	int result = ibpm_api_text(call, "since") || ibpm_api_text(call, "until")
			     ? ibpm_query_links(call->api->db, call->span, NULL, &past, &findings,
						&call->error)
			     : find_present_problems(call, &findings);

	ibpm_add_finding_columns(call->table, true);
	for (size_t i = 0; result == 0 && i < findings.count && ibpm_api_row(call); i++)
		ibpm_put_finding(call->table, &findings.items[i]);
	free(findings.items);
	ibpm_past_release(&past);
	return result;
}

static int find_present_trees(struct ibpm_api_call *call, struct ibpm_past_congestion *found)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	struct ibpm_trees *trees = &found->trees;

	if (ibpm_api_load_view(call) < 0)
		return -1;
	*trees = (struct ibpm_trees){ .fabric = view->fabric,
				      .min_wait = IBPM_DEFAULT_MIN_WAIT,
				      .routes = &found->routes.routes };
	ibpm_db_begin(call->api->db);
	ibpm_past_routes_load(&found->routes, call->api->db, view->fabric, IBPM_NEVER);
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
	int result = call->span.until_ns == IBPM_NEVER
			     ? find_present_trees(call, &found)
			     : ibpm_query_congestion(call->api->db, call->span, &call->scope,
						     IBPM_DEFAULT_MIN_WAIT, &found, &call->error);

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
