/* SPDX-License-Identifier: BSD-2-Clause */
/* Ports of which nothing is announced, kept in a file `mutes` as lines of "GUID PORT UNTIL". */
#ifndef IBPM_CONSUMERS_ALERTS_MUTES_H
#define IBPM_CONSUMERS_ALERTS_MUTES_H

#include <limits.h>

#include <ibpm/snapshot.h>

#include "common/util/base.h"

#define IBPM_MUTES_FILE "mutes"

struct ibpm_mute {
	uint64_t guid;
	unsigned number;
	int64_t until; /* seconds since 1970 */
	/* It was read at the start, when the clock may have been wrong, so no step moves it. */
	bool is_fixed;
};

struct ibpm_mutes {
	char path[PATH_MAX];
	struct ibpm_mute *entries; /* sorted; for free() */
	size_t count;
	int64_t loaded_ns;	 /* on the monotonic clock; 0 once the wall clock has settled */
	int64_t clock_offset_ns; /* of the wall clock from that one, at the last look */
};

/* A bad line makes this fail and keep the file aside, but the good lines are still loaded. */
int ibpm_mutes_load(struct ibpm_mutes *mutes, const char *folder, struct ibpm_error *error);
/* Saves them in another folder, now and from now on. */
int ibpm_mutes_move(struct ibpm_mutes *mutes, const char *folder, struct ibpm_error *error);

/* Moves the mutes' ends with any step of the wall clock, so that each keeps its length. */
void ibpm_mutes_follow_clock(struct ibpm_mutes *mutes);

/* When the port's mute ends, or 0 if it is not muted now. */
int64_t ibpm_mutes_until(const struct ibpm_mutes *mutes, uint64_t guid, unsigned number);

/* Mutes the `chosen` ports, or unmutes them if `until` is 0. Changes nothing if saving fails. */
int ibpm_mutes_set(struct ibpm_mutes *mutes, const struct ibpm_snapshot *snapshot,
		   const bool *chosen, int64_t until, struct ibpm_error *error);

#endif
