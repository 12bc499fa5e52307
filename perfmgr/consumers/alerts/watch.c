/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include <ibpm/cable.h>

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

static struct ibpm_watched *find(const struct ibpm_watch *watch, uint64_t guid, unsigned number,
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

static void note_rise(struct ibpm_watch *watch, struct list *fresh, const struct ibpm_port *port,
		      unsigned id, uint64_t rise, double seconds, int64_t mono_ns)
{
	const struct ibpm_rule *rule = &watch->rules.by_counter[id];
	double window = (double)rule->window_ns / 1e9, span;
	struct ibpm_watched *watched;

	/* Nearly every busy port waits a little, and following them all would cost too much. */
	if (rule->kind == IBPM_RULE_WAIT &&
	    (seconds <= 0 || (double)rise <= ibpm_rule_limit(rule, port, seconds)))
		return;
	watched = find(watch, port->guid, port->number, id);
	if (!watched && (watched = add(watch, fresh)))
		*watched = (struct ibpm_watched){ .guid = port->guid,
						  .number = port->number,
						  .counter = id,
						  .slot = slot_at(rule, mono_ns) };
	if (!watched) {
		watch->overflowed = true;
		return;
	}
	watched->rises[watched->slot % IBPM_WATCH_SLOTS] += rise;
	watched->rose = true;
	/* The oldest rise began an interval before its slot, which may be outside the window. */
	if (watched->interval <= 0 || seconds < watched->interval)
		watched->interval = (float)seconds;
	span = watched->interval + window * oldest_age(watched) / IBPM_WATCH_SLOTS;
	watched->seconds = (float)IBPM_MAX(IBPM_MAX(seconds, window), span);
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

			if (total > old)
				note_rise(watch, fresh, port, id, total - old,
					  ibpm_port_seconds(was, port), now->mono_ns);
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

/* A host that reboots forgets its own count, so only a bad link has rises at both ends. */
static uint64_t count_flaps(const struct ibpm_watch *watch, struct ibpm_watched *watched,
			    const struct ibpm_snapshot *now, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(now, index),
			       *peer = ibpm_port_peer(now, port);
	const struct ibpm_watched *other =
		peer ? find(watch, peer->guid, peer->number, watched->counter) : NULL;

	if (!other || !ibpm_port_stands_for_cable(now, index))
		return 0;
	watched->rose |= other->rose;
	return IBPM_MIN(sum(watched), sum(other));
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
	limit = ibpm_rule_limit(rule, port, watched->seconds);
	if (watched->rose && rule->kind != IBPM_RULE_NONE && (double)count > limit) {
		if (!watched->raised)
			watched->raised_time_ns = now->time_ns;
		watched->raised = true;
		watched->over_ns = now->mono_ns;
		watched->count = count;
		watched->limit = limit;
		watch->report(watch->context, watched, port);
	} else if (watched->raised && now->mono_ns - watched->over_ns >= watch->quiet_ns &&
		   !(port->stale && port->link.state > IBPM_PORT_DOWN)) { /* unread is not quiet */
		watched->raised = false;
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
