/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>

#include "common/util/files.h"
#include "perfmgr/manager/topology_feed.h"

void ibpm_view_set_topology(struct ibpm_view *view, struct ibpm_topology *topology)
{
	ibpm_topology_sort(topology);
	ibpm_topology_destroy(view->topology);
	view->topology = topology;
	view->changed = true;
}

/* A map that cannot be read leaves the last one in use. */
static void follow_name_map(struct ibpm_view *view, const char *path, struct ibpm_log *log)
{
	struct ibpm_name_map *names = NULL;
	struct ibpm_error error;

	if (!ibpm_file_changed(path, &view->names_file))
		return;
	if (path)
		names = ibpm_name_map_read(path, log, &error);
	if (path && !names) {
		ibpm_fail(&error, "node name map: %s", error.text);
		ibpm_log_fault(log, &view->names_fault, error.text);
		return;
	}
	ibpm_log_fault(log, &view->names_fault, NULL);
	ibpm_name_map_destroy(view->names);
	view->names = names;
	view->changed = true;
}

int ibpm_view_update(struct ibpm_view *view, struct ibpm_collector *collector,
		     const json_t *options, struct ibpm_error *error)
{
	const char *fabric = ibpm_option(options, "fabric");
	char prefix[32];

	follow_name_map(view, ibpm_option(options, "node_name_map"), collector->log);
	if (!view->changed || !view->topology)
		return 0;
	if (ibpm_collector_set_topology(collector, view->topology, view->names, error) < 0)
		return -1;
	snprintf(prefix, sizeof(prefix), IBPM_GUID, view->topology->subnet_prefix);
	ibpm_collector_set_fabric(collector, fabric ? fabric : prefix);
	view->generation = view->topology->generation;
	view->changed = false;
	return 0;
}

void ibpm_view_release(struct ibpm_view *view)
{
	ibpm_topology_destroy(view->topology);
	ibpm_name_map_destroy(view->names);
}
