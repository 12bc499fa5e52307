/* SPDX-License-Identifier: BSD-2-Clause */
/* Shared by the sweeper's own files: targets.c, visit.c, sums.c, polls.c, fec.c and sweeper.c. */
#ifndef IBPM_SWEEP_INTERNAL_H
#define IBPM_SWEEP_INTERNAL_H

#include "perfmgr/sweep/notices.h"
#include "perfmgr/sweep/sweeper.h"

/* After this many failures in a row, an attribute is left alone until the hourly ClassPortInfo. */
#define IBPM_MAX_FAILURES 3

/* In a target's `number`. It sorts after the switch itself. */
#define IBPM_PORT0_TARGET UINT8_MAX

/* One agent at one LID: a switch, its port 0, or one port of any other node. */
struct ibpm_target {
	uint64_t guid;
	uint8_t number; /* 0 for a switch */
	uint32_t node;
	uint32_t first_port;
	uint16_t port_count;
	struct ibpm_address home; /* its own address, before any redirect */
	bool queued;
	bool has_room_queued;
	bool probe_queued;
	uint16_t remaining; /* ports not yet begun in this sweep; they wait while it is silent */
	enum {
		IBPM_SUM_NONE,
		IBPM_SUM_DUE,
		IBPM_SUM_ASKED
	} sum;
	int64_t began_ns;	    /* its first visit in this sweep; 0 before that */
	int64_t unchanged_until_ns; /* until then, visits may skip the narrow counters */

	/* What is known of the agent. It is kept across a change of topology, if the LID stays. */
	struct ibpm_target_state {
		struct ibpm_address via; /* after a redirect; its LID is 0 without one */
		struct ibpm_abilities abilities;
		/* See sums.c. Sums and offsets are kept as hashes. */
		struct ibpm_sum_offset {
			uint64_t offset, sum; /* as they were when the offset was learnt */
			uint64_t doubted; /* both, of the last sum, if that led to full readings */
			int64_t doubted_ns;
			unsigned repeats; /* of those */
		} sum_offset;
		uint64_t full_sums;	    /* the counters whose last sum may have been full */
		int64_t abilities_until_ns; /* when to ask again; 0: not known, 1: ask now */
		int64_t answered_ns;
		int64_t probe_ns;
		uint32_t took_us; /* from its first visit to its last answer in a sweep */
		uint16_t cursor;
		uint8_t ability_failures;
		uint8_t guesses; /* at its abilities, in a row; each holds twice as long */
		uint8_t details_failures[IBPM_DETAILS_COUNT];
		uint8_t fec_failures;
		uint8_t fec_mode_failures;
		uint8_t tick_failures;
		uint8_t sum_failures;
		/* Sums in a row that were too low. After IBPM_MAX_FAILURES, none is asked for. */
		uint8_t short_sums;
		uint8_t timeouts; /* in a row */
		uint8_t failed_probes;
		bool silent;
	} state;
};

/* Only for a port that has had an event. */
struct ibpm_trouble_notes {
	struct ibpm_port_notices notices;
	bool has_causes[IBPM_DETAILS_COUNT];
	uint16_t causes[IBPM_DETAILS_COUNT][IBPM_PMA_MAX_CAUSES];
};

/* The sweeper's notes on a port. The store keeps them beside the port's record. */
struct ibpm_port_notes {
	int64_t poll_ns; /* 0: the next sweep is soon enough */
	int64_t fec_ns;	 /* when its FEC counters are due */
	int64_t fec_read_ns;
	int64_t clear_ns; /* no Set before this */
	uint32_t target;
	uint32_t trouble; /* its index in the store's `rare_notes` plus 1, or 0 */
	uint16_t visit;	  /* its slot plus 1, or 0 */
	uint8_t wide_failures;
	uint8_t clear_failures;
	uint8_t wide_only_visits; /* since its narrow counters were read */
	bool settled; /* its last visit read all that it asked for, and left no clear due */
	bool listed_for_polls;
	uint8_t tick_speed; /* the link's speed when its tick was asked for, plus 1 */
	uint8_t fec_layout; /* enum ibpm_fec_layout; if unknown, the FEC mode is asked for */
	uint8_t fec_speed;  /* the link's speed when that was answered */
	bool fec_queued;
	/* The port's totals at the end of the last sweep that read it. */
	struct ibpm_sample swept;
	uint64_t swept_series;
	uint64_t swept_valid;
};

enum ibpm_purpose {
	IBPM_FOR_SWEEP,
	IBPM_FOR_POLL,
	IBPM_FOR_PROBE,
};

enum ibpm_step {
	IBPM_STEP_NONE,
	IBPM_STEP_SUM,
	IBPM_STEP_NARROW,
	IBPM_STEP_ABILITIES,
	IBPM_STEP_WIDE,
	IBPM_STEP_HELD, /* a reading waits until its LID can be checked */
	IBPM_STEP_CLEAR,
	IBPM_STEP_DETAILS, /* this and all after it follow the reading */
	IBPM_STEP_TICK,
	IBPM_STEP_FEC,
};

/* All the questions to one port, one after another, in one slot of the channel. */
struct ibpm_visit {
	enum ibpm_step step;
	enum ibpm_purpose purpose;
	bool awaited;	/* by the sweep */
	bool repeat;	/* a sweep wanted the port after this visit's reading, so visit it again */
	bool wide_only; /* it leaves out the narrow counters */
	bool answered;
	bool timed_out;
	bool not_sent;
	bool was_repeated; /* the narrow counters may be in the reply to an earlier try */
	bool lid_moved;
	bool sent_clear;
	bool waited; /* xmit_wait rose */
	uint8_t rereads;
	uint8_t details;
	uint32_t port;
	uint32_t target;
	int64_t answered_ns;
	uint64_t rises[IBPM_DETAILS_COUNT];
	uint8_t narrow[IBPM_PMA_PORT_COUNTERS_SIZE];
	struct ibpm_reading reading;
};

struct ibpm_queue {
	uint32_t *items;
	uint32_t capacity;
	uint32_t head;
	uint32_t count;
};

struct ibpm_sweeper {
	struct ibpm_store *store;
	struct ibpm_sweeper_hooks hooks;
	struct ibpm_sweep_settings settings;
	struct ibpm_notices notices;
	struct ibpm_trouble_notes spare_notes; /* for the ports that get none, for lack of memory */
	struct ibpm_engine *engine;
	struct ibpm_channel *channel;

	struct ibpm_target *targets;
	uint32_t target_count;
	uint8_t *node_load; /* visits under way, by node */
	struct ibpm_queue queue;
	struct ibpm_queue with_room; /* targets under way that could take one more visit */
	struct ibpm_queue probes;
	uint64_t resume_guid; /* where dropped work stood; the next sweep starts there. Or 0 */

	struct ibpm_queue polls; /* ports with a poll_ns */
	int64_t next_poll_ns;
	struct ibpm_throttle poll_budget;

	struct ibpm_queue fec_modes; /* ports whose FEC mode is to be asked for */
	bool asks_fec_mode;
	uint32_t fec_asked; /* of this port; IBPM_NO_PORT if the answer is no longer wanted */

	struct ibpm_visit visits[IBPM_SLOTS];
	uint16_t free_slots[IBPM_SLOTS];
	unsigned free_count;
	unsigned probing;
	unsigned awaited;
	int64_t held_until_ns; /* IBPM_NEVER if no visit is held */

	int64_t wall_offset_ns; /* the wall clock less the monotonic one, as of this slice of work
				 */

	bool sweeping;
	bool thorough;
	const bool *wanted; /* by port; NULL for all */
	int64_t began_ns;
	uint64_t sent_before;
	uint32_t readings;
	int64_t store_ns;
};

static inline struct ibpm_port_notes *ibpm_notes(const struct ibpm_sweeper *sweeper, uint32_t port)
{
	return (struct ibpm_port_notes *)(void *)sweeper->store->notes + port;
}

/* Makes them if need be, which may move those of other ports. */
static inline struct ibpm_trouble_notes *ibpm_trouble_notes(struct ibpm_sweeper *sweeper,
							    uint32_t port)
{
	struct ibpm_port_notes *notes = ibpm_notes(sweeper, port);
	struct ibpm_store *store = sweeper->store;
	const size_t size = sizeof(struct ibpm_trouble_notes);

	if (!notes->trouble && ibpm_grow(&store->rare_notes, store->rare_count, size)) {
		memset(store->rare_notes + store->rare_count * size, 0, size);
		notes->trouble = ++store->rare_count;
	}
	if (notes->trouble)
		return (struct ibpm_trouble_notes *)(void *)store->rare_notes + notes->trouble - 1;
	memset(sweeper->spare_notes.has_causes, 0, sizeof(sweeper->spare_notes.has_causes));
	return &sweeper->spare_notes;
}

static inline struct ibpm_notice_context ibpm_notice_context_of(struct ibpm_sweeper *sweeper,
								uint32_t port, int64_t mono_ns)
{
	return (struct ibpm_notice_context){ &sweeper->notices,
					     &ibpm_trouble_notes(sweeper, port)->notices,
					     sweeper->store->now,
					     &sweeper->store->records[port].port, mono_ns };
}

static inline void ibpm_report_outcome(struct ibpm_sweeper *sweeper, uint32_t port, int64_t mono_ns,
				       const struct ibpm_outcome *outcome)
{
	if (outcome->newly_stuck | outcome->cleared | outcome->reset) {
		struct ibpm_notice_context context = ibpm_notice_context_of(sweeper, port, mono_ns);

		ibpm_notice_outcome(&context, outcome);
	}
}

/* Counts an attribute's failures in a row. A question that was not sent says nothing of it. */
static inline void ibpm_note_result(uint8_t *failures, enum ibpm_result result)
{
	if (result == IBPM_ANSWERED)
		*failures = 0;
	else if (result == IBPM_UNSUPPORTED)
		*failures = IBPM_MAX_FAILURES;
	else if (result != IBPM_NOT_SENT)
		*failures = IBPM_MIN(*failures + 1, IBPM_MAX_FAILURES);
}

static inline bool ibpm_may_ask_optional(const struct ibpm_target_state *state, uint8_t failures)
{
	return !state->abilities.answers_anything && failures < IBPM_MAX_FAILURES;
}

static inline void ibpm_queue_push_back(struct ibpm_queue *queue, uint32_t item)
{
	queue->items[(queue->head + queue->count++) % queue->capacity] = item;
}

static inline void ibpm_queue_push_front(struct ibpm_queue *queue, uint32_t item)
{
	queue->head = (queue->head + queue->capacity - 1) % queue->capacity;
	queue->items[queue->head] = item;
	queue->count++;
}

static inline uint32_t ibpm_queue_pop(struct ibpm_queue *queue)
{
	uint32_t item = queue->items[queue->head];

	queue->head = (queue->head + 1) % queue->capacity;
	queue->count--;
	return item;
}

/* targets.c */
int ibpm_targets_build(struct ibpm_sweeper *sweeper, struct ibpm_error *error);
void ibpm_targets_release(struct ibpm_sweeper *sweeper);
bool ibpm_port_is_swept(const struct ibpm_sweeper *sweeper, const struct ibpm_port *port);
/* Sets why a stale port was not read, if the cause is in its link or its target. */
void ibpm_target_explain(struct ibpm_sweeper *sweeper, uint32_t port);
void ibpm_target_note_visit(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit);

/* visit.c. The last two return true once the visit is over. */
void ibpm_visit_begin(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit);
bool ibpm_visit_take(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit,
		     const struct ibpm_answer *answer);
bool ibpm_visit_resume(struct ibpm_sweeper *sweeper, struct ibpm_visit *visit);

/* fec.c */
/* True if the visit should read the FEC counters now. If their layout is unknown, asks for it. */
bool ibpm_fec_is_due(struct ibpm_sweeper *sweeper, const struct ibpm_visit *visit);
/* Needed before the ports are numbered anew. */
void ibpm_fec_drop_queue(struct ibpm_sweeper *sweeper);
void ibpm_fec_add(struct ibpm_sweeper *sweeper, uint32_t port, const struct ibpm_answer *answer);

/* sums.c */
bool ibpm_sum_is_worth_asking(const struct ibpm_sweeper *sweeper, const struct ibpm_target *target);
/*
 * True if the switch's sum in `data` equals the sum of its ports' last readings. It must have been
 * sampled after all of those.
 */
bool ibpm_sum_shows_no_change(const struct ibpm_sweeper *sweeper, struct ibpm_target *target,
			      const uint8_t *data);
/* For each reading of a port. */
void ibpm_sum_note_outcome(struct ibpm_target_state *state, const struct ibpm_outcome *outcome);
/* Once the sum shows no change: true if this port's visit may skip the narrow counters. */
bool ibpm_port_needs_only_wide(const struct ibpm_sweeper *sweeper, uint32_t port);

/* polls.c */
/* `before` is the port as it was before its latest reading. */
void ibpm_polls_plan(struct ibpm_sweeper *sweeper, uint32_t port, const struct ibpm_record *before,
		     uint64_t narrow_only);
/* Calls `start` for each port that is due, within the budget. It returns false if it cannot yet. */
void ibpm_polls_run(struct ibpm_sweeper *sweeper, int64_t now,
		    bool (*start)(struct ibpm_sweeper *sweeper, uint32_t port));

#endif
