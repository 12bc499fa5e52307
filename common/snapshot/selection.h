/* SPDX-License-Identifier: BSD-2-Clause */
/* Which ports the NODE[:PORT] arguments mean. */
#ifndef IBPM_SNAPSHOT_SELECTION_H
#define IBPM_SNAPSHOT_SELECTION_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

/*
 * Returns a flag for each port of the snapshot; the caller frees it. With no arguments, all are
 * set. Fails for an argument that matches nothing, or that is ambiguous.
 */
bool *ibpm_selection(const struct ibpm_snapshot *snapshot, int count, const char *const *arguments,
		     struct ibpm_error *error);
/* The same, with further flags for the switches' port 0s: see ibpm_port0_count(). */
bool *ibpm_selection_with_port0(const struct ibpm_snapshot *snapshot, int count,
				const char *const *arguments, struct ibpm_error *error);

/* Names that selected nothing, in the order in which they were given. Starts as zeros. */
struct ibpm_unknown {
	char **names;
	size_t count;
	struct ibpm_error why; /* of the first */
};

/* Adds such names to `unknown`, and goes on. It still fails for a host list that is malformed. */
bool *ibpm_selection_of_known(const struct ibpm_snapshot *snapshot, int count,
			      const char *const *arguments, struct ibpm_unknown *unknown,
			      struct ibpm_error *error);
/* Splits the arguments into single names, as node_list.h says, whether or not they are found. */
int ibpm_selection_names(const struct ibpm_snapshot *snapshot, int count,
			 const char *const *arguments, struct ibpm_unknown *names,
			 struct ibpm_error *error);
void ibpm_unknown_release(struct ibpm_unknown *unknown);

/* Whether the port answers to that LID. Under LMC it has several. */
static inline bool ibpm_port_has_lid(const struct ibpm_port *port, unsigned lid)
{
	return port->lid && lid >= port->lid && lid - port->lid < 1U << (port->link.lmc & 7);
}

#endif
