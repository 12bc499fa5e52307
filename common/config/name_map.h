/* SPDX-License-Identifier: BSD-2-Clause */
/* A node name map: lines of `0xGUID "name"`. */
#ifndef IBPM_CONFIG_NAME_MAP_H
#define IBPM_CONFIG_NAME_MAP_H

#include "common/util/base.h"

struct ibpm_name_map;

/* Skips each line that cannot be used, and calls `warn` about the first few. */
struct ibpm_name_map *ibpm_name_map_read(const char *path,
					 void (*warn)(void *context, const char *text),
					 void *context, struct ibpm_error *error);
void ibpm_name_map_destroy(struct ibpm_name_map *map);

/* NULL if the map is NULL or lacks the node. The name may hold any bytes: see ibpm_text_clean(). */
const char *ibpm_name_map_find(const struct ibpm_name_map *map, uint64_t guid);

#endif
