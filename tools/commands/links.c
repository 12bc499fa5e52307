/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm links */
#include <stdlib.h>
#include <sys/stat.h>

#include "common/util/files.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/rows.h"

static bool has_cable(const struct ibpm_scope *scope, const struct ibpm_cable *cable)
{
	return ibpm_scope_has(scope, cable->end) || ibpm_scope_has(scope, cable->peer);
}

static void save(const struct ibpm_scope *scope, const char *path)
{
	char *text = NULL;
	size_t size = 0, count = 0;
	FILE *out = ibpm_need(open_memstream(&text, &size));
	struct ibpm_table *table = ibpm_table_create(out, IBPM_FORMAT_CSV);
	struct ibpm_error error;
	struct ibpm_cable cable;
	struct stat status;

	/* The new file is renamed into place, which would replace a device or a symlink. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		ibpm_die(IBPM_EXIT_FAILED, "cannot replace %s: it is not a regular file", path);
	ibpm_add_cable_columns(table);
	for (uint32_t i = 0; i < scope->fabric->port_count; i++) {
		if (ibpm_snapshot_port(scope->fabric, i)->link.state > IBPM_PORT_DOWN &&
		    ibpm_cable_at(scope->fabric, i, &cable) && cable.peer.guid &&
		    has_cable(scope, &cable)) {
			ibpm_put_cable(table, &cable);
			count++;
		}
	}
	ibpm_table_finish(table);
	ibpm_need(fclose(out) == 0 ? text : NULL);
	if (ibpm_file_replace(path, "links", &(struct iovec){ text, size }, 1, true, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_warn("saved %zu cables in %s", count, path);
	free(text);
}

static void report(const struct ibpm_cli *cli, const struct ibpm_scope *scope, const int64_t *drops)
{
	const char *path = ibpm_flag(cli, "baseline");
	struct ibpm_error error;
	struct ibpm_baseline *baseline = path ? ibpm_baseline_read(path, &error) : NULL;
	struct ibpm_link_findings findings;
	struct ibpm_table *table;

	if ((path && !baseline) ||
	    ibpm_query_links(scope->fabric, drops, baseline, &findings, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	table = ibpm_table_create(stdout, cli->format);
	ibpm_add_finding_columns(table);
	for (size_t i = 0; i < findings.count; i++)
		if (has_cable(scope, &findings.items[i].cable))
			ibpm_put_finding(table, &findings.items[i]);
	ibpm_table_finish(table);
	free(findings.items);
	ibpm_baseline_destroy(baseline);
}

/* An unreadable database is fatal only if --db named it. */
static void do_without_database(const struct ibpm_cli *cli, const struct ibpm_error *error)
{
	if (ibpm_flag(cli, "db"))
		ibpm_die(IBPM_EXIT_FAILED, "%s", error->text);
	if (!ibpm_flag(cli, "save"))
		ibpm_warn("flaps and reboots are not shown: %s", error->text);
}

static struct ibpm_snapshot *stored_fabric(sqlite3 *db, struct ibpm_error *error)
{
	struct ibpm_snapshot *fabric = db ? ibpm_query_fabric(db, error) : NULL;

	if (!fabric)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error->text);
	ibpm_warn("no manager is running, so these are the database's last links");
	return fabric;
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_span span = ibpm_flag_span(cli, IBPM_FLAP_SPAN);
	struct ibpm_error error;
	sqlite3 *db = ibpm_try_database(cli, &error);
	bool offline = ibpm_flag(cli, "db") && !ibpm_client_manager_runs(cli->run_dir);
	struct ibpm_snapshot *stored = offline ? stored_fabric(db, &error) : NULL;
	const struct ibpm_snapshot *fabric = stored ? stored : ibpm_live_snapshot(cli);
	bool *chosen = cli->count ? ibpm_select(fabric, cli->count, cli->arguments) : NULL;
	int64_t *drops = db ? ibpm_query_rises(db, span, fabric, "link_downed", &error) : NULL;
	const struct ibpm_scope scope = { fabric, chosen };

	if (!drops)
		do_without_database(cli, &error);
	if (!ibpm_flag(cli, "save") || ibpm_flag(cli, "baseline"))
		report(cli, &scope, drops);
	if (ibpm_flag(cli, "save"))
		save(&scope, ibpm_flag(cli, "save"));
	sqlite3_close(db);
	free(drops);
	free(chosen);
	free(stored);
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
	.help = "Shows a row for each problem of a cable. It is flapping if link_downed rose at both\n"
		"ends, and rebooted if at one only; --since and --until apply to those two. It is slow\n"
		"or narrow if both ends support more, or the baseline has more.\n\n"
		"Example: ibpm links --save cables.csv; ibpm links --baseline cables.csv\n",
	.flags = flags,
	.most_arguments = -1,
	.run = run,
};
