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

/*
 * Not 0 if the node has extended speeds, and this PortInfo shows none. That is so on a slow port,
 * but also on a switch that withholds them, and then shows an EDR link as QDR.
 */
uint8_t ibpm_link_may_withhold(const uint8_t *port_info, const uint8_t *capable);
/*
 * Takes the speed from a PortInfo that withholds nothing. `may_withhold` is what the function above
 * said of the one that `link` came from. False if the link has changed in other ways.
 */
bool ibpm_link_update_speed(struct ibpm_link *link, const uint8_t *port_info, uint8_t may_withhold);

#endif
