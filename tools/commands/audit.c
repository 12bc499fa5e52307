/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm audit */
#include <stdlib.h>

#include "common/util/text.h"
#include "tools/cli/subject.h"
#include "tools/output/rows.h"
#include "tools/query/old_errors.h"

#define ROWS_ON_SCREEN 12 /* of each check */

static void take_totals(const struct ibpm_snapshot *fabric, struct ibpm_old_errors *old)
{
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		old[i].lower_bound = port->lower_bound;
		IBPM_FOR_EACH_BIT(id, port->valid & ibpm_counters_of_kind(IBPM_KIND_ERROR)) {
			old[i].counts[id] = (int64_t)ibpm_port_totals(fabric, port)[id];
			old[i].is_known = true;
		}
	}
}

static struct ibpm_old_errors *find_old_errors(const struct ibpm_subject *subject)
{
	const struct ibpm_scope *scope = &subject->range.scope;
	const struct ibpm_snapshot *fabric = scope->fabric;
	struct ibpm_old_errors *old =
		ibpm_need(calloc((size_t)fabric->port_count + 1, sizeof(*old)));
	struct ibpm_error error;
	size_t unread = 0;

	if (subject->is_live)
		take_totals(fabric, old);
	if (!subject->range.db)
		ibpm_warn("old_errors has those since ibpm began too: %s",
			  subject->no_database.text);
	else if (ibpm_query_old_errors(subject->range.db, fabric, old, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	for (uint32_t i = 0; i < fabric->port_count; i++)
		unread += !old[i].is_known && ibpm_scope_has(scope, ibpm_end_at(fabric, i)) &&
			  ibpm_snapshot_port(fabric, i)->link.state > IBPM_PORT_DOWN;
	if (unread)
		ibpm_warn("the counters of %zu linked port%s have never been read", unread,
			  ibpm_plural(unread));
	return old;
}

static struct ibpm_end end_of(const struct ibpm_audit_finding *finding)
{
	return (struct ibpm_end){ finding->node->guid, finding->port ? finding->port->number : 0,
				  finding->node->name };
}

static bool is_in_scope(const struct ibpm_scope *scope, const struct ibpm_audit_finding *finding)
{
	return ibpm_scope_has(scope, end_of(finding)) ||
	       (finding->port &&
		ibpm_scope_has(scope, ibpm_end_at(scope->fabric, finding->port->peer)));
}

static void print_counts(const size_t *counts, size_t most)
{
	const char *lead = "\nIn all: ";
	bool is_cut = false;

	for (int check = 0; check < IBPM_AUDIT_CHECKS; check++) {
		if (!counts[check])
			continue;
		printf("%s%zu %s", lead, counts[check], ibpm_audit_check_name(check));
		lead = ", ";
		is_cut |= counts[check] > most;
	}
	printf(is_cut ? ". Up to %zu of each are shown; --all shows the rest.\n" : ".\n", most);
}

static void print(const struct ibpm_cli *cli, const struct ibpm_audit *audit,
		  const struct ibpm_scope *scope)
{
	const struct ibpm_column columns[] = {
		{ "check", "CHECK", IBPM_AS_TEXT },
		IBPM_END_COLUMNS,
		{ "detail", "DETAIL", IBPM_AS_TEXT },
		IBPM_LABEL_COLUMN,
	};
	bool is_table = cli->format == IBPM_FORMAT_TABLE;
	size_t most = is_table && !ibpm_flag(cli, "all") ? ROWS_ON_SCREEN : SIZE_MAX;
	size_t counts[IBPM_AUDIT_CHECKS] = { 0 }, first = 0;
	struct ibpm_table *table;

	while (first < audit->count && !is_in_scope(scope, &audit->findings[first]))
		first++;
	if (is_table && first == audit->count) {
		puts("No finding.");
		return;
	}
	table = ibpm_table_create(stdout, cli->format);
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = first; i < audit->count; i++) {
		const struct ibpm_audit_finding *finding = &audit->findings[i];

		if (!is_in_scope(scope, finding) || counts[finding->check]++ >= most)
			continue;
		ibpm_table_text(table, ibpm_audit_check_name(finding->check));
		ibpm_put_end(table, end_of(finding));
		ibpm_table_text(table, finding->detail);
	}
	ibpm_table_finish(table);
	if (is_table)
		print_counts(counts, most);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_subject subject = ibpm_subject_open(cli, IBPM_DAY);
	struct ibpm_old_errors *old = find_old_errors(&subject);
	struct ibpm_audit audit;

	if (ibpm_audit(&audit, subject.range.scope.fabric, old) < 0)
		ibpm_need(NULL);
	print(cli, &audit, &subject.range.scope);
	ibpm_audit_release(&audit);
	ibpm_subject_close(&subject);
	free(old);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_audit_command = {
	.name = "audit",
	.usage = "[NODE[:PORT]...]",
	.summary = "show what is wrong with the fabric as it was built",
	.help = "Needs no history. Shows rails that are missing or on the wrong leaf, leaves with fewer\n"
		"uplinks than their fellows, cables of an unusual speed, errors that were on the counters\n"
		"before ibpm read them, and HCAs whose names tell no host.\n\n"
		"Example: ibpm audit --format csv\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "all", 0, NULL,
			  "every finding in a table, not the worst 12 of each check" },
			{ 0 },
		},
	.most_arguments = -1,
	.run = run,
	.reports_unknown = true,
};
