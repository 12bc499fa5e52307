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

/* The host in a node's name: "n01" of "n01 HCA-1", and "sw3" of "MF0;sw3:MQM8700/U1". */
void ibpm_host_name(const char *node_name, char host[IBPM_NAME_SIZE]);

/*
 * The host that an HCA belongs to. An HCA whose name tells nothing of its host, such as a factory
 * name, is a host of its own, and is named by its GUID.
 */
void ibpm_host_of(const struct ibpm_node *node, char host[IBPM_NAME_SIZE]);

#endif
