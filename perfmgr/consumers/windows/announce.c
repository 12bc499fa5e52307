/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/hosts.h"
#include "common/util/hostlist.h"
#include "common/util/units.h"
#include "common/window/usage.h"
#include "perfmgr/consumers/windows/announce.h"
#include "perfmgr/util/event.h"

static struct ibpm_event event_of(const char *name, const struct ibpm_window_head *head,
				  const char *verb)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_WINDOW, IBPM_INFO);

	ibpm_event_say(&event, "window %s of user %u on %u ports %s", name, head->owner,
		       head->ports, verb);
	return event;
}

/* A list that does not fit is left out, since a part of it would pass for the whole. */
static void say_list(struct ibpm_event *event, const char **names, size_t count)
{
	char *list = NULL;
	size_t size;
	FILE *out = open_memstream(&list, &size);

	if (!out)
		return;
	count = ibpm_hostlist_write(out, names, count);
	ibpm_event_say(event, ", with %zu host%s", count, count == 1 ? "" : "s");
	if (fclose(out) == 0 && list && count &&
	    strlen(event->message) + strlen(": ") + size < sizeof(event->message))
		ibpm_event_say(event, ": %s", list);
	free(list);
}

static void say_hosts(struct ibpm_event *event, const struct ibpm_window *window)
{
	const struct ibpm_snapshot *start = window->start;
	char(*hosts)[IBPM_NAME_SIZE] = calloc((size_t)start->node_count + 1, sizeof(*hosts));
	const char **names = calloc((size_t)start->node_count + 1, sizeof(*names));
	size_t count = 0;

	for (uint32_t i = 0; hosts && names && i < start->port_count; i++) {
		uint32_t node = ibpm_snapshot_port(start, i)->node;

		if (*hosts[node] || !ibpm_window_measures(window, i) ||
		    ibpm_snapshot_node(start, node)->type != IBPM_NODE_HCA)
			continue;
		ibpm_host_of(ibpm_snapshot_node(start, node), hosts[node]);
		names[count++] = hosts[node];
	}
	if (hosts && names)
		say_list(event, names, count);
	free(hosts);
	free(names);
}

static void say_totals(struct ibpm_event *event, const struct ibpm_window *window)
{
	struct ibpm_evenness evenness = ibpm_window_evenness(window);
	struct ibpm_usage usage = { 0 };

	for (uint32_t i = 0; i < window->start->port_count; i++)
		if (ibpm_window_measures(window, i))
			ibpm_usage_add(&usage, window, i);
	ibpm_event_say(
		event, " after %s",
		ibpm_format_duration(IBPM_MAX(window->head.stopped_ns - window->head.started_ns, 0))
			.text);
	if (usage.known)
		ibpm_event_say(event,
			       ": %" PRIu64 " bytes sent, %" PRIu64 " received, %" PRIu64
			       " errors, %" PRIu64 " at the peers",
			       usage.rises[IBPM_XMIT_BYTES], usage.rises[IBPM_RCV_BYTES],
			       ibpm_usage_errors(&usage), usage.peer_errors);
	if (evenness.nodes > 1 && evenness.total > 0)
		ibpm_event_say(event, ", evenness %.2f", evenness.fairness);
	if (usage.incomplete)
		ibpm_event_say(event, " (incomplete)");
}

void ibpm_window_announce_edge(const struct ibpm_host *services, const char *name,
			       const struct ibpm_window *window)
{
	struct ibpm_event event =
		event_of(name, &window->head, window->end ? "stopped" : "started");
	int64_t edge_ns = window->end ? window->head.stopped_ns : window->head.started_ns;

	event.value = !window->end;
	/* The database rounds times, and must come to the same microsecond as the file. */
	event.time_ns = edge_ns / 1000 * 1000 + 500;
	if (window->end)
		say_totals(&event, window);
	else
		say_hosts(&event, window);
	services->post(services, &event);
}

void ibpm_window_announce_loss(const struct ibpm_host *services,
			       const struct ibpm_window_file *file, const char *verb,
			       const char *rest)
{
	struct ibpm_event event = event_of(file->name, &file->head, verb);

	if (file->head.stopped_ns)
		return;
	ibpm_event_say(&event, " %s", rest);
	services->post(services, &event);
}
