/* SPDX-License-Identifier: BSD-2-Clause */
/* The map's routes: switches in their tiers, and the bundles of cables between them. */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/analysis/host_roles.h"
#include "tools/analysis/tiers.h"
#include "tools/dashboard/server/cable.h"
#include "tools/output/messages.h"

#define HOSTS UINT32_MAX

int ibpm_route_switches(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "guid", NULL, IBPM_AS_TEXT },
		{ "node_name", NULL, IBPM_AS_TEXT },
		{ "tier", NULL, IBPM_AS_NUMBER },
		{ "congestion_roots", NULL, IBPM_AS_NUMBER },
	};
	const struct ibpm_fabric_view *view = &call->api->view;
	struct ibpm_port_congestion *congestion;
	uint8_t *tiers;

	if (ibpm_api_load_view(call) < 0)
		return -1;
	tiers = ibpm_need(ibpm_find_tiers(view->fabric));
	congestion = ibpm_need(
		ibpm_find_congestion(view->loads, view->fabric->port_count, IBPM_DEFAULT_MIN_WAIT));
	IBPM_API_COLUMNS(call, columns);
	for (uint32_t i = 0; i < view->fabric->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(view->fabric, i);
		unsigned roots = 0;

		if (!tiers[i] || !ibpm_api_row(call))
			continue;
		for (uint32_t port = node->first_port; port < node->first_port + node->port_count;
		     port++)
			roots += congestion[port].root == port;
		ibpm_table_guid(call->table, node->guid);
		ibpm_table_text(call->table, node->name);
		/* It is a leaf to its hosts, even if it is cabled as a spine. */
		if (tiers[i] > 1 && ibpm_carries_workers(view->fabric, node))
			tiers[i] = 1;
		ibpm_table_integer(call->table, tiers[i]);
		ibpm_table_integer(call->table, roots);
	}
	free(congestion);
	free(tiers);
	return 0;
}

struct trunk {
	uint32_t far; /* the far switch's node index, or HOSTS */
	unsigned cables;
	unsigned down;
	unsigned worst_port, down_port;
	double worst;
};

/*
 * Groups a switch's cables into trunks by their far end, and returns the number of trunks. A trunk
 * between two switches is listed only at the one that comes first in the snapshot.
 */
static size_t bundle(const struct ibpm_fabric_view *view, const struct ibpm_node *node,
		     const int64_t *errors, enum ibpm_metric metric, struct trunk *trunks)
{
	size_t count = 0;

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(view->fabric, i);
		const struct ibpm_port *peer = ibpm_port_peer(view->fabric, port);
		enum ibpm_node_type type =
			peer ? view->loads[port->peer].node_type : IBPM_NODE_AGGREGATION;
		double value = ibpm_cable_metric(view, errors, i, metric);
		struct trunk *trunk = trunks;
		uint32_t far;

		if (!peer || type == IBPM_NODE_AGGREGATION ||
		    !ibpm_port_stands_for_cable(view->fabric, i))
			continue;
		far = type == IBPM_NODE_SWITCH ? peer->node : HOSTS;
		while (trunk < trunks + count && trunk->far != far)
			trunk++;
		if (trunk == trunks + count)
			trunks[count++] = (struct trunk){ .far = far,
							  .worst_port = port->number,
							  .worst = NAN };
		trunk->cables++;
		if (port->link.state <= IBPM_PORT_DOWN && !trunk->down++)
			trunk->down_port = port->number;
		if (value > trunk->worst || (isnan(trunk->worst) && !isnan(value))) {
			trunk->worst = value;
			trunk->worst_port = port->number;
		}
	}
	return count;
}

int ibpm_route_trunks(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "guid", NULL, IBPM_AS_TEXT },	       { "peer_guid", NULL, IBPM_AS_TEXT },
		{ "cables", NULL, IBPM_AS_NUMBER },    { "down", NULL, IBPM_AS_NUMBER },
		{ "worst", NULL, IBPM_AS_NUMBER },     { "worst_port", NULL, IBPM_AS_NUMBER },
		{ "down_port", NULL, IBPM_AS_NUMBER },
	};
	int metric =
		ibpm_api_choice(call, "metric", (const char *const[]){ IBPM_METRIC_NAMES, NULL });
	const struct ibpm_fabric_view *view = &call->api->view;
	struct trunk trunks[UINT8_MAX + 1];
	int64_t *errors = NULL;

	if (metric < 0 || ibpm_api_load_view(call) < 0 ||
	    (metric == IBPM_BY_ERRORS && !(errors = ibpm_api_errors_by_port(call))))
		return -1;
	IBPM_API_COLUMNS(call, columns);
	for (uint32_t i = 0; i < view->fabric->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(view->fabric, i);
		size_t count =
			node->type == IBPM_NODE_SWITCH && node->port_count <= IBPM_COUNT(trunks)
				? bundle(view, node, errors, metric, trunks)
				: 0;

		for (const struct trunk *trunk = trunks;
		     trunk < trunks + count && ibpm_api_row(call); trunk++) {
			ibpm_table_guid(call->table, node->guid);
			ibpm_table_guid(
				call->table,
				trunk->far == HOSTS
					? 0
					: ibpm_snapshot_node(view->fabric, trunk->far)->guid);
			ibpm_table_integer(call->table, trunk->cables);
			ibpm_table_integer(call->table, trunk->down);
			ibpm_table_real(call->table, trunk->worst);
			ibpm_table_integer(call->table, trunk->worst_port);
			ibpm_table_integer_if(call->table, trunk->down, trunk->down_port);
		}
	}
	free(errors);
	return 0;
}
