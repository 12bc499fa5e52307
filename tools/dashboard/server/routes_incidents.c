/* SPDX-License-Identifier: BSD-2-Clause */
/* Incidents, as they were at the range's end. */
#include "common/util/units.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/rows.h"

int ibpm_api_find_incident(struct ibpm_api_call *call, const char *parameter,
			   ibpm_incident_taker each, void *context)
{
	const char *text = ibpm_api_text(call, parameter);
	int64_t id = ibpm_parse_count(text);
	int found;

	if (id <= 0)
		return IBPM_API_REFUSE(call, 400, "%s=%.64s: expected an incident's number",
				       parameter, text);
	found = ibpm_query_incident(call->api->db, id, call->span.until_ns, each, context,
				    &call->error);
	if (found)
		return found < 0 ? -1 : 0;
	return IBPM_API_REFUSE(
		call, 404,
		"there is no incident %s up to the end of this time, or it is no longer kept",
		text);
}

static void put_incident(void *context, const struct ibpm_incident *incident)
{
	struct ibpm_api_call *call = context;

	if (ibpm_api_row(call))
		ibpm_put_incident(call->table, incident);
}

int ibpm_route_incidents(struct ibpm_api_call *call)
{
	static const uint64_t masks[] = {
		UINT64_MAX,
		IBPM_BIT(IBPM_INCIDENT_OPEN) | IBPM_BIT(IBPM_INCIDENT_ACKNOWLEDGED),
		IBPM_BIT(IBPM_INCIDENT_CLOSED),
	};
	int state = ibpm_api_choice(call, "state",
				    (const char *const[]){ "any", "open", "closed", NULL });

	if (state < 0)
		return -1;
	ibpm_add_incident_columns(call->table, true);
	if (ibpm_api_text(call, "id"))
		return ibpm_api_find_incident(call, "id", put_incident, call);
	if (ibpm_api_scope(call) < 0)
		return -1;
	return ibpm_query_incidents_then(call->api->db, call->span, &call->scope, masks[state],
					 put_incident, call, &call->error);
}
