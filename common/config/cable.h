/* SPDX-License-Identifier: BSD-2-Clause */
/* A cable and its ends, as a baseline, the database or a snapshot names them. */
#ifndef IBPM_CONFIG_CABLE_H
#define IBPM_CONFIG_CABLE_H

#include <ibpm/label.h>

/* One end of a cable. In a row from a query, the name lasts until the callback returns. */
struct ibpm_end {
	uint64_t guid; /* 0 if it is not known */
	unsigned port;
	const char *name; /* or NULL */
};

struct ibpm_cable {
	struct ibpm_end end, peer;
	unsigned width, speed; /* 0 if the file does not say */
};

/* `planned` if the port leads to one of its ends. What a plan says of a moved cable does not hold.
 */
static inline const struct ibpm_cable *ibpm_plan_if_kept(const struct ibpm_cable *planned,
							 const struct ibpm_port *port)
{
	for (int i = 0; planned && i < 2; i++) {
		const struct ibpm_end *end = i ? &planned->peer : &planned->end;

		if (port->peer_guid == end->guid && port->peer_number == end->port)
			return planned;
	}
	return NULL;
}

static inline struct ibpm_end ibpm_end_in(const struct ibpm_snapshot *fabric,
					  const struct ibpm_port *port)
{
	return (struct ibpm_end){ port->guid, port->number, ibpm_port_name(fabric, port) };
}

/* All zeros for IBPM_NO_PORT. */
static inline struct ibpm_end ibpm_end_at(const struct ibpm_snapshot *fabric, uint32_t index)
{
	if (index == IBPM_NO_PORT)
		return (struct ibpm_end){ 0 };
	return ibpm_end_in(fabric, ibpm_snapshot_port(fabric, index));
}

static inline struct ibpm_label ibpm_title_in(const struct ibpm_snapshot *fabric,
					      const struct ibpm_port *port)
{
	return ibpm_port_title(ibpm_snapshot_node(fabric, port->node), port->number);
}

#endif
