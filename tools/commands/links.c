/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm links */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/util/files.h"
#include "tools/cli/client.h"
#include "tools/cli/incidents.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/buffer.h"
#include "tools/output/rows.h"
#include "tools/query/drops.h"
#include "tools/query/links.h"

static bool has_cable(const struct ibpm_scope *scope, const struct ibpm_cable *cable)
{
	return ibpm_scope_has(scope, cable->end) || ibpm_scope_has(scope, cable->peer);
}

static void save(const struct ibpm_snapshot *fabric, const struct ibpm_scope *scope,
		 const char *path)
{
	struct ibpm_buffer buffer;
	struct ibpm_table *table = ibpm_table_create(ibpm_buffer_open(&buffer), IBPM_FORMAT_CSV);
	size_t count = 0, down = 0;
	struct ibpm_error error;
	struct ibpm_cable cable;
	struct stat status;

	/* The new file is renamed into place, which would replace a device or a symlink. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		ibpm_die(IBPM_EXIT_FAILED, "cannot replace %s: it is not a regular file", path);
	ibpm_add_cable_columns(table);
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		if (!ibpm_cable_at(fabric, i, &cable) || !cable.peer.guid ||
		    !has_cable(scope, &cable))
			continue;
		if (ibpm_snapshot_port(fabric, i)->link.state > IBPM_PORT_DOWN) {
			ibpm_put_cable(table, &cable);
			count++;
		} else {
			down++;
		}
	}
	ibpm_table_finish(table);
	ibpm_buffer_close(&buffer);
	if (ibpm_file_replace(path, "links", &(struct iovec){ buffer.text, buffer.size }, 1, true,
			      &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_warn("saved %zu cables in %s", count, path);
	if (down)
		ibpm_warn(
			"warning: left out %zu that %s down, which this baseline will never miss; `ibpm links` shows what is down",
			down, down == 1 ? "is" : "are");
	free(buffer.text);
}

static struct ibpm_baseline *read_baseline(const struct ibpm_cli *cli)
{
	const char *path = ibpm_flag(cli, "baseline");
	struct ibpm_error error;
	struct ibpm_baseline *baseline = path ? ibpm_baseline_read(path, &error) : NULL;

	if (path && !baseline)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	return baseline;
}

/* Prints the findings and frees them, or saves the cables, or both. */
static void report(const struct ibpm_cli *cli, struct ibpm_time_range *range,
		   const struct ibpm_snapshot *fabric, struct ibpm_link_findings *findings,
		   bool of_the_past)
{
	if (!ibpm_flag(cli, "save") || ibpm_flag(cli, "baseline")) {
		struct ibpm_table *table = ibpm_table_create(stdout, cli->format);

		ibpm_add_finding_columns(table, of_the_past);
		for (size_t i = 0; i < findings->count; i++)
			if (has_cable(&range->scope, &findings->items[i].cable))
				ibpm_put_finding(table, &findings->items[i]);
		if (range->db)
			ibpm_time_range_check(range, IBPM_FROM_ERRORS |
							     (of_the_past ? IBPM_FROM_LINKS : 0));
		ibpm_table_finish(table);
	}
	if (ibpm_flag(cli, "save"))
		save(fabric, &range->scope, ibpm_flag(cli, "save"));
	free(findings->items);
}

static void report_past(const struct ibpm_cli *cli, const struct ibpm_baseline *baseline)
{
	struct ibpm_time_range range = ibpm_time_range_open(cli, IBPM_FLAP_SPAN);
	struct ibpm_link_findings findings;
	struct ibpm_error error;
	struct ibpm_past past;

	if (ibpm_query_links(range.db, range.span, baseline, &past, &findings, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	report(cli, &range, past.fabric, &findings, true);
	ibpm_past_release(&past);
	ibpm_time_range_close(&range);
}

/* An unreadable database is fatal only if --db named it. */
static void do_without_database(const struct ibpm_cli *cli, const struct ibpm_error *error)
{
	if (ibpm_flag(cli, "db"))
		ibpm_die(IBPM_EXIT_FAILED, "%s", error->text);
	if (!ibpm_flag(cli, "save"))
		ibpm_warn("flaps and reboots are not shown: %s", error->text);
}

static const struct ibpm_snapshot *present_fabric(const struct ibpm_cli *cli, bool is_copy,
						  struct ibpm_db *db, struct ibpm_past *stored,
						  struct ibpm_error *error)
{
	if (!is_copy)
		return ibpm_live_snapshot(cli);
	if (!db ||
	    ibpm_past_load(stored, db, (struct ibpm_span){ IBPM_NEVER, IBPM_NEVER }, error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error->text);
	ibpm_warn("%sthese are the database's last links",
		  ibpm_client_manager_runs(cli->run_dir) ? "" : "no manager is running, so ");
	return stored->fabric;
}

/* A cable that is down or slow, and has no incident, is one that the manager was told to forget. */
static void drop_forgotten(const struct ibpm_incidents *incidents,
			   const struct ibpm_snapshot *fabric, struct ibpm_link_findings *findings)
{
	uint8_t *standings = ibpm_incidents_by_port(incidents, fabric, IBPM_CABLING_KINDS);
	size_t kept = 0;

	for (size_t i = 0; i < findings->count; i++) {
		const struct ibpm_link_finding *link = &findings->items[i];

		if (link->problem == IBPM_LINK_FLAPPING || link->problem >= IBPM_LINK_REBOOTED ||
		    ibpm_standing_of(standings, fabric, link->cable.end) != IBPM_NO_INCIDENT ||
		    ibpm_standing_of(standings, fabric, link->cable.peer) > IBPM_NO_INCIDENT)
			findings->items[kept++] = *link;
	}
	findings->count = kept;
	free(standings);
}

static void report_present(const struct ibpm_cli *cli, const struct ibpm_baseline *baseline)
{
	struct ibpm_error error;
	struct ibpm_time_range range = { .span = ibpm_flag_span(cli, IBPM_FLAP_SPAN),
					 .db = ibpm_try_database(cli, &error) };
	struct ibpm_past stored = { 0 };
	bool is_copy = ibpm_reads_a_copy(cli);
	const struct ibpm_snapshot *fabric =
		present_fabric(cli, is_copy, range.db, &stored, &error);
	bool *chosen = cli->count ? ibpm_select(fabric, cli->count, cli->arguments) : NULL;
	int64_t *drops = range.db ? ibpm_query_drops(range.db, range.span, fabric, &error) : NULL;
	struct ibpm_baseline *managers = NULL;
	struct ibpm_incidents incidents = { 0 };
	struct ibpm_link_findings findings;
	struct ibpm_error ignored;

	if (!baseline && !is_copy && ibpm_incidents_fetch(&incidents, cli, NULL, &ignored) == 0)
		baseline = managers = ibpm_live_baseline(cli);
	if (!drops) {
		do_without_database(cli, &error);
		ibpm_db_close(range.db);
		range.db = NULL;
	}
	if (ibpm_check_links(fabric, drops, baseline, &findings, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (incidents.table)
		drop_forgotten(&incidents, fabric, &findings);
	range.scope = (struct ibpm_scope){ fabric, chosen };
	report(cli, &range, fabric, &findings, false);
	range.scope.fabric = NULL; /* it is not the scope's to free */
	ibpm_time_range_close(&range);
	ibpm_past_release(&stored);
	ibpm_incidents_release(&incidents);
	ibpm_baseline_destroy(managers);
	free(drops);
}

/* Without a database, a range that lasts until now still gets the links of now. */
static bool asks_about_the_past(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	json_t *status;
	bool has_database;

	if (!ibpm_has_span_flag(cli) || ibpm_flag(cli, "until") || ibpm_flag(cli, "db"))
		return ibpm_has_span_flag(cli);
	status = ibpm_client_status(cli->run_dir, false, &error);
	has_database = json_is_string(json_object_get(status, "database"));
	json_decref(status);
	return has_database;
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_baseline *baseline = read_baseline(cli);

	(asks_about_the_past(cli) ? report_past : report_present)(cli, baseline);
	ibpm_baseline_destroy(baseline);
	return IBPM_EXIT_DONE;
}

static const struct ibpm_flag flags[] = {
	IBPM_SPAN_FLAGS("6h"),
	{ "save", 0, "FILE", "write the cables that are up as a baseline, in CSV" },
	{ "baseline", 0, "FILE", "also show what is missing, moved or new since then" },
	{ 0 },
};

const struct ibpm_command ibpm_links_command = {
	.name = "links",
	.usage = "[NODE[:PORT]...]",
	.summary = "show links that are down, flapping, slow, narrow, missing or moved",
	.help = "Shows a row for each problem of a cable. It is flapping if link_downed rose by 3 or\n"
		"more at both ends in the last 6 hours, dropped if by less, and rebooted if at one end\n"
		"only. It is slow or narrow if the baseline has more, or without one, both ends support\n"
		"more. With --since or --until, shows what was wrong at any moment of that time, with\n"
		"the cables and names of then.\n\n"
		"Example: ibpm links --save cables.csv; ibpm links --baseline cables.csv\n",
	.flags = flags,
	.most_arguments = -1,
	.run = run,
};
