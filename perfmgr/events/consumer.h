/* SPDX-License-Identifier: BSD-2-Clause */
/* What the hub shares with its consumers' threads. Private to this folder; one lock guards it. */
#ifndef IBPM_CONSUMER_H
#define IBPM_CONSUMER_H

#include "perfmgr/events/call.h"
#include "perfmgr/events/queue.h"
#include "perfmgr/events/spec.h"
#include "perfmgr/isolation/child.h"
#include "perfmgr/util/log.h"
#include "perfmgr/util/plugin_loader.h"

#define IBPM_MAX_TABLES 16
/* A consumer that spends this long in one callback is not waited for. */
#define IBPM_STALL_NS (5 * IBPM_SECOND)

struct ibpm_consumer {
	struct ibpm_host services; /* first, so that a pointer to it is one to the consumer */
	struct ibpm_hub *hub;
	struct ibpm_consumer *next;
	struct ibpm_consumer_spec spec;
	struct ibpm_plugin plugin;
	struct ibpm_library library;
	struct ibpm_child *child;
	pid_t pid; /* of the child */
	unsigned restarts;
	unsigned losses; /* children lost since the last complete round of delivery */
	unsigned hangs;	 /* how many of those had hung */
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
	uint64_t handled;      /* the newest ticket that it has handled */
	int64_t sweep_ns;      /* the time spent on its last sweep, with events and flush */
	uint64_t skipped_snapshots;
	struct ibpm_error fault;
	struct ibpm_error detail;

	struct ibpm_shared *mailbox; /* the snapshot to deliver next */
	bool has_sweep;		     /* that snapshot has a sweep which the plugin has not seen */
	uint64_t due_tables;	     /* a bit for each of the hub's tables that it has not seen */
	struct ibpm_call *call;
	struct ibpm_event_queue queue;
};

struct ibpm_hub {
	pthread_mutex_t lock;
	pthread_cond_t consumer_ended;
	struct ibpm_log *log;
	struct ibpm_consumer *consumers;
	bool configured;
	struct ibpm_event_queue early; /* events posted before `configured` */
	unsigned queue_limit;
	uint64_t stream;
	uint64_t sequence;	/* of the last event */
	uint64_t link_sequence; /* of the last event about a link, or gap */
	bool stopping;
	bool link_events_left; /* by a consumer that has ended in the stop */
	struct ibpm_shared *tables[IBPM_MAX_TABLES];
	struct ibpm_shared *newest;
	uint64_t ticket;
};

#define FOR_EACH_CONSUMER(consumer, hub)                                       \
	for (struct ibpm_consumer * (consumer) = (hub)->consumers; (consumer); \
	     (consumer) = (consumer)->next)

/* Queues a copy for each consumer that wants it. Unlike all else here, it takes the lock itself. */
int ibpm_consumers_post(struct ibpm_hub *hub, const struct ibpm_event *event);
void ibpm_consumers_take_early_events(struct ibpm_hub *hub);

/* The one of that name that has not been retired, or NULL. */
struct ibpm_consumer *ibpm_consumer_find(struct ibpm_hub *hub, const char *name, bool internal,
					 struct ibpm_error *error);
/* Gives a new or restarted consumer the newest snapshot and tables. */
void ibpm_consumer_catch_up(struct ibpm_consumer *consumer);
/* The consumer that a reload has put in this one's place, or NULL. */
struct ibpm_consumer *ibpm_consumer_successor(const struct ibpm_consumer *consumer);
/* Whether the queue may still have an event about a link. */
bool ibpm_queue_has_link_events(const struct ibpm_hub *hub, const struct ibpm_event_queue *queue);
void ibpm_consumer_end_call(struct ibpm_consumer *consumer, bool failed);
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

#endif
