/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which changes of incidents have been taken up, and which of those still wait for notify.exec. A
 * file keeps both over a restart. It is opened as root and then rewritten in place, since the
 * plugin's user may not write to state_dir.
 */
#ifndef IBPM_NOTIFY_BACKLOG_H
#define IBPM_NOTIFY_BACKLOG_H

#include <jansson.h>
#include <limits.h>

#include <ibpm/incidents.h>

#include "common/util/base.h"

#define BACKLOG_SIZE 1000

struct notice {
	int64_t stamp; /* the incident's announced_ns, which no other change has */
	json_t *incident;
	unsigned failures;
	int64_t due_ns; /* monotonic */
};

/* Starts as zeros. */
struct backlog {
	int fd;	      /* -1 if the file cannot be opened */
	json_t *seen; /* each incident's last stamp, by id; NULL if no table has ever come */
	struct notice notices[BACKLOG_SIZE]; /* oldest first */
	size_t count;
	uint64_t dropped;
	int64_t opened_ns;	  /* since 1970 */
	char inherited[PATH_MAX]; /* the last master's file, if there is a shared_dir */
};

/* Works on without the file if this fails, or without its contents if they are damaged. */
int backlog_open(struct backlog *backlog, const char *state_dir, struct ibpm_error *error);
int backlog_save(const struct backlog *backlog, struct ibpm_error *error);
void backlog_close(struct backlog *backlog);

/* Calls `take` for each incident whose last change no master has taken up, or passed on. */
int backlog_compare(struct backlog *backlog, const struct ibpm_state_table *table,
		    void (*take)(void *context, const struct ibpm_incident *incident),
		    void *context);

/* If it is full, drops the oldest notice of the lowest severity. Fails without memory. */
int backlog_add(struct backlog *backlog, const struct ibpm_incident *incident);
/* The most severe that is due, and has none of its own incident before it. Or NULL. */
struct notice *backlog_next(struct backlog *backlog, int64_t mono_ns);
struct notice *backlog_find(struct backlog *backlog, int64_t stamp);
void backlog_remove(struct backlog *backlog, struct notice *notice);

/*
 * A run outlives a plugin that is killed, so it records its own success. Until it ends it holds a
 * lock, and the next plugin starts no other.
 */
void backlog_lock_for_run(int fd);
void backlog_note_delivered(int fd, int64_t stamp);
/* False while an earlier plugin's run goes on. Otherwise removes what that run has delivered. */
bool backlog_take_over(struct backlog *backlog);

#endif
