/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/sections.h>

#include "common/util/text.h"
#include "tools/analysis/comparison.h"
#include "tools/cli/live.h"
#include "tools/cli/windows.h"
#include "tools/commands/window_compare.h"
#include "tools/output/rows.h"

/* With more ends than this, a table leaves out those that had no errors. */
#define FEW_ENDS 16

struct comparison {
	struct ibpm_window before, after;
	const struct ibpm_snapshot *live;
	struct ibpm_table *table;
	bool shows_all;
	unsigned ends, outcomes[IBPM_OUTCOME_NEW + 1]; /* ends, by their most serious */
};

static const struct ibpm_column columns[] = {
	IBPM_END_COLUMNS,
	IBPM_PEER_COLUMNS("PEER", "PORT"),
	{ "counter", "COUNTER", IBPM_AS_TEXT },
	{ "before", "BEFORE", IBPM_AS_QUANTITY },
	{ "after", "AFTER", IBPM_AS_QUANTITY },
	{ "before_per_s", "BEFORE/s", IBPM_AS_QUANTITY },
	{ "after_per_s", "AFTER/s", IBPM_AS_QUANTITY },
	{ "before_seconds", NULL, IBPM_AS_NUMBER },
	{ "after_seconds", NULL, IBPM_AS_NUMBER },
	{ "result", "RESULT", IBPM_AS_TEXT },
	{ "note", "NOTE", IBPM_AS_TEXT },
	IBPM_LABEL_COLUMNS,
};

/* A swapped HCA has a new GUID, and is known by the port that it hangs on. */
static uint32_t find_before(const struct comparison *comparison, const struct ibpm_port *port)
{
	const struct ibpm_snapshot *before = comparison->before.start;
	uint32_t index = ibpm_snapshot_find(before, port->guid, port->number);
	uint32_t peer = ibpm_snapshot_find(before, port->peer_guid, port->peer_number);

	return index == IBPM_NO_PORT && peer != IBPM_NO_PORT
		       ? ibpm_snapshot_port(before, peer)->peer
		       : index;
}

static struct ibpm_compared_end read_end(const struct comparison *comparison, uint32_t index,
					 uint32_t index_before)
{
	const struct ibpm_window *after = &comparison->after;
	const struct ibpm_port *port = ibpm_snapshot_port(after->start, index);
	const struct ibpm_port *was = ibpm_snapshot_port(comparison->before.start, index_before);
	const struct ibpm_port *last = ibpm_snapshot_match(after->start, index, after->end);
	uint32_t now = ibpm_snapshot_find(comparison->live, port->guid, port->number);
	struct ibpm_compared_end end = {
		.stuck = now != IBPM_NO_PORT ? ibpm_port_stuck(comparison->live, now) : 0,
		.is_down = (last ? last : port)->link.state <= IBPM_PORT_DOWN,
		.is_recabled = was->guid != port->guid || was->number != port->number ||
			       was->peer_guid != port->peer_guid ||
			       was->peer_number != port->peer_number,
	};

	ibpm_usage_add_own(&end.before, &comparison->before, index_before);
	ibpm_usage_add_own(&end.after, after, index);
	return end;
}

static void put_row(const struct comparison *comparison, uint32_t index,
		    const struct ibpm_compared_end *end, unsigned id,
		    struct ibpm_judgement judgement)
{
	const struct ibpm_snapshot *ports = comparison->after.start;
	const struct ibpm_port *port = ibpm_snapshot_port(ports, index);
	const struct ibpm_port *peer = ibpm_port_peer(ports, port);
	const struct ibpm_usage *usages[] = { &end->before, &end->after };
	struct ibpm_table *table = comparison->table;

	ibpm_put_end(table, ibpm_end_in(ports, port));
	ibpm_put_end(table, (struct ibpm_end){ port->peer_guid, port->peer_number,
					       peer ? ibpm_port_name(ports, peer) : NULL });
	ibpm_table_text(table, ibpm_counter(id)->name);
	for (int i = 0; i < 2; i++)
		ibpm_table_integer_if(table, usages[i]->known & IBPM_BIT(id),
				      (int64_t)usages[i]->rises[id]);
	for (int i = 0; i < 2; i++)
		ibpm_table_real(table, ibpm_usage_rate(usages[i], id));
	for (int i = 0; i < 2; i++)
		ibpm_table_real(table, usages[i]->seconds);
	ibpm_table_text(table, ibpm_outcome_name(judgement.outcome));
	ibpm_table_text(table, judgement.why);
}

/* An end without errors has its result beside the bytes that it received. */
static void compare_end(struct comparison *comparison, uint32_t index, uint32_t index_before)
{
	const struct ibpm_compared_end end = read_end(comparison, index, index_before);
	const struct ibpm_judgement none = { IBPM_OUTCOME_NONE, "" };
	struct ibpm_judgement quiet = none;
	enum ibpm_outcome worst = IBPM_OUTCOME_NONE;

	IBPM_FOR_EACH_BIT(id, ibpm_counters_of_kind(IBPM_KIND_ERROR)) {
		struct ibpm_judgement judgement;

		if (!end.before.rises[id] && !end.after.rises[id])
			continue;
		judgement = ibpm_judge_counter(&end, id);
		worst = IBPM_MAX(worst, judgement.outcome);
		put_row(comparison, index, &end, id, judgement);
	}
	if (!worst)
		quiet = ibpm_judge_quiet_end(&end);
	comparison->outcomes[IBPM_MAX(worst, quiet.outcome)]++;
	if (!worst && !comparison->shows_all)
		return;
	put_row(comparison, index, &end, IBPM_RCV_BYTES, quiet);
	put_row(comparison, index, &end, IBPM_XMIT_BYTES, none);
	if (end.before.rises[IBPM_XMIT_WAIT] || end.after.rises[IBPM_XMIT_WAIT])
		put_row(comparison, index, &end, IBPM_XMIT_WAIT, none);
}

static void print_summary(const struct comparison *comparison)
{
	const unsigned *outcomes = comparison->outcomes;
	unsigned failing = outcomes[IBPM_OUTCOME_FEWER] + outcomes[IBPM_OUTCOME_SAME] +
			   outcomes[IBPM_OUTCOME_MORE] + outcomes[IBPM_OUTCOME_NEW];
	const struct {
		unsigned count;
		const char *words;
	} lines[] = {
		{ failing, "errors in the second window" },
		{ outcomes[IBPM_OUTCOME_GONE], "the errors are gone" },
		{ outcomes[IBPM_OUTCOME_CLEAN], "no errors in either window, under traffic" },
		{ outcomes[IBPM_OUTCOME_UNPROVEN],
		  "no errors, which proves nothing: idle, or too little time or traffic" },
		{ outcomes[IBPM_OUTCOME_UNKNOWN], "not known: down, or not fully read" },
	};

	putchar('\n');
	for (size_t i = 0; i < IBPM_COUNT(lines); i++)
		if (lines[i].count)
			printf("%u of %u end%s: %s\n", lines[i].count, comparison->ends,
			       ibpm_plural(comparison->ends), lines[i].words);
}

static char *fetch(const struct ibpm_cli *cli, const char *name, struct ibpm_window *window)
{
	struct ibpm_error error;
	char *data = ibpm_window_fetch(cli, name, window, &error);

	if (!data)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (!window->head.stopped_ns)
		ibpm_warn("window %s is still running, and counts up to the last sweep", name);
	if (window->end && window->end->epoch != window->start->epoch)
		ibpm_warn("a new epoch began within window %s, so its counts are not known", name);
	return data;
}

void ibpm_window_compare(const struct ibpm_cli *cli, const char *before, const char *after)
{
	struct comparison comparison = { 0 };
	char *data[] = { fetch(cli, before, &comparison.before),
			 fetch(cli, after, &comparison.after) };
	const struct ibpm_snapshot *ports = comparison.after.start;

	for (uint32_t i = 0; i < ports->port_count; i++)
		comparison.ends +=
			find_before(&comparison, ibpm_snapshot_port(ports, i)) != IBPM_NO_PORT;
	if (!comparison.ends)
		ibpm_die(IBPM_EXIT_USAGE, "windows %s and %s have no port in common", before,
			 after);
	if (comparison.ends < IBPM_MAX(ports->port_count, comparison.before.start->port_count))
		ibpm_warn("only the %u ports that both windows have are compared", comparison.ends);
	if (comparison.before.head.started_ns > comparison.after.head.started_ns)
		ibpm_warn("window %s began after window %s; the earlier one comes first", before,
			  after);
	comparison.live = ibpm_live_snapshot(cli);
	comparison.shows_all = cli->format != IBPM_FORMAT_TABLE || comparison.ends <= FEW_ENDS;
	comparison.table = ibpm_table_create(stdout, cli->format);
	ibpm_table_add_columns(comparison.table, columns, IBPM_COUNT(columns));
	for (uint32_t i = 0; i < ports->port_count; i++) {
		uint32_t index_before = find_before(&comparison, ibpm_snapshot_port(ports, i));

		if (index_before != IBPM_NO_PORT)
			compare_end(&comparison, i, index_before);
	}
	ibpm_table_finish(comparison.table);
	if (cli->format == IBPM_FORMAT_TABLE)
		print_summary(&comparison);
	free(data[0]);
	free(data[1]);
}
