/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perfmgr/control/commands.h"
#include "perfmgr/events/commands.h"

/* Makes the request on the first call. True once it is served; any failure is then in `client`. */
static bool run_request(struct ibpm_requests *requests, struct ibpm_request *request,
			struct ibpm_control_request *client)
{
	bool served;

	pthread_mutex_lock(&requests->lock);
	if (!client->ticket) {
		client->ticket = ++request->asked;
		ibpm_requests_wake(requests);
	}
	served = request->served >= client->ticket;
	if (served && request->error.text[0])
		ibpm_control_fail(client, "%s", request->error.text);
	else if (served)
		client->second_ticket = requests->sweep_ticket;
	pthread_mutex_unlock(&requests->lock);
	return served;
}

/* Waits twice: for the snapshot to be handled, and then for the alerts that it raised. */
static bool sweep(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	if (!client->second_ticket && !run_request(requests, &requests->sweep, client))
		return false;
	if (!client->failed && !client->third_ticket) {
		if (!ibpm_hub_has_handled(requests->hub, client->second_ticket))
			return false;
		client->third_ticket = ibpm_hub_ticket(requests->hub);
	}
	return client->failed || ibpm_hub_has_handled(requests->hub, client->third_ticket);
}

static struct ibpm_event event_of(const struct ibpm_control_request *client)
{
	return ibpm_operator_event((struct ibpm_operator){ client->uid, client->pid });
}

static bool reload(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	if (!client->ticket) {
		const struct ibpm_event event = event_of(client);

		pthread_mutex_lock(&requests->lock);
		requests->reload_event = event;
		requests->reload_kind = IBPM_RELOAD;
		if (strcmp(client->words[0], "reload-yes") == 0)
			requests->reload_kind = IBPM_RELOAD_AGREED;
		if (strcmp(client->words[0], "reload-lossless") == 0)
			requests->reload_kind = IBPM_RELOAD_LOSSLESS;
		pthread_mutex_unlock(&requests->lock);
	}
	return run_request(requests, &requests->reload, client);
}

static bool pause_or_resume(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	bool paused = strcmp(client->words[0], "pause") == 0;

	if (!client->ticket && atomic_exchange(&requests->paused, paused) != paused) {
		struct ibpm_event event = event_of(client);

		ibpm_event_say(&event, "%s the sweeps", paused ? "paused" : "resumed");
		ibpm_hub_post(requests->hub, &event);
	}
	return run_request(requests, &requests->pause, client);
}

static bool restart_plugin(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	struct ibpm_event event = event_of(client);
	struct ibpm_error error;

	if (ibpm_hub_restart(requests->hub, client->words[1], &error) < 0)
		return ibpm_control_fail(client, "%s", error.text);
	ibpm_event_say(&event, "restarted the plugin %s", client->words[1]);
	ibpm_hub_post(requests->hub, &event);
	return true;
}

static json_t *describe_phases(const struct ibpm_phases *phases)
{
	return json_pack("{s:f, s:f, s:f, s:f}", "topology", (double)phases->topology_ns / 1e9,
			 "mads", (double)phases->mads_ns / 1e9, "store",
			 (double)phases->store_ns / 1e9, "publishing",
			 (double)phases->publishing_ns / 1e9);
}

static json_t *describe_sweep(const struct ibpm_status *status)
{
	const struct ibpm_snapshot *snapshot = &status->snapshot;

	if (!status->sweeps)
		return json_null();
	return json_pack("{s:f, s:f, s:f, s:I, s:I, s:I, s:I, s:b, s:o, s:I, s:f}", "time",
			 (double)snapshot->time_ns / 1e9, "age",
			 (double)(ibpm_mono_ns() - snapshot->mono_ns) / 1e9, "seconds",
			 (double)snapshot->duration_ns / 1e9, "mads", (json_int_t)snapshot->mads,
			 "ports_missed", (json_int_t)snapshot->ports_missed, "silent_nodes",
			 (json_int_t)status->last.silent_nodes, "window",
			 (json_int_t)status->last.window, "overrun", status->last.overrun, "phases",
			 describe_phases(&status->phases), "unsent",
			 (json_int_t)status->last.unsent, "preparing_seconds",
			 (double)status->phases.preparing_ns / 1e9);
}

static json_t *describe_texts(const struct ibpm_error *texts, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		if (texts[i].text[0])
			json_array_append_new(list, json_string(texts[i].text));
	return list;
}

static json_t *describe(struct ibpm_requests *requests, const struct ibpm_status *status)
{
	const struct ibpm_snapshot *snapshot = &status->snapshot;
	json_t *database = status->database[0] ? json_string(status->database) : NULL;

	return json_pack(
		"{s:s, s:s, s:i, s:s, s:s?, s:o, s:s, s:I, s:f, s:s?, s:I, s:I, s:I, s:o, s:o?, s:o, s:o, s:o?, s:o}",
		"version", PACKAGE_VERSION, "host", requests->adapter_name, "pid", (int)getpid(),
		"state", status->state, "reason",
		status->reason.text[0] ? status->reason.text : NULL, "faults",
		describe_texts(status->faults, IBPM_COUNT(status->faults)), "fabric",
		snapshot->fabric, "epoch", (json_int_t)snapshot->epoch, "interval",
		(double)status->interval_ns / 1e9, "clear", status->clears ? "auto" : "never",
		"sweeps", (json_int_t)status->sweeps, "overruns", (json_int_t)snapshot->overruns,
		"ports", (json_int_t)snapshot->ports_linked, "last_sweep", describe_sweep(status),
		"database", database, "plugins", ibpm_hub_status(requests->hub, false), "consumers",
		ibpm_hub_status(requests->hub, true), "baseline",
		status->baseline[0] ? json_string(status->baseline) : NULL, "warnings",
		describe_texts(status->notes.texts, status->notes.count));
}

static bool report_status(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	struct ibpm_status status;
	json_t *report;
	char *text;

	pthread_mutex_lock(&requests->lock);
	status = requests->status;
	pthread_mutex_unlock(&requests->lock);
	if (!status.state) /* the manager's first round is not over */
		return false;
	report = describe(requests, &status);
	text = json_dumps(report, JSON_COMPACT);
	json_decref(report);
	return text ? ibpm_control_answer(client, text)
		    : ibpm_control_fail(client, "out of memory");
}

static bool call(struct ibpm_requests *requests, struct ibpm_control_request *client,
		 const char *consumer, bool internal, int count, char *const *words)
{
	struct ibpm_error error;
	int result;

	if (!client->pending) {
		if (!client->may_be_large)
			return false;
		client->pending = ibpm_hub_call(requests->hub, consumer, internal, count, words,
						internal || client->privileged, &error);
		if (!client->pending)
			return errno != EAGAIN && ibpm_control_fail(client, "%s", error.text);
	}
	result = ibpm_hub_call_result(requests->hub, client->pending, &client->answer,
				      &client->length);
	client->failed = result < 0;
	return result != 0;
}

static bool call_plugin(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	return call(requests, client, client->words[1], false, client->count - 2,
		    client->words + 2);
}

/* It is told the client's uid, whether that is privileged, and its pid, before the client's words.
 */
static bool call_built_in(struct ibpm_requests *requests, struct ibpm_control_request *client)
{
	int is_mark = strcmp(client->words[0], "mark") == 0;
	char uid[16], pid[16];
	char *words[IBPM_MAX_WORDS + 3] = { uid, client->privileged ? "1" : "0", pid };

	snprintf(uid, sizeof(uid), "%u", client->uid);
	snprintf(pid, sizeof(pid), "%d", (int)client->pid);
	memcpy(words + 3, client->words + is_mark,
	       (size_t)(client->count - is_mark) * sizeof(*words));
	return call(requests, client, is_mark ? "windows" : "alerts", true,
		    client->count - is_mark + 3, words);
}

static const struct command {
	const char *name;
	int least_words;
	int most_words;
	bool for_anybody;
	bool (*run)(struct ibpm_requests *requests, struct ibpm_control_request *client);
} commands[] = {
	{ "status", 1, 1, true, report_status },
	/* The plugin says which of its commands any user may give. */
	{ "db", 3, IBPM_MAX_WORDS, true, call_plugin },
	{ "mark", 2, IBPM_MAX_WORDS, true, call_built_in }, /* has its own limits for each user */
	{ "alerts", 1, 1, true, call_built_in },
	{ "mutes", 1, 1, true, call_built_in },
	{ "mute", 3, IBPM_MAX_WORDS, false, call_built_in },
	{ "unmute", 2, IBPM_MAX_WORDS, false, call_built_in },
	{ "incidents", 1, IBPM_MAX_WORDS, true, call_built_in },
	{ "ack", 4, IBPM_MAX_WORDS, false, call_built_in },
	{ "unack", 4, IBPM_MAX_WORDS, false, call_built_in },
	{ "maintenance", 1, 1, true, call_built_in },
	{ "begin-maintenance", 5, IBPM_MAX_WORDS, false, call_built_in },
	{ "end-maintenance", 2, IBPM_MAX_WORDS, false, call_built_in },
	{ "forgotten", 1, 1, true, call_built_in },
	{ "forget", 2, IBPM_MAX_WORDS, false, call_built_in },
	{ "remember", 2, IBPM_MAX_WORDS, false, call_built_in },
	{ "sweep", 1, 1, false, sweep },
	{ "reload", 1, 1, false, reload },
	{ "reload-yes", 1, 1, false, reload },
	{ "reload-lossless", 1, 1, false, reload },
	{ "restart-plugin", 2, 2, false, restart_plugin },
	{ "pause", 1, 1, false, pause_or_resume },
	{ "resume", 1, 1, false, pause_or_resume },
};

static bool handle(void *context, struct ibpm_control_request *client)
{
	const char *name = client->words[0];

	for (const struct command *command = commands; command < commands + IBPM_COUNT(commands);
	     command++) {
		if (strcmp(command->name, name) != 0)
			continue;
		if (!command->for_anybody && !client->privileged)
			return ibpm_control_fail(
				client, "permission denied: `%s` " IBPM_NEEDS_PRIVILEGE, name);
		if (client->count < command->least_words || client->count > command->most_words)
			return ibpm_control_fail(client, "wrong number of words for `%s`", name);
		return command->run(context, client);
	}
	return ibpm_control_fail(client, "the manager (ibpm %s) has no command `%.64s`",
				 PACKAGE_VERSION, name);
}

static void release(void *context, struct ibpm_control_request *client)
{
	const struct ibpm_requests *requests = context;

	ibpm_hub_call_release(requests->hub, client->pending);
}

struct ibpm_handler ibpm_commands(struct ibpm_requests *requests)
{
	return (struct ibpm_handler){ handle, release, requests };
}
