/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An event-db plugin that shows what it was given. It subscribes to sweeps and custom events.
 *
 *	seen		the last sweep's number, and counts of custom and of other events
 *	post TEXT	posts a custom event
 *	flood COUNT	posts so many
 *
 * It hangs in its snapshot callback while state_dir holds a file named "hang", and crashes there
 *for one named "crash". The macros below build broken variants.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ibpm/plugin.h>

#ifndef PROBE_SYMBOL
#define PROBE_SYMBOL ibpm_plugin
#endif
#ifndef PROBE_VERSION
#define PROBE_VERSION IBPM_PLUGIN_VERSION
#endif
#ifndef PROBE_FLAGS
#define PROBE_FLAGS 0
#endif
#ifndef PROBE_FAILS_IN
#define PROBE_FAILS_IN ""
#endif

static const struct ibpm_host *host;
static uint64_t last_sweep;
static unsigned custom_events, other_events;

static int pass_step(const char *step)
{
	if (strcmp(step, PROBE_FAILS_IN) != 0)
		return 0;
	host->set_fault(host, "built to fail");
	return -1;
}

static int probe_open(const struct ibpm_host *given, void **context)
{
	(void)context;
	host = given;
#ifdef PROBE_CRASHES
	abort();
#endif
	return pass_step("open");
}

static int probe_start(void *context)
{
	(void)context;
	return pass_step("start");
}

static void probe_snapshot(void *context, const struct ibpm_snapshot *snapshot)
{
	char path[PATH_MAX];

	(void)context;
	snprintf(path, sizeof(path), "%s/hang", host->option(host, "state_dir"));
	while (access(path, F_OK) == 0)
		usleep(10000);
	snprintf(path, sizeof(path), "%s/crash", host->option(host, "state_dir"));
	if (access(path, F_OK) == 0)
		abort();
	last_sweep = snapshot->sweep;
}

static void probe_event(void *context, const struct ibpm_event *event)
{
	(void)context;
	if (event->type == IBPM_EVENT_CUSTOM)
		custom_events++;
	else
		other_events++;
}

static int probe_command(void *context, int count, const char *const *words)
{
	struct ibpm_event event = { .size = sizeof(event), .type = IBPM_EVENT_CUSTOM };

	(void)context;
	if (strcmp(words[0], "seen") == 0)
		return ibpm_answer(host, "%" PRIu64 " %u %u\n", last_sweep, custom_events,
				   other_events);
	if (strcmp(words[0], "post") == 0 && count == 2) {
		snprintf(event.message, sizeof(event.message), "%s", words[1]);
		return host->post(host, &event);
	}
	if (strcmp(words[0], "flood") == 0 && count == 2) {
		for (long left = strtol(words[1], NULL, 10); left > 0; left--)
			host->post(host, &event);
		return 0;
	}
	ibpm_answer(host, "the probe has no such command");
	return -1;
}

IBPM_EXPORT const struct ibpm_plugin PROBE_SYMBOL = {
	.size = sizeof(struct ibpm_plugin),
	.version = PROBE_VERSION,
	.events = IBPM_BIT(IBPM_EVENT_SWEEP) | IBPM_BIT(IBPM_EVENT_CUSTOM),
	.read_commands = (const char *const[]){ "seen", NULL },
	.open = probe_open,
	.start = probe_start,
	.snapshot = probe_snapshot,
	.event = probe_event,
	.command = probe_command,
	.flags = PROBE_FLAGS,
};
