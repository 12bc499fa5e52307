/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "common/config/locations.h"
#include "common/util/files.h"
#include "common/util/text.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/output/labels.h"
#include "tools/query/naming.h"
#include "tools/query/ports.h"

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

static struct ibpm_db *open_file(const char *path, struct ibpm_error *error)
{
	struct ibpm_db *db = ibpm_db_open(path, error);

	if (db)
		ibpm_find_panels(db, ibpm_labels_note);
	return db;
}

static struct ibpm_db *open_database(const struct ibpm_cli *cli, struct ibpm_long_text *idleness,
				     struct ibpm_error *error)
{
	const char *path = ibpm_flag(cli, "db");
	struct ibpm_error cause;
	struct ibpm_db *db = NULL;
	json_t *status;

	if (path)
		return open_file(path, error);
	status = ibpm_client_status(cli->run_dir, false, &cause);
	*idleness = ibpm_status_idleness(status);
	path = json_string_value(json_object_get(status, "database"));
	if (path)
		db = open_file(path, error);
	else if (status)
		ibpm_fail(error, "the manager keeps no database: sqlite is not in ibpm.plugins");
	else
		ibpm_fail(error, "%s; --db FILE reads a database without one", cause.text);
	if (db)
		warn_of_fault(status);
	json_decref(status);
	return db;
}

struct ibpm_db *ibpm_try_database(const struct ibpm_cli *cli, struct ibpm_error *error)
{
	struct ibpm_long_text idleness;

	return open_database(cli, &idleness, error);
}

/* The locations come first, since a manager that hangs would keep the command waiting. */
bool ibpm_reads_a_copy(const struct ibpm_cli *cli)
{
	const char *path = ibpm_flag(cli, "db"), *own;
	struct ibpm_locations locations;
	struct ibpm_error ignored;
	json_t *status;
	bool is_own;

	if (!path || !ibpm_client_manager_runs(cli->run_dir))
		return path;
	if (ibpm_locations_read(&locations, cli->run_dir, &ignored) == 0)
		return !ibpm_is_same_file(path, locations.database);
	status = ibpm_client_status(cli->run_dir, false, &ignored);
	own = json_string_value(json_object_get(status, "database"));
	is_own = own && ibpm_is_same_file(path, own);
	json_decref(status);
	return !is_own;
}

struct ibpm_span ibpm_flag_span(const struct ibpm_cli *cli, int64_t usual_ns)
{
	int64_t now_ns = ibpm_wall_ns();
	struct ibpm_error error;
	struct ibpm_span span;

	if (ibpm_parse_span(&span, ibpm_flag(cli, "since"), ibpm_flag(cli, "until"), usual_ns,
			    now_ns, &error) < 0 ||
	    (!ibpm_flag(cli, "follow") && ibpm_span_check_start(span, now_ns, &error) < 0))
		ibpm_die(IBPM_EXIT_USAGE, "%s", error.text);
	/* A database from a host whose clock was ahead may have sweeps in such a time. */
	if (span.since_ns > now_ns)
		ibpm_warn("the range starts at %s, which is in the future",
			  ibpm_format_time(span.since_ns).text);
	return span;
}

struct ibpm_time_range ibpm_time_range_of(const struct ibpm_cli *cli, struct ibpm_span span)
{
	struct ibpm_time_range range = { .span = span };
	struct ibpm_error error;

	range.db = open_database(cli, &range.idleness, &error);
	if (!range.db)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	return range;
}

struct ibpm_scope ibpm_time_range_find(const struct ibpm_time_range *range, int count,
				       char *const *nodes, struct ibpm_unknown *unknown)
{
	const char *const *names = (const char *const *)nodes;
	struct ibpm_scope scope;
	struct ibpm_error error;
	int result =
		unknown ? ibpm_query_known_scope(range->db, range->span, count, names, &scope,
						 unknown, &error)
			: ibpm_query_scope(range->db, range->span, count, names, &scope, &error);

	if (result < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (result)
		ibpm_refuse(&error);
	return scope;
}

struct ibpm_time_range ibpm_time_range_open(const struct ibpm_cli *cli, int64_t usual_ns)
{
	struct ibpm_time_range range = ibpm_time_range_of(cli, ibpm_flag_span(cli, usual_ns));

	range.scope = ibpm_time_range_find(&range, cli->count, cli->arguments, NULL);
	return range;
}

struct ibpm_coverage ibpm_time_range_check(struct ibpm_time_range *range, unsigned sources)
{
	int64_t newest_ns = *range->idleness.text ? ibpm_find_kept(range->db).span.until_ns : 0;
	struct ibpm_coverage coverage;
	struct ibpm_error error;

	if (ibpm_query_coverage(range->db, range->span, &range->scope, sources, &coverage, &error) <
	    0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_describe_coverage(&range->warnings, &coverage, range->span);
	if (newest_ns && range->span.until_ns > newest_ns + IBPM_MS)
		ibpm_text_append(range->warnings.text, sizeof(range->warnings.text),
				 "nothing was read after %s: the manager is not sweeping (%s)\n",
				 ibpm_format_time(newest_ns).text, range->idleness.text);
	return coverage;
}

void ibpm_time_range_close(struct ibpm_time_range *range)
{
	ibpm_db_close(range->db);
	ibpm_scope_release(&range->scope);
	ibpm_warn_of(&range->warnings);
}
