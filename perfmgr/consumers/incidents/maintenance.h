/* SPDX-License-Identifier: BSD-2-Clause */
/* Times in which whatever happens to some ports is expected. It does no I/O. */
#ifndef IBPM_CONSUMERS_INCIDENTS_MAINTENANCE_H
#define IBPM_CONSUMERS_INCIDENTS_MAINTENANCE_H

#include "common/util/base.h"

#define IBPM_NOTE_SIZE 256

struct ibpm_port_id {
	uint64_t guid;
	uint8_t number;
};

struct ibpm_maintenance_window {
	int64_t from_ns, until_ns; /* since 1970 */
	char note[IBPM_NOTE_SIZE];
	struct ibpm_port_id *ports; /* sorted */
	size_t port_count;
};

/* Starts as zeros. */
struct ibpm_maintenance {
	struct ibpm_maintenance_window *windows;
	size_t count;
};

void ibpm_maintenance_clear(struct ibpm_maintenance *maintenance);

/* Adds a window without ports. Fails past the limit, or without memory. */
int ibpm_maintenance_add(struct ibpm_maintenance *maintenance, int64_t from_ns, int64_t until_ns,
			 const char *note, struct ibpm_error *error);
/* Adds a port to the newest window. Ports must come in their order. */
int ibpm_maintenance_add_port(struct ibpm_maintenance *maintenance, struct ibpm_port_id port,
			      struct ibpm_error *error);
/* Drops the windows that have no port, or that ended before that time. */
void ibpm_maintenance_prune(struct ibpm_maintenance *maintenance, int64_t time_ns);

/* A window that has the port at that time, or NULL. */
const struct ibpm_maintenance_window *
ibpm_maintenance_at(const struct ibpm_maintenance *maintenance, struct ibpm_port_id port,
		    int64_t time_ns);

/* For qsort() and bsearch(), also on structs that start with a struct ibpm_port_id. */
int ibpm_port_id_order(const void *left, const void *right);

#endif
