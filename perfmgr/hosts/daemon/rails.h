/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A transport for a host's own ports (rails). They may be on different subnets, so each MAD is sent
 * from the port that it asks about.
 */
#ifndef IBPM_HOSTS_DAEMON_RAILS_H
#define IBPM_HOSTS_DAEMON_RAILS_H

#include "perfmgr/mad/transport.h"

struct ibpm_rail_source {
	/* The GUID of the local port that has this LID, or 0. */
	uint64_t (*find)(void *context, uint16_t lid);
	void *context;
	struct ibpm_transport *(*open)(uint64_t port_guid, enum ibpm_mad_class class,
				       struct ibpm_error *error);
	enum ibpm_mad_class class;
};

/* Opens the first port now, and the others as they are needed. */
struct ibpm_transport *ibpm_rails_open(const struct ibpm_rail_source *source, uint64_t first_guid,
				       struct ibpm_error *error);

#endif
