/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/relay.h"

#include "common/util/text.h"
#include "perfmgr/hosts/opensm/fields.h"

struct change {
	const uint64_t *before;
	const uint64_t *after;
	uint64_t comparable;
};

static uint64_t rise(const struct change *change, unsigned id)
{
	if (!(change->comparable & IBPM_BIT(id)))
		return 0;
	return (change->after[id] - change->before[id]) / ibpm_counter(id)->scale;
}

static bool has_risen(const struct change *change)
{
	IBPM_FOR_EACH_BIT(id, change->comparable)
		if (rise(change, id))
			return true;
	return false;
}

static void relay_port(const struct ibpm_relay *relay, const struct ibpm_snapshot *snapshot,
		       const struct ibpm_port *port, const struct ibpm_port *was)
{
	const struct change change = { ibpm_port_totals(relay->before, was),
				       ibpm_port_totals(snapshot, port),
				       ibpm_port_comparable(was, port) };
	const osm_epi_plugin_t *plugin = relay->plugin;
	osm_epi_pe_event_t errors = {
		.port_id = { .node_guid = port->guid, .port_num = port->number },
		.time_diff_s = (time_t)(ibpm_port_seconds(was, port) + 0.5),
	};
	osm_epi_dc_event_t data = { .time_diff_s = errors.time_diff_s };

	if (!change.comparable || (port->mono_ns == was->mono_ns && !has_risen(&change)))
		return;
	ibpm_text_clean(errors.port_id.node_name, sizeof(errors.port_id.node_name),
			ibpm_port_name(snapshot, port), IBPM_NAME_SIZE);
	data.port_id = errors.port_id;
#define SET_ERROR(id, field) errors.field = rise(&change, id);
#define SET_DATA(id, field) data.field = rise(&change, id);
	IBPM_OSM_ERROR_FIELDS(SET_ERROR)
	IBPM_OSM_DATA_FIELDS(SET_DATA)
	plugin->impl->report(plugin->plugin_data, OSM_EVENT_ID_PORT_ERRORS, &errors);
	if (!osm_exit_flag)
		plugin->impl->report(plugin->plugin_data, OSM_EVENT_ID_PORT_DATA_COUNTERS, &data);
}

static void relay_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_relay *relay = context;

	relay->inside = true;
	for (uint32_t i = 0; i < snapshot->port_count && !osm_exit_flag; i++) {
		const struct ibpm_port *was = ibpm_snapshot_match(snapshot, i, relay->before);

		if (was)
			relay_port(relay, snapshot, ibpm_snapshot_port(snapshot, i), was);
	}
	relay->inside = false;
	relay->before = snapshot;
}

static void relay_close(void *context)
{
	((struct ibpm_relay *)context)->before = NULL;
}

const struct ibpm_plugin ibpm_relay_feed = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.snapshot = relay_snapshot,
	.close = relay_close,
};
