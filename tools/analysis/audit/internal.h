/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files of this folder share. */
#ifndef IBPM_ANALYSIS_AUDIT_INTERNAL_H
#define IBPM_ANALYSIS_AUDIT_INTERNAL_H

#include "tools/analysis/audit/audit.h"

IBPM_PRINTF(3)
void ibpm_audit_add(struct ibpm_audit *audit, struct ibpm_audit_finding finding, const char *format,
		    ...);
/* Notes a lack of memory in the audit. */
void *ibpm_audit_calloc(struct ibpm_audit *audit, size_t count, size_t size);

void ibpm_audit_uplinks(struct ibpm_audit *audit);
void ibpm_audit_rails(struct ibpm_audit *audit);

/* NULL unless the port has a link. */
static inline const struct ibpm_port *ibpm_linked_peer(const struct ibpm_snapshot *fabric,
						       const struct ibpm_port *port)
{
	return port->link.state > IBPM_PORT_DOWN ? ibpm_port_peer(fabric, port) : NULL;
}

/* The node's first port that has a link to a known peer, or NULL. */
static inline const struct ibpm_port *ibpm_first_link(const struct ibpm_snapshot *fabric,
						      const struct ibpm_node *node)
{
	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++)
		if (ibpm_linked_peer(fabric, ibpm_snapshot_port(fabric, i)))
			return ibpm_snapshot_port(fabric, i);
	return NULL;
}

#endif
