/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The registers of NVIDIA's devices, as vendor MADs carry them. Only Gets that clear nothing can be
 * encoded. Each reader takes a whole reply, and returns false if that cannot be a true one.
 */
#ifndef IBPM_DIAGNOSTICS_REGISTERS_H
#define IBPM_DIAGNOSTICS_REGISTERS_H

#include <ibpm/diagnostics.h>

#include "perfmgr/mad/codec.h"

#define IBPM_NVIDIA 0x2c9

/* What can be asked, in the order in which a visit does. */
enum ibpm_register {
	IBPM_ASK_ABILITIES,  /* GeneralInfo */
	IBPM_ASK_PORT_MAP,   /* PLIB */
	IBPM_ASK_MODULE,     /* PDDR page 3, with powers in microwatts if the firmware can */
	IBPM_ASK_MODULE_DBM, /* the same, in whole dBm */
	IBPM_ASK_LANES,	     /* PMLP */
	IBPM_ASK_PHY,	     /* PPCNT group 0x16 */
	IBPM_ASK_DROP,	     /* PDDR page 6 */
	IBPM_ASK_NOTHING
};

extern const struct ibpm_codec ibpm_register_codec;

/* The chip numbers its ports in its own way. With a local_port of 0, `number` is sent instead. */
struct ibpm_question ibpm_register_question(enum ibpm_register which, unsigned local_port,
					    unsigned number);
/* Whether the reply is about the port and page that were asked for, as far as it says. */
bool ibpm_register_matches(const uint8_t *reply, const struct ibpm_question *question);
/* Whether a reply's status says that the device lacks the class, the attribute or the register. */
bool ibpm_register_is_lacking(unsigned status);

bool ibpm_has_registers(const uint8_t *reply);
/* The InfiniBand port of the local port that was asked for, or 0. */
unsigned ibpm_read_port_map(const uint8_t *reply);

/* The module's lanes that a port uses. */
struct ibpm_lanes {
	uint8_t count; /* 0 if they are not known */
	uint8_t rx[IBPM_MAX_LANES], tx[IBPM_MAX_LANES];
};

bool ibpm_read_lanes(const uint8_t *reply, struct ibpm_lanes *lanes);

/* Leaves the limits of power unknown. */
bool ibpm_read_module(const uint8_t *reply, struct ibpm_module *module);
bool ibpm_module_has_light(const uint8_t *reply);
/* A constant of the module, in the reply's unit. It differs between the two ways of asking. */
uint16_t ibpm_module_power_mark(const uint8_t *reply);
/* Fills in the temperature, the powers and their limits. */
void ibpm_read_sensors(const uint8_t *reply, bool in_microwatts, const struct ibpm_lanes *lanes,
		       struct ibpm_diagnostics_row *row);

struct ibpm_phy_counts {
	uint64_t ms, bits;
	uint64_t raw, effective, symbol;
};

/* Fills in the error rates since `counts`, which start as zeros, and updates those. */
bool ibpm_read_phy(const uint8_t *reply, struct ibpm_phy_counts *counts,
		   struct ibpm_diagnostics_row *row);
bool ibpm_read_drop(const uint8_t *reply, struct ibpm_diagnostics_row *row);

#endif
