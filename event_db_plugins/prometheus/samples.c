/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/cable.h>
#include <ibpm/label.h>

#include "samples.h"

#define SAMPLE(name)                                                            \
	void name(struct text *text, const struct family *family,               \
		  __attribute__((unused)) const struct ibpm_snapshot *snapshot, \
		  const struct row *row)

/* The signalling rate of one lane. */
static const uint64_t lane_bits_per_s[] = {
	[IBPM_SPEED_SDR] = 2500000000,	 [IBPM_SPEED_DDR] = 5000000000,
	[IBPM_SPEED_QDR] = 10000000000,	 [IBPM_SPEED_FDR10] = 10312500000,
	[IBPM_SPEED_FDR] = 14062500000,	 [IBPM_SPEED_EDR] = 25781250000,
	[IBPM_SPEED_HDR] = 53125000000,	 [IBPM_SPEED_NDR] = 106250000000,
	[IBPM_SPEED_XDR] = 212500000000,
};

static void begin(struct text *text, const struct family *family)
{
	ibpm_put_bytes(text, family->name, family->name_length);
	ibpm_put(text, "{");
}

static void begin_port(struct text *text, const struct family *family, const struct row *row)
{
	begin(text, family);
	ibpm_put_bytes(text, row->labels, row->address_length);
}

static void begin_named_port(struct text *text, const struct family *family, const struct row *row)
{
	begin(text, family);
	ibpm_put_bytes(text, row->labels, row->labels_length);
}

static void begin_node(struct text *text, const struct family *family, const struct row *row)
{
	begin(text, family);
	ibpm_put_guid_label(text, "guid", row->port->port_guid);
	ibpm_put_label(text, ibpm_node_type_name(row->type), row->node->name);
}

static void put_timed_value(struct text *text, const struct row *row, uint64_t value)
{
	ibpm_put(text, "} ");
	ibpm_put_number(text, value);
	ibpm_put_bytes(text, row->suffix, row->suffix_length);
}

SAMPLE(ibpm_sample_total)
{
	if (!row->has_totals || !(row->port->valid & IBPM_BIT(family->counter)))
		return;
	begin_named_port(text, family, row);
	put_timed_value(text, row, ibpm_port_totals(snapshot, row->port)[family->counter]);
}

/*
 * The epoch has the same timestamp as the totals, so a query range in which the totals jump also
 * sees the epoch change.
 */
SAMPLE(ibpm_sample_epoch)
{
	if (!row->has_totals)
		return;
	begin_port(text, family, row);
	put_timed_value(text, row, row->port->epoch);
}

SAMPLE(ibpm_sample_lower_bounds)
{
	uint64_t stuck = row->has_totals ? row->port->lower_bound & row->port->valid : 0;

	for (unsigned id = 0; stuck && id < IBPM_COUNTER_COUNT; id++) {
		if (!(stuck & IBPM_BIT(id)))
			continue;
		begin_port(text, family, row);
		ibpm_put_label(text, "counter", ibpm_counter(id)->name);
		ibpm_put_value(text, 1);
	}
}

SAMPLE(ibpm_sample_stale)
{
	begin_port(text, family, row);
	ibpm_put_value(text, ibpm_is_linked(row->port) && !ibpm_was_read(snapshot, row->port));
}

SAMPLE(ibpm_sample_node_info)
{
	if (!row->first_of_guid)
		return;
	begin_node(text, family, row);
	ibpm_put_number_label(text, "lid", row->port->lid);
	ibpm_put_value(text, 1);
}

SAMPLE(ibpm_sample_node_up)
{
	bool answered;

	if (!row->first_of_guid)
		return;
	answered = ibpm_was_read(snapshot, row->port);
	for (unsigned i = 0; row->type == IBPM_NODE_SWITCH && i < row->node->port_count; i++)
		answered |= ibpm_was_read(snapshot,
					  ibpm_snapshot_port(snapshot, row->node->first_port + i));
	begin_node(text, family, row);
	ibpm_put_value(text, answered);
}

/* The abbreviations that ibnetdiscover uses. */
static const char *uplink_type(unsigned type)
{
	return type == IBPM_NODE_SWITCH ? "SW" : type == IBPM_NODE_ROUTER ? "RT" : "CA";
}

SAMPLE(ibpm_sample_uplink)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, row->port);
	const struct ibpm_node *node;

	if (!peer)
		return;
	node = ibpm_snapshot_node(snapshot, peer->node);
	begin_named_port(text, family, row);
	ibpm_put_label(text, "uplink", node->name);
	ibpm_put_guid_label(text, "uplink_guid", peer->port_guid);
	ibpm_put_label(text, "uplink_type", uplink_type(node->type));
	ibpm_put_number_label(text, "uplink_port", peer->number);
	ibpm_put_number_label(text, "uplink_lid", peer->lid);
	ibpm_put_value(text, 1);
}

static void put_panel_label(struct text *text, const char *key,
			    const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	struct ibpm_label label =
		ibpm_port_label(ibpm_snapshot_node(snapshot, port->node), port->number);

	if (*label.text)
		ibpm_put_label(text, key, label.text);
}

SAMPLE(ibpm_sample_port_info)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, row->port);

	begin_port(text, family, row);
	ibpm_put_guid_label(text, "node_guid", row->node->guid);
	ibpm_put_label(text, "node_type", ibpm_node_type_name(row->type));
	ibpm_put_label(text, "node_name", row->node->name);
	if (peer) {
		ibpm_put_label(text, "peer_name", ibpm_port_name(snapshot, peer));
		ibpm_put_number_label(text, "peer_port", peer->number);
		put_panel_label(text, "peer_label", snapshot, peer);
	}
	put_panel_label(text, "label", snapshot, row->port);
	ibpm_put_value(text, 1);
}

SAMPLE(ibpm_sample_host_info)
{
	char name[IBPM_NAME_SIZE];

	if (!row->first_of_guid)
		return;
	begin(text, family);
	ibpm_put_guid_label(text, "guid", row->port->port_guid);
	ibpm_group_host(row->named, name);
	ibpm_put_label(text, "host", name);
	ibpm_put_label(text, "node_type", ibpm_node_type_name(row->type));
	ibpm_rail_of(row->named, name);
	if (*name)
		ibpm_put_label(text, "rail", name);
	ibpm_put_value(text, 1);
}

SAMPLE(ibpm_sample_state)
{
	begin_named_port(text, family, row);
	ibpm_put_value(text, row->port->link.state == IBPM_PORT_ACTIVE);
}

static void put_rate(struct text *text, const struct family *family, const struct row *row,
		     uint64_t bytes_per_s)
{
	if (!bytes_per_s || !ibpm_is_linked(row->port))
		return;
	begin(text, family);
	ibpm_put_guid_label(text, "guid", row->port->port_guid);
	if (row->type == IBPM_NODE_SWITCH)
		ibpm_put_number_label(text, "port", row->port->number);
	ibpm_put_value(text, bytes_per_s);
}

SAMPLE(ibpm_sample_rate)
{
	put_rate(text, family, row, row->port->link.bytes_per_s);
}

SAMPLE(ibpm_sample_raw_rate)
{
	const struct ibpm_link *link = &row->port->link;

	if (link->speed < COUNT(lane_bits_per_s))
		put_rate(text, family, row, lane_bits_per_s[link->speed] * link->width / 8);
}

SAMPLE(ibpm_sample_degraded)
{
	struct ibpm_rate best = ibpm_cable_best_rate(snapshot, row->port);
	const struct ibpm_link *link = &row->port->link;

	if (!link->width || !link->speed || (!best.width && !best.speed))
		return;
	begin_port(text, family, row);
	ibpm_put_value(text, link->width < best.width || link->speed < best.speed);
}

/* An old reading is left out, so that it does not pass for the present state. */
static bool read_fresh(const struct ibpm_snapshot *snapshot, const struct row *row,
		       struct ibpm_diagnostics_row *reading)
{
	return ibpm_diagnostics_read(row->diagnostics, row->diagnostics_index, reading) &&
	       ibpm_diagnostics_are_fresh(reading, snapshot->time_ns);
}

SAMPLE(ibpm_sample_measurement)
{
	struct ibpm_diagnostics_row reading;
	double value;

	if (!read_fresh(snapshot, row, &reading))
		return;
	memcpy(&value, (const char *)&reading + family->offset, sizeof(value));
	if (!isfinite(value))
		return;
	begin_port(text, family, row);
	ibpm_put_real_value(text, value);
}

SAMPLE(ibpm_sample_module_info)
{
	struct ibpm_diagnostics_row reading;
	const struct ibpm_module *module = &reading.module;

	if (!read_fresh(snapshot, row, &reading) || !reading.module_ns)
		return;
	begin_port(text, family, row);
	if (ibpm_module_kind_name(module->kind))
		ibpm_put_label(text, "kind", ibpm_module_kind_name(module->kind));
	ibpm_put_label(text, "vendor", module->vendor);
	ibpm_put_label(text, "part_number", module->part_number);
	ibpm_put_label(text, "serial_number", module->serial_number);
	ibpm_put_value(text, 1);
}

SAMPLE(ibpm_sample_last_drop)
{
	struct ibpm_diagnostics_row reading;

	if (!read_fresh(snapshot, row, &reading) || !reading.has_drop)
		return;
	begin_port(text, family, row);
	ibpm_put_label(text, "reason", ibpm_drop_reason_name(reading.drop_reason));
	ibpm_put_value(text, reading.drop_reason);
}

SAMPLE(ibpm_sample_diagnostics_status)
{
	struct ibpm_diagnostics_row reading;

	if (!ibpm_diagnostics_read(row->diagnostics, row->diagnostics_index, &reading))
		return;
	begin_port(text, family, row);
	ibpm_put_label(text, "status", ibpm_diagnostics_status_name(reading.status));
	ibpm_put_value(text, 1);
}

SAMPLE(ibpm_sample_diagnostics_time)
{
	struct ibpm_diagnostics_row reading;

	if (!ibpm_diagnostics_read(row->diagnostics, row->diagnostics_index, &reading) ||
	    reading.time_ns <= 0)
		return;
	begin_port(text, family, row);
	ibpm_put_value(text, (uint64_t)reading.time_ns / 1000000000);
}
