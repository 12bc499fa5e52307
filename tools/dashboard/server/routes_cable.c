/* SPDX-License-Identifier: BSD-2-Clause */
/* What `ibpm cable` says, from the database. */
#include <stdlib.h>

#include "tools/dashboard/server/api.h"
#include "tools/output/cable_report.h"
#include "tools/query/cables.h"

#define MOST_PORTS 512

int ibpm_route_cable(struct ibpm_api_call *call)
{
	struct ibpm_cable_facts *cables;
	size_t count;
	int result;

	/* Its figures are of the day and the week before the range's end. */
	call->span.since_ns =
		IBPM_MAX(IBPM_MIN(call->span.until_ns, ibpm_wall_ns()) - 7 * IBPM_DAY, 0);
	if (ibpm_api_scope(call) < 0)
		return -1;
	if (!call->scope.chosen || ibpm_scope_count(&call->scope) > MOST_PORTS)
		return IBPM_API_REFUSE(call, 400, "node: name from 1 to %d ports", MOST_PORTS);
	cables = ibpm_list_cables(&call->scope, call->span, &count);
	if (!cables)
		return ibpm_fail(&call->error, "out of memory");
	result = ibpm_query_cables(call->api->db, cables, count, &call->error);
	if (result == 0)
		ibpm_put_cable_rows(call->table, cables, count);
	free(cables);
	return result;
}
