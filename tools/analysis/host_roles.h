/* SPDX-License-Identifier: BSD-2-Clause */
/* Tells management hosts from compute and storage hosts. Only their names show that. */
#ifndef IBPM_ANALYSIS_HOST_ROLES_H
#define IBPM_ANALYSIS_HOST_ROLES_H

#include <ibpm/snapshot.h>

/* The HCA that a port is cabled to, even if the link is down; or NULL. */
const struct ibpm_node *ibpm_host_on_port(const struct ibpm_snapshot *fabric, uint32_t port);

/* Whether a word in its host's name, such as "ufm" in "rack1-ufm02", says that it manages. */
bool ibpm_has_managers_name(const struct ibpm_node *host);

/*
 * Whether a switch has compute or storage hosts: of the HCAs without a manager's name, more than
 * two, or one from a numbered series of hosts, such as tank1 and tank2.
 */
bool ibpm_carries_workers(const struct ibpm_snapshot *fabric, const struct ibpm_node *node);

#endif
