/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/format.h"
#include "tools/query/history.h"

json_t *ibpm_try_status(const struct ibpm_cli *cli, struct ibpm_error *error)
{
	char *answer = ibpm_client_try(cli->run_dir, "status", 0, NULL, error);
	json_t *status = answer ? json_loads(answer, 0, NULL) : NULL;

	if (answer && !status)
		ibpm_fail(error, "the manager's status is not readable");
	free(answer);
	return status;
}

/* The file may then lack the newest sweeps, or be another manager's. */
static void warn_of_fault(const json_t *status)
{
	json_t *plugin;
	size_t index;

	json_array_foreach(json_object_get(status, "plugins"), index, plugin) {
		const char *name = json_string_value(json_object_get(plugin, "name"));
		const char *fault = json_string_value(json_object_get(plugin, "fault"));

		if (name && fault && strcmp(name, "sqlite") == 0)
			ibpm_warn("the manager is not writing to its database: %s", fault);
	}
}

sqlite3 *ibpm_try_database(const struct ibpm_cli *cli, struct ibpm_error *error)
{
	const char *path = ibpm_flag(cli, "db");
	struct ibpm_error cause;
	sqlite3 *db = NULL;
	json_t *status;

	if (path)
		return ibpm_db_open(path, error);
	status = ibpm_try_status(cli, &cause);
	path = json_string_value(json_object_get(status, "database"));
	if (path)
		db = ibpm_db_open(path, error);
	else if (status)
		ibpm_fail(error, "the manager keeps no database: sqlite is not in ibpm.plugins");
	else
		ibpm_fail(error, "%s; --db FILE reads a database without one", cause.text);
	if (db)
		warn_of_fault(status);
	json_decref(status);
	return db;
}

struct ibpm_span ibpm_flag_span(const struct ibpm_cli *cli, int64_t usual_ns)
{
	struct ibpm_error error;
	struct ibpm_span span;

	if (ibpm_parse_span(&span, ibpm_flag(cli, "since"), ibpm_flag(cli, "until"), usual_ns,
			    ibpm_wall_ns(), &error) < 0)
		ibpm_die(IBPM_EXIT_USAGE, "%s", error.text);
	return span;
}

struct ibpm_time_range ibpm_time_range_open(const struct ibpm_cli *cli, int64_t usual_ns)
{
	struct ibpm_time_range range = { .span = ibpm_flag_span(cli, usual_ns) };
	struct ibpm_error error;

	range.db = ibpm_try_database(cli, &error);
	if (range.db && cli->count)
		range.scope.fabric = ibpm_query_fabric(range.db, &error);
	if (!range.db || (cli->count && !range.scope.fabric))
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (cli->count)
		range.scope.chosen = ibpm_select(range.scope.fabric, cli->count, cli->arguments);
	return range;
}

void ibpm_time_range_close(struct ibpm_time_range *range)
{
	sqlite3_close(range->db);
	free((void *)range->scope.chosen);
	free((void *)range->scope.fabric);
}

void ibpm_time_range_warn_if_empty(const struct ibpm_time_range *range)
{
	struct ibpm_error error;
	struct ibpm_span kept;

	if (ibpm_query_kept(range->db, &kept, &error) < 0)
		ibpm_warn("%s", error.text);
	else if (!kept.until_ns)
		ibpm_warn("the database has no sweep yet");
	else if (range->span.since_ns >= kept.until_ns || range->span.until_ns < kept.since_ns)
		ibpm_warn("no sweep is in that time; the database has %s to %s",
			  ibpm_format_time(kept.since_ns).text,
			  ibpm_format_time(kept.until_ns).text);
}
