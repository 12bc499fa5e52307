/* SPDX-License-Identifier: BSD-2-Clause */
/* Scripted devices: their counters, the true counts behind those, and their replies. */
#ifndef AGENT_DEVICE_H
#define AGENT_DEVICE_H

#include <ibpm/counters.h>

#include "perfmgr/mad/transport.h"
#include "perfmgr/topology/topology.h"

enum device_attribute {
	CLASS_PORT_INFO = 0x01,
	PORT_SAMPLES_CONTROL = 0x10,
	PORT_COUNTERS = 0x12,
	RCV_ERROR_DETAILS = 0x15,
	XMIT_DISCARD_DETAILS = 0x16,
	PORT_COUNTERS_EXTENDED = 0x1d,
	EXTENDED_SPEEDS_COUNTERS = 0x1f,
};

#define ALL_PORTS 0xff

enum fec_mode {
	NO_FEC,
	FIRE_CODE,
	REED_SOLOMON,
	RETRANSMITTING = 14,
	NO_PORT_INFO_EXTENDED = 0xff,
};

enum device_quirk {
	FLAT_WIDE_ERRORS = 1 << 0,
	SHARED_CLEAR = 1 << 1, /* of a narrow counter and its wide twin */
	IGNORES_SET = 1 << 2,
	FLAT_CAST = 1 << 3,
	DRIVER_AGENT = 1 << 4, /* no versions, narrow data or echo; answers any attribute */
	NO_CLASS_PORT_INFO = 1 << 5,
	HAS_DETAILS = 1 << 6,
	DROPS_UNKNOWN = 1 << 7,	    /* instead of answering "unsupported" */
	SHORT_DISCARD_SUM = 1 << 8, /* it sticks at 255 */
	EMPTY_SUM = 1 << 9,
};

enum model {
	NARROW_ONLY,
	NO_CAST_HCA,
	CONNECTX,
	CONNECTX_7,
	QUANTUM,
	QP1_COUNTING,
	SHARED_WIDE_ERRORS,
	QIB,
	MLX5_DRIVER,
	MLX4_VF,
	AGGREGATION_NODE,
	SIMULATED,
	SWITCH_IB,
	FLAT_SWITCH,
	UNDESCRIBED,
	MODEL_COUNT,
};

struct device_model {
	uint16_t mask;
	uint32_t mask2;
	unsigned quirks;
};

extern const struct device_model device_models[MODEL_COUNT];

/* In the wire's units. */
struct device_counter {
	uint64_t truth;
	uint64_t wide;
	uint32_t narrow;
};

struct device_port {
	struct device_counter counters[IBPM_COUNTER_COUNT];
	uint16_t causes[2][6]; /* of receive errors, and of discards */
	uint64_t loaded;       /* counters that rise by per_us */
	uint64_t per_us;
	int64_t loaded_until_us;
	bool silent;
};

/* One agent at one LID. Devices with one GUID are the ports of one HCA. */
struct device {
	struct device_model model;
	uint64_t guid;
	uint16_t lid;
	uint8_t sl;
	uint16_t device_id;
	uint8_t state; /* of all its links */
	uint8_t speed;
	uint8_t fec_mode;
	uint8_t tick;	  /* PortSamplesControl's field; without one, it lacks the attribute */
	uint32_t sum_top; /* where each sum sticks, if not at its counter's top */
	uint8_t first_number;
	uint8_t port_count;
	bool is_switch;
	bool silent;
	bool ignores_smps;
	int64_t service_ns; /* if not 0, it serves one request at a time, and takes this long */
	int64_t busy_until_ns;
	struct device_port *port0; /* NULL unless it is enhanced */
	char description[IBPM_DESCRIPTION_SIZE];
	struct ibpm_address redirect; /* answers only there, unless its LID is 0 */
	uint16_t redirect_pkey;
	unsigned in_flight;
	unsigned most_in_flight;
	struct device_port *ports;
};

enum device_source {
	NARROW = 1,
	WIDE = 2,
};

/* 0 if the counter has no narrow field. */
uint32_t device_top(unsigned id);
/* The sources that really count it on this device. */
unsigned device_sources(const struct device *device, unsigned id);
/* The counters that a Set of PortCounters selects. */
uint64_t device_selected(const uint8_t *mad);
/* NULL if the device has no such port. */
struct device_port *device_port(const struct device *device, unsigned number);

void device_count(const struct device *device, struct device_port *port, unsigned id,
		  uint64_t rise);
void device_clear(const struct device *device, struct device_port *port, uint64_t counters,
		  unsigned sources);
void device_reboot(const struct device *device);
/* Applies the port's steady load up to now. */
void device_catch_up(const struct device *device, struct device_port *port, int64_t now_ns);

/* Both turn a request into its reply. False if there is none. */
bool device_serve(const struct device *device, uint8_t *mad, int64_t now_ns);
void device_redirect(const struct device *device, uint8_t *mad);

#endif
