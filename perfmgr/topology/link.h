/* SPDX-License-Identifier: BSD-2-Clause */
/* A link's state, width and speed, from the raw bytes of PortInfo. */
#ifndef IBPM_TOPOLOGY_LINK_H
#define IBPM_TOPOLOGY_LINK_H

#include <ibpm/snapshot.h>

/*
 * `capable` is the PortInfo that holds the capability masks: port 0's on a switch, else the same.
 * The FDR10 flags come from Mellanox's ExtendedPortInfo.
 */
struct ibpm_link ibpm_link_decode(const uint8_t *port_info, const uint8_t *capable,
				  bool fdr10_active, bool fdr10_supported);

#endif
