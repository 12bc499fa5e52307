/* SPDX-License-Identifier: BSD-2-Clause */
/* What the core asks of an adapter, which joins it to OpenSM or ibpmd and alone knows their types.
 */
#ifndef IBPM_MANAGER_ADAPTER_H
#define IBPM_MANAGER_ADAPTER_H

#include "perfmgr/events/spec.h"
#include "perfmgr/sweep/sweeper.h"

#define IBPM_MAX_ADAPTER_CONSUMERS 16

/* The settings that an adapter may change, for example from OpenSM's console. */
struct ibpm_controls {
	bool paused;
	int64_t interval_ns;
	bool is_reading; /* only for its information: ports are being read */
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
	ibpm_open_transport *open_transport;
	/* Optional: for one that sends SMPs itself. Called whenever the transport is opened. */
	int (*use_smps)(void *context, struct ibpm_smps *smps, struct ibpm_error *error);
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

#endif
