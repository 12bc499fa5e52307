/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/scope.h"

void ibpm_scope_release(struct ibpm_scope *scope)
{
	free((void *)scope->chosen);
	free((void *)scope->fabric);
	*scope = (struct ibpm_scope){ 0 };
}

size_t ibpm_scope_count(const struct ibpm_scope *scope)
{
	size_t count = 0;

	for (uint32_t i = 0; scope->chosen && i < scope->fabric->port_count; i++)
		count += scope->chosen[i];
	return count;
}

bool ibpm_scope_has(const struct ibpm_scope *scope, struct ibpm_end end)
{
	unsigned last = end.port ? end.port : UINT8_MAX;

	for (unsigned port = end.port; scope->chosen && end.guid && port <= last; port++) {
		uint32_t index = ibpm_snapshot_find(scope->fabric, end.guid, port);

		if (index != IBPM_NO_PORT && scope->chosen[index])
			return true;
	}
	return !scope->chosen;
}

bool ibpm_scope_has_incident(const struct ibpm_scope *scope, const struct ibpm_incident *incident)
{
	for (uint32_t i = 0; scope->chosen && i < incident->row.port_count; i++) {
		struct ibpm_end end = { 0 };

		end.port = ibpm_incident_port(incident, i, &end.guid);
		if (ibpm_scope_has(scope, end))
			return true;
	}
	return !scope->chosen;
}

void ibpm_scope_mark(const struct ibpm_scope *scope, const struct ibpm_snapshot *fabric,
		     bool *flags)
{
	if (!scope->chosen)
		memset(flags, true, fabric->port_count);
	for (uint32_t i = 0; scope->chosen && i < scope->fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(scope->fabric, i);
		uint32_t index = scope->chosen[i]
					 ? ibpm_snapshot_find(fabric, port->guid, port->number)
					 : IBPM_NO_PORT;

		if (index != IBPM_NO_PORT)
			flags[index] = true;
	}
}
