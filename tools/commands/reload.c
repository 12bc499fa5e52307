/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm reload and plugin restart: both wait for the plugins, and say what came of them. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/config/options.h"
#include "common/protocol.h"
#include "tools/cli/client.h"
#include "tools/query/loss.h"

#define POLL_US 20000
/* A plugin that takes 5 s shows as stalled, but a migration may need longer. */
#define START_NS (30 * IBPM_SECOND)

static bool is_meant(const json_t *plugin, const char *name)
{
	return !name || strcmp(ibpm_field(plugin, "name"), name) == 0;
}

static bool is_starting(const json_t *status, const char *list, const char *name)
{
	json_t *plugin;
	size_t index;

	json_array_foreach(json_object_get(status, list), index, plugin)
		if (is_meant(plugin, name) && strcmp(ibpm_field(plugin, "state"), "starting") == 0)
			return true;
	return false;
}

/* NULL if the manager no longer answers here, as after a change of run_dir. */
static json_t *wait_for_plugins(const struct ibpm_cli *cli, const char *name)
{
	int64_t deadline_ns = ibpm_mono_ns() + START_NS;
	struct ibpm_error ignored;

	for (;; usleep(POLL_US)) {
		json_t *status = ibpm_client_status(cli->run_dir, false, &ignored);

		if (!(is_starting(status, "plugins", name) ||
		      is_starting(status, "consumers", name)) ||
		    ibpm_mono_ns() > deadline_ns)
			return status;
		json_decref(status);
	}
}

/* Of the plugin with that name, or of all. Returns the exit status. */
static int report_plugins(const json_t *status, const char *name)
{
	int result = IBPM_EXIT_DONE;
	json_t *plugin;
	size_t index;

	json_array_foreach(json_object_get(status, "plugins"), index, plugin) {
		const char *state = ibpm_field(plugin, "state"),
			   *fault = ibpm_field(plugin, "fault");
		bool runs = strcmp(state, "running") == 0;

		if (!is_meant(plugin, name) || (runs && !*fault))
			continue;
		ibpm_warn("%splugin %s %s %s%s%s", runs ? "warning: " : "",
			  ibpm_field(plugin, "name"), strcmp(state, "failed") == 0 ? "has" : "is",
			  state, *fault ? ": " : "", fault);
		if (!runs &&
		    (name || strcmp(state, "failed") == 0 || strcmp(state, "restarting") == 0))
			result = IBPM_EXIT_FAILED;
	}
	return result;
}

static void warn_of_each(const json_t *texts)
{
	json_t *item;
	size_t index;

	json_array_foreach(texts, index, item)
		if (json_is_string(item))
			ibpm_warn("warning: %s", json_string_value(item));
}

/* The manager's own parts read files too, such as the baseline. */
static void warn_of_consumers(const json_t *status)
{
	json_t *consumer;
	size_t index;

	json_array_foreach(json_object_get(status, "consumers"), index, consumer)
		if (*ibpm_field(consumer, "fault"))
			ibpm_warn("warning: %s: %s", ibpm_field(consumer, "name"),
				  ibpm_field(consumer, "fault"));
}

static struct ibpm_error measure_loss(const struct ibpm_cli *cli)
{
	struct ibpm_error loss = { "the new limits may delete history" };
	char path[PATH_MAX];
	json_t *limits;

	snprintf(path, sizeof(path), "%s/" IBPM_LIMITS_FILE, cli->run_dir);
	limits = json_load_file(path, 0, NULL);
	if (ibpm_option(limits, "sqlite.path"))
		loss = ibpm_query_loss(limits);
	json_decref(limits);
	return loss;
}

/* An older manager never refuses a reload for a loss, and knows no other kind. */
static void request_reload(const struct ibpm_cli *cli)
{
	struct ibpm_error loss;
	char *answer = ibpm_client_try(cli->run_dir, "reload", 0, NULL, &loss), *question;

	if (answer) {
		free(answer);
		return;
	}
	question = strstr(loss.text, "; " IBPM_NEEDS_YES);
	if (question)
		*question = '\0';
	else if (strstr(loss.text, IBPM_NEEDS_MEASURING))
		loss = measure_loss(cli);
	else
		ibpm_die(IBPM_EXIT_FAILED, "%s", loss.text);
	if (*loss.text && !ibpm_flag(cli, "yes"))
		ibpm_die(IBPM_EXIT_FAILED, "%s; " IBPM_NEEDS_YES ". The old options stay in force",
			 loss.text);
	free(ibpm_client_request(cli->run_dir, *loss.text ? "reload-yes" : "reload-lossless", 0,
				 NULL, NULL));
	if (*loss.text)
		ibpm_warn("agreed: %s", loss.text);
}

static int run_reload(const struct ibpm_cli *cli)
{
	json_t *status;
	int result;

	request_reload(cli);
	status = wait_for_plugins(cli, NULL);
	warn_of_each(json_object_get(status, "warnings"));
	warn_of_each(json_object_get(status, "faults"));
	warn_of_consumers(status);
	result = report_plugins(status, NULL);
	json_decref(status);
	return result;
}

static int run_plugin(const struct ibpm_cli *cli)
{
	json_t *status;
	int result;

	if (strcasecmp(cli->arguments[0], "restart") != 0)
		ibpm_die(IBPM_EXIT_USAGE, "usage: ibpm plugin %s", ibpm_plugin_command.usage);
	free(ibpm_client_request(cli->run_dir, "restart-plugin", 1, cli->arguments + 1, NULL));
	status = wait_for_plugins(cli, cli->arguments[1]);
	if (!status)
		ibpm_die(IBPM_EXIT_FAILED, "the manager no longer answers; see its log");
	result = report_plugins(status, cli->arguments[1]);
	json_decref(status);
	return result;
}

const struct ibpm_command ibpm_reload_command = {
	.name = "reload",
	.usage = "",
	.summary = "read the options again, with no restart of OpenSM",
	.help = "Reads event_plugin_options and the config file again, and restarts the plugins that\n"
		"have failed, or whose options or files have changed. If the options are bad, the old\n"
		"ones stay in force. Exits with 3 then, or if a plugin fails to start.\n"
		"It " IBPM_NEEDS_PRIVILEGE ".\n\n"
		"Example: ibpm check-config " OPENSM_OPTIONS_FILE " && ibpm reload\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "yes", 0, NULL, "agree to lower limits that delete history" }, { 0 } },
	.run = run_reload,
	.is_live = true,
};

const struct ibpm_command ibpm_plugin_command = {
	.name = "plugin",
	.usage = "restart NAME",
	.summary = "stop an event-db plugin, and load it from its file again",
	.help = "Returns once it runs. It gets the events that came meanwhile. Exits with 3 if it does\n"
		"not start. It " IBPM_NEEDS_PRIVILEGE ".\n\n"
		"Example: cp new.so /opt/site/mine.so && ibpm plugin restart mine\n",
	.least_arguments = 2,
	.most_arguments = 2,
	.run = run_plugin,
	.is_live = true,
};
