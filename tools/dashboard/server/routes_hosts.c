/* SPDX-License-Identifier: BSD-2-Clause */
/* Hosts, each with the sum of its rails. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/dashboard/server/cable.h"
#include "tools/output/messages.h"
#include "tools/query/points.h"

struct rail {
	char host[IBPM_NAME_SIZE];
	uint32_t index; /* of its port */
};

static int by_host(const void *left, const void *right)
{
	return strverscmp(((const struct rail *)left)->host, ((const struct rail *)right)->host);
}

/* Every port of an HCA, in the order of the hosts' names. */
static struct rail *list_rails(struct ibpm_fabric_view *view, size_t *count)
{
	struct rail *rails =
		ibpm_need(calloc((size_t)view->fabric->port_count + 1, sizeof(*rails)));

	*count = 0;
	for (uint32_t i = 0; i < view->fabric->port_count; i++) {
		uint32_t node = ibpm_snapshot_port(view->fabric, i)->node;

		if (ibpm_snapshot_node(view->fabric, node)->type != IBPM_NODE_HCA)
			continue;
		ibpm_short_host(ibpm_api_name(view, node), rails[*count].host);
		rails[(*count)++].index = i;
	}
	qsort(rails, *count, sizeof(*rails), by_host);
	return rails;
}

static void put_host(struct ibpm_api_call *call, const int64_t *errors, const struct rail *first,
		     const struct rail *end)
{
	const struct ibpm_fabric_view *view = &call->api->view;
	double sent = NAN, received = NAN, cable_errors = 0;
	bool is_wanted = false;
	int64_t active = 0;

	for (const struct rail *rail = first; rail < end; rail++) {
		is_wanted |= ibpm_scope_has(&call->scope, ibpm_end_at(view->fabric, rail->index));
		active += ibpm_snapshot_port(view->fabric, rail->index)->link.state ==
			  IBPM_PORT_ACTIVE;
		ibpm_add_known(&sent, view->rates[rail->index].xmit_bytes);
		ibpm_add_known(&received, view->rates[rail->index].rcv_bytes);
		cable_errors += ibpm_cable_metric(view, errors, rail->index, IBPM_BY_ERRORS);
	}
	if (!is_wanted || !ibpm_api_row(call))
		return;
	ibpm_table_text(call->table, first->host);
	ibpm_table_integer(call->table, end - first);
	ibpm_table_integer(call->table, active);
	ibpm_table_real(call->table, sent);
	ibpm_table_real(call->table, received);
	ibpm_table_real(call->table, cable_errors);
}

int ibpm_route_hosts(struct ibpm_api_call *call)
{
	static const struct ibpm_column columns[] = {
		{ "host", NULL, IBPM_AS_TEXT },
		{ "rails", NULL, IBPM_AS_NUMBER },
		{ "active_rails", NULL, IBPM_AS_NUMBER },
		{ "xmit_bytes_per_s", NULL, IBPM_AS_NUMBER },
		{ "rcv_bytes_per_s", NULL, IBPM_AS_NUMBER },
		{ "cable_errors", NULL, IBPM_AS_NUMBER },
	};
	int64_t *errors = ibpm_api_load_view(call) == 0 && ibpm_api_scope(call) == 0
				  ? ibpm_api_errors_by_port(call)
				  : NULL;
	struct rail *rails;
	size_t count;

	if (!errors)
		return -1;
	rails = list_rails(&call->api->view, &count);
	IBPM_API_COLUMNS(call, columns);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_host(&rails[first], &rails[end]) == 0)
			end++;
		put_host(call, errors, rails + first, rails + end);
	}
	free(rails);
	free(errors);
	return 0;
}
