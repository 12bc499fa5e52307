/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The store's files. In run_dir: the snapshot, and a journal of the ports cleared since it was
 * written, so that kill -9 loses nothing. In state_dir: a copy that outlasts a reboot.
 */
#ifndef IBPM_PERSIST_STATE_H
#define IBPM_PERSIST_STATE_H

#include "perfmgr/store/store.h"

struct ibpm_state;

/* Creates and locks state_dir. The caller holds run_dir's lock. */
struct ibpm_state *ibpm_state_open(const char *run_dir, const char *state_dir,
				   struct ibpm_error *error);
void ibpm_state_close(struct ibpm_state *state);

/* False once somebody has removed state_dir. */
bool ibpm_state_is_held(const struct ibpm_state *state);

/*
 * Replaces the store with the newest saved one, if any. Returns 1 if that is all that readers last
 * saw, and 0 if a new epoch must begin. A file that cannot be used is kept aside and reported.
 */
int ibpm_state_restore(struct ibpm_state *state, struct ibpm_store *store,
		       struct ibpm_error *set_aside, struct ibpm_error *error);

/*
 * After a restore and before any reading: the copy will no longer be the newest, and a start after
 * a power cut must know. Publish first, so that kill -9 finds a snapshot of this boot to go on
 * from.
 */
int ibpm_state_unmark_clean(struct ibpm_state *state, struct ibpm_error *error);

/*
 * Writes the snapshot file, in which readers see `shown`. If that fails it removes the old file
 * and returns 1, or -1 if the old file remains.
 */
int ibpm_state_publish(struct ibpm_state *state, const struct ibpm_store *store,
		       const struct ibpm_snapshot *shown, struct ibpm_error *error);

/* Makes one port's totals safe from kill -9. Returns 1 if only publishing can do that. */
int ibpm_state_record(struct ibpm_state *state, const struct ibpm_store *store, uint32_t index,
		      struct ibpm_error *error);

/* The last call before closing: lets the epoch go on after a reboot. */
int ibpm_state_save_final(struct ibpm_state *state, const struct ibpm_store *store,
			  struct ibpm_error *error);

/* Copies the snapshot file to state_dir. Any thread may call this. */
int ibpm_state_copy(const char *run_dir, const char *state_dir, struct ibpm_error *error);

#endif
