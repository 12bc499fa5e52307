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
 * Replaces the store with the newest saved one, if any. Returns 1 if it has all that readers last
 * saw, and 0 if a new epoch must begin. A file that cannot be used is kept aside, and reported in
 * `set_aside`.
 */
int ibpm_state_restore(struct ibpm_state *state, struct ibpm_store *store,
		       struct ibpm_error *set_aside, struct ibpm_error *error);

/*
 * Removes the mark of a clean stop from the copy in state_dir, so that a start after a power cut
 * knows that the copy is out of date. Call it after a restore and before any reading. Publish
 * first, so that a start after kill -9 finds a snapshot of this boot.
 */
int ibpm_state_unmark_clean(struct ibpm_state *state, struct ibpm_error *error);

/* Whether some link events were not stored yet: as the restored file says, and for the next file.
 */
bool ibpm_state_link_events_wait(const struct ibpm_state *state);
void ibpm_state_set_link_events_wait(struct ibpm_state *state, bool wait);

/*
 * Writes the snapshot file, in which readers see `shown`. If that fails it removes the old file
 * and returns 1, or -1 if the old file remains.
 */
int ibpm_state_publish(struct ibpm_state *state, const struct ibpm_store *store,
		       const struct ibpm_snapshot *shown, struct ibpm_error *error);

/* Makes the next ibpm_state_publish() quicker. False if there was nothing to do. */
bool ibpm_state_prepare(struct ibpm_state *state);

/* Writes one port's totals to the journal. Returns 1 if the caller must publish instead. */
int ibpm_state_record(struct ibpm_state *state, const struct ibpm_store *store, uint32_t index,
		      struct ibpm_error *error);

/* Call last. Saves the totals with the mark of a clean stop, so the epoch outlasts a reboot. */
int ibpm_state_save_final(struct ibpm_state *state, const struct ibpm_store *store,
			  struct ibpm_error *error);

/* Copies the snapshot file to state_dir. Any thread may call this. */
int ibpm_state_copy(const char *run_dir, const char *state_dir, struct ibpm_error *error);

#endif
