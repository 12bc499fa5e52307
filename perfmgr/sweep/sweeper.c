/* SPDX-License-Identifier: BSD-2-Clause */
/* Hands out visits within the limits on MADs in flight. */
#include <stdlib.h>

#include "perfmgr/sweep/internal.h"

/* How long a sweep waits for probes. A node that answers at all does so quickly. */
#define PROBE_GRACE_NS (20 * IBPM_MS)
#define CACHE_LINE 64

size_t ibpm_sweeper_note_size(void)
{
	return sizeof(struct ibpm_port_notes);
}

void ibpm_sweeper_destroy(struct ibpm_sweeper *sweeper)
{
	if (!sweeper)
		return;
	ibpm_sweeper_drain(sweeper);
	ibpm_targets_release(sweeper);
	free(sweeper);
}

int ibpm_sweeper_configure(struct ibpm_sweeper *sweeper, const struct ibpm_sweep_settings *settings,
			   struct ibpm_error *error)
{
	sweeper->settings = *settings;
	ibpm_channel_set_limits(sweeper->channel, &settings->limits);
	return ibpm_targets_build(sweeper, error);
}

static unsigned visits_under_way(const struct ibpm_sweeper *sweeper)
{
	return IBPM_SLOTS - sweeper->free_count;
}

static bool window_has_room(const struct ibpm_sweeper *sweeper)
{
	return visits_under_way(sweeper) - sweeper->probing < sweeper->channel->window;
}

/*
 * A node gets one visit at a time until its abilities are known, so that they are asked for once.
 * So does a switch whose sum is on its way, since a newer reading of a port would not match the
 * sum.
 */
static bool node_has_room(const struct ibpm_sweeper *sweeper, const struct ibpm_target *target)
{
	bool only_one = !target->state.abilities_until_ns || target->sum == IBPM_SUM_ASKED;

	return sweeper->node_load[target->node] <
	       (only_one ? 1 : sweeper->settings.limits.max_per_node);
}

static bool is_wanted(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	return !sweeper->wanted ||
	       (port < sweeper->store->now->port_count && sweeper->wanted[port]);
}

static bool has_ports_to_visit(const struct ibpm_target *target)
{
	return target->remaining && !target->state.silent;
}

/* A node's targets are adjacent. */
static uint32_t first_sibling(const struct ibpm_sweeper *sweeper, uint32_t index)
{
	while (index && sweeper->targets[index - 1].node == sweeper->targets[index].node)
		index--;
	return index;
}

/* gcc drops a call to a function that only prefetches. */
#define INLINED static inline __attribute__((always_inline))

INLINED void prefetch(const void *data, size_t size)
{
	for (size_t at = 0; at < size + CACHE_LINE; at += CACHE_LINE)
		__builtin_prefetch((const char *)data + IBPM_MIN(at, size - 1));
}

/* A large store does not fit the CPU's cache, so a port is fetched ahead of its visit. */
INLINED void prefetch_port(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	const struct ibpm_store *store = sweeper->store;

	if (port >= store->now->port_count)
		return;
	prefetch(&store->records[port], sizeof(*store->records));
	prefetch(&store->raws.packed[port], sizeof(*store->raws.packed));
	prefetch(ibpm_notes(sweeper, port), sizeof(struct ibpm_port_notes));
}

static void start_visit(struct ibpm_sweeper *sweeper, uint32_t port, enum ibpm_purpose purpose)
{
	unsigned slot = sweeper->free_slots[--sweeper->free_count];
	struct ibpm_visit *visit = &sweeper->visits[slot];
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);

	visit->port = port;
	visit->target = notes->target;
	visit->purpose = purpose;
	visit->awaited =
		purpose == IBPM_FOR_SWEEP || (purpose == IBPM_FOR_PROBE && sweeper->thorough);
	visit->repeat = false;
	notes->visit = (uint16_t)(slot + 1);
	sweeper->node_load[sweeper->targets[visit->target].node]++;
	sweeper->probing += purpose == IBPM_FOR_PROBE;
	sweeper->awaited += visit->awaited;
	prefetch_port(sweeper, port + 1);
	ibpm_visit_begin(sweeper, visit);
}

static void adopt_visit(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	sweeper->awaited += !visit->awaited;
	visit->awaited = true;
	visit->repeat =
		visit->step >= IBPM_STEP_DETAILS && sweeper->store->records[visit->port].port.stale;
}

/* The cursor is kept between sweeps, so that an overrun or one bad port starves no other port. */
static void visit_next_port(struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			    enum ibpm_purpose purpose)
{
	unsigned under_way;
	uint32_t port;

	do {
		port = target->first_port + target->state.cursor;
		target->state.cursor = (target->state.cursor + 1) % target->port_count;
	} while (!is_wanted(sweeper, port));
	under_way = ibpm_notes(sweeper, port)->visit;
	target->remaining--;
	if (!under_way)
		start_visit(sweeper, port, purpose);
	else if (purpose == IBPM_FOR_SWEEP)
		adopt_visit(sweeper, &sweeper->visits[under_way - 1]);
}

static void requeue(struct ibpm_sweeper *sweeper, uint32_t index)
{
	struct ibpm_target *target = &sweeper->targets[index];

	if (has_ports_to_visit(target) && !target->queued) {
		target->queued = true;
		ibpm_queue_push_front(&sweeper->queue, index);
	}
}

static void release_visit(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	const struct ibpm_target *targets = sweeper->targets;
	uint32_t node = targets[visit->target].node;

	visit->step = IBPM_STEP_NONE;
	ibpm_notes(sweeper, visit->port)->visit = 0;
	sweeper->node_load[node]--;
	sweeper->probing -= visit->purpose == IBPM_FOR_PROBE;
	sweeper->awaited -= visit->awaited;
	sweeper->free_slots[sweeper->free_count++] = (uint16_t)(visit - sweeper->visits);

	for (uint32_t i = first_sibling(sweeper, visit->target);
	     i < sweeper->target_count && targets[i].node == node; i++)
		requeue(sweeper, i);
}

static void end_visit(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	ibpm_target_note_visit(sweeper, visit);
	if (visit->repeat && !sweeper->channel->give_up) {
		visit->repeat = false;
		ibpm_visit_begin(sweeper, visit);
		return;
	}
	release_visit(sweeper, visit);
}

/* Between sweeps, consumers may hold the store. Without memory for a copy, the visit is dropped. */
static bool may_go_on(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit)
{
	if (ibpm_store_unshare(sweeper->store) == 0)
		return true;
	release_visit(sweeper, visit);
	return false;
}

static bool start_poll(struct ibpm_sweeper *sweeper, uint32_t port)
{
	const struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
	const struct ibpm_target *target = &sweeper->targets[notes->target];

	if (target->state.silent)
		return true;
	if (notes->visit || !window_has_room(sweeper) || !node_has_room(sweeper, target))
		return false;
	start_visit(sweeper, port, IBPM_FOR_POLL);
	return true;
}

static void start_probes(struct ibpm_sweeper *sweeper)
{
	for (uint32_t left = sweeper->probes.count; left && sweeper->probing < IBPM_MAX_PROBES;
	     left--) {
		uint32_t index = ibpm_queue_pop(&sweeper->probes);
		struct ibpm_target *target = &sweeper->targets[index];

		if (!node_has_room(sweeper, target)) {
			ibpm_queue_push_back(&sweeper->probes, index);
			continue;
		}
		target->probe_queued = false;
		if (target->state.silent && target->remaining)
			visit_next_port(sweeper, target, IBPM_FOR_PROBE);
	}
}

/* False if it has no port left, or its node is full. */
static bool visit_target(struct ibpm_sweeper *sweeper, struct ibpm_target *target, int64_t now)
{
	if (!has_ports_to_visit(target) || !node_has_room(sweeper, target))
		return false;
	if (!target->began_ns)
		target->began_ns = now;
	visit_next_port(sweeper, target, IBPM_FOR_SWEEP);
	return true;
}

/*
 * A target leaves the queue with each visit, and comes back first when a visit at its node ends.
 * An agent may serve one request at a time, so it gets a second visit only if no other is waiting.
 */
static void start_visits(struct ibpm_sweeper *sweeper, int64_t now)
{
	if (now >= sweeper->next_poll_ns && window_has_room(sweeper))
		ibpm_polls_run(sweeper, now, start_poll);
	start_probes(sweeper);
	while ((sweeper->queue.count || sweeper->with_room.count) && window_has_room(sweeper)) {
		bool is_first = sweeper->queue.count;
		uint32_t index = ibpm_queue_pop(is_first ? &sweeper->queue : &sweeper->with_room);
		struct ibpm_target *target = &sweeper->targets[index];

		*(is_first ? &target->queued : &target->has_room_queued) = false;
		if (visit_target(sweeper, target, now) && has_ports_to_visit(target) &&
		    !target->has_room_queued) {
			target->has_room_queued = true;
			ibpm_queue_push_back(&sweeper->with_room, index);
		}
	}
}

static void resume_held_visits(struct ibpm_sweeper *sweeper)
{
	sweeper->held_until_ns = IBPM_NEVER;
	for (struct ibpm_visit *visit = sweeper->visits; visit < sweeper->visits + IBPM_SLOTS;
	     visit++)
		if (visit->step == IBPM_STEP_HELD && may_go_on(sweeper, visit) &&
		    ibpm_visit_resume(sweeper, visit))
			end_visit(sweeper, visit);
}

static void take_answer(void *context, const struct ibpm_answer *answer)
{
	struct ibpm_sweeper *sweeper = context;
	struct ibpm_visit *visit = &sweeper->visits[answer->slot];

	if (may_go_on(sweeper, visit) && ibpm_visit_take(sweeper, visit, answer))
		end_visit(sweeper, visit);
}

struct ibpm_sweeper *ibpm_sweeper_create(struct ibpm_store *store, struct ibpm_engine *engine,
					 struct ibpm_transport *transport,
					 const struct ibpm_sweeper_hooks *hooks)
{
	struct ibpm_sweeper *sweeper = calloc(1, sizeof(*sweeper));
	const struct ibpm_channel_spec spec = { &ibpm_pma_codec, IBPM_PRIORITY_SWEEP, take_answer,
						sweeper };
	struct ibpm_channel *channel = ibpm_engine_add(engine, transport, &spec);

	if (!sweeper || !channel) {
		free(sweeper);
		return NULL;
	}
	sweeper->store = store;
	sweeper->hooks = *hooks;
	sweeper->notices.sink = hooks->sink;
	sweeper->engine = engine;
	sweeper->channel = channel;
	sweeper->next_poll_ns = sweeper->held_until_ns = IBPM_NEVER;
	sweeper->fec_asked = IBPM_NO_PORT;
	while (sweeper->free_count < IBPM_SLOTS) {
		sweeper->free_slots[sweeper->free_count] = IBPM_SLOTS - 1 - sweeper->free_count;
		sweeper->free_count++;
	}
	return sweeper;
}

void ibpm_sweeper_work(struct ibpm_sweeper *sweeper, int64_t until_ns)
{
	struct ibpm_transport *transport = sweeper->channel->transport;
	int64_t wall_ns = transport->wall_ns(transport), now = ibpm_channel_now(sweeper->channel);

	sweeper->wall_offset_ns = wall_ns - now;
	while (now < until_ns && !ibpm_engine_broken(sweeper->engine)) {
		int64_t wake_ns = until_ns;

		if (now >= sweeper->held_until_ns)
			resume_held_visits(sweeper);
		start_visits(sweeper, now);
		if (sweeper->sweeping ? ibpm_sweeper_is_done(sweeper)
				      : ibpm_sweeper_next_work(sweeper) > now)
			return;
		if (window_has_room(sweeper))
			wake_ns = IBPM_MIN(wake_ns, sweeper->next_poll_ns);
		if (now < sweeper->began_ns + PROBE_GRACE_NS)
			wake_ns = IBPM_MIN(wake_ns, sweeper->began_ns + PROBE_GRACE_NS);
		now = ibpm_engine_wait(sweeper->engine, IBPM_MIN(wake_ns, sweeper->held_until_ns));
	}
}

int64_t ibpm_sweeper_next_work(const struct ibpm_sweeper *sweeper)
{
	if (visits_under_way(sweeper) || sweeper->queue.count || sweeper->probes.count ||
	    ibpm_engine_is_busy(sweeper->engine))
		return 0;
	return sweeper->next_poll_ns;
}

void ibpm_sweeper_drain(struct ibpm_sweeper *sweeper)
{
	ibpm_engine_give_up(sweeper->engine, true);
	resume_held_visits(sweeper);
	while (visits_under_way(sweeper))
		ibpm_engine_wait(sweeper->engine,
				 ibpm_channel_now(sweeper->channel) + 100 * IBPM_MS);
	ibpm_engine_give_up(sweeper->engine, false);
	ibpm_fec_drop_queue(sweeper);
	sweeper->sweeping = sweeper->thorough = false;
	sweeper->wanted = NULL;
	if (sweeper->queue.count)
		sweeper->resume_guid = sweeper->targets[ibpm_queue_pop(&sweeper->queue)].guid;
	sweeper->queue.count = sweeper->with_room.count = sweeper->probes.count = 0;
	for (uint32_t i = 0; i < sweeper->target_count; i++) {
		sweeper->targets[i].remaining = 0;
		sweeper->targets[i].queued = sweeper->targets[i].has_room_queued =
			sweeper->targets[i].probe_queued = false;
	}
}

static void enqueue(struct ibpm_sweeper *sweeper, uint32_t index)
{
	struct ibpm_target *target = &sweeper->targets[index];
	struct ibpm_target_state *state = &target->state;

	target->sum = ibpm_sum_is_worth_asking(sweeper, target) ? IBPM_SUM_DUE : IBPM_SUM_NONE;
	target->began_ns = target->unchanged_until_ns = 0;
	target->remaining = 0;
	for (unsigned i = 0; i < target->port_count; i++)
		target->remaining += is_wanted(sweeper, target->first_port + i);
	if (!target->remaining)
		return;
	if (!state->silent) {
		if (!target->queued)
			ibpm_queue_push_back(&sweeper->queue, index);
		target->queued = true;
	} else if (!target->probe_queued && !sweeper->node_load[target->node] &&
		   (sweeper->thorough || state->probe_ns <= sweeper->began_ns)) {
		target->probe_queued = true;
		ibpm_queue_push_back(&sweeper->probes, index);
	}
}

/* The longest work comes first, so that the end of a sweep does not wait for one switch. */
static void enqueue_by_length(struct ibpm_sweeper *sweeper)
{
	const struct ibpm_target *targets = sweeper->targets;
	uint64_t sum_us = 0, switches = 0;

	for (uint32_t i = 0; i < sweeper->target_count; i++) {
		sum_us += targets[i].port_count > 1 ? targets[i].state.took_us : 0;
		switches += targets[i].port_count > 1;
	}
	for (unsigned turn = 0; turn < 3; turn++) {
		for (uint32_t i = 0; i < sweeper->target_count; i++) {
			bool is_slow = 2 * switches * targets[i].state.took_us > 3 * sum_us;

			if (turn == (is_slow ? 0 : targets[i].port_count > 1 ? 1 : 2))
				enqueue(sweeper, i);
		}
	}
}

/* After a sweep that was cut short, so that no node is always left out. */
static void enqueue_in_rotation(struct ibpm_sweeper *sweeper)
{
	uint32_t first = 0;

	while (first < sweeper->target_count && sweeper->targets[first].guid < sweeper->resume_guid)
		first++;
	for (uint32_t i = 0; i < sweeper->target_count; i++)
		enqueue(sweeper, (first + i) % sweeper->target_count);
}

void ibpm_sweeper_continue(struct ibpm_sweeper *sweeper, bool thorough, const bool *wanted)
{
	sweeper->sweeping = true;
	sweeper->thorough = thorough;
	sweeper->wanted = wanted;
	sweeper->store->is_ahead = true;
	for (uint32_t i = 0; i < sweeper->store->record_count; i++) {
		if (is_wanted(sweeper, i)) {
			sweeper->store->records[i].port.stale = 1;
			sweeper->store->unread[i] = IBPM_UNREAD_OVERRUN; /* until its turn comes */
		}
	}
	(sweeper->resume_guid ? enqueue_in_rotation : enqueue_by_length)(sweeper);
}

void ibpm_sweeper_begin(struct ibpm_sweeper *sweeper, bool thorough, const bool *wanted)
{
	/* A thorough sweep must use only replies to questions sent after it began. */
	if (thorough)
		ibpm_sweeper_drain(sweeper);
	sweeper->began_ns = ibpm_channel_now(sweeper->channel);
	sweeper->sent_before = sweeper->channel->sent;
	sweeper->store_ns = 0;
	ibpm_sweeper_continue(sweeper, thorough, wanted);
}

static bool node_has_ports_to_visit(const struct ibpm_sweeper *sweeper, uint32_t target)
{
	const struct ibpm_target *targets = sweeper->targets;

	for (uint32_t i = first_sibling(sweeper, target);
	     i < sweeper->target_count && targets[i].node == targets[target].node; i++)
		if (has_ports_to_visit(&targets[i]))
			return true;
	return false;
}

static bool has_work_left(const struct ibpm_sweeper *sweeper)
{
	if (sweeper->queue.count || sweeper->awaited)
		return true;
	/* A target may be out of the queue, behind a poll or probe of its node. */
	for (const struct ibpm_visit *visit = sweeper->visits;
	     visits_under_way(sweeper) && visit < sweeper->visits + IBPM_SLOTS; visit++)
		if (visit->step != IBPM_STEP_NONE &&
		    node_has_ports_to_visit(sweeper, visit->target))
			return true;
	return false;
}

bool ibpm_sweeper_is_done(const struct ibpm_sweeper *sweeper)
{
	if (has_work_left(sweeper))
		return false;
	if (sweeper->thorough)
		return !sweeper->probes.count;
	return !sweeper->probing ||
	       ibpm_channel_now(sweeper->channel) >= sweeper->began_ns + PROBE_GRACE_NS;
}

/*
 * Sets port->earlier to the previous sweep's totals. The previous reading would not do, because
 * early polls and windows read ports between sweeps.
 */
static void keep_earlier_sample(struct ibpm_sweeper *sweeper, uint32_t index)
{
	struct ibpm_port *port = &sweeper->store->records[index].port;
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, index);
	uint64_t valid = port->valid & ~ibpm_counters_of_kind(IBPM_KIND_FEC);

	if (!port->series || port->series != notes->swept_series || valid != notes->swept_valid)
		port->earlier = (struct ibpm_sample){ 0 };
	else if (port->mono_ns != notes->swept.mono_ns)
		port->earlier = notes->swept;
	else
		return;
	notes->swept = ibpm_port_sample(sweeper->store->now, port);
	notes->swept_series = port->series;
	notes->swept_valid = valid;
}

struct ibpm_sweep_result ibpm_sweeper_end(struct ibpm_sweeper *sweeper)
{
	struct ibpm_sweep_result result = {
		.store_ns = sweeper->store_ns,
		.mads = (uint32_t)(sweeper->channel->sent - sweeper->sent_before),
		.window = sweeper->channel->window,
		.overrun = has_work_left(sweeper),
	};

	sweeper->sweeping = sweeper->thorough = false;
	if (!result.overrun)
		sweeper->resume_guid = 0;
	for (uint32_t i = 0; i < sweeper->store->record_count; i++) {
		const struct ibpm_port *port = &sweeper->store->records[i].port;
		bool wanted =
			port->number && ibpm_port_is_up(port) && ibpm_port_is_swept(sweeper, port);

		keep_earlier_sample(sweeper, i);
		if (port->stale)
			ibpm_target_explain(sweeper, i);
		result.ports_linked += wanted;
		result.ports_missed += wanted && port->stale;
	}
	for (uint32_t i = 0; i < sweeper->target_count; i++)
		result.silent_nodes += sweeper->targets[i].state.silent &&
				       sweeper->targets[i].number != IBPM_PORT0_TARGET;
	ibpm_notices_summarise(&sweeper->notices);
	return result;
}
