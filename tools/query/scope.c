/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/scope.h"

void ibpm_scope_release(struct ibpm_scope *scope)
{
	free((void *)scope->chosen);
	free((void *)scope->fabric);
	*scope = (struct ibpm_scope){ 0 };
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
