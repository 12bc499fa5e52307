/* SPDX-License-Identifier: BSD-2-Clause */
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <ibpm/diagnostics.h>
#include <ibpm/incidents.h>
#include <ibpm/sections.h>

#include "latest.h"

#define SECOND INT64_C(1000000000)

/* It lives while it is the newest, or a scrape reads it. */
struct copy {
	atomic_uint users;
	alignas(struct ibpm_snapshot) char bytes[];
};

struct latest {
	pthread_mutex_t lock;
	struct copy *copy;
	struct copy *incidents;
	struct copy *diagnostics;
	bool was_standby; /* the manager has been standby since that snapshot */
	unsigned sm_state;
	struct event_counts counts;
};

static struct copy *make_copy(const void *bytes, size_t size)
{
	struct copy *copy = malloc(sizeof(*copy) + size);

	if (copy) {
		atomic_init(&copy->users, 1);
		memcpy(copy->bytes, bytes, size);
	}
	return copy;
}

static struct copy *hold(struct copy *copy)
{
	if (copy)
		atomic_fetch_add(&copy->users, 1);
	return copy;
}

static void release(struct copy *copy)
{
	if (copy && atomic_fetch_sub(&copy->users, 1) == 1)
		free(copy);
}

struct latest *ibpm_latest_create(void)
{
	struct latest *latest = calloc(1, sizeof(*latest));

	if (!latest)
		return NULL;
	pthread_mutex_init(&latest->lock, NULL);
	latest->sm_state = SM_UNKNOWN;
	return latest;
}

void ibpm_latest_destroy(struct latest *latest)
{
	if (!latest)
		return;
	release(latest->copy);
	release(latest->incidents);
	release(latest->diagnostics);
	pthread_mutex_destroy(&latest->lock);
	free(latest);
}

int ibpm_latest_set_snapshot(struct latest *latest, const struct ibpm_snapshot *snapshot)
{
	struct copy *copy = make_copy(snapshot, snapshot->size), *before;

	if (!copy)
		return -1;
	pthread_mutex_lock(&latest->lock);
	before = latest->copy;
	latest->copy = copy;
	latest->was_standby = latest->sm_state == IBPM_SM_STANDBY;
	pthread_mutex_unlock(&latest->lock);
	release(before);
	return 0;
}

int ibpm_latest_set_table(struct latest *latest, const struct ibpm_state_table *table)
{
	bool is_diagnostics = strcmp(table->name, IBPM_DIAGNOSTICS_TABLE) == 0;
	bool is_known = is_diagnostics ? table->row_count > 0 : ibpm_incidents_are_known(table);
	struct copy **kept = is_diagnostics ? &latest->diagnostics : &latest->incidents;
	struct copy *copy = is_known ? make_copy(table, table->size) : NULL, *before;

	pthread_mutex_lock(&latest->lock);
	before = *kept;
	*kept = copy;
	pthread_mutex_unlock(&latest->lock);
	release(before);
	return is_known && !copy ? -1 : 0;
}

static void set_sm_state(struct latest *latest, uint64_t state)
{
	latest->sm_state = state < SM_UNKNOWN ? state : SM_UNKNOWN;
	latest->was_standby |= latest->sm_state == IBPM_SM_STANDBY;
}

void ibpm_latest_note_table(struct latest *latest, const struct ibpm_state_table *table)
{
	pthread_mutex_lock(&latest->lock);
	set_sm_state(latest, (uint64_t)ibpm_sm_state_of(table));
	pthread_mutex_unlock(&latest->lock);
}

void ibpm_latest_note_event(struct latest *latest, const struct ibpm_event *event)
{
	if (event->type >= IBPM_EVENT_TYPE_COUNT)
		return;
	pthread_mutex_lock(&latest->lock);
	latest->counts.of_type[event->type]++;
	if (event->type == IBPM_EVENT_SM_STATE) {
		set_sm_state(latest, event->value);
	} else if (event->type == IBPM_EVENT_ALERT && event->guid) {
		latest->counts.alerts_raised += event->value != 0;
		latest->counts.alerts_cleared += event->value == 0;
	}
	pthread_mutex_unlock(&latest->lock);
}

static int64_t age_of(const struct ibpm_snapshot *snapshot)
{
	struct timespec now;

	if (!snapshot->sweep)
		return -1;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec - snapshot->mono_ns;
}

struct view ibpm_view_take(struct latest *latest)
{
	struct view view = { .age_ns = -1 };
	bool was_standby;

	pthread_mutex_lock(&latest->lock);
	view.copy = hold(latest->copy);
	view.incidents_copy = hold(latest->incidents);
	view.diagnostics_copy = hold(latest->diagnostics);
	view.sm_state = latest->sm_state;
	view.counts = latest->counts;
	was_standby = latest->was_standby;
	pthread_mutex_unlock(&latest->lock);

	if (view.incidents_copy)
		view.incidents = (const void *)view.incidents_copy->bytes;
	if (view.diagnostics_copy)
		view.diagnostics = (const void *)view.diagnostics_copy->bytes;
	if (view.copy) {
		view.snapshot = (const void *)view.copy->bytes;
		view.age_ns = age_of(view.snapshot);
		view.fresh = !was_standby && view.age_ns >= 0 &&
			     view.snapshot->mono_ns + view.age_ns <=
				     ibpm_snapshot_fresh_until(view.snapshot);
	}
	return view;
}

void ibpm_view_release(struct view *view)
{
	release(view->copy);
	release(view->incidents_copy);
	release(view->diagnostics_copy);
	*view = (struct view){ 0 };
}
