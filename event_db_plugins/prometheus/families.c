/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>

#include "families.h"

/* The names that infiniband_exporter uses. A counter that is not listed keeps its ibpm name. */
static const char *const exporter_names[IBPM_COUNTER_COUNT] = {
	[IBPM_XMIT_BYTES] = "transmit_data_bytes",
	[IBPM_RCV_BYTES] = "receive_data_bytes",
	[IBPM_XMIT_PACKETS] = "transmit_packets",
	[IBPM_RCV_PACKETS] = "receive_packets",
	[IBPM_UNICAST_XMIT_PACKETS] = "unicast_transmit_packets",
	[IBPM_UNICAST_RCV_PACKETS] = "unicast_receive_packets",
	[IBPM_MULTICAST_XMIT_PACKETS] = "multicast_transmit_packets",
	[IBPM_MULTICAST_RCV_PACKETS] = "multicast_receive_packets",
	[IBPM_XMIT_WAIT] = "transmit_wait",
	[IBPM_SYMBOL_ERRORS] = "symbol_error",
	[IBPM_LINK_RECOVERIES] = "link_error_recovery",
	[IBPM_RCV_ERRORS] = "receive_errors",
	[IBPM_RCV_REMOTE_PHYSICAL_ERRORS] = "receive_remote_physical_errors",
	[IBPM_RCV_SWITCH_RELAY_ERRORS] = "receive_switch_relay_errors",
	[IBPM_XMIT_DISCARDS] = "transmit_discards",
	[IBPM_XMIT_CONSTRAINT_ERRORS] = "transmit_constraint_errors",
	[IBPM_RCV_CONSTRAINT_ERRORS] = "receive_constraint_errors",
	[IBPM_LINK_INTEGRITY_ERRORS] = "local_link_integrity_errors",
	[IBPM_BUFFER_OVERRUNS] = "excessive_buffer_overrun_errors",
};

/* Gauges of the links group, one for each node type, named infiniband_TYPE_NAME. */
static const struct typed_gauge {
	const char *name;
	const char *switch_prefix;
	sample_fn *write;
	const char *help;
} typed_gauges[] = {
	{ "info", "", ibpm_sample_node_info, "The name and LID" },
	{ "up", "", ibpm_sample_node_up, "1 if it answered in the last sweep" },
	{ "uplink_info", "", ibpm_sample_uplink, "The other end of the port's cable, or its last" },
	{ "port_state", "", ibpm_sample_state, "1 if the port is active, and otherwise 0" },
	{ "rate_bytes_per_second", "port_", ibpm_sample_rate, "The link's data rate each way" },
	{ "raw_rate_bytes_per_second", "port_", ibpm_sample_raw_rate,
	  "The link's signalling rate each way" },
};

static const struct common_gauge {
	const char *name;
	unsigned groups;
	sample_fn *write;
	const char *help;
} common_gauges[] = {
	{ "ibpm_port_info", GROUP_LINKS, ibpm_sample_port_info,
	  "The port's node and the other end of its cable" },
	{ "ibpm_host_info", GROUP_LINKS, ibpm_sample_host_info,
	  "The host that the port GUID belongs to, and its rail" },
	{ "ibpm_port_degraded", GROUP_LINKS, ibpm_sample_degraded,
	  "1 if the link is narrower or slower than both ends support" },
	{ "ibpm_port_stale", GROUP_LINKS | COUNTER_GROUPS, ibpm_sample_stale,
	  "1 if the port has a link and the last sweep did not read it" },
	{ "ibpm_port_epoch", COUNTER_GROUPS, ibpm_sample_epoch,
	  "The port's totals make no rate across a change of this" },
	{ "ibpm_port_lower_bound", COUNTER_GROUPS, ibpm_sample_lower_bounds,
	  "The total lacks counts because the hardware's counter stuck" },
	{ "ibpm_module_info", GROUP_DIAGNOSTICS, ibpm_sample_module_info,
	  "The cable or optical module in the port" },
	{ "ibpm_port_last_drop_reason", GROUP_DIAGNOSTICS, ibpm_sample_last_drop,
	  "The device's code for why the link last went down" },
	{ "ibpm_diagnostics_status", GROUP_DIAGNOSTICS, ibpm_sample_diagnostics_status,
	  "What came of the last try to read the port's diagnostics" },
	{ "ibpm_diagnostics_timestamp_seconds", GROUP_DIAGNOSTICS, ibpm_sample_diagnostics_time,
	  "When the port's diagnostics were last read" },
};

#define FIELD(name) offsetof(struct ibpm_diagnostics_row, name)

static const struct measurement {
	const char *name;
	size_t offset;
	const char *help;
} measurements[] = {
	{ "ibpm_module_length_meters", FIELD(module.length_m), "The cable's length" },
	{ "ibpm_module_temperature_celsius", FIELD(temperature_c), "The module's temperature" },
	{ "ibpm_module_rx_power_dbm", FIELD(rx_power_dbm),
	  "The light received on the weakest lane" },
	{ "ibpm_module_tx_power_dbm", FIELD(tx_power_dbm), "The light sent on the weakest lane" },
	{ "ibpm_port_raw_ber", FIELD(raw_ber), "Errors a bit before forward error correction" },
	{ "ibpm_port_effective_ber", FIELD(effective_ber),
	  "Errors a bit after forward error correction" },
	{ "ibpm_port_symbol_ber", FIELD(symbol_ber), "Errors a bit after retransmission too" },
};

_Static_assert(IBPM_NODE_AGGREGATION *(IBPM_COUNTER_COUNT + COUNT(typed_gauges)) +
			       COUNT(common_gauges) + COUNT(measurements) <=
		       MAX_FAMILIES,
	       "MAX_FAMILIES is too low");

static enum group group_of(unsigned id)
{
	static const enum group groups[] = { [IBPM_KIND_TRAFFIC] = GROUP_TRAFFIC,
					     [IBPM_KIND_WAIT] = GROUP_WAIT,
					     [IBPM_KIND_ERROR] = GROUP_ERRORS,
					     [IBPM_KIND_FEC] = GROUP_FEC };

	if (id >= IBPM_UNICAST_XMIT_PACKETS && id <= IBPM_MULTICAST_RCV_PACKETS)
		return GROUP_CAST;
	return groups[ibpm_counter(id)->kind];
}

__attribute__((format(printf, 3, 4))) static void add(struct families *families,
						      struct family family, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(family.name, sizeof(family.name), format, arguments);
	va_end(arguments);
	family.name_length = strlen(family.name);
	families->all[families->count++] = family;
}

static struct family gauge(sample_fn *write, const char *help, unsigned type)
{
	return (struct family){
		.metric_type = "gauge", .help = help, .write = write, .node_type = type
	};
}

static void add_counter(struct families *families, unsigned type, unsigned id)
{
	struct family family = { .metric_type = "counter",
				 .help = ibpm_counter(id)->meaning,
				 .write = ibpm_sample_total,
				 .node_type = type,
				 .counter = id };

	add(families, family, "infiniband_%s_port_%s_total", ibpm_node_type_name(type),
	    exporter_names[id] ? exporter_names[id] : ibpm_counter(id)->name);
}

static void add_type(struct families *families, const struct selection *selection, unsigned type)
{
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (ibpm_selects_group(selection, group_of(id)))
			add_counter(families, type, id);
	if (!ibpm_selects_group(selection, GROUP_LINKS))
		return;
	for (size_t i = 0; i < COUNT(typed_gauges); i++) {
		const struct typed_gauge *typed = &typed_gauges[i];

		add(families, gauge(typed->write, typed->help, type), "infiniband_%s_%s%s",
		    ibpm_node_type_name(type), type == IBPM_NODE_SWITCH ? typed->switch_prefix : "",
		    typed->name);
	}
}

void ibpm_families_list(struct families *families, const struct selection *selection)
{
	families->count = 0;
	for (unsigned type = IBPM_NODE_HCA; type <= IBPM_NODE_AGGREGATION; type++)
		if (ibpm_selects_type(selection, type))
			add_type(families, selection, type);
	for (size_t i = 0; i < COUNT(common_gauges); i++) {
		const struct common_gauge *common = &common_gauges[i];

		if (ibpm_selects_group(selection, common->groups))
			add(families, gauge(common->write, common->help, 0), "%s", common->name);
	}
	for (size_t i = 0; i < COUNT(measurements); i++) {
		struct family family = gauge(ibpm_sample_measurement, measurements[i].help, 0);

		family.offset = measurements[i].offset;
		if (ibpm_selects_group(selection, GROUP_DIAGNOSTICS))
			add(families, family, "%s", measurements[i].name);
	}
}
