/* SPDX-License-Identifier: BSD-2-Clause */
/* One consumer and its thread. Private to the hub, whose lock guards all of it. */
#ifndef IBPM_CONSUMER_H
#define IBPM_CONSUMER_H

#include "common/protocol.h"
#include "perfmgr/events/hub.h"
#include "perfmgr/isolation/child.h"

/* Every cable of a few hundred switches at once; under 5 MB for a consumer that hangs. */
#define IBPM_QUEUE_SIZE 8192
/* A consumer that spends this long in one callback is not waited for. */
#define IBPM_STALL_NS (5 * IBPM_SECOND)

/* An event or a snapshot that several consumers hold. */
struct ibpm_shared {
	uint64_t references;
	struct ibpm_shared **spare; /* where a snapshot goes when nobody holds it */
	size_t size;
	uint64_t data[];
};

struct ibpm_event_queue {
	struct ibpm_shared *items[IBPM_QUEUE_SIZE];
	unsigned head;
	unsigned count;
};

struct ibpm_call {
	struct ibpm_consumer *consumer; /* NULL once it has ended */
	bool released;			/* by the caller; whoever comes last frees it */
	bool failed;
	bool overflowed;
	char *answer;
	size_t length;
	size_t capacity;
	int count;
	const char *words[IBPM_MAX_WORDS + 3]; /* a built-in one is also told who asks */
	char text[IBPM_MAX_REQUEST + 32];
};

struct ibpm_consumer {
	struct ibpm_host host; /* first, so that the plugin's handle leads here */
	struct ibpm_hub *hub;
	struct ibpm_consumer *next;
	struct ibpm_consumer_spec spec;
	struct ibpm_plugin plugin;
	void *library;
	struct ibpm_child *child;
	pid_t pid; /* of the child */
	unsigned restarts;
	unsigned losses; /* of children in a row that finished no round */
	unsigned hangs;	 /* likewise */
	pthread_t thread;
	bool has_thread;
	pthread_cond_t wake;

	enum {
		IBPM_STARTING,
		IBPM_RUNNING,
		IBPM_RESTARTING,
		IBPM_FAILED
	} state;
	atomic_bool retired;   /* asked to stop */
	bool ended;	       /* its thread will touch nothing more */
	int64_t busy_since_ns; /* 0 between callbacks */
	uint64_t handled;      /* ticket */
	int64_t sweep_ns;      /* what its last snapshot took it, with the events and the flush */
	uint64_t dropped_events;
	uint64_t drops_announced;
	uint64_t skipped_snapshots;
	struct ibpm_error fault;
	struct ibpm_error detail;

	struct ibpm_shared *mailbox;
	struct ibpm_call *call;
	struct ibpm_event_queue queue;
};

struct ibpm_hub {
	pthread_mutex_t lock;
	pthread_cond_t consumer_ended;
	struct ibpm_log *log;
	struct ibpm_consumer *consumers;
	struct ibpm_event_queue *early; /* until the first consumers are there */
	struct ibpm_shared *newest;
	struct ibpm_shared *spare; /* fresh memory costs several times more than the copy into it */
	uint64_t ticket;
};

struct ibpm_shared *ibpm_shared_hold(struct ibpm_shared *shared);
void ibpm_shared_release(struct ibpm_shared *shared);
bool ibpm_event_queue_push(struct ibpm_event_queue *queue, struct ibpm_shared *event);
struct ibpm_shared *ibpm_event_queue_pop(struct ibpm_event_queue *queue);

/* One whose thread cannot start comes back as failed. */
struct ibpm_consumer *ibpm_consumer_start(struct ibpm_hub *hub,
					  const struct ibpm_consumer_spec *spec);
/* Only once it has ended. */
void ibpm_consumer_destroy(struct ibpm_consumer *consumer);
bool ibpm_consumer_wants(const struct ibpm_consumer *consumer, unsigned type);
bool ibpm_consumer_is_stalled(const struct ibpm_consumer *consumer);

/* Runs a plugin's code without the hub's lock, and with the time noted. */
#define IBPM_UNLOCKED(consumer, statement)                    \
	do {                                                  \
		(consumer)->busy_since_ns = ibpm_mono_ns();   \
		pthread_mutex_unlock(&(consumer)->hub->lock); \
		statement;                                    \
		pthread_mutex_lock(&(consumer)->hub->lock);   \
		(consumer)->busy_since_ns = 0;                \
	} while (0)

static inline bool ibpm_consumer_is_lost(const struct ibpm_consumer *consumer)
{
	return consumer->child && ibpm_child_is_lost(consumer->child);
}

/* services.c: what a plugin may call */
extern const struct ibpm_host ibpm_services;

/* delivery.c: feeds a running plugin until it is retired or lost. `held` is its last snapshot. */
void ibpm_consumer_serve(struct ibpm_consumer *consumer, void *context, struct ibpm_shared **held);
void ibpm_consumer_discard(struct ibpm_consumer *consumer, unsigned events);

/* calls.c */
int ibpm_call_add(struct ibpm_call *call, const char *text, size_t length);
void ibpm_call_end(struct ibpm_consumer *consumer, bool failed);

#endif
