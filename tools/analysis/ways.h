/* SPDX-License-Identifier: BSD-2-Clause */
/* All the paths between two hosts: both directions, rail by rail. Does no I/O. */
#ifndef IBPM_ANALYSIS_WAYS_H
#define IBPM_ANALYSIS_WAYS_H

#include "tools/analysis/path.h"

/* One of the two hosts or switches. */
struct ibpm_path_end {
	const char *text;   /* as the user named it */
	const bool *chosen; /* for each port of the fabric */
};

/* One direction between two ports. */
struct ibpm_way {
	uint32_t from, to;
	unsigned source_lid, destination_lid;
	bool is_back;
	struct ibpm_path path;
};

struct ibpm_ways {
	const struct ibpm_snapshot *fabric;
	struct ibpm_way *items;
	size_t count;
	bool *sends; /* for each port, whether it is a hop of some way */
	bool has_rails, has_hops, has_possible;
};

enum ibpm_ways_result {
	IBPM_WAYS_FOUND, /* though any of them may have no hops */
	IBPM_WAYS_BAD_END,
	IBPM_WAYS_NO_LINK,
	IBPM_WAYS_NO_MEMORY,
};

/* Release `ways` after any result. */
enum ibpm_ways_result ibpm_find_ways(struct ibpm_ways *ways, const struct ibpm_routes *routes,
				     const struct ibpm_path_end ends[2], struct ibpm_error *error);
void ibpm_ways_release(struct ibpm_ways *ways);

#endif
