/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Early polls. A 32-bit counter with no wide twin can fill in under a second, so such a port is
 * read again when it should have used half of the room that is left.
 *
 * For example, at 4 GB/s the counter of data, in 4-byte words, rises by 1e9 a second. Just after a
 * clear it has room for 4.3e9, so the port is polled after 2.1 s, unless the interval is shorter.
 */
#include "perfmgr/sweep/internal.h"

#define MIN_POLL_WAIT_NS (10 * IBPM_MS)
#define BUDGET_BURST_NS (100 * IBPM_MS)
#define RESCAN_NS (5 * IBPM_MS)

/* The highest rate, in wire units a nanosecond. A counter that stuck was faster than it shows. */
static double fastest_rate(const struct ibpm_record *before, const struct ibpm_record *after,
			   uint64_t counters, double seconds)
{
	double fastest = 0;

	IBPM_FOR_EACH_BIT(id, counters) {
		double rise = (double)(after->totals[id] - before->totals[id]);

		fastest = IBPM_MAX(fastest, rise / ibpm_counter(id)->scale / seconds / 1e9);
	}
	if (after->port.stuck_ns == after->port.mono_ns && fastest > 0)
		fastest = IBPM_MAX(4 * fastest, (double)after->port.link.bytes_per_s / 4 / 1e9);
	return fastest;
}

/* The least room left in any counter. Those in their last quarter are skipped: they get cleared. */
static double least_room(const struct ibpm_store *store, uint32_t port, uint64_t counters)
{
	const struct ibpm_raw raw = ibpm_store_raw(store, port);
	uint32_t least = UINT32_MAX;

	IBPM_FOR_EACH_BIT(id, counters) {
		uint32_t room = UINT32_MAX - raw.counters[id].narrow;

		if (room > UINT32_MAX / 4)
			least = IBPM_MIN(least, room);
	}
	return least;
}

void ibpm_polls_plan(struct ibpm_sweeper *sweeper, uint32_t port, const struct ibpm_record *before,
		     uint64_t narrow_only)
{
	const struct ibpm_record *after = &sweeper->store->records[port];
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
	uint64_t counters = narrow_only & (ibpm_counters_of_kind(IBPM_KIND_TRAFFIC) |
					   ibpm_counters_of_kind(IBPM_KIND_WAIT));
	double seconds = ibpm_port_seconds(&before->port, &after->port);
	double rate = 0, wait_ns;

	notes->poll_ns = 0;
	if (!counters || !sweeper->settings.clear || !sweeper->settings.poll_budget ||
	    notes->clear_ns > after->port.mono_ns)
		return;
	if (seconds > 0)
		rate = fastest_rate(before, after, counters & before->port.valid, seconds);
	else if (counters & IBPM_BIT(IBPM_XMIT_BYTES)) /* nothing is known yet: assume full load */
		rate = (double)after->port.link.bytes_per_s / 4 / 1e9;
	if (rate <= 0)
		return;
	wait_ns = least_room(sweeper->store, port, counters) / 2 / rate;
	if (wait_ns >= (double)sweeper->settings.interval_ns)
		return;
	notes->poll_ns = after->port.mono_ns + IBPM_MAX((int64_t)wait_ns, MIN_POLL_WAIT_NS);
	sweeper->next_poll_ns = IBPM_MIN(sweeper->next_poll_ns, notes->poll_ns);
	if (!notes->listed_for_polls)
		ibpm_queue_push_back(&sweeper->polls, port);
	notes->listed_for_polls = true;
}

/* A poll is charged for a reading, a Set, and a reading to confirm it. */
static bool within_budget(struct ibpm_sweeper *sweeper, uint32_t target, int64_t now)
{
	int64_t mads = sweeper->targets[target].state.abilities.wide ? 5 : 3;
	int64_t cost_ns = mads * IBPM_SECOND / IBPM_MAX(sweeper->settings.poll_budget, 1);

	return ibpm_throttle_allows(&sweeper->poll_budget, now, cost_ns,
				    (unsigned)(BUDGET_BURST_NS / cost_ns + 1));
}

void ibpm_polls_run(struct ibpm_sweeper *sweeper, int64_t now,
		    bool (*start)(struct ibpm_sweeper *sweeper, uint32_t port))
{
	int64_t next_ns = IBPM_NEVER;

	for (uint32_t left = sweeper->polls.count; left; left--) {
		uint32_t port = ibpm_queue_pop(&sweeper->polls);
		struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
		struct ibpm_throttle unspent = sweeper->poll_budget;

		if (notes->poll_ns && notes->poll_ns <= now) {
			if (!within_budget(sweeper, notes->target, now)) {
				/* It stays first, so that a tight budget goes round all ports. */
				ibpm_queue_push_front(&sweeper->polls, port);
				next_ns = now;
				break;
			}
			if (start(sweeper, port))
				notes->poll_ns = 0;
			else
				sweeper->poll_budget = unspent;
		}
		notes->listed_for_polls = notes->poll_ns;
		if (notes->listed_for_polls) {
			ibpm_queue_push_back(&sweeper->polls, port);
			next_ns = IBPM_MIN(next_ns, notes->poll_ns);
		}
	}
	sweeper->next_poll_ns = IBPM_MAX(next_ns, now + RESCAN_NS);
}
