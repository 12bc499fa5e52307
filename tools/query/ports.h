/* SPDX-License-Identifier: BSD-2-Clause */
/* Looks up one port or node as it was at some time. Call these within a transaction. */
#ifndef IBPM_QUERY_PORTS_H
#define IBPM_QUERY_PORTS_H

#include <ibpm/snapshot.h>

#include "tools/query/database.h"

/* SQL for the name that the row of `node` had at the time :until. */
#define IBPM_NAME_THEN                                                            \
	"ifnull((SELECT name FROM former_name WHERE former_name.guid = node.guid" \
	" AND time > :until ORDER BY id LIMIT 1), node.name)"

/* Copies the name that the node had then to `name`, and makes end->name that, or NULL. */
void ibpm_find_name(struct ibpm_db *db, struct ibpm_end *end, int64_t time_ns,
		    char name[IBPM_NAME_SIZE]);

/* Calls `each` for the switches that have labels. Only guid, last_port and panel are set. */
void ibpm_find_panels(struct ibpm_db *db, void (*each)(const struct ibpm_node *node));

/* A port's cable in the periods from `first` up to before `next`. The ends have no names. */
struct ibpm_cabling {
	double first, next;
	struct ibpm_end end, peer;
	int64_t peer_id;    /* 0 if it is not known */
	double bytes_per_s; /* the last rate at which it was up; NAN if there is none */
};

/* Looks again only if `cabling`, which starts as zeros, does not hold for that period. */
void ibpm_find_cabling(struct ibpm_db *db, int64_t port, int64_t period,
		       struct ibpm_cabling *cabling);

struct ibpm_port_ids {
	int64_t *ids; /* the caller frees this */
	size_t count;
};

/* Adds the port's id, or with port 0 those of all the node's ports, in rising order. */
void ibpm_find_port_ids(struct ibpm_db *db, struct ibpm_end end, struct ibpm_port_ids *ids);
/* Adds the ids of all ports that this one has been cabled to. */
void ibpm_find_peer_ids(struct ibpm_db *db, struct ibpm_end end, struct ibpm_port_ids *ids);
/* The highest id that a port has. */
int64_t ibpm_last_port_id(struct ibpm_db *db);

#endif
