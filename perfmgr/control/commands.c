/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perfmgr/control/commands.h"
#include "perfmgr/events/commands.h"

/* Asks on the first call. True once it is served; a failure is then in the request. */
static bool run_errand(struct ibpm_board *board, struct ibpm_errand *errand,
		       struct ibpm_request *request)
{
	bool served;

	pthread_mutex_lock(&board->lock);
	if (!request->ticket) {
		request->ticket = ++errand->asked;
		ibpm_board_wake(board);
	}
	served = errand->served >= request->ticket;
	if (served && errand->error.text[0])
		ibpm_request_fail(request, "%s", errand->error.text);
	else if (served)
		request->second_ticket = board->sweep_ticket;
	pthread_mutex_unlock(&board->lock);
	return served;
}

/* Waits twice: for the snapshot to be handled, and then for the alerts that it raised. */
static bool sweep(struct ibpm_board *board, struct ibpm_request *request)
{
	if (!request->second_ticket && !run_errand(board, &board->sweep, request))
		return false;
	if (!request->failed && !request->third_ticket) {
		if (!ibpm_hub_has_handled(board->hub, request->second_ticket))
			return false;
		request->third_ticket = ibpm_hub_ticket(board->hub);
	}
	return request->failed || ibpm_hub_has_handled(board->hub, request->third_ticket);
}

static bool reload(struct ibpm_board *board, struct ibpm_request *request)
{
	return run_errand(board, &board->reload, request);
}

static bool pause_or_resume(struct ibpm_board *board, struct ibpm_request *request)
{
	if (!request->ticket)
		atomic_store(&board->paused, strcmp(request->words[0], "pause") == 0);
	return run_errand(board, &board->notice, request);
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
	return json_pack("{s:f, s:f, s:f, s:I, s:I, s:I, s:I, s:b, s:o}", "time",
			 (double)snapshot->time_ns / 1e9, "age",
			 (double)(ibpm_mono_ns() - snapshot->mono_ns) / 1e9, "seconds",
			 (double)snapshot->duration_ns / 1e9, "mads", (json_int_t)snapshot->mads,
			 "ports_missed", (json_int_t)snapshot->ports_missed, "silent_nodes",
			 (json_int_t)status->last.silent_nodes, "window",
			 (json_int_t)status->last.window, "overrun", status->last.overrun, "phases",
			 describe_phases(&status->phases));
}

static json_t *describe_faults(const struct ibpm_status *status)
{
	json_t *faults = json_array();

	for (size_t i = 0; i < IBPM_COUNT(status->faults); i++)
		if (status->faults[i].text[0])
			json_array_append_new(faults, json_string(status->faults[i].text));
	return faults;
}

static json_t *describe(struct ibpm_board *board, const struct ibpm_status *status)
{
	const struct ibpm_snapshot *snapshot = &status->snapshot;
	json_t *database = status->database[0] ? json_string(status->database) : NULL;

	return json_pack(
		"{s:s, s:s, s:i, s:s, s:s?, s:o, s:s, s:I, s:f, s:s?, s:I, s:I, s:I, s:o, s:o?, s:o, s:o}",
		"version", PACKAGE_VERSION, "host", board->host_name, "pid", (int)getpid(), "state",
		status->state, "reason", status->reason.text[0] ? status->reason.text : NULL,
		"faults", describe_faults(status), "fabric", snapshot->fabric, "epoch",
		(json_int_t)snapshot->epoch, "interval", (double)status->interval_ns / 1e9, "clear",
		status->clears ? "auto" : "never", "sweeps", (json_int_t)status->sweeps, "overruns",
		(json_int_t)snapshot->overruns, "ports", (json_int_t)snapshot->ports_linked,
		"last_sweep", describe_sweep(status), "database", database, "plugins",
		ibpm_hub_status(board->hub, false), "consumers", ibpm_hub_status(board->hub, true));
}

static bool report_status(struct ibpm_board *board, struct ibpm_request *request)
{
	struct ibpm_status status;
	json_t *report;
	char *text;

	pthread_mutex_lock(&board->lock);
	status = board->status;
	pthread_mutex_unlock(&board->lock);
	if (!status.state) /* the first look at things is not over */
		return false;
	report = describe(board, &status);
	text = json_dumps(report, JSON_COMPACT);
	json_decref(report);
	return text ? ibpm_request_answer(request, text)
		    : ibpm_request_fail(request, "out of memory");
}

static bool call(struct ibpm_board *board, struct ibpm_request *request, const char *consumer,
		 bool internal, int count, char *const *words)
{
	struct ibpm_error error;
	int result;

	if (!request->pending) {
		if (!request->may_be_large)
			return false;
		request->pending = ibpm_hub_call(board->hub, consumer, internal, count, words,
						 internal || request->privileged, &error);
		if (!request->pending)
			return errno != EAGAIN && ibpm_request_fail(request, "%s", error.text);
	}
	result = ibpm_hub_call_result(board->hub, request->pending, &request->answer,
				      &request->length);
	request->failed = result < 0;
	return result != 0;
}

static bool call_plugin(struct ibpm_board *board, struct ibpm_request *request)
{
	return call(board, request, request->words[1], false, request->count - 2,
		    request->words + 2);
}

static bool call_built_in(struct ibpm_board *board, struct ibpm_request *request)
{
	char uid[16], *words[IBPM_MAX_WORDS + 2] = { uid, request->privileged ? "1" : "0" };

	snprintf(uid, sizeof(uid), "%u", request->uid);
	memcpy(words + 2, request->words, (size_t)request->count * sizeof(*words));
	return call(board, request, strcmp(request->words[0], "mark") == 0 ? "windows" : "alerts",
		    true, request->count + 2, words);
}

static const struct command {
	const char *name;
	int least_words;
	int most_words;
	bool for_anybody;
	bool (*run)(struct ibpm_board *board, struct ibpm_request *request);
} commands[] = {
	{ "status", 1, 1, true, report_status },
	{ "db", 3, IBPM_MAX_WORDS, true,
	  call_plugin }, /* the plugin says which commands are open */
	{ "mark", 2, IBPM_MAX_WORDS, true, call_built_in }, /* within limits of its own */
	{ "alerts", 1, 1, true, call_built_in },
	{ "mutes", 1, 1, true, call_built_in },
	{ "mute", 3, IBPM_MAX_WORDS, false, call_built_in },
	{ "unmute", 2, IBPM_MAX_WORDS, false, call_built_in },
	{ "sweep", 1, 1, false, sweep },
	{ "reload", 1, 1, false, reload },
	{ "pause", 1, 1, false, pause_or_resume },
	{ "resume", 1, 1, false, pause_or_resume },
};

static bool handle(void *context, struct ibpm_request *request)
{
	const char *name = request->words[0];

	for (const struct command *command = commands; command < commands + IBPM_COUNT(commands);
	     command++) {
		if (strcmp(command->name, name) != 0)
			continue;
		if (!command->for_anybody && !request->privileged)
			return ibpm_request_fail(
				request, "permission denied: `%s` " IBPM_NEEDS_PRIVILEGE, name);
		if (request->count < command->least_words || request->count > command->most_words)
			return ibpm_request_fail(request, "wrong number of words for `%s`", name);
		return command->run(context, request);
	}
	return ibpm_request_fail(request, "the manager (ibpm %s) has no command `%.64s`",
				 PACKAGE_VERSION, name);
}

static void release(void *context, struct ibpm_request *request)
{
	const struct ibpm_board *board = context;

	ibpm_hub_call_release(board->hub, request->pending);
}

struct ibpm_handler ibpm_commands(struct ibpm_board *board)
{
	return (struct ibpm_handler){ handle, release, board };
}
