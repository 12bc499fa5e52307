/* SPDX-License-Identifier: BSD-2-Clause */
/* The ports that a report is about. */
#ifndef IBPM_QUERY_SCOPE_H
#define IBPM_QUERY_SCOPE_H

#include <ibpm/incidents.h>

#include "common/config/cable.h"

/* The ports that ibpm_selection() chose. A NULL `chosen` means all ports. */
struct ibpm_scope {
	const struct ibpm_snapshot *fabric;
	const bool *chosen;
};

void ibpm_scope_release(struct ibpm_scope *scope); /* frees both parts */

/* Sets the flag of each port of another fabric that is in scope, and leaves the other flags. */
void ibpm_scope_mark(const struct ibpm_scope *scope, const struct ibpm_snapshot *fabric,
		     bool *flags);

/* How many ports are chosen; 0 if `chosen` is NULL. */
size_t ibpm_scope_count(const struct ibpm_scope *scope);

/* Port 0 stands for any port of the node. */
bool ibpm_scope_has(const struct ibpm_scope *scope, struct ibpm_end end);
bool ibpm_scope_has_incident(const struct ibpm_scope *scope, const struct ibpm_incident *incident);

static inline bool ibpm_scope_chooses_nothing(const struct ibpm_scope *scope)
{
	return !scope->chosen || !memchr(scope->chosen, 1, scope->fabric->port_count);
}

#endif
