/* SPDX-License-Identifier: BSD-2-Clause */
/* Publishes OpenSM's forwarding tables when they have changed. */
#ifndef IBPM_HOSTS_OPENSM_ROUTES_H
#define IBPM_HOSTS_OPENSM_ROUTES_H

#include <stdatomic.h>

#include "perfmgr/hosts/opensm/osm.h"
#include "perfmgr/manager/manager.h"

struct ibpm_opensm_routes {
	atomic_bool is_wanted;
	atomic_bool has_changed; /* OpenSM has written to a switch since the last copy */
	atomic_bool is_published;
};

/* Only on the SM's thread, when it has finished routing: no other frees or moves the tables. */
int ibpm_opensm_routes_take(struct ibpm_opensm_routes *routes, osm_opensm_t *osm,
			    struct ibpm_manager *manager, struct ibpm_error *error);
/* Says that the routes are not known, unless that has been said. Any thread may call this. */
void ibpm_opensm_routes_withdraw(struct ibpm_opensm_routes *routes, struct ibpm_manager *manager);

#endif
