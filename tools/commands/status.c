/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm status. JSON is the manager's own answer, so a newer manager's fields pass through. */
#include <jansson.h>

#include "tools/cli/client.h"
#include "tools/output/format.h"

static const char *text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static long long integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static struct ibpm_short_text duration(const json_t *object, const char *key)
{
	return ibpm_format_duration(
		(int64_t)(json_number_value(json_object_get(object, key)) * 1e9));
}

static void print_consumers(const json_t *status)
{
	static const struct ibpm_column columns[] = {
		{ NULL, "CONSUMER", IBPM_AS_TEXT },
		{ NULL, "STATE", IBPM_AS_TEXT },
		{ NULL, "EVENTS DROPPED", IBPM_AS_NUMBER },
		{ NULL, "SWEEPS SKIPPED", IBPM_AS_NUMBER },
		{ NULL, "", IBPM_AS_TEXT },
	};
	static const char *const lists[] = { "plugins", "consumers" };
	struct ibpm_table *table = ibpm_table_create(stdout, IBPM_FORMAT_TABLE);
	json_t *consumer;
	size_t index;

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = 0; i < IBPM_COUNT(lists); i++) {
		json_array_foreach(json_object_get(status, lists[i]), index, consumer) {
			ibpm_table_text(table, text(consumer, "name"));
			ibpm_table_text(table, text(consumer, "state"));
			ibpm_table_integer(table, integer(consumer, "dropped_events"));
			ibpm_table_integer(table, integer(consumer, "skipped_snapshots"));
			ibpm_table_text(
				table,
				ibpm_field(consumer, text(consumer, "fault") ? "fault" : "detail"));
		}
	}
	ibpm_table_finish(table);
}

static void print_for_people(const json_t *status)
{
	const json_t *sweep = json_object_get(status, "last_sweep");
	json_t *fault;
	size_t index;

	printf("Manager     ibpm %s in %s, pid %lld\n", ibpm_field(status, "version"),
	       ibpm_field(status, "host"), integer(status, "pid"));
	if (text(status, "reason"))
		printf("State       %s\n",
		       ibpm_format_state(ibpm_field(status, "state"), text(status, "reason")).text);
	else
		printf("State       sweeping every %s, clear=%s\n",
		       duration(status, "interval").text, ibpm_field(status, "clear"));
	json_array_foreach(json_object_get(status, "faults"), index, fault)
		printf("Fault       %s\n", json_is_string(fault) ? json_string_value(fault) : "");
	json_array_foreach(json_object_get(status, "warnings"), index, fault)
		printf("Warning     %s\n", json_is_string(fault) ? json_string_value(fault) : "");
	if (json_is_object(sweep)) {
		printf("Fabric      %s, %lld linked ports\n", ibpm_field(status, "fabric"),
		       integer(status, "ports"));
		printf("Sweeps      %lld, with %lld overruns, in epoch %lld\n",
		       integer(status, "sweeps"), integer(status, "overruns"),
		       integer(status, "epoch"));
		printf("Last sweep  %s ago: %s, %lld MADs, %lld ports missed, %lld nodes silent\n",
		       duration(sweep, "age").text, duration(sweep, "seconds").text,
		       integer(sweep, "mads"), integer(sweep, "ports_missed"),
		       integer(sweep, "silent_nodes"));
		if (integer(sweep, "unsent"))
			printf("            %lld MADs could not be sent\n",
			       integer(sweep, "unsent"));
	}
	if (text(status, "database"))
		printf("Database    %s\n", text(status, "database"));
	if (json_array_size(json_object_get(status, "consumers"))) {
		putchar('\n');
		print_consumers(status);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as jansson lets the answer be */
static void put_fields(struct ibpm_table *table, const char *path, json_t *value)
{
	const char *key;
	char inner[256];
	json_t *member;
	size_t index;

	json_object_foreach(value, key, member) {
		snprintf(inner, sizeof(inner), "%s%s%s", path, *path ? "." : "", key);
		put_fields(table, inner, member);
	}
	json_array_foreach(value, index, member) {
		if (text(member, "name"))
			snprintf(inner, sizeof(inner), "%s.%s", path, text(member, "name"));
		else
			snprintf(inner, sizeof(inner), "%s.%zu", path, index);
		put_fields(table, inner, member);
	}
	if (json_is_object(value) || json_is_array(value))
		return;
	ibpm_table_text(table, path);
	if (json_is_integer(value) || json_is_boolean(value))
		ibpm_table_integer(table, json_integer_value(value) + json_is_true(value));
	else if (json_is_real(value))
		ibpm_table_real(table, json_real_value(value));
	else
		ibpm_table_text(table, json_string_value(value));
}

static int run(const struct ibpm_cli *cli)
{
	static const struct ibpm_column columns[] = { { "field", NULL, IBPM_AS_TEXT },
						      { "value", NULL, IBPM_AS_TEXT } };
	struct ibpm_error error;
	json_t *status = ibpm_client_status(cli->run_dir, false, &error);

	if (!status)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (!json_is_object(status))
		ibpm_die(IBPM_EXIT_FAILED, "the manager's status is not readable");
	if (cli->format == IBPM_FORMAT_JSON) {
		json_dumpf(status, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
		putchar('\n');
	} else if (cli->format == IBPM_FORMAT_CSV) {
		struct ibpm_table *table = ibpm_table_create(stdout, cli->format);

		ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
		put_fields(table, "", status);
		ibpm_table_finish(table);
	} else {
		print_for_people(status);
	}
	json_decref(status);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_status_command = {
	.name = "status",
	.usage = "",
	.summary = "show whether ibpm sweeps, and how its plugins are doing",
	.help = "Shows the manager's state, why it is idle if it is, its faults, the last sweep and\n"
		"each consumer.\n\n"
		"Example: ibpm status --format json\n",
	.run = run,
	.is_live = true,
};
