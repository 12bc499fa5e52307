/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks snapshots that come from outside the process. */
#ifndef IBPM_SNAPSHOT_CHECK_H
#define IBPM_SNAPSHOT_CHECK_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

#define IBPM_SNAPSHOT_FILE "snapshot"

/* Several times the ports that one subnet's 48,000 LIDs can have. */
#define IBPM_MAX_PORTS (1U << 20)

/*
 * After this succeeds, every function of snapshot.h stays within the `size` bytes.
 * errno is ENOTSUP for another version, and EBADMSG for damage.
 */
int ibpm_snapshot_check(const void *data, size_t size, struct ibpm_error *error);

/* The same in parts, for a reader of a few ports: first the header, then each port and its node. */
int ibpm_snapshot_check_header(const void *data, size_t size, struct ibpm_error *error);
bool ibpm_snapshot_port_is_sound(const struct ibpm_snapshot *snapshot, uint32_t index);

#endif
