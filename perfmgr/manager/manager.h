/* SPDX-License-Identifier: BSD-2-Clause */
/* What an adapter may ask of the core. */
#ifndef IBPM_MANAGER_MANAGER_H
#define IBPM_MANAGER_MANAGER_H

#include "perfmgr/events/hub.h"
#include "perfmgr/manager/adapter.h"
#include "perfmgr/manager/traps.h"

struct ibpm_manager;

/* Reads the options, and starts nothing. */
struct ibpm_manager *ibpm_manager_create(const struct ibpm_adapter_ops *ops, void *context,
					 const char *plugin_dir);
/* Call before the start. NULL if the options are bad: the manager will only wait for a reload. */
const json_t *ibpm_manager_options(const struct ibpm_manager *manager);
int ibpm_manager_start(struct ibpm_manager *manager);

/* Takes under 5 s. False if a thread has not stopped; the adapter must then free nothing. */
bool ibpm_manager_destroy(struct ibpm_manager *manager);

/* Any thread may call these, and none waits. */
void ibpm_manager_post(struct ibpm_manager *manager, const struct ibpm_event *event);
void ibpm_manager_post_trap(struct ibpm_manager *manager, const struct ibpm_trap *trap);
/* Replaces the state table of that name. Fails without memory. */
int ibpm_manager_publish_table(struct ibpm_manager *manager, const struct ibpm_table_rows *rows);
/* Says that the routes are not known. */
int ibpm_manager_withdraw_routes(struct ibpm_manager *manager);
/* Says which port the master subnet manager runs on. */
void ibpm_manager_set_master(struct ibpm_manager *manager, uint64_t port_guid);
/* The manager frees the topology. It compares each with the one before, for link events. */
void ibpm_manager_offer_topology(struct ibpm_manager *manager, struct ibpm_topology *topology);
void ibpm_manager_reload(struct ibpm_manager *manager);
/* Reports that another subnet manager is, or has been, master. */
void ibpm_manager_lost_fabric(struct ibpm_manager *manager);

#endif
