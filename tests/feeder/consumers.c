/* SPDX-License-Identifier: BSD-2-Clause */
/* The linker puts the __wrap_ functions in place of the manager's clocks, hub and sweeper. */
#include "consumers.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/config/options.h"
#include "common/snapshot/table.h"
#include "common/window/window.h"
#include "host.h"
#include "perfmgr/consumers/incidents/incidents.h"
#include "perfmgr/consumers/windows/windows.h"
#include "perfmgr/control/requests.h"

int64_t __wrap_ibpm_wall_ns(void);
int64_t __wrap_ibpm_mono_ns(void);
__typeof__(ibpm_hub_publish_table) __wrap_ibpm_hub_publish_table;
__typeof__(ibpm_requests_read_ports) __wrap_ibpm_requests_read_ports;

static int64_t wall_now_ns, mono_now_ns;
static json_t *options;
static struct ibpm_requests requests;
static void *incidents = &requests, *windows = &requests;
static struct ibpm_snapshot *held;
static const struct ibpm_snapshot *edge;
static struct ibpm_error last_answer;

int64_t __wrap_ibpm_wall_ns(void)
{
	return wall_now_ns;
}

int64_t __wrap_ibpm_mono_ns(void)
{
	return mono_now_ns;
}

int __wrap_ibpm_hub_publish_table(struct ibpm_hub *hub, const struct ibpm_table_rows *rows)
{
	struct ibpm_state_table *table = malloc(ibpm_state_table_size(rows));

	(void)hub;
	if (!table)
		err(1, "malloc");
	ibpm_state_table_encode(table, rows);
	host_table(table);
	free(table);
	return 0;
}

struct ibpm_snapshot *__wrap_ibpm_requests_read_ports(struct ibpm_requests *unused,
						      const struct ibpm_snapshot *ports,
						      struct ibpm_error *error)
{
	bool *wanted = ibpm_snapshot_flags(edge, ports);
	struct ibpm_snapshot *reading = wanted ? ibpm_snapshot_subset(edge, wanted) : NULL;

	(void)unused;
	if (!reading)
		ibpm_fail(error, "out of memory");
	free(wanted);
	return reading;
}

static const char *option(const struct ibpm_host *self, const char *key)
{
	(void)self;
	return ibpm_option(options, key);
}

static void drop_log(const struct ibpm_host *self, enum ibpm_severity severity, const char *text)
{
	(void)self, (void)severity, (void)text;
}

static int post(const struct ibpm_host *self, const struct ibpm_event *event)
{
	struct ibpm_event timed = *event;

	(void)self;
	timed.time_ns = event->time_ns ? event->time_ns : wall_now_ns;
	host_event(&timed);
	return 0;
}

static void end_on_fault(const struct ibpm_host *self, const char *text)
{
	(void)self;
	if (text)
		errx(1, "%s", text);
}

static int keep_answer(const struct ibpm_host *self, const char *text, size_t length)
{
	(void)self;
	ibpm_fail(&last_answer, "%.*s", (int)length, text);
	return 0;
}

static const struct ibpm_host services = {
	.size = sizeof(struct ibpm_host),
	.version = IBPM_PLUGIN_VERSION,
	.option = option,
	.log = drop_log,
	.post = post,
	.set_fault = end_on_fault,
	.answer = keep_answer,
};

void consumers_open(const char *state_dir)
{
	struct ibpm_error error = { "" };
	char *line;

	if (asprintf(&line, "ibpm.state_dir=%s", state_dir) < 0)
		err(1, "asprintf");
	options = ibpm_options_read(&(struct ibpm_option_source){ .line = line }, &error);
	free(line);
	if (!options || error.text[0])
		errx(1, "%s", error.text);
	ibpm_incidents.open(&services, &incidents);
	ibpm_windows.open(&services, &windows);
}

void consumers_close(void)
{
	ibpm_windows.close(windows);
	ibpm_incidents.close(incidents);
	json_decref(options);
	free(held);
}

void consumers_set_clocks(int64_t wall_ns, int64_t mono_ns)
{
	wall_now_ns = wall_ns;
	mono_now_ns = mono_ns;
}

void consumers_snapshot(struct ibpm_snapshot *snapshot)
{
	ibpm_incidents.snapshot(incidents, snapshot);
	ibpm_windows.snapshot(windows, snapshot);
	free(held);
	held = snapshot;
}

void consumers_flush(void)
{
	ibpm_incidents.flush(incidents);
}

/* Before the verb come this user's id, that the user is privileged, and a pid. */
static void tell(const struct ibpm_plugin *consumer, void *context, char *line)
{
	int count = 3;
	const char **words = calloc((size_t)count + strlen(line) + 1, sizeof(*words));
	char uid[16];

	if (!words)
		err(1, "calloc");
	snprintf(uid, sizeof(uid), "%u", geteuid());
	words[0] = uid;
	for (int i = 1; i < count; i++)
		words[i] = "1";
	while (line)
		words[count++] = strsep(&line, "\t");
	if (consumer->command(context, count, words) < 0)
		errx(1, "%s", last_answer.text);
	free(words);
}

void consumers_tell_incidents(char *words)
{
	tell(&ibpm_incidents, incidents, words);
}

void consumers_tell_windows(char *words, const struct ibpm_snapshot *reading)
{
	edge = reading;
	tell(&ibpm_windows, windows, words);
}
