/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/groups.h"
#include "tools/commands/history_by.h"
#include "tools/output/rows.h"
#include "tools/output/sum_rows.h"

enum by {
	BY_PORT,
	BY_NODE,
	BY_HOST,
	BY_RAIL,
	BY_GROUP,
	BY_TOTAL,
};

struct report {
	enum by by;
	struct ibpm_past past;
	struct ibpm_groups groups; /* for hosts and rails */
	struct ibpm_end *sets; /* what each is called; only nodes and ports have more than a name */
	struct ibpm_membership *members;
	struct ibpm_sums sums;
};

static uint32_t add_set(struct report *report, struct ibpm_end set)
{
	if (!ibpm_grow(&report->sets, report->sums.set_count, sizeof(set)))
		ibpm_need(NULL);
	report->sets[report->sums.set_count] = set;
	return report->sums.set_count++;
}

static void add_member(struct report *report, uint32_t port, uint32_t set)
{
	if (!ibpm_grow(&report->members, report->sums.member_count, sizeof(*report->members)))
		ibpm_need(NULL);
	report->members[report->sums.member_count++] = (struct ibpm_membership){ port, set };
}

/* The caller frees it. */
static bool *flags_of(const struct report *report, const struct ibpm_scope *scope)
{
	bool *chosen =
		ibpm_need(calloc((size_t)report->past.fabric->port_count + 1, sizeof(*chosen)));

	ibpm_scope_mark(scope, report->past.fabric, chosen);
	return chosen;
}

static void add_ports_or_nodes(struct report *report, const bool *chosen)
{
	const struct ibpm_snapshot *fabric = report->past.fabric;

	for (uint32_t i = 0, set = 0; i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (!chosen[i])
			continue;
		if (report->by == BY_PORT || !report->sets || report->sets[set].guid != port->guid)
			set = add_set(report, (struct ibpm_end){ port->guid, port->number,
								 ibpm_port_name(fabric, port) });
		add_member(report, i, set);
	}
}

static void add_hosts_or_rails(struct report *report, const bool *chosen)
{
	const struct ibpm_snapshot *fabric = report->past.fabric;
	struct ibpm_groups *groups = &report->groups;
	uint32_t *set_of;

	if (ibpm_groups_make(groups, fabric, report->by == BY_HOST ? IBPM_BY_HOST : IBPM_BY_RAIL) <
	    0)
		ibpm_need(NULL);
	set_of = ibpm_need(calloc((size_t)groups->count + 1, sizeof(*set_of)));
	for (uint32_t i = 0; i < fabric->port_count; i++)
		set_of[ibpm_group_of_port(groups, i)] |= chosen[i];
	for (uint32_t i = 0; i < groups->count; i++)
		if (set_of[i])
			set_of[i] =
				add_set(report, (struct ibpm_end){ .name = groups->items[i].name });
	for (uint32_t i = 0; i < fabric->port_count; i++)
		if (chosen[i])
			add_member(report, i, set_of[ibpm_group_of_port(groups, i)]);
	free(set_of);
}

static void add_group(struct report *report, const char *name, const struct ibpm_scope *scope)
{
	uint32_t set = add_set(report, (struct ibpm_end){ .name = name });
	bool *chosen = flags_of(report, scope);

	for (uint32_t i = 0; i < report->past.fabric->port_count; i++)
		if (chosen[i])
			add_member(report, i, set);
	free(chosen);
}

/* Each argument is a group. Its unknown names have been refused, or warned of, already. */
static void add_arguments(struct report *report, const struct ibpm_cli *cli,
			  const struct ibpm_time_range *range)
{
	for (char **argument = cli->typed; *argument; argument++) {
		struct ibpm_unknown unknown = { 0 };
		struct ibpm_scope scope = ibpm_time_range_find(range, 1, argument, &unknown);

		add_group(report, *argument + (**argument == '@'), &scope);
		ibpm_unknown_release(&unknown);
		ibpm_scope_release(&scope);
	}
}

static int by_port(const void *left, const void *right)
{
	const struct ibpm_membership *a = left, *b = right;

	return (a->port > b->port) - (a->port < b->port);
}

static void make_sets(struct report *report, const struct ibpm_cli *cli,
		      const struct ibpm_time_range *range)
{
	bool *chosen = flags_of(report, &range->scope);

	if (report->by == BY_TOTAL)
		add_group(report, "total", &range->scope);
	else if (report->by == BY_GROUP)
		add_arguments(report, cli, range);
	else if (report->by >= BY_HOST)
		add_hosts_or_rails(report, chosen);
	else
		add_ports_or_nodes(report, chosen);
	free(chosen);
	if (report->members)
		qsort(report->members, report->sums.member_count, sizeof(*report->members),
		      by_port);
	report->sums.members = report->members;
}

static void add_columns(struct ibpm_table *table, enum by by)
{
	static const struct ibpm_column times[] = { { "time", "TIME", IBPM_AS_TIME },
						    { "local_time", NULL, IBPM_AS_TEXT } };
	static const struct ibpm_column ends[] = { IBPM_END_COLUMNS };
	static const struct ibpm_column names[] = { [BY_HOST] = { "host", "HOST", IBPM_AS_TEXT },
						    [BY_RAIL] = { "rail", "RAIL", IBPM_AS_TEXT },
						    [BY_GROUP] = { "group", "GROUP",
								   IBPM_AS_TEXT } };

	ibpm_table_add_columns(table, times, IBPM_COUNT(times));
	if (by <= BY_NODE)
		ibpm_table_add_columns(table, ends, by == BY_PORT ? 3 : 2);
	else if (by != BY_TOTAL)
		ibpm_table_add_columns(table, &names[by], 1);
	ibpm_add_sum_columns(table);
	if (by == BY_PORT)
		ibpm_table_add_columns(table, &(const struct ibpm_column)IBPM_LABEL_COLUMN, 1);
}

static void put_row(struct ibpm_table *table, enum by by, int64_t time_ns, struct ibpm_end set,
		    const struct ibpm_sum *sum)
{
	ibpm_table_integer(table, time_ns);
	ibpm_table_text(table, ibpm_format_time(time_ns).text);
	if (by <= BY_NODE)
		ibpm_table_guid(table, set.guid);
	if (by != BY_TOTAL)
		ibpm_put_unless_empty(table, set.name);
	if (by == BY_PORT)
		ibpm_table_port(table, set.guid, set.port);
	ibpm_put_sum(table, sum);
}

static void print(const struct report *report, enum ibpm_format format)
{
	struct ibpm_table *table = ibpm_table_create(stdout, format);
	const struct ibpm_sum *sum = report->sums.items;

	add_columns(table, report->by);
	for (size_t step = 0; step < report->sums.step_count; step++) {
		for (uint32_t set = 0; set < report->sums.set_count; set++, sum++)
			if (sum->ports || sum->errors || sum->peer_errors)
				put_row(table, report->by, report->sums.ends_ns[step],
					report->sets[set], sum);
		if (format != IBPM_FORMAT_TABLE)
			ibpm_table_flush(table);
	}
	ibpm_table_finish(table);
}

void ibpm_history_by(const struct ibpm_cli *cli, struct ibpm_time_range *range, int64_t step_ns)
{
	struct report report = { .by = ibpm_flag_choice(cli, "by", IBPM_HISTORY_BY_NAMES),
				 .sums.step_ns = IBPM_MIN(step_ns, 3650 * IBPM_DAY) };
	struct ibpm_error error;
	bool fits;

	ibpm_db_begin(range->db);
	if (ibpm_past_load(&report.past, range->db, range->span, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	make_sets(&report, cli, range);
	fits = ibpm_find_sums(&report.sums, range->db, &report.past, range->span);
	if (ibpm_db_end(range->db, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (!fits)
		ibpm_die(
			IBPM_EXIT_USAGE,
			"that is %zu rows, and the limit is 1,000,000; give a longer --step, or fewer nodes",
			report.sums.step_count * report.sums.set_count);
	print(&report, cli->format);
	ibpm_sums_release(&report.sums);
	ibpm_groups_release(&report.groups);
	ibpm_past_release(&report.past);
	free(report.members);
	free(report.sets);
}
