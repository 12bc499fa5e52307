/* SPDX-License-Identifier: BSD-2-Clause */
/* The adapter's newest topology and the files that name its nodes and ports, and whether the store
 * has them yet. */
#ifndef IBPM_MANAGER_TOPOLOGY_FEED_H
#define IBPM_MANAGER_TOPOLOGY_FEED_H

#include <sys/stat.h>

#include "common/config/switch_models.h"
#include "perfmgr/manager/collector.h"
#include "perfmgr/manager/speed_check.h"

struct ibpm_topology_feed {
	struct ibpm_topology *topology;
	uint64_t generation; /* of the topology that the store has */
	bool changed;
	struct ibpm_speed_check speeds;
	struct ibpm_name_map *names;
	struct stat names_file;
	struct ibpm_error names_fault;
	struct ibpm_switch_models *models;
	struct stat models_file;
	struct ibpm_error models_fault;
};

/* The feed owns the topology from now on. A loss is taken out of the one before. */
void ibpm_topology_feed_set_topology(struct ibpm_topology_feed *feed,
				     struct ibpm_topology *topology);

/* Reads those files if they have changed, and passes any change on. */
int ibpm_topology_feed_update(struct ibpm_topology_feed *feed, struct ibpm_collector *collector,
			      const json_t *options, struct ibpm_error *error);

void ibpm_topology_feed_release(struct ibpm_topology_feed *feed);

#endif
