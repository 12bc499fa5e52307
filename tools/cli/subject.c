/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/cli/subject.h"
#include "tools/cli/live.h"
#include "tools/cli/unknown.h"

void ibpm_skip_or_exit(const struct ibpm_scope *scope, struct ibpm_unknown *unknown)
{
	if (unknown->count && ibpm_scope_chooses_nothing(scope))
		ibpm_die(IBPM_EXIT_USAGE, "%s", unknown->why.text);
	ibpm_warn_of_unknown(unknown);
	ibpm_unknown_release(unknown);
}

static void select_nodes(const struct ibpm_cli *cli, struct ibpm_scope *scope)
{
	struct ibpm_unknown unknown = { 0 };
	struct ibpm_error error;

	scope->chosen = ibpm_selection_of_known(
		scope->fabric, cli->count, (const char *const *)cli->arguments, &unknown, &error);
	if (!scope->chosen)
		ibpm_refuse(&error);
	ibpm_skip_or_exit(scope, &unknown);
}

struct ibpm_subject ibpm_subject_open(const struct ibpm_cli *cli, int64_t usual_ns)
{
	struct ibpm_subject subject = { .is_live = !ibpm_asks_about_the_past(cli) };
	struct ibpm_time_range *range = &subject.range;
	struct ibpm_span span = ibpm_flag_span(cli, usual_ns);
	struct ibpm_error error;

	if (subject.is_live) {
		range->span = span;
		range->scope.fabric = ibpm_live_snapshot(cli);
		range->db = ibpm_try_database(cli, &subject.no_database);
	} else {
		*range = ibpm_time_range_of(cli, span);
		if (ibpm_past_load(&subject.stored, range->db,
				   (struct ibpm_span){ span.until_ns, span.until_ns }, &error) < 0)
			ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
		if (!subject.stored.fabric->port_count)
			ibpm_die(IBPM_EXIT_FAILED, "the database has no fabric of that time");
		range->scope.fabric = subject.stored.fabric;
	}
	if (cli->count)
		select_nodes(cli, &range->scope);
	return subject;
}

void ibpm_subject_close(struct ibpm_subject *subject)
{
	subject->range.scope.fabric = NULL; /* it is not the scope's to free */
	ibpm_time_range_close(&subject->range);
	ibpm_past_release(&subject->stored);
}
