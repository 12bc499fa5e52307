/* SPDX-License-Identifier: BSD-2-Clause */
/* A node name map: lines of `0xGUID "name"`. */
#ifndef IBPM_TOPOLOGY_NAME_MAP_H
#define IBPM_TOPOLOGY_NAME_MAP_H

#include "perfmgr/util/log.h"

struct ibpm_name_map;

/* A bad line is logged and passed over. */
struct ibpm_name_map *ibpm_name_map_read(const char *path, struct ibpm_log *log,
					 struct ibpm_error *error);
void ibpm_name_map_destroy(struct ibpm_name_map *map);

/* NULL if the map is NULL or lacks the node. The name is not cleaned. */
const char *ibpm_name_map_find(const struct ibpm_name_map *map, uint64_t guid);

#endif
