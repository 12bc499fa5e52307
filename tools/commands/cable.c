/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm cable */
#include <inttypes.h>
#include <stdlib.h>

#include <ibpm/cable.h>
#include <ibpm/sections.h>

#include "common/util/text.h"
#include "tools/cli/incidents.h"
#include "tools/cli/live.h"
#include "tools/cli/subject.h"
#include "tools/output/cable_report.h"
#include "tools/query/cables.h"

struct cables {
	struct ibpm_cable_facts *items;
	size_t count;
};

static void take_totals(const struct ibpm_snapshot *fabric, struct ibpm_end_facts *facts)
{
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, facts->index);

	facts->has_total = port->valid;
	facts->lower_bound = port->lower_bound;
	facts->stuck = ibpm_port_stuck(fabric, facts->index);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (port->valid & IBPM_BIT(id))
			facts->totals[id] = (int64_t)ibpm_port_totals(fabric, port)[id];
}

static void take_live_facts(const struct ibpm_snapshot *fabric,
			    const struct ibpm_state_table *diagnostics,
			    struct ibpm_end_facts *facts)
{
	struct ibpm_end end = ibpm_end_at(fabric, facts->index);
	struct ibpm_diagnostics_row row;

	facts->has_diagnostics = ibpm_diagnostics_find(diagnostics, end.guid, end.port, &row);
	if (facts->has_diagnostics)
		facts->diagnostics = row;
	if (facts->index != IBPM_NO_PORT)
		take_totals(fabric, facts);
}

static struct cables list_cables(const struct ibpm_time_range *range,
				 const struct ibpm_state_table *diagnostics)
{
	struct cables cables;

	cables.items = ibpm_need(ibpm_list_cables(&range->scope, range->span, &cables.count));
	for (size_t i = 0; i < 2 * cables.count; i++)
		take_live_facts(range->scope.fabric, diagnostics, &cables.items[i / 2].ends[i % 2]);
	return cables;
}

static void print_rows(const struct cables *cables, enum ibpm_format format)
{
	struct ibpm_table *table = ibpm_table_create(stdout, format);

	ibpm_put_cable_rows(table, cables->items, cables->count);
	ibpm_table_finish(table);
}

static void find_plans(struct cables *cables, const struct ibpm_baseline *baseline,
		       const struct ibpm_scope *scope)
{
	for (size_t i = 0; baseline && i < baseline->count; i++) {
		const struct ibpm_cable *planned = &baseline->cables[i];
		uint32_t one =
			ibpm_snapshot_find(scope->fabric, planned->end.guid, planned->end.port);
		uint32_t other =
			ibpm_snapshot_find(scope->fabric, planned->peer.guid, planned->peer.port);

		if (!ibpm_scope_has(scope, planned->end) && !ibpm_scope_has(scope, planned->peer))
			continue;
		for (size_t at = 0; at < cables->count; at++)
			if (cables->items[at].ends[0].index == one ||
			    cables->items[at].ends[0].index == other)
				cables->items[at].planned = planned;
	}
}

static bool is_about(const struct ibpm_incident *incident, const struct ibpm_cable_facts *cable)
{
	for (uint32_t i = 0; i < incident->row.port_count; i++) {
		uint64_t guid;
		unsigned number = ibpm_incident_port(incident, i, &guid);

		for (int side = 0; side < 2; side++) {
			struct ibpm_end end = ibpm_end_at(cable->fabric, cable->ends[side].index);

			if (end.guid == guid && end.port == number)
				return true;
		}
	}
	return false;
}

static void print_incidents(const struct ibpm_incidents *incidents,
			    const struct ibpm_cable_facts *cable)
{
	struct ibpm_incident incident;

	for (uint32_t at = 0; ibpm_incidents_next(incidents, &at, &incident);)
		if (incident.row.state != IBPM_INCIDENT_CLOSED && is_about(&incident, cable))
			printf("Incident %" PRIu64 ", %s since %s: %s\n", incident.row.id,
			       ibpm_incident_state_name(incident.row.state),
			       ibpm_format_time(incident.row.opened_ns).text, incident.message);
}

/* What was not seen is part of the screen, so that it is pasted along with the rest. */
static void print_screens(const struct ibpm_cli *cli, struct ibpm_subject *subject,
			  const struct cables *cables, bool diagnoses)
{
	struct ibpm_incidents incidents = { 0 };
	struct ibpm_error ignored;
	bool has_module = false;

	if (subject->is_live)
		ibpm_incidents_fetch(&incidents, cli, NULL, &ignored);
	for (size_t i = 0; i < cables->count; i++) {
		const struct ibpm_cable_facts *cable = &cables->items[i];

		fputs(i ? "\n\n" : "", stdout);
		ibpm_print_cable_screen(cable);
		print_incidents(&incidents, cable);
		has_module |= cable->ends[0].has_diagnostics || cable->ends[1].has_diagnostics;
	}
	ibpm_print_lines(stdout, "Not seen: ", &subject->range.warnings);
	*subject->range.warnings.text = '\0';
	if (!has_module)
		printf("Not seen: modules and light, %s\n",
		       !subject->is_live ? "of which the database has no reading"
		       : diagnoses	 ? "which have not had their turn yet"
					 : "which need the option diagnostics=on");
	ibpm_incidents_release(&incidents);
}

static int run(const struct ibpm_cli *cli)
{
	struct ibpm_subject subject = ibpm_subject_open(cli, 7 * IBPM_DAY);
	struct ibpm_time_range *range = &subject.range;
	struct ibpm_baseline *baseline = subject.is_live ? ibpm_live_baseline(cli) : NULL;
	const struct ibpm_state_table *diagnostics =
		subject.is_live ? ibpm_live_table(IBPM_DIAGNOSTICS_TABLE) : NULL;
	struct cables cables = list_cables(range, diagnostics);
	struct ibpm_error error;

	find_plans(&cables, baseline, &range->scope);
	if (!range->db)
		ibpm_text_append(range->warnings.text, sizeof(range->warnings.text),
				 "the errors of the last day and week: %s\n",
				 subject.no_database.text);
	else if (ibpm_query_cables(range->db, cables.items, cables.count, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	else
		ibpm_time_range_check(range, IBPM_FROM_ERRORS);
	if (cli->format == IBPM_FORMAT_TABLE)
		print_screens(cli, &subject, &cables, diagnostics && diagnostics->version);
	else
		print_rows(&cables, cli->format);
	free(cables.items);
	ibpm_baseline_destroy(baseline);
	ibpm_subject_close(&subject);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_cable_command = {
	.name = "cable",
	.usage = "NODE[:PORT]...",
	.summary = "show one cable for a ticket, and which end to look at first",
	.help = "Shows both ends with their labels, their errors and drops over a day and a week, and which\n"
		"end to look at first and why. With the option diagnostics=on it has each module's serial\n"
		"number, temperature and light too, and says whether a fault moved with a cable. CSV and\n"
		"JSON have a row for each end.\n\n"
		"Example: ibpm cable leaf01:17/2\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "until", 0, "TIME", "show it as it was then, such as 2h or 03:12 (now)" },
			{ 0 },
		},
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run,
	.reports_unknown = true,
};
