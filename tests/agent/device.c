/* SPDX-License-Identifier: BSD-2-Clause */
/* The layouts here are written out apart from the product's, so that each checks the other. */
#include <string.h>

#include "tests/agent/device.h"

#define DATA 64
#define STATUS_REDIRECT 0x02
#define STATUS_UNSUPPORTED 0x0c
#define STATUS_INVALID 0x1c
#define RESPONSE_TIME 18
/* Fills the fields that a device does not have. */
#define JUNK 0x11

const struct device_model device_models[MODEL_COUNT] = {
	[NARROW_ONLY] = { 0x0000, 0, 0 },
	[NO_CAST_HCA] = { 0x1400, 0, 0 },
	[CONNECTX] = { 0x5a00, 0, 0 },
	[CONNECTX_7] = { 0x5a00, 2, FLAT_WIDE_ERRORS },
	[QUANTUM] = { 0x5300, 2, HAS_DETAILS },
	[QP1_COUNTING] = { 0x9200, 2, 0 },
	[SHARED_WIDE_ERRORS] = { 0x1200, 2, SHARED_CLEAR },
	[QIB] = { 0x0200, 1 << 26, SHARED_CLEAR },
	[MLX5_DRIVER] = { 0x0200, 0, DRIVER_AGENT | IGNORES_SET },
	[MLX4_VF] = { 0x0200, 0, FLAT_CAST | IGNORES_SET },
	[AGGREGATION_NODE] = { 0x1200, 0, FLAT_CAST },
	[SIMULATED] = { 0x1300, 0, HAS_DETAILS | DROPS_UNKNOWN | SHORT_DISCARD_SUM },
	[SWITCH_IB] = { 0x1300, 0, HAS_DETAILS },
	[FLAT_SWITCH] = { 0x9300, 2, FLAT_WIDE_ERRORS },
	[UNDESCRIBED] = { 0x0000, 0, NO_CLASS_PORT_INFO },
};

static const struct field {
	uint8_t byte, bits, select, wide_byte;
	uint16_t needs; /* of CapabilityMask */
} fields[IBPM_COUNTER_COUNT] = {
	[IBPM_SYMBOL_ERRORS] = { 4, 16, 0, 72, 0 },
	[IBPM_LINK_RECOVERIES] = { 6, 8, 1, 80, 0 },
	[IBPM_LINK_DOWNED] = { 7, 8, 2, 88, 0 },
	[IBPM_RCV_ERRORS] = { 8, 16, 3, 96, 0 },
	[IBPM_RCV_REMOTE_PHYSICAL_ERRORS] = { 10, 16, 4, 104, 0 },
	[IBPM_RCV_SWITCH_RELAY_ERRORS] = { 12, 16, 5, 112, 0 },
	[IBPM_XMIT_DISCARDS] = { 14, 16, 6, 120, 0 },
	[IBPM_XMIT_CONSTRAINT_ERRORS] = { 16, 8, 7, 128, 0 },
	[IBPM_RCV_CONSTRAINT_ERRORS] = { 17, 8, 8, 136, 0 },
	[IBPM_LINK_INTEGRITY_ERRORS] = { 19, 4, 9, 144, 0 },
	[IBPM_BUFFER_OVERRUNS] = { 19, 4, 10, 152, 0 },
	[IBPM_VL15_DROPPED] = { 22, 16, 11, 160, 0 },
	[IBPM_XMIT_WAIT] = { 40, 32, 16, 168, 0x1000 },
	[IBPM_QP1_DROPPED] = { 20, 16, 17, 176, 0x8000 },
	[IBPM_XMIT_BYTES] = { 24, 32, 12, 8, 0 },
	[IBPM_RCV_BYTES] = { 28, 32, 13, 16, 0 },
	[IBPM_XMIT_PACKETS] = { 32, 32, 14, 24, 0 },
	[IBPM_RCV_PACKETS] = { 36, 32, 15, 32, 0 },
	[IBPM_UNICAST_XMIT_PACKETS] = { 0, 0, 0, 40, 0x0200 },
	[IBPM_UNICAST_RCV_PACKETS] = { 0, 0, 0, 48, 0x0200 },
	[IBPM_MULTICAST_XMIT_PACKETS] = { 0, 0, 0, 56, 0x0200 },
	[IBPM_MULTICAST_RCV_PACKETS] = { 0, 0, 0, 64, 0x0200 },
	[IBPM_FEC_CORRECTED_BLOCKS] = { 140, 32, 0, 0, 0x4000 },
	[IBPM_FEC_UNCORRECTABLE_BLOCKS] = { 144, 32, 0, 0, 0x4000 },
	[IBPM_FEC_CORRECTED_SYMBOLS] = { 148, 32, 0, 0, 0x4000 },
};

static void put(uint8_t *at, unsigned bytes, uint64_t value)
{
	for (; bytes; value >>= 8)
		at[--bytes] = (uint8_t)value;
}

uint32_t device_top(unsigned id)
{
	return (uint32_t)((UINT64_C(1) << fields[id].bits) - 1);
}

static unsigned advertised(const struct device_model *model, const struct field *field)
{
	bool wide = field->wide_byte && (model->mask & 0x0600) &&
		    (field->wide_byte < 72 || (model->mask2 & 2));

	if (field->needs & ~model->mask)
		return 0;
	return (field->bits ? NARROW : 0) | (wide ? WIDE : 0);
}

unsigned device_sources(const struct device *device, unsigned id)
{
	const struct field *field = &fields[id];
	unsigned sources = advertised(&device->model, field), quirks = device->model.quirks;

	if (((quirks & FLAT_WIDE_ERRORS) && field->wide_byte >= 72 && id != IBPM_XMIT_WAIT) ||
	    ((quirks & FLAT_CAST) && !field->bits))
		sources &= ~WIDE;
	if ((quirks & DRIVER_AGENT) && field->wide_byte < 72)
		sources &= ~NARROW;
	return sources;
}

uint64_t device_selected(const uint8_t *mad)
{
	unsigned select = mad[DATA + 18] << 16 | mad[DATA + 2] << 8 | mad[DATA + 3];
	uint64_t counters = 0;

	for (unsigned id = 0; select && id < IBPM_COUNTER_COUNT; id++)
		if (fields[id].bits && fields[id].wide_byte && (select >> fields[id].select & 1))
			counters |= IBPM_BIT(id);
	return counters;
}

struct device_port *device_port(const struct device *device, unsigned number)
{
	unsigned index = number - device->first_number;

	if (!number)
		return device->port0;
	return index < device->port_count ? &device->ports[index] : NULL;
}

void device_count(const struct device *device, struct device_port *port, unsigned id, uint64_t rise)
{
	struct device_counter *counter = &port->counters[id];
	unsigned sources = device_sources(device, id);

	counter->truth += rise;
	if (sources & NARROW)
		counter->narrow = (uint32_t)IBPM_MIN(counter->narrow + rise, device_top(id));
	if (sources & WIDE)
		counter->wide += rise;
}

void device_clear(const struct device *device, struct device_port *port, uint64_t counters,
		  unsigned sources)
{
	if (device->model.quirks & SHARED_CLEAR)
		sources = NARROW | WIDE;
	IBPM_FOR_EACH_BIT(id, counters) {
		if (sources & NARROW)
			port->counters[id].narrow = 0;
		if (sources & WIDE)
			port->counters[id].wide = 0;
	}
}

void device_reboot(const struct device *device)
{
	for (unsigned i = 0; i < device->port_count; i++)
		device_clear(device, &device->ports[i], IBPM_BIT(IBPM_COUNTER_COUNT) - 1,
			     NARROW | WIDE);
}

void device_catch_up(const struct device *device, struct device_port *port, int64_t now_ns)
{
	uint64_t rise = (uint64_t)(now_ns / 1000 - port->loaded_until_us) * port->per_us;

	IBPM_FOR_EACH_BIT(id, port->loaded)
		device_count(device, port, id, rise);
	port->loaded_until_us = now_ns / 1000;
}

static void put_narrow(const struct device *device, const struct device_port *port, bool fec,
		       uint8_t *data)
{
	data[19] = 0;
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		const struct field *field = &fields[id];
		uint32_t value = port->counters[id].narrow;

		if (fec != !field->wide_byte || !(advertised(&device->model, field) & NARROW))
			continue;
		if (field->bits == 4)
			data[field->byte] |= value << (id == IBPM_LINK_INTEGRITY_ERRORS ? 4 : 0);
		else
			put(data + field->byte, field->bits / 8, value);
	}
}

/* A third of each count is on the first lane, and the rest on the fourth. */
static void put_lanes(const struct device_port *port, uint8_t *data)
{
	for (size_t i = 0; i < 2; i++) {
		uint32_t count = port->counters[IBPM_FEC_CORRECTED_BLOCKS + i].narrow;
		uint8_t *lanes = memset(data + 44 + 48 * i, 0, 48);

		put(lanes, 4, count / 3);
		put(lanes + 12, 4, count - count / 3);
	}
}

static void put_wide(const struct device *device, const struct device_port *port, uint8_t *data)
{
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (advertised(&device->model, &fields[id]) & WIDE)
			put(data + fields[id].wide_byte, 8, port->counters[id].wide);
}

static void put_class_port_info(const struct device_model *model, uint8_t *data)
{
	memset(data, 0, IBPM_MAD_SIZE - DATA);
	data[0] = data[1] = !(model->quirks & DRIVER_AGENT);
	put(data + 2, 2, model->mask);
	put(data + 4, 4, model->mask2 << 5 | RESPONSE_TIME);
}

/* Returns the status. */
static unsigned put_attribute(const struct device *device, const struct device_port *port,
			      unsigned attribute, uint8_t *data)
{
	const struct device_model *model = &device->model;
	bool details = attribute == RCV_ERROR_DETAILS || attribute == XMIT_DISCARD_DETAILS;

	if (attribute == CLASS_PORT_INFO && !(model->quirks & NO_CLASS_PORT_INFO))
		put_class_port_info(model, data);
	else if (!port)
		return attribute == CLASS_PORT_INFO ? STATUS_UNSUPPORTED : STATUS_INVALID;
	else if (attribute == PORT_COUNTERS_EXTENDED && (model->mask & 0x0600))
		put_wide(device, port, data);
	else if (attribute == PORT_COUNTERS || (model->quirks & DRIVER_AGENT))
		put_narrow(device, port, false, data);
	else if (attribute == EXTENDED_SPEEDS_COUNTERS && device->fec_mode < REED_SOLOMON &&
		 (model->mask & 0x4000))
		put_lanes(port, data);
	else if (attribute == EXTENDED_SPEEDS_COUNTERS && (model->mask & 0x4000))
		put_narrow(device, port, true, data);
	else if (attribute == PORT_SAMPLES_CONTROL && device->tick)
		data[2] = device->tick;
	else if (details && (model->quirks & HAS_DETAILS))
		for (size_t i = 0; i < 6; i++)
			put(data + 4 + 2 * i, 2, port->causes[attribute - RCV_ERROR_DETAILS][i]);
	else
		return STATUS_UNSUPPORTED;
	return 0;
}

static void add_up(const struct device *device, struct device_port *sum, int64_t now_ns)
{
	*sum = (struct device_port){ 0 };
	if (device->model.quirks & EMPTY_SUM)
		return;
	for (struct device_port *port = device->ports; port < device->ports + device->port_count;
	     port++) {
		device_catch_up(device, port, now_ns);
		for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
			sum->counters[id].truth += port->counters[id].narrow;
	}
	sum->counters[IBPM_RCV_PACKETS].truth++; /* port 0 has received the question */
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		uint32_t top = device_top(id);

		if (id == IBPM_XMIT_DISCARDS && (device->model.quirks & SHORT_DISCARD_SUM))
			top = UINT8_MAX;
		if (device->sum_top)
			top = IBPM_MIN(top, device->sum_top);
		sum->counters[id].narrow = (uint32_t)IBPM_MIN(sum->counters[id].truth, top);
	}
}

bool device_serve(const struct device *device, uint8_t *mad, int64_t now_ns)
{
	unsigned attribute = mad[16] << 8 | mad[17], quirks = device->model.quirks, status;
	struct device_port sum,
		*port = attribute == CLASS_PORT_INFO ? NULL : device_port(device, mad[DATA + 1]);

	if (port) {
		if (port->silent)
			return false;
		device_catch_up(device, port, now_ns);
		if (mad[3] == 0x02 && attribute == PORT_COUNTERS && !(quirks & IGNORES_SET))
			device_clear(device, port, device_selected(mad), NARROW);
	} else if (mad[DATA + 1] == ALL_PORTS && attribute == PORT_COUNTERS &&
		   (device->model.mask & 0x0100)) {
		add_up(device, &sum, now_ns);
		port = &sum;
	}
	memset(mad + DATA + 4, JUNK, IBPM_MAD_SIZE - DATA - 4);
	if (quirks & DRIVER_AGENT)
		mad[DATA + 1] = 0;
	status = put_attribute(device, port, attribute, mad + DATA);
	mad[3] = 0x81;
	put(mad + 4, 2, status);
	return status != STATUS_UNSUPPORTED || !(quirks & DROPS_UNKNOWN);
}

void device_redirect(const struct device *device, uint8_t *mad)
{
	uint8_t *data = mad + DATA;

	mad[3] = 0x81;
	put(mad + 4, 2, STATUS_REDIRECT);
	put(mad + 16, 2, CLASS_PORT_INFO);
	put_class_port_info(&device->model, data);
	data[25] = (uint8_t)(device->redirect.sl << 4);
	put(data + 28, 2, device->redirect.lid);
	put(data + 30, 2, device->redirect_pkey);
	put(data + 33, 3, device->redirect.qp);
	put(data + 36, 4, 0x80010000);
}
