/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The rate limit is a token bucket that holds a minute's worth of notifications. Each one moves
 * paid_until_ns forward, and is dropped if that would end up more than a minute ahead. At 60 a
 * minute, each costs 1 s: of a burst of 100, the first 60 are queued and 40 are dropped, and after
 * that one a second gets through. Incidents have a bucket of their own, so that the link events of
 * a dead switch cannot hide its incident.
 */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "outbox.h"
#include "values.h"

#define MINUTE_NS (60 * NS_PER_SECOND)
#define SUMMARY_PERIOD_NS (10 * NS_PER_SECOND)
/* How long an event waits for its nodes' names, which arrive with the next snapshot. */
#define NAME_WAIT_NS (2 * NS_PER_SECOND)

/* Charges one notification to the rate limit, or returns false if the limit is used up. */
static bool within_limit(struct outbox *outbox, const struct ibpm_event *event, int64_t now_ns)
{
	int64_t *paid_until_ns = &outbox->paid_until_ns[event->type == IBPM_EVENT_INCIDENT];
	int64_t from_ns = *paid_until_ns > now_ns ? *paid_until_ns : now_ns;
	int64_t until_ns = from_ns + MINUTE_NS / outbox->per_minute;

	if (until_ns > now_ns + MINUTE_NS)
		return false;
	*paid_until_ns = until_ns;
	return true;
}

void outbox_put(struct outbox *outbox, const struct ibpm_event *event, int64_t now_ns)
{
	/* An incident event without an id only says that the manager left some out. */
	if (!outbox->per_minute || (event->type == IBPM_EVENT_INCIDENT && !event->value))
		return;
	if (event->type == IBPM_EVENT_GAP)
		outbox->dropped += event->value;
	/* A storm of link events must not hide the failover that comes with it. */
	else if (outbox->count < OUTBOX_SIZE &&
		 (event->type == IBPM_EVENT_SM_STATE || within_limit(outbox, event, now_ns)))
		outbox->items[(outbox->head + outbox->count++) % OUTBOX_SIZE] =
			(struct outbox_item){ *event, now_ns };
	else
		outbox->dropped++;
}

static bool lacks_name(const struct rows *rows, uint64_t guid)
{
	return guid && !rows_node_name(rows, guid);
}

static bool take_queued(struct outbox *outbox, const struct rows *rows, int64_t now_ns,
			struct ibpm_event *event)
{
	const struct outbox_item *item = &outbox->items[outbox->head];

	if (now_ns < item->queued_ns + NAME_WAIT_NS &&
	    (lacks_name(rows, item->event.guid) || lacks_name(rows, item->event.peer_guid)))
		return false;
	*event = item->event;
	outbox->head = (outbox->head + 1) % OUTBOX_SIZE;
	outbox->count--;
	return true;
}

static bool take_summary(struct outbox *outbox, int64_t now_ns, struct ibpm_event *event)
{
	if (outbox->dropped == outbox->summarised || now_ns < outbox->next_summary_ns)
		return false;
	*event = (struct ibpm_event){ .type = IBPM_EVENT_GAP,
				      .severity = IBPM_WARNING,
				      .time_ns = time(NULL) * NS_PER_SECOND,
				      .value = outbox->dropped - outbox->summarised };
	snprintf(event->message, sizeof(event->message),
		 "%" PRIu64 " events were not notified; `ibpm events` lists them", event->value);
	outbox->summarised = outbox->dropped;
	outbox->next_summary_ns = now_ns + SUMMARY_PERIOD_NS;
	return true;
}

bool outbox_take(struct outbox *outbox, const struct rows *rows, int64_t now_ns,
		 struct ibpm_event *event)
{
	bool taken = outbox->count ? take_queued(outbox, rows, now_ns, event)
				   : take_summary(outbox, now_ns, event);

	outbox->sent += taken;
	return taken;
}
