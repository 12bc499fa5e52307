/* SPDX-License-Identifier: BSD-2-Clause */
/* Events that wait to become notifications, and their rate limit. Its user holds the lock. */
#ifndef IBPM_SNMP_OUTBOX_H
#define IBPM_SNMP_OUTBOX_H

#include <ibpm/events.h>

#include "rows.h"

/* Holds the largest burst that snmp.notifications allows. */
#define OUTBOX_SIZE 1024

struct outbox {
	unsigned per_minute; /* 0: none is wanted */
	int64_t paid_until_ns;
	int64_t next_summary_ns;
	uint64_t sent;
	uint64_t dropped;
	uint64_t summarised;
	unsigned head;
	unsigned count;
	struct outbox_item {
		struct ibpm_event event;
		int64_t queued_ns;
	} items[OUTBOX_SIZE];
};

/* A gap event only adds to the count of dropped ones. */
void outbox_put(struct outbox *outbox, const struct ibpm_event *event, int64_t now_ns);
/* The next event that is due, if any. A gap event counts those dropped since the last one. */
bool outbox_take(struct outbox *outbox, const struct rows *rows, int64_t now_ns,
		 struct ibpm_event *event);

#endif
