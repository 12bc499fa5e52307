/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/selection.h"
#include "tools/cli/live.h"
#include "tools/commands/window_report.h"
#include "tools/output/format.h"
#include "tools/output/window_rows.h"

static enum ibpm_window_by chosen_rows(const struct ibpm_cli *cli)
{
	enum ibpm_window_by by = ibpm_flag_choice(cli, "by", IBPM_WINDOW_BY_NAMES);

	if (ibpm_flag(cli, "group") && ibpm_flag(cli, "by") && by != IBPM_WINDOW_BY_GROUP)
		ibpm_die(IBPM_EXIT_USAGE, "--group goes with --by group");
	return ibpm_flag(cli, "group") ? IBPM_WINDOW_BY_GROUP : by;
}

/*
 * Exits with the reason why a group was refused. A window holds only its own nodes, so it takes the
 * live snapshot to tell an unknown name from a node outside the window.
 */
static _Noreturn void refuse_group(const struct ibpm_cli *cli, const char *definition, char *nodes,
				   const struct ibpm_snapshot *ports, const char *reason)
{
	const struct ibpm_snapshot *fabric = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(fabric, 1, &nodes);
	const struct ibpm_port *outside = NULL;

	for (uint32_t i = 0; i < fabric->port_count && !outside; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (chosen[i] &&
		    ibpm_snapshot_find(ports, port->guid, port->number) == IBPM_NO_PORT)
			outside = port;
	}
	free(chosen);
	if (outside)
		ibpm_die(IBPM_EXIT_USAGE, "--group %s: port %u of \"%s\" is not in the window",
			 definition, outside->number, ibpm_port_name(fabric, outside));
	ibpm_die(IBPM_EXIT_USAGE, "--group %s: as of the window's start, %s", definition, reason);
}

static bool *members(const struct ibpm_cli *cli, const char *definition,
		     const struct ibpm_snapshot *ports)
{
	char *nodes = strchrnul(definition, '=');
	struct ibpm_unknown skipped = { 0 };
	struct ibpm_error error;
	bool *chosen;

	if (!*nodes || nodes == definition)
		ibpm_die(IBPM_EXIT_USAGE, "--group %s: expected NAME=NODES, such as io=oss[1-4]",
			 definition);
	nodes++;
	chosen = ibpm_selection_of_known(ports, 1, (const char *const *)&nodes,
					 ibpm_flag(cli, "skip-unknown") ? &skipped : NULL, &error);
	ibpm_unknown_release(&skipped);
	if (!chosen)
		refuse_group(cli, definition, nodes, ports, error.text);
	return chosen;
}

static void check_options(const struct ibpm_cli *cli, const struct ibpm_snapshot *ports)
{
	chosen_rows(cli);
	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, "group") == 0)
			free(members(cli, given->value, ports));
}

struct ibpm_snapshot *ibpm_window_ports(const struct ibpm_cli *cli, int node_count,
					char *const *nodes)
{
	const struct ibpm_snapshot *snapshot = ibpm_live_snapshot(cli);
	bool *chosen = ibpm_select(snapshot, node_count, nodes);
	struct ibpm_snapshot *ports;

	if (!node_count)
		ibpm_window_choose_default(snapshot, chosen);
	ports = ibpm_need(ibpm_snapshot_with_peers(snapshot, chosen));
	free(chosen);
	check_options(cli, ports);
	return ports;
}

static void put_group(const struct ibpm_window_rows *rows, const struct ibpm_cli *cli,
		      const char *definition)
{
	bool *chosen = members(cli, definition, rows->window->start);
	char *name = ibpm_need(strndup(definition, strcspn(definition, "=")));

	ibpm_window_put_group(rows, name, chosen);
	free(name);
	free(chosen);
}

static void put_rows(const struct ibpm_window *window, const struct ibpm_cli *cli)
{
	enum ibpm_window_by by = chosen_rows(cli);
	struct ibpm_window_rows rows =
		ibpm_window_rows_begin(ibpm_table_create(stdout, cli->format), window, by);

	if (by == IBPM_WINDOW_BY_GROUP && !ibpm_flag(cli, "group"))
		ibpm_window_put_group(&rows, "all", NULL);
	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, "group") == 0)
			put_group(&rows, cli, given->value);
	ibpm_table_close(rows.table);
}

static void print_for_people(const struct ibpm_window *window, const struct ibpm_cli *cli,
			     const char *name)
{
	const struct ibpm_window_head *head = &window->head;
	const struct ibpm_evenness evenness = ibpm_window_evenness(window);

	printf("Window %s, from %s", name, ibpm_format_time(head->started_ns).text);
	if (head->stopped_ns)
		printf(" for %s\n\n",
		       ibpm_format_duration(IBPM_MAX(head->stopped_ns - head->started_ns, 0)).text);
	else
		printf(", still running: shown up to the last sweep\n\n");
	put_rows(window, cli);
	if (evenness.nodes > 1 && evenness.total > 0)
		printf("\nEvenness %.2f (1 is an equal share) over %u nodes: most %s on %s, least %s on %s\n",
		       evenness.fairness, evenness.nodes,
		       ibpm_format_quantity((double)evenness.most, "B").text,
		       evenness.most_node->name,
		       ibpm_format_quantity((double)evenness.least, "B").text,
		       evenness.least_node->name);
}

static void print_json(const struct ibpm_window *window, const struct ibpm_cli *cli,
		       const char *name)
{
	const struct ibpm_window_head *head = &window->head;
	const struct ibpm_evenness evenness = ibpm_window_evenness(window);

	fputs("{\"name\":", stdout);
	ibpm_json_string(stdout, name);
	printf(",\"owner\":%u,\"started\":%.6f,\"stopped\":", head->owner,
	       (double)head->started_ns / 1e9);
	if (head->stopped_ns)
		printf("%.6f", (double)head->stopped_ns / 1e9);
	else
		fputs("null", stdout);
	if (evenness.total > 0)
		printf(",\"evenness\":{\"nodes\":%u,\"fairness\":%.6f,\"least_bytes\":%" PRIu64
		       ",\"most_bytes\":%" PRIu64 "}",
		       evenness.nodes, evenness.fairness, evenness.least, evenness.most);
	else
		fputs(",\"evenness\":null", stdout);
	fputs(",\"rows\":", stdout);
	put_rows(window, cli);
	puts("}");
}

void ibpm_window_report(const struct ibpm_cli *cli, const char *name,
			const struct ibpm_window *window)
{
	check_options(cli, window->start);
	if (window->end && window->end->epoch != window->start->epoch)
		ibpm_warn("a new epoch began within the window, so its counts are not known");
	if (cli->format == IBPM_FORMAT_TABLE)
		print_for_people(window, cli, name);
	else if (cli->format == IBPM_FORMAT_JSON)
		print_json(window, cli, name);
	else
		put_rows(window, cli);
}
