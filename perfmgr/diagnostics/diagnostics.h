/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Reads modules and PHYs between sweeps, on a background channel, and publishes the table of
 * <ibpm/diagnostics.h>. Only the sweeper's thread uses it.
 */
#ifndef IBPM_DIAGNOSTICS_DIAGNOSTICS_H
#define IBPM_DIAGNOSTICS_DIAGNOSTICS_H

#include "common/snapshot/table.h"
#include "perfmgr/sweep/sweeper.h"

struct ibpm_diagnostics_hooks {
	void *context;
	ibpm_open_transport *open;
	enum ibpm_lid_owner (*check_lid)(void *context, uint64_t port_guid, uint16_t lid);
	int (*publish)(void *context, const struct ibpm_table_rows *rows);
};

struct ibpm_diagnostics;

/* It starts with the option off, and then holds no memory for ports and opens nothing. */
struct ibpm_diagnostics *ibpm_diagnostics_create(const struct ibpm_store *store,
						 struct ibpm_engine *engine,
						 const struct ibpm_diagnostics_hooks *hooks);
void ibpm_diagnostics_destroy(struct ibpm_diagnostics *diagnostics);

/* An interval of 0 turns it off. The timeouts come from the sweep's limits. */
void ibpm_diagnostics_configure(struct ibpm_diagnostics *diagnostics, int64_t interval_ns,
				const struct ibpm_channel_limits *sweep);
/* Call once the engine has been closed. */
void ibpm_diagnostics_closed(struct ibpm_diagnostics *diagnostics);

bool ibpm_diagnostics_want_incidents(const struct ibpm_diagnostics *diagnostics);
/* `context` is the diagnostics. Does nothing with a table that they already have. */
void ibpm_diagnostics_take_incidents(void *context, const struct ibpm_state_table *table);

/* Asks what is due, without waiting; the engine brings the answers. Returns when to call again. */
int64_t ibpm_diagnostics_work(struct ibpm_diagnostics *diagnostics, int64_t now);
/* Empty if there is none. */
const struct ibpm_error *ibpm_diagnostics_fault(const struct ibpm_diagnostics *diagnostics);

#endif
