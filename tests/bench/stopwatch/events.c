/* SPDX-License-Identifier: BSD-2-Clause */
/* An OpenSM event plugin that times counter reports and heavy sweeps, and weighs the heap. */
#include <opensm/osm_config.h>

#include <errno.h>
#include <malloc.h>

#include <opensm/osm_opensm.h>
#include <opensm/osm_version.h>

#include "record.h"

static osm_opensm_t *opensm;
static pthread_t heap_counter;

static void *count_heap(void *context)
{
	struct record *record = context;

	while (usleep(100000) == 0 || errno == EINTR) {
		if (!record->heap) {
			struct mallinfo2 heap = mallinfo2();

			record->heap = (int64_t)(heap.uordblks + heap.hblkhd);
		}
	}
	return NULL;
}

static void *create(osm_opensm_t *osm)
{
	struct record *record = map_record(getenv("STOPWATCH_FILE"));

	if (!record || pthread_create(&heap_counter, NULL, count_heap, record))
		return NULL;
	opensm = osm;
	record->lock = (uintptr_t)&osm->lock.lock;
	return record;
}

static void destroy(void *record)
{
	pthread_cancel(heap_counter);
	pthread_join(heap_counter, NULL);
	munmap(record, sizeof(struct record));
}

static void note_lids(struct record *record)
{
	cl_qmap_t *ports = &opensm->subn.port_guid_tbl;

	record->silent_ports = 0;
	for (cl_map_item_t *item = cl_qmap_head(ports); item != cl_qmap_end(ports);
	     item = cl_qmap_next(item)) {
		const osm_port_t *port = (const osm_port_t *)item;
		unsigned lid = cl_ntoh16(osm_port_get_base_lid(port));

		record->switch_ports[lid] =
			port->p_node->sw ? port->p_node->node_info.num_ports : 0;
		record->silent_ports += is_silent(record, lid);
	}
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
	} else if (id == OSM_EVENT_ID_HEAVY_SWEEP_DONE) {
		if (!record->discovered_ns)
			record->discovered_ns = now_ns();
	} else if (id == OSM_EVENT_ID_UCAST_ROUTING_DONE) {
		note_lids(record);
	} else if (id == OSM_EVENT_ID_SUBNET_UP) {
		record->in_heavy_sweep = 0;
		if (!record->subnet_up_ns)
			record->subnet_up_ns = now_ns();
	}
}

osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
