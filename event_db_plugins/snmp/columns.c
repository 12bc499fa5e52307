/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/label.h>

#include "columns.h"

#define NS_PER_MS 1000000
#define NS_PER_US 1000
#define BYTES_PER_MEGABIT 125000

static const struct ibpm_node *node_of(const struct cell *cell)
{
	return ibpm_snapshot_node(cell->snapshot, cell->record);
}

static const struct ibpm_port *port_of(const struct cell *cell)
{
	return ibpm_snapshot_port(cell->snapshot, cell->record);
}

static const char *peer_name_of(const struct cell *cell)
{
	const struct ibpm_port *peer = ibpm_port_peer(cell->snapshot, port_of(cell));

	return peer ? ibpm_port_name(cell->snapshot, peer) : "";
}

static uint64_t age_of(const struct ibpm_snapshot *snapshot)
{
	int64_t age_ns = monotonic_ns() - snapshot->mono_ns;

	return age_ns > 0 ? age_ns / NS_PER_SECOND : 0;
}

#define READER(name, setter, ...)                                            \
	static void name(const struct cell *cell, netsnmp_variable_list *to) \
	{                                                                    \
		setter(to, __VA_ARGS__);                                     \
	}

READER(fabric, set_text, cell->snapshot->fabric)
READER(epoch, set_identifier, cell->snapshot->epoch)
READER(interval, set_gauge, cell->snapshot->interval_ns / NS_PER_MS)
READER(sweeps, set_counter64, cell->snapshot->sweep)
READER(overruns, set_counter32, cell->snapshot->overruns)
READER(sweep_time, set_date, cell->snapshot->time_ns)
READER(sweep_age, set_gauge, age_of(cell->snapshot))
READER(sweep_duration, set_gauge, cell->snapshot->duration_ns / NS_PER_US)
READER(sweep_mads, set_gauge, cell->snapshot->mads)
READER(nodes, set_gauge, cell->snapshot->node_count)
READER(ports, set_gauge, cell->snapshot->port_count)
READER(ports_linked, set_gauge, cell->snapshot->ports_linked)
READER(ports_missed, set_gauge, cell->snapshot->ports_missed)
READER(sent, set_counter32, cell->outbox->sent)
READER(dropped, set_counter32, cell->outbox->dropped)

READER(node_name, set_text, node_of(cell)->name)
READER(node_type, set_enumeration, node_of(cell)->type, IBPM_NODE_AGGREGATION)
READER(node_present, set_truth, node_of(cell)->present)
READER(node_ports, set_gauge, node_of(cell)->last_port)
READER(node_vendor, set_gauge, node_of(cell)->vendor_id)
READER(node_device, set_gauge, node_of(cell)->device_id)

READER(port_name, set_text, ibpm_port_name(cell->snapshot, port_of(cell)))
READER(port_guid, set_identifier, port_of(cell)->port_guid)
READER(port_lid, set_gauge, port_of(cell)->lid)
READER(port_state, set_enumeration, port_of(cell)->link.state, IBPM_PORT_ACTIVE)
READER(port_width, set_gauge, port_of(cell)->link.width)
READER(port_speed, set_enumeration, port_of(cell)->link.speed, IBPM_SPEED_XDR)
READER(port_rate, set_gauge, port_of(cell)->link.bytes_per_s / BYTES_PER_MEGABIT)
READER(peer_guid, set_identifier, port_of(cell)->peer_guid)
READER(peer_port, set_gauge, port_of(cell)->peer_number)
READER(peer_name, set_text, peer_name_of(cell))
READER(port_stale, set_truth, port_of(cell)->stale)
READER(port_time, set_date, port_of(cell)->time_ns)
READER(port_epoch, set_identifier, port_of(cell)->epoch)
READER(port_lower_bounds, set_counter_set, port_of(cell)->lower_bound)
READER(port_label, set_text,
       ibpm_port_label(ibpm_snapshot_node(cell->snapshot, port_of(cell)->node),
		       port_of(cell)->number)
	       .text)

#define ROW (cell->incident.row)
READER(incident_kind, set_enumeration, ROW.kind, IBPM_INCIDENT_KIND_COUNT - 1)
READER(incident_severity, set_integer, ROW.severity + 1)
READER(incident_state, set_enumeration, ROW.state, IBPM_INCIDENT_CLOSED)
READER(incident_opened, set_date, ROW.opened_ns)
READER(incident_guid, set_identifier, ROW.guid)
READER(incident_port, set_gauge, ROW.port)
READER(incident_name, set_text, cell->incident.node_name)
READER(incident_peer_name, set_text, cell->incident.peer_name)
READER(incident_links, set_gauge, ROW.links)
READER(incident_host_count, set_gauge, ROW.host_count)
READER(incident_hosts, set_text,
       strlen(cell->incident.hosts) < IBPM_MESSAGE_SIZE ? cell->incident.hosts : "")
READER(incident_message, set_text, cell->incident.message)
READER(incident_note, set_text, cell->incident.note)
READER(incident_muted, set_truth, ROW.flags &IBPM_INCIDENT_MUTED)

READER(total, set_counter64,
       ibpm_port_totals(cell->snapshot, port_of(cell))[cell->column->rows - ROWS_COUNTER])

#define COUNTER_COLUMN(id, ...) { ARC_COUNTERS, IBPM_##id + 1, ROWS_COUNTER + IBPM_##id, total },

/* These numbers are published: never change or reuse one. */
/* clang-format off */
const struct column columns[] = {
	{ ARC_MANAGER, 1, ROWS_MANAGER, fabric },
	{ ARC_MANAGER, 2, ROWS_MANAGER, epoch },
	{ ARC_MANAGER, 3, ROWS_MANAGER, interval },
	{ ARC_MANAGER, 4, ROWS_MANAGER, sweeps },
	{ ARC_MANAGER, 5, ROWS_MANAGER, overruns },
	{ ARC_MANAGER, 6, ROWS_SWEPT, sweep_time },
	{ ARC_MANAGER, 7, ROWS_SWEPT, sweep_age },
	{ ARC_MANAGER, 8, ROWS_SWEPT, sweep_duration },
	{ ARC_MANAGER, 9, ROWS_SWEPT, sweep_mads },
	{ ARC_MANAGER, 10, ROWS_MANAGER, nodes },
	{ ARC_MANAGER, 11, ROWS_MANAGER, ports },
	{ ARC_MANAGER, 12, ROWS_SWEPT, ports_linked },
	{ ARC_MANAGER, 13, ROWS_SWEPT, ports_missed },
	{ ARC_MANAGER, 14, ROWS_MANAGER, sent },
	{ ARC_MANAGER, 15, ROWS_MANAGER, dropped },

	{ ARC_NODES, 2, ROWS_NODES, node_name },
	{ ARC_NODES, 3, ROWS_NODES, node_type },
	{ ARC_NODES, 4, ROWS_NODES, node_present },
	{ ARC_NODES, 5, ROWS_NODES, node_ports },
	{ ARC_NODES, 6, ROWS_NODES, node_vendor },
	{ ARC_NODES, 7, ROWS_NODES, node_device },

	{ ARC_PORTS, 2, ROWS_PORTS, port_name },
	{ ARC_PORTS, 3, ROWS_PORTS, port_guid },
	{ ARC_PORTS, 4, ROWS_PORTS, port_lid },
	{ ARC_PORTS, 5, ROWS_PORTS, port_state },
	{ ARC_PORTS, 6, ROWS_PORTS, port_width },
	{ ARC_PORTS, 7, ROWS_PORTS, port_speed },
	{ ARC_PORTS, 8, ROWS_PORTS, port_rate },
	{ ARC_PORTS, 9, ROWS_CABLED_PORTS, peer_guid },
	{ ARC_PORTS, 10, ROWS_CABLED_PORTS, peer_port },
	{ ARC_PORTS, 11, ROWS_CABLED_PORTS, peer_name },
	{ ARC_PORTS, 12, ROWS_PORTS, port_stale },
	{ ARC_PORTS, 13, ROWS_READ_PORTS, port_time },
	{ ARC_PORTS, 14, ROWS_READ_PORTS, port_epoch },
	{ ARC_PORTS, 15, ROWS_READ_PORTS, port_lower_bounds },
	{ ARC_PORTS, 16, ROWS_PORTS, port_label },

	IBPM_COUNTER_TABLE(COUNTER_COLUMN)

	{ ARC_LINKS, 1, ROWS_LINKS, port_name },
	{ ARC_LINKS, 2, ROWS_LINKS, peer_guid },
	{ ARC_LINKS, 3, ROWS_LINKS, peer_port },
	{ ARC_LINKS, 4, ROWS_LINKS, peer_name },
	{ ARC_LINKS, 5, ROWS_LINKS, port_state },
	{ ARC_LINKS, 6, ROWS_LINKS, port_width },
	{ ARC_LINKS, 7, ROWS_LINKS, port_speed },
	{ ARC_LINKS, 8, ROWS_LINKS, port_rate },

	{ ARC_INCIDENTS, 2, 0, incident_kind },
	{ ARC_INCIDENTS, 3, 0, incident_severity },
	{ ARC_INCIDENTS, 4, 0, incident_state },
	{ ARC_INCIDENTS, 5, 0, incident_opened },
	{ ARC_INCIDENTS, 6, 0, incident_guid },
	{ ARC_INCIDENTS, 7, 0, incident_port },
	{ ARC_INCIDENTS, 8, 0, incident_name },
	{ ARC_INCIDENTS, 9, 0, incident_peer_name },
	{ ARC_INCIDENTS, 10, 0, incident_links },
	{ ARC_INCIDENTS, 11, 0, incident_host_count },
	{ ARC_INCIDENTS, 12, 0, incident_hosts },
	{ ARC_INCIDENTS, 13, 0, incident_message },
	{ ARC_INCIDENTS, 14, 0, incident_note },
	{ ARC_INCIDENTS, 15, 0, incident_muted },
	{ 0 },
};
/* clang-format on */
