/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An event-db plugin that is compiled against a release's headers, so it may use nothing that the
 * first release lacks. It uses every callback and every service of its host.
 *
 *	seen		what it was given, as `key=value` lines
 *	post TEXT	posts a custom event about the watched port
 *
 * It watches port 1 of the node that its option `guid` names.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/plugin.h>

#define POSTED_VALUE 42

struct watcher {
	const struct ibpm_host *host;
	uint64_t guid;
	bool started;
	bool flushed;
	const struct ibpm_snapshot *snapshot;
	struct ibpm_event link_down;
	struct ibpm_event custom;
};

static int watcher_open(const struct ibpm_host *host, void **context)
{
	const char *guid = host->option(host, "old.guid");
	struct watcher *watcher = guid ? calloc(1, sizeof(*watcher)) : NULL;

	if (!watcher) {
		host->set_fault(host, "it needs old.guid");
		return -1;
	}
	watcher->host = host;
	watcher->guid = strtoull(guid, NULL, 0);
	*context = watcher;
	return 0;
}

static int watcher_start(void *context)
{
	struct watcher *watcher = context;

	watcher->started = true;
	watcher->host->set_detail(watcher->host, "watching");
	return 0;
}

static void watcher_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	((struct watcher *)context)->snapshot = snapshot;
}

static void watcher_event(void *context, const struct ibpm_event *event)
{
	struct watcher *watcher = context;

	if (event->type == IBPM_EVENT_LINK_DOWN)
		watcher->link_down = *event;
	if (event->type == IBPM_EVENT_CUSTOM) {
		watcher->custom = *event;
		watcher->host->set_fault(watcher->host, event->message);
	}
}

static void watcher_flush(void *context)
{
	((struct watcher *)context)->flushed = true;
}

static void show_port(const struct watcher *watcher)
{
	const struct ibpm_snapshot *snapshot = watcher->snapshot;
	uint32_t index = snapshot ? ibpm_snapshot_find(snapshot, watcher->guid, 1) : IBPM_NO_PORT;
	const struct ibpm_port *port, *peer;

	if (index == IBPM_NO_PORT)
		return;
	port = ibpm_snapshot_port(snapshot, index);
	peer = ibpm_port_peer(snapshot, port);
	ibpm_answer(watcher->host, "epoch=%" PRIu64 "\nports=%u\nname=%s\npeer=%s\nspeed=%s\n",
		    snapshot->epoch, snapshot->ports_linked, ibpm_port_name(snapshot, port),
		    peer ? ibpm_port_name(snapshot, peer) : "", ibpm_speed_name(port->link.speed));
	ibpm_answer(watcher->host, "errors=%" PRIu64 "\nsent_in_sweep=%" PRIu64 "\n",
		    ibpm_port_totals(snapshot, port)[IBPM_SYMBOL_ERRORS],
		    ibpm_port_sample(snapshot, port).xmit_bytes - port->earlier.xmit_bytes);
}

static int show(const struct watcher *watcher)
{
	const struct ibpm_event *down = &watcher->link_down, *custom = &watcher->custom;

	show_port(watcher);
	ibpm_answer(watcher->host, "link_down=0x%016" PRIx64 ":%u 0x%016" PRIx64 ":%u\n",
		    down->guid, down->port, down->peer_guid, down->peer_port);
	ibpm_answer(watcher->host, "custom=%" PRIu64 " %s\n", custom->value, custom->message);
	return ibpm_answer(watcher->host, "started=%d\nflushed=%d\n", watcher->started,
			   watcher->flushed);
}

/* The host must not read past an event as this plugin knows it, so other bytes follow it. */
static int post(const struct watcher *watcher, const char *text)
{
	struct {
		struct ibpm_event event;
		unsigned char other[256];
	} memory = { .event = { .size = sizeof(struct ibpm_event),
				.type = IBPM_EVENT_CUSTOM,
				.severity = IBPM_WARNING,
				.guid = watcher->guid,
				.port = 1,
				.value = POSTED_VALUE } };

	memset(memory.other, 0xff, sizeof(memory.other));
	snprintf(memory.event.message, sizeof(memory.event.message), "%s", text);
	return watcher->host->post(watcher->host, &memory.event);
}

static int watcher_command(void *context, int count, const char *const *words)
{
	if (strcmp(words[0], "post") == 0 && count == 2)
		return post(context, words[1]);
	return show(context);
}

static void watcher_close(void *context)
{
	struct watcher *watcher = context;

	watcher->host->log(watcher->host, IBPM_WARNING, "the old plugin closes");
	free(watcher);
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_ALL_EVENTS,
	.read_commands = (const char *const[]){ "seen", NULL },
	.open = watcher_open,
	.start = watcher_start,
	.snapshot = watcher_snapshot,
	.event = watcher_event,
	.flush = watcher_flush,
	.command = watcher_command,
	.close = watcher_close,
};
