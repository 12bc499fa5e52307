/* SPDX-License-Identifier: BSD-2-Clause */
/* What the callbacks hand to the scrapes. Its lock is never held while a scrape waits. */
#ifndef IBPM_PROMETHEUS_LATEST_H
#define IBPM_PROMETHEUS_LATEST_H

#include <ibpm/events.h>
#include <ibpm/snapshot.h>
#include <ibpm/table.h>

/* In place of an enum ibpm_sm_state that the manager has not given. */
#define SM_UNKNOWN (IBPM_SM_MASTER + 1)

struct event_counts {
	uint64_t of_type[IBPM_EVENT_TYPE_COUNT];
	uint64_t alerts_raised;
	uint64_t alerts_cleared;
};

/* One moment, which stays the same however long a scrape takes. */
struct view {
	const struct ibpm_snapshot *snapshot; /* NULL before the first */
	struct copy *copy;
	const struct ibpm_state_table *incidents; /* NULL while they are not known */
	struct copy *incidents_copy;
	const struct ibpm_state_table *diagnostics; /* or NULL */
	struct copy *diagnostics_copy;
	int64_t age_ns; /* of the last sweep; negative if unknown */
	bool fresh;
	unsigned sm_state;
	struct event_counts counts;
};

struct latest *ibpm_latest_create(void);
void ibpm_latest_destroy(struct latest *latest);

/* Keeps a copy. -1 without the memory for it, and the one before stays. */
int ibpm_latest_set_snapshot(struct latest *latest, const struct ibpm_snapshot *snapshot);
/* Copies the incidents or the diagnostics. -1 without the memory for it, and there are then none.
 */
int ibpm_latest_set_table(struct latest *latest, const struct ibpm_state_table *table);
void ibpm_latest_note_table(struct latest *latest, const struct ibpm_state_table *table);
void ibpm_latest_note_event(struct latest *latest, const struct ibpm_event *event);

/* Any thread may call these. */
struct view ibpm_view_take(struct latest *latest);
void ibpm_view_release(struct view *view);

#endif
