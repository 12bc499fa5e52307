/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include <ibpm/cable.h>
#include <ibpm/sections.h>

#include "common/analysis/flaps.h"
#include "perfmgr/consumers/alerts/watch.h"

#define MAX_ENTRIES 65536 /* 11 MB */

struct list {
	struct ibpm_watched *entries;
	size_t count;
	size_t capacity;
};

static int compare(const void *left, const void *right)
{
	const struct ibpm_watched *a = left, *b = right;

	if (a->guid != b->guid)
		return a->guid > b->guid ? 1 : -1;
	return a->number != b->number ? a->number - b->number : a->counter - b->counter;
}

struct ibpm_watched *ibpm_watch_find(const struct ibpm_watch *watch, uint64_t guid, unsigned number,
				     unsigned counter)
{
	const struct ibpm_watched key = { .guid = guid, .number = number, .counter = counter };

	return watch->count ? bsearch(&key, watch->entries, watch->count, sizeof(key), compare)
			    : NULL;
}

static int64_t slot_at(const struct ibpm_rule *rule, int64_t mono_ns)
{
	return mono_ns / IBPM_MAX(rule->window_ns / IBPM_WATCH_SLOTS, 1);
}

static void age(struct ibpm_watched *watched, int64_t slot)
{
	for (int64_t next = IBPM_MAX(watched->slot + 1, slot - IBPM_WATCH_SLOTS + 1); next <= slot;
	     next++)
		watched->rises[(next + IBPM_WATCH_SLOTS) % IBPM_WATCH_SLOTS] = 0;
	watched->slot = slot;
	watched->rose = false;
}

static uint64_t sum(const struct ibpm_watched *watched)
{
	uint64_t total = 0;

	for (unsigned i = 0; watched && i < IBPM_WATCH_SLOTS; i++)
		total += watched->rises[i];
	return total;
}

/* The age of the oldest rise, in slots. */
static unsigned oldest_age(const struct ibpm_watched *watched)
{
	unsigned slots = IBPM_WATCH_SLOTS - 1;

	while (slots &&
	       !watched->rises[(watched->slot + IBPM_WATCH_SLOTS - slots) % IBPM_WATCH_SLOTS])
		slots--;
	return slots;
}

static struct ibpm_watched *add(struct ibpm_watch *watch, struct list *fresh)
{
	if (fresh->count == fresh->capacity) {
		size_t capacity = 2 * fresh->capacity + 64;
		struct ibpm_watched *entries =
			reallocarray(fresh->entries, capacity, sizeof(*entries));

		if (!entries)
			return NULL;
		fresh->entries = entries;
		fresh->capacity = capacity;
	}
	return watch->count + fresh->count < MAX_ENTRIES ? &fresh->entries[fresh->count++] : NULL;
}

static void note_rise(struct ibpm_watch *watch, struct list *fresh, const struct ibpm_snapshot *now,
		      const struct ibpm_port *port, unsigned id, uint64_t rise, double seconds)
{
	const struct ibpm_rule *rule = &watch->rules.by_counter[id];
	double window = (double)rule->window_ns / 1e9, span;
	struct ibpm_watched *watched;

	/* Nearly every busy port waits a little, and following them all would cost too much. */
	if (rule->kind == IBPM_RULE_WAIT &&
	    (seconds <= 0 || (double)rise <= ibpm_rule_limit(rule, now, port, seconds)))
		return;
	watched = ibpm_watch_find(watch, port->guid, port->number, id);
	if (!watched && (watched = add(watch, fresh)))
		*watched = (struct ibpm_watched){ .guid = port->guid,
						  .number = port->number,
						  .counter = id,
						  .slot = slot_at(rule, now->mono_ns) };
	if (!watched) {
		watch->overflowed = true;
		return;
	}
	watched->rises[watched->slot % IBPM_WATCH_SLOTS] += rise;
	watched->rose = true;
	watch->unsaved |= id == IBPM_LINK_DOWNED;
	/* The oldest rise began an interval before its slot, which may be outside the window. */
	if (watched->interval <= 0 || seconds < watched->interval)
		watched->interval = (float)seconds;
	span = watched->interval + window * oldest_age(watched) / IBPM_WATCH_SLOTS;
	watched->seconds = (float)IBPM_MAX(IBPM_MAX(seconds, window), span);
}

/* After a reboot the monotonic clock cannot tell, and the rises may be those of weeks. */
static double seconds_between(const struct ibpm_port *was, const struct ibpm_port *port)
{
	double seconds = ibpm_port_seconds(was, port);

	return seconds > 0 || !was->time_ns || port->time_ns <= was->time_ns
		       ? seconds
		       : (double)(port->time_ns - was->time_ns) / 1e9;
}

static bool is_restart(const struct ibpm_watch *watch, const struct ibpm_snapshot *before,
		       const struct ibpm_snapshot *now, const struct ibpm_port *port, unsigned id)
{
	return watch->rules.by_counter[id].kind == IBPM_RULE_FLAPS && watch->hints.is_restart &&
	       watch->hints.is_restart(watch->hints.context, before, now, port);
}

static void note_rises(struct ibpm_watch *watch, struct list *fresh,
		       const struct ibpm_snapshot *before, const struct ibpm_snapshot *now)
{
	uint64_t ruled = 0;

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		ruled |= watch->rules.by_counter[id].kind != IBPM_RULE_NONE ? IBPM_BIT(id) : 0;
	for (uint32_t i = 0; i < now->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(now, i),
				       *was = ibpm_snapshot_match(now, i, before);

		IBPM_FOR_EACH_BIT(id, ibpm_port_comparable(was, port) & ruled) {
			uint64_t total = ibpm_port_totals(now, port)[id],
				 old = ibpm_port_totals(before, was)[id];

			if (total > old && !is_restart(watch, before, now, port, id))
				note_rise(watch, fresh, now, port, id, total - old,
					  seconds_between(was, port));
		}
	}
}

static void take_in(struct ibpm_watch *watch, const struct list *fresh)
{
	struct ibpm_watched *entries;

	if (!fresh->count)
		return;
	entries = reallocarray(watch->entries, watch->count + fresh->count, sizeof(*entries));
	if (!entries) {
		watch->overflowed = true;
		return;
	}
	memcpy(entries + watch->count, fresh->entries, fresh->count * sizeof(*entries));
	watch->entries = entries;
	watch->count += fresh->count;
	qsort(entries, watch->count, sizeof(*entries), compare);
}

/* A port that is only down, or late, will count its drops when it is read again. */
static bool counts_drops(const struct ibpm_snapshot *now, uint32_t index)
{
	const uint64_t counter = IBPM_BIT(IBPM_LINK_DOWNED);

	return index != IBPM_NO_PORT && (ibpm_snapshot_port(now, index)->valid & counter) &&
	       !(ibpm_port_stuck(now, index) & counter) &&
	       ibpm_port_unread(now, index) != IBPM_UNREAD_IGNORED;
}

/* A cable's flaps are judged at one end, and are 0 at the other. */
static uint64_t count_flaps(const struct ibpm_watch *watch, struct ibpm_watched *watched,
			    const struct ibpm_snapshot *now, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(now, index);
	const struct ibpm_watched *other =
		ibpm_watch_find(watch, port->peer_guid, port->peer_number, watched->counter);

	if (!counts_drops(now, port->peer))
		return (uint64_t)ibpm_count_flaps((int64_t)sum(watched), -1);
	if (!other || !counts_drops(now, index) || !ibpm_port_stands_for_cable(now, index))
		return 0;
	watched->rose |= other->rose;
	return (uint64_t)ibpm_count_flaps((int64_t)sum(watched), (int64_t)sum(other));
}

/* A switch still counts the errors that came just before a link died. */
static double limit_of(const struct ibpm_watch *watch, const struct ibpm_watched *watched,
		       const struct ibpm_snapshot *now, const struct ibpm_port *port)
{
	const struct ibpm_rule *rule = &watch->rules.by_counter[watched->counter];
	struct ibpm_port copy = *port;

	if (port->link.state <= IBPM_PORT_DOWN && rule->kind == IBPM_RULE_BIT_ERRORS &&
	    watch->hints.recall_link)
		watch->hints.recall_link(watch->hints.context, &copy);
	return ibpm_rule_limit(rule, now, &copy, watched->seconds);
}

static void raise_alert(struct ibpm_watch *watch, struct ibpm_watched *watched,
			const struct ibpm_snapshot *now, const struct ibpm_port *port)
{
	if (!watched->raised) {
		watched->raised = watched->while_down = watch->unsaved = true;
		watched->raised_time_ns = now->time_ns;
		watched->times_over = 0;
	}
	watched->while_down &= port->link.state <= IBPM_PORT_DOWN;
	watched->times_over += watched->times_over < UINT8_MAX;
	watched->over_ns = now->mono_ns;
	watch->report(watch->context, watched, port);
}

static void judge(struct ibpm_watch *watch, struct ibpm_watched *watched,
		  const struct ibpm_snapshot *now)
{
	const struct ibpm_rule *rule = &watch->rules.by_counter[watched->counter];
	uint32_t index = ibpm_snapshot_find(now, watched->guid, watched->number);
	const struct ibpm_port *port;
	uint64_t count;
	double limit;

	if (index == IBPM_NO_PORT) {
		watched->raised = false;
		return;
	}
	port = ibpm_snapshot_port(now, index);
	count = rule->kind == IBPM_RULE_FLAPS ? count_flaps(watch, watched, now, index)
					      : sum(watched);
	limit = limit_of(watch, watched, now, port);
	if (watched->rose && rule->kind != IBPM_RULE_NONE && (double)count > limit) {
		watched->count = count;
		watched->limit = limit;
		raise_alert(watch, watched, now, port);
	} else if (watched->raised && now->mono_ns - watched->over_ns >= watch->quiet_ns &&
		   !(port->stale && port->link.state > IBPM_PORT_DOWN)) { /* unread is not quiet */
		watched->raised = false;
		watch->unsaved = true;
		watch->report(watch->context, watched, port);
	}
}

void ibpm_watch_update(struct ibpm_watch *watch, const struct ibpm_snapshot *before,
		       const struct ibpm_snapshot *now)
{
	struct list fresh = { 0 };
	size_t kept = 0;

	watch->overflowed = false;
	for (size_t i = 0; i < watch->count; i++)
		age(&watch->entries[i],
		    slot_at(&watch->rules.by_counter[watch->entries[i].counter], now->mono_ns));
	if (before)
		note_rises(watch, &fresh, before, now);
	take_in(watch, &fresh);
	free(fresh.entries);
	for (size_t i = 0; i < watch->count; i++)
		judge(watch, &watch->entries[i], now);
	for (size_t i = 0; i < watch->count; i++)
		if (watch->entries[i].raised || sum(&watch->entries[i]))
			watch->entries[kept++] = watch->entries[i];
	watch->count = kept;
}

void ibpm_watched_rises(const struct ibpm_watched *watched, uint64_t rises[IBPM_WATCH_SLOTS])
{
	for (unsigned i = 0; i < IBPM_WATCH_SLOTS; i++)
		rises[i] = watched->rises[(watched->slot + 1 + i) % IBPM_WATCH_SLOTS];
}

int ibpm_watch_restore(struct ibpm_watch *watch, const struct ibpm_watched *saved, int64_t mono_ns,
		       int64_t age_ns)
{
	const struct ibpm_rule *rule = &watch->rules.by_counter[saved->counter];
	int64_t slots_passed = slot_at(rule, IBPM_MAX(age_ns, 0));
	struct ibpm_watched *entry;

	if (watch->count == MAX_ENTRIES ||
	    (watch->count && compare(&watch->entries[watch->count - 1], saved) >= 0))
		return 0;
	if (!ibpm_grow(&watch->entries, watch->count, sizeof(*saved)))
		return -1;
	entry = &watch->entries[watch->count++];
	*entry = *saved;
	entry->over_ns = mono_ns;
	entry->slot = slot_at(rule, mono_ns);
	for (int64_t i = 0; i < IBPM_WATCH_SLOTS; i++)
		entry->rises[(entry->slot + 1 + i) % IBPM_WATCH_SLOTS] =
			slots_passed < IBPM_WATCH_SLOTS - i ? saved->rises[i + slots_passed] : 0;
	return 0;
}
