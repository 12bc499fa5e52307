/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Hosts, as the nodes' names tell them. "g1.lab HCA-2" is the rail "HCA-2" of the host g1, and
 * "MF0;sw3:MQM8700/U1" is a part of sw3.
 */
#ifndef IBPM_SNAPSHOT_HOSTS_H
#define IBPM_SNAPSHOT_HOSTS_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

struct ibpm_named_node {
	const struct ibpm_node *node;
	char host[IBPM_NAME_SIZE]; /* as the node spells it */
	const char *rest;	   /* of its name */
	unsigned twin;		   /* counts from 1 the present nodes of this very name; or 0 */
	/* The longest spelling, if all that differ only in case or domain are one host; or NULL. */
	const char *full_host;
};

/* Nodes whose hosts differ only in case or domain are adjacent, and so are those of one name. */
struct ibpm_hosts {
	struct ibpm_named_node *nodes;
	uint32_t count;
};

/* The caller frees hosts->nodes. -1 if out of memory. */
int ibpm_hosts_index(struct ibpm_hosts *hosts, const struct ibpm_snapshot *snapshot);

/*
 * Calls `take` for each node that a host's name or a whole name means. An exact match comes first,
 * then one without a domain, then one in another case. Returns how many, or -1 if it is ambiguous;
 * `take` has then had the candidates.
 */
int ibpm_hosts_find(const struct ibpm_hosts *hosts, const char *text,
		    void (*take)(void *context, const struct ibpm_node *node), void *context);

/* The same for a pattern with * and ?, in any case. With a space it is for whole names, else for
 * hosts. */
int ibpm_hosts_match(const struct ibpm_hosts *hosts, const char *pattern,
		     void (*take)(void *context, const struct ibpm_node *node), void *context);

/* The name that tables show: without its domain, unless that tells it from another host. */
void ibpm_short_host(const struct ibpm_named_node *named, char host[IBPM_NAME_SIZE]);
/* What a node is grouped under: an HCA's short host, and any other node's whole name. */
void ibpm_group_host(const struct ibpm_named_node *named, char host[IBPM_NAME_SIZE]);
/* The rest of an HCA's name, or "#1", "#2" and so on if it has none. Empty if it is not known. */
void ibpm_rail_of(const struct ibpm_named_node *named, char rail[IBPM_NAME_SIZE]);

/* False for a name that tells nothing of its host, such as a factory name. */
bool ibpm_names_its_host(const struct ibpm_node *node);
/* With its domain, for those who see one node at a time. Without a name, it is the GUID. */
void ibpm_host_of(const struct ibpm_node *node, char host[IBPM_NAME_SIZE]);

#endif
