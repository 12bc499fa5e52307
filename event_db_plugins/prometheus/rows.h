/* SPDX-License-Identifier: BSD-2-Clause */
/* The ports of one scrape, with the text that all their samples share. */
#ifndef IBPM_PROMETHEUS_ROWS_H
#define IBPM_PROMETHEUS_ROWS_H

#include <ibpm/diagnostics.h>

#include "common/snapshot/hosts.h"
#include "selection.h"

struct row {
	const struct ibpm_port *port;
	const struct ibpm_node *node;
	const struct ibpm_named_node *named;	    /* only if the group `links` is selected */
	const struct ibpm_state_table *diagnostics; /* NULL if the port has no row there */
	uint32_t diagnostics_index;
	char *labels; /* the guid, port and name labels; not NUL-terminated */
	uint16_t labels_length;
	uint8_t address_length; /* length of the guid and port labels alone */
	uint8_t type;
	bool first_of_guid; /* the first row with this port GUID; a switch's ports share one */
	bool has_totals;
	uint8_t suffix_length;
	char suffix[22]; /* what follows a total: its timestamp and the newline */
};

struct rows {
	struct row *all;
	uint32_t count;
	struct ibpm_hosts hosts;
};

/* No two rows have the same GUID and port. Call ibpm_rows_release() even if this fails. */
int ibpm_rows_list(struct rows *rows, const struct ibpm_snapshot *snapshot,
		   const struct ibpm_state_table *diagnostics, const struct selection *selection);
void ibpm_rows_release(struct rows *rows);

static inline bool ibpm_is_linked(const struct ibpm_port *port)
{
	return port->link.state > IBPM_PORT_DOWN;
}

static inline bool ibpm_was_read(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	return !port->stale && port->epoch == snapshot->epoch;
}

#endif
