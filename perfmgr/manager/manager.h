/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The core's interface to an adapter, which joins it to OpenSM or ibpmd. Only an adapter knows a
 * subnet manager's types.
 */
#ifndef IBPM_MANAGER_MANAGER_H
#define IBPM_MANAGER_MANAGER_H

#include "perfmgr/events/hub.h"
#include "perfmgr/sweep/sweeper.h"

#define IBPM_MAX_ADAPTER_CONSUMERS 16

struct ibpm_manager;

/* The settings that an adapter may change, for example from OpenSM's console. */
struct ibpm_controls {
	bool paused;
	int64_t interval_ns;
};

/*
 * These run on the sweeper's thread, except `log` (any thread) and the first `read_options` (in
 * ibpm_manager_create). None may block for long.
 */
struct ibpm_adapter_ops {
	const char *name;
	void (*log)(void *context, enum ibpm_severity severity, const char *text);
	/* The strings in `source` still belong to the adapter. `again` is true for a reload. */
	int (*read_options)(void *context, bool again, struct ibpm_option_source *source,
			    struct ibpm_error *error);
	/* Why no MAD may be sent now, or NULL. Only called once the options are good. */
	const char *(*idle_reason)(void *context);
	struct ibpm_transport *(*open_transport)(void *context, struct ibpm_error *error);
	/* Optional: adds channels of its own, each time that the transport has been opened. */
	int (*add_channels)(void *context, struct ibpm_engine *engine, struct ibpm_error *error);
	/* `generation` is that of the topology in use. */
	enum ibpm_lid_owner (*check_lid)(void *context, uint64_t generation, uint64_t port_guid,
					 uint16_t lid);
	/* Optional: brings the nodes' descriptions up to date if due. True if any changed. */
	bool (*refresh_names)(void *context, struct ibpm_topology *topology);
	/* Optional: called several times a second, whether sweeping or not. */
	void (*tick)(void *context, struct ibpm_controls *controls);
	/* Lists the adapter's consumers, up to IBPM_MAX_ADAPTER_CONSUMERS. Returns how many. */
	size_t (*list_consumers)(void *context, const json_t *options,
				 struct ibpm_consumer_spec *specs);
};

/* Reads the options, and starts nothing. */
struct ibpm_manager *ibpm_manager_create(const struct ibpm_adapter_ops *ops, void *context,
					 const char *plugin_dir);
/* Call before the start. False if the options are bad: the manager will only wait for a reload. */
bool ibpm_manager_has_options(const struct ibpm_manager *manager);
int ibpm_manager_start(struct ibpm_manager *manager);

/* Takes under 5 s. False if a thread has not stopped; the adapter must then free nothing. */
bool ibpm_manager_destroy(struct ibpm_manager *manager);

/* Any thread may call these, and none waits. */
void ibpm_manager_post(struct ibpm_manager *manager, const struct ibpm_event *event);
/* Replaces the state table of that name. Fails without memory. */
int ibpm_manager_publish_table(struct ibpm_manager *manager, const struct ibpm_table_rows *rows);
/* The manager frees the topology. It compares each with the one before, for link events. */
void ibpm_manager_offer_topology(struct ibpm_manager *manager, struct ibpm_topology *topology);
void ibpm_manager_reload(struct ibpm_manager *manager);
/* Reports that another subnet manager is, or has been, master. */
void ibpm_manager_lost_fabric(struct ibpm_manager *manager);

#endif
