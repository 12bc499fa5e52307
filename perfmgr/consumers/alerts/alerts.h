/* SPDX-License-Identifier: BSD-2-Clause */
/* Announces and lists alerts, and keeps the mutes. It runs on the incidents' thread. */
#ifndef IBPM_CONSUMERS_ALERTS_ALERTS_H
#define IBPM_CONSUMERS_ALERTS_ALERTS_H

#include <sys/stat.h>

#include <ibpm/plugin.h>

#include "perfmgr/consumers/alerts/mutes.h"
#include "perfmgr/consumers/alerts/watch.h"
#include "perfmgr/util/throttle.h"

#define IBPM_NOT_SWEPT "there has been no sweep yet, or this is a standby; `ibpm status` says which"

struct ibpm_alerts {
	const struct ibpm_host *services;
	const struct ibpm_snapshot *snapshot; /* the last one judged, or NULL */
	struct ibpm_watch watch;
	struct ibpm_mutes mutes;
	struct ibpm_throttle announcements;
	struct ibpm_throttle summaries;
	struct stat thresholds_file;
	struct ibpm_error rules_fault;
	struct ibpm_error mutes_fault;
};

void ibpm_alerts_init(struct ibpm_alerts *alerts, const struct ibpm_host *services);
/* Leaves no alert, no mute and no snapshot. The alerts can be used again. */
void ibpm_alerts_reset(struct ibpm_alerts *alerts);
/* Reads the folder's mutes, or if it has none, state_dir's. A master makes them its own. */
void ibpm_alerts_load_mutes(struct ibpm_alerts *alerts, const char *folder, bool is_master);

/* `before` may be NULL. `snapshot` must last until the next call or reset. */
void ibpm_alerts_update(struct ibpm_alerts *alerts, const struct ibpm_snapshot *before,
			const struct ibpm_snapshot *snapshot);
/* NULL if all is well. */
const char *ibpm_alerts_fault(const struct ibpm_alerts *alerts);

/* Logs and posts the event. */
void ibpm_alerts_announce(const struct ibpm_alerts *alerts, const struct ibpm_event *event);
/* Adds what a raised alert found to the event's message. */
void ibpm_alerts_say(struct ibpm_event *event, const struct ibpm_alerts *alerts,
		     const struct ibpm_watched *watched);

/* Takes "alerts", "mutes", "mute SECONDS NODE..." and "unmute NODE...". */
int ibpm_alerts_command(struct ibpm_alerts *alerts, int count, const char *const *words,
			struct ibpm_error *error);

#endif
