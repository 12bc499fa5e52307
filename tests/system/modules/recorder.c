/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An OpenSM event plugin that lists the counter reports it gets in the file RECORDER_FILE:
 *
 *	GUID PORT COUNTER DIFFERENCE
 *
 * RECORDER_DELAY_US makes each report slow, or if negative endless. It aborts if it is unloaded
 *during one.
 */
#include <opensm/osm_config.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <opensm/osm_event_plugin.h>
#include <opensm/osm_version.h>

static FILE *file;
static long delay_us;
static atomic_int callers;

static void *create(struct osm_opensm *osm)
{
	const char *path = getenv("RECORDER_FILE"), *delay = getenv("RECORDER_DELAY_US");

	(void)osm;
	delay_us = delay ? strtol(delay, NULL, 10) : 0;
	file = path ? fopen(path, "we") : NULL;
	return file;
}

static void destroy(void *context)
{
	if (atomic_load(&callers))
		abort();
	fclose(context);
}

static void record(const osm_epi_port_id_t *port, const char *counter, uint64_t difference)
{
	atomic_fetch_add(&callers, 1);
	fprintf(file, "0x%016" PRIx64 " %u %s %" PRIu64 "\n", port->node_guid, port->port_num,
		counter, difference);
	fflush(file);
	while (delay_us < 0)
		usleep(1000);
	if (delay_us)
		usleep((useconds_t)delay_us);
	atomic_fetch_sub(&callers, 1);
}

static void report(void *context, osm_epi_event_id_t id, void *data)
{
	const osm_epi_pe_event_t *errors = data;
	const osm_epi_dc_event_t *traffic = data;

	(void)context;
	if (id == OSM_EVENT_ID_PORT_ERRORS)
		record(&errors->port_id, "symbol_err_cnt", errors->symbol_err_cnt);
	else if (id == OSM_EVENT_ID_PORT_DATA_COUNTERS)
		record(&traffic->port_id, "xmit_data", traffic->xmit_data);
}

osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
