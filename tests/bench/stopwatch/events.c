/* SPDX-License-Identifier: BSD-2-Clause */
/* An OpenSM event plugin that notes when counters are reported, and when the subnet is swept. */
#include <opensm/osm_config.h>

#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>

#include "record.h"

static void *create(osm_opensm_t *osm)
{
	struct record *record = map_record(getenv("STOPWATCH_FILE"));

	if (record)
		record->lock = (uintptr_t)&osm->lock.lock;
	return record;
}

static void destroy(void *record)
{
	munmap(record, sizeof(struct record));
}

static void report(void *context, osm_epi_event_id_t id, __attribute__((unused)) void *data)
{
	struct record *record = context;

	if (id == OSM_EVENT_ID_PORT_ERRORS || id == OSM_EVENT_ID_PORT_DATA_COUNTERS) {
		record->last_event_ns = now_ns();
		record->events++;
	} else if (id == OSM_EVENT_ID_HEAVY_SWEEP_START) {
		record->in_heavy_sweep = 1;
		if (!record->heavy_sweep_ns)
			record->heavy_sweep_ns = now_ns();
	} else if (id == OSM_EVENT_ID_SUBNET_UP) {
		record->in_heavy_sweep = 0;
		if (!record->subnet_up_ns)
			record->subnet_up_ns = now_ns();
	}
}

osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
