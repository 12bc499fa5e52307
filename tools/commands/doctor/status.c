/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns what a running manager says of itself into advice. */
#include <string.h>

#include "common/config/plugin_list.h"
#include "tools/cli/client.h"
#include "tools/commands/doctor/checks.h"

#define MAKE_ROOM "free some space there; ibpm goes on by itself"
#define OPEN_FOLDER "make it a folder that the manager's user can write, or name another"

/* The first remedy whose `words` occur in the manager's message applies. */
static const struct remedy {
	const char *words, *check, *advice;
} remedies[] = {
	{ "No space left", "disk", MAKE_ROOM },
	{ "disk is full", "disk", MAKE_ROOM },
	{ "in use by another manager", "folders",
	  "stop the other manager, or give each its own run_dir and state_dir" },
	{ ": cannot create ", "folders", OPEN_FOLDER },
	{ ": cannot write there", "folders", OPEN_FOLDER },
	{ "on standby", "standby",
	  "ask on the master's host, which `sminfo` names; this one sweeps once it is master" },
	{ "`ibpm resume`", "manager", "run `ibpm resume`" },
	{ "subnet is not up", "manager", "wait; if it lasts, see whether `ibstat` shows a link" },
	{ "discovering", "manager", "wait; if it lasts, see the subnet manager's log" },
};

static const struct remedy device = {
	NULL, "device",
	"load ib_umad, and let the manager's user read and write /dev/infiniband/umad*"
};
static const struct remedy other = {
	NULL, "manager", "mend that, and run `ibpm reload`; the manager's log may say more"
};
static const struct remedy plugin = {
	NULL, "plugins", "see the manager's log; `ibpm reload` retries a plugin that has failed"
};

static json_int_t integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static const struct remedy *remedy_for(const char *message, const struct remedy *fallback)
{
	for (size_t i = 0; i < IBPM_COUNT(remedies); i++)
		if (strstr(message, remedies[i].words))
			return &remedies[i];
	return fallback;
}

static bool is_about_device(const char *reason)
{
	static const char *const starts[] = { "cannot open ", "cannot register ", "no local port" };

	for (size_t i = 0; i < IBPM_COUNT(starts); i++)
		if (strncmp(reason, starts[i], strlen(starts[i])) == 0 && strstr(reason, " port "))
			return true;
	return strstr(reason, "umad");
}

static void check_state(struct ibpm_findings *findings, const json_t *status)
{
	const char *reason = ibpm_field(status, "reason");
	const struct remedy *remedy =
		remedy_for(reason, is_about_device(reason) ? &device : &other);
	json_int_t ports = integer(status, "ports");

	if (strcmp(ibpm_field(status, "state"), "sweeping") != 0)
		ibpm_found(findings, remedy->check, IBPM_VERDICT_PROBLEM, remedy->advice,
			   "not sweeping in %s: %s", ibpm_field(status, "host"), reason);
	else if (ports && integer(json_object_get(status, "last_sweep"), "ports_missed") == ports)
		ibpm_found(findings, "manager", IBPM_VERDICT_PROBLEM,
			   "see whether `perfquery` gets an answer from this host",
			   "the last sweep read none of %lld ports", ports);
	else
		ibpm_found(findings, "manager", IBPM_VERDICT_OK, NULL, "sweeping in %s, pid %lld",
			   ibpm_field(status, "host"), integer(status, "pid"));
}

static void check_consumers(struct ibpm_findings *findings, const json_t *consumers)
{
	json_t *consumer;
	size_t index;

	json_array_foreach(consumers, index, consumer) {
		const char *state = ibpm_field(consumer, "state"),
			   *fault = ibpm_field(consumer, "fault");
		const struct remedy *remedy = remedy_for(fault, &plugin);

		if (*fault || strcmp(state, "running") != 0)
			ibpm_found(findings, remedy->check, IBPM_VERDICT_PROBLEM, remedy->advice,
				   "%s is %s%s%s", ibpm_field(consumer, "name"), state,
				   *fault ? ": " : "", fault);
	}
}

/* qmap and text are small, and meant to run there. */
static void check_isolation(struct ibpm_findings *findings, const json_t *status)
{
	json_t *consumer;
	size_t index;

	json_array_foreach(json_object_get(status, "plugins"), index, consumer) {
		const char *name = ibpm_field(consumer, "name");
		char advice[160];

		snprintf(advice, sizeof(advice), "set isolate=+%s, and run `ibpm reload`", name);
		if (!integer(consumer, "pid") && !ibpm_list_has("qmap,text", name) &&
		    ibpm_list_has("running,stalled", ibpm_field(consumer, "state")))
			ibpm_found(findings, "isolation", IBPM_VERDICT_NOTE, advice,
				   "plugin %s is not isolated: if it crashes, so does %s", name,
				   ibpm_field(status, "host"));
	}
}

/* The sqlite plugin's detail is its path, and then how far back each tier will reach. */
static void check_history(struct ibpm_findings *findings, const json_t *status)
{
	const char *path = ibpm_field(status, "database");
	json_t *consumer;
	size_t index;

	json_array_foreach(json_object_get(status, "plugins"), index, consumer) {
		const char *detail = ibpm_field(consumer, "detail"),
			   *reach = strstr(detail, ": with ");
		const char *warning = strstr(detail, ": sqlite.max_size ");

		if (strcmp(ibpm_field(consumer, "name"), "sqlite") != 0 || !*path)
			continue;
		if (warning)
			ibpm_found(findings, "history", IBPM_VERDICT_PROBLEM,
				   "raise that option, and run `ibpm reload`", "%s", warning + 2);
		else if (reach)
			ibpm_found(findings, "history", IBPM_VERDICT_OK, NULL, "%s", reach + 2);
	}
}

void ibpm_doctor_status(struct ibpm_findings *findings, const json_t *status)
{
	json_t *fault;
	size_t index;

	check_state(findings, status);
	json_array_foreach(json_object_get(status, "faults"), index, fault) {
		const char *message = json_is_string(fault) ? json_string_value(fault) : "";
		const struct remedy *remedy = remedy_for(message, &other);

		ibpm_found(findings, remedy->check, IBPM_VERDICT_PROBLEM, remedy->advice, "%s",
			   message);
	}
	json_array_foreach(json_object_get(status, "warnings"), index, fault)
		ibpm_found(findings, "options", IBPM_VERDICT_PROBLEM, other.advice, "%s",
			   json_is_string(fault) ? json_string_value(fault) : "");
	check_consumers(findings, json_object_get(status, "plugins"));
	check_consumers(findings, json_object_get(status, "consumers"));
	check_isolation(findings, status);
	check_history(findings, status);
}
