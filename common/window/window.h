/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A measuring window, as it is stored and as the manager hands it to the command. Its two edges are
 * snapshots of its ports and their peers, taken when it started and stopped.
 *
 *   head | a flag for each port of the first edge | first edge | second edge, if any
 */
#ifndef IBPM_WINDOW_WINDOW_H
#define IBPM_WINDOW_WINDOW_H

#include <sys/uio.h>

#include <ibpm/snapshot.h>

#include "common/util/base.h"

#define IBPM_WINDOW_MAGIC "ibpmmark"
#define IBPM_WINDOW_VERSION 1
#define IBPM_WINDOW_NAME_SIZE 64
#define IBPM_WINDOW_NAME_RULE \
	"a window's name has up to 63 letters, digits and _-.+:@, and starts with neither . nor -"

struct ibpm_window_head {
	char magic[8];
	uint32_t version;
	uint32_t head_size;
	uint64_t checksum; /* of all that follows this field */
	uint64_t size;	   /* of the head, flags and edges */
	uint64_t flags_size;
	int64_t started_ns; /* since 1970 */
	int64_t stopped_ns; /* 0 while it runs */
	uint32_t owner;
	uint32_t ports; /* how many were asked for, without peers */

	/* The first release's head ends here. */
	int32_t pid;	       /* the manager ends the window once this process is gone; or 0 */
	uint32_t is_temporary; /* by deleting it, and not just stopping it */
};

#define IBPM_WINDOW_HEAD_SIZE_1 offsetof(struct ibpm_window_head, pid)
/* A manager's answer to a verb that it is too old for. */
#define IBPM_NO_SUCH_MARK_COMMAND "the manager has no such `mark` command"

struct ibpm_window {
	struct ibpm_window_head head;
	const uint8_t *asked_for; /* by port of `start`; the rest are peers */
	const struct ibpm_snapshot *start;
	const struct ibpm_snapshot *end; /* may be NULL while it runs */
};

bool ibpm_window_name_is_good(const char *name);
/* Whether that port of `start` counts: it was asked for, and no other has taken its place. */
bool ibpm_window_measures(const struct ibpm_window *window, uint32_t index);

/*
 * Completes the head, and points `parts` at the bytes to store. `asked_for` must be padded with
 * zeros to a multiple of 8.
 */
void ibpm_window_encode(struct ibpm_window *window, struct iovec parts[4]);
/* Checks `data`, and fills in `window` with pointers into it. */
int ibpm_window_decode(struct ibpm_window *window, const void *data, size_t size,
		       struct ibpm_error *error);

/* Returns a snapshot of the `wanted` ports, without any sections; the caller frees it. */
struct ibpm_snapshot *ibpm_snapshot_subset(const struct ibpm_snapshot *snapshot,
					   const bool *wanted);
/* The same with their peers, as a window holds them. */
struct ibpm_snapshot *ibpm_snapshot_with_peers(const struct ibpm_snapshot *snapshot,
					       const bool *chosen);
/* Flags the ports of a window for which no node was named: every HCA port that has a link. */
void ibpm_window_choose_default(const struct ibpm_snapshot *snapshot, bool *chosen);
/* Returns a flag for each port of `snapshot`, set if `some` has it too; the caller frees it. */
bool *ibpm_snapshot_flags(const struct ibpm_snapshot *snapshot, const struct ibpm_snapshot *some);

#endif
