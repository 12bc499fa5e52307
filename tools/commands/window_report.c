/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/selection.h"
#include "common/window/usage.h"
#include "tools/cli/live.h"
#include "tools/commands/window_report.h"
#include "tools/output/format.h"

enum by {
	BY_NODE,
	BY_PORT,
	BY_GROUP
};

struct report {
	const struct ibpm_window *window;
	struct ibpm_evenness evenness;
	struct ibpm_table *table;
};

static const struct ibpm_column node_columns[] = {
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", "NODE", IBPM_AS_TEXT },
};
static const struct ibpm_column port_columns[] = {
	{ "port", "PORT", IBPM_AS_NUMBER },
	{ "peer_guid", NULL, IBPM_AS_TEXT },
	{ "peer_name", "PEER", IBPM_AS_TEXT },
	{ "peer_port", "PORT", IBPM_AS_NUMBER },
};
static const struct ibpm_column group_column = { "group", "GROUP", IBPM_AS_TEXT };
static const struct ibpm_column usage_columns[] = {
	{ "ports", NULL, IBPM_AS_NUMBER },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "xmit_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "rcv_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "peer_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
	{ "peer_xmit_wait", "PEER WAIT", IBPM_AS_QUANTITY },
	{ "share_percent", "SHARE %", IBPM_AS_NUMBER },
	{ "incomplete", NULL, IBPM_AS_FLAG },
	{ NULL, "", IBPM_AS_TEXT },
};

static enum by chosen_rows(const struct ibpm_cli *cli)
{
	enum by by = ibpm_flag_choice(cli, "by", "node|port|group");

	if (ibpm_flag(cli, "group") && ibpm_flag(cli, "by") && by != BY_GROUP)
		ibpm_die(IBPM_EXIT_USAGE, "--group goes with --by group");
	return ibpm_flag(cli, "group") ? BY_GROUP : by;
}

/* A window knows only its own nodes, so the fabric must tell a wrong name from one outside it. */
static _Noreturn void refuse_group(const struct ibpm_cli *cli, const char *definition, char *nodes,
				   const struct ibpm_snapshot *ports, const char *reason)
{
	const struct ibpm_snapshot *fabric = ibpm_present(cli);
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
	struct ibpm_error error;
	bool *chosen;

	if (!*nodes || nodes == definition)
		ibpm_die(IBPM_EXIT_USAGE, "--group %s: expected NAME=NODES, such as io=oss[1-4]",
			 definition);
	nodes++;
	chosen = ibpm_selection(ports, 1, (const char *const *)&nodes, &error);
	if (!chosen)
		refuse_group(cli, definition, nodes, ports, error.text);
	return chosen;
}

void ibpm_window_check_options(const struct ibpm_cli *cli, const struct ibpm_snapshot *ports)
{
	chosen_rows(cli);
	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, "group") == 0)
			free(members(cli, given->value, ports));
}

static void add_columns(struct ibpm_table *table, enum by by)
{
	if (by == BY_GROUP)
		ibpm_table_add_columns(table, &group_column, 1);
	else
		ibpm_table_add_columns(table, node_columns, IBPM_COUNT(node_columns));
	if (by == BY_PORT)
		ibpm_table_add_columns(table, port_columns, IBPM_COUNT(port_columns));
	ibpm_table_add_counters(table, ~ibpm_counters_of_kind(IBPM_KIND_FEC));
	ibpm_table_add_columns(table, usage_columns, IBPM_COUNT(usage_columns));
}

static void put_usage(const struct report *report, const struct ibpm_usage *usage)
{
	struct ibpm_table *table = report->table;
	bool has_bytes = usage->known & IBPM_BIT(IBPM_XMIT_BYTES);

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (ibpm_counter(id)->kind != IBPM_KIND_FEC)
			ibpm_table_integer_if(table, usage->known & IBPM_BIT(id),
					      (int64_t)usage->rises[id]);
	ibpm_table_integer(table, usage->ports);
	ibpm_table_real(table, usage->has_rates ? usage->seconds : NAN);
	for (unsigned id = IBPM_XMIT_BYTES; id <= IBPM_RCV_PACKETS; id++)
		ibpm_table_real(table, usage->has_rates && (usage->known & IBPM_BIT(id))
					       ? usage->per_s[id]
					       : NAN);
	ibpm_table_integer_if(table, usage->known, (int64_t)ibpm_usage_errors(usage));
	ibpm_table_integer_if(table, usage->has_peers, (int64_t)usage->peer_errors);
	ibpm_table_integer_if(table, usage->has_peers, (int64_t)usage->peer_wait);
	ibpm_table_real(table,
			has_bytes && report->evenness.total > 0
				? 100 * (double)ibpm_usage_bytes(usage) / report->evenness.total
				: NAN);
	ibpm_table_integer(table, usage->incomplete);
	ibpm_table_text(table, usage->incomplete ? "(incomplete)" : "");
}

static void put_ports(const struct report *report)
{
	const struct ibpm_snapshot *start = report->window->start;

	for (uint32_t i = 0; i < start->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(start, i),
				       *peer = ibpm_port_peer(start, port);
		struct ibpm_usage usage = { 0 };

		if (!report->window->asked_for[i])
			continue;
		ibpm_usage_add(&usage, report->window, i);
		ibpm_table_guid(report->table, port->guid);
		ibpm_table_text(report->table, ibpm_port_name(start, port));
		ibpm_table_integer(report->table, port->number);
		ibpm_table_guid(report->table, port->peer_guid);
		ibpm_table_text(report->table, peer ? ibpm_port_name(start, peer) : NULL);
		ibpm_table_integer_if(report->table, port->peer_guid, port->peer_number);
		put_usage(report, &usage);
	}
}

static void put_nodes(const struct report *report)
{
	for (uint32_t i = 0; i < report->window->start->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(report->window->start, i);
		struct ibpm_usage usage = ibpm_usage_of_node(report->window, node);

		if (!usage.ports)
			continue;
		ibpm_table_guid(report->table, node->guid);
		ibpm_table_text(report->table, node->name);
		put_usage(report, &usage);
	}
}

/* With no definition, it is everything that was asked for. */
static void put_group(const struct report *report, const struct ibpm_cli *cli,
		      const char *definition)
{
	const struct ibpm_window *window = report->window;
	bool *chosen = definition ? members(cli, definition, window->start) : NULL;
	char *name = ibpm_need(definition ? strndup(definition, strcspn(definition, "="))
					  : strdup("all"));
	struct ibpm_usage usage = { 0 };

	for (uint32_t i = 0; i < window->start->port_count; i++)
		if (window->asked_for[i] && (!chosen || chosen[i]))
			ibpm_usage_add(&usage, window, i);
	ibpm_table_text(report->table, name);
	put_usage(report, &usage);
	free(name);
	free(chosen);
}

static void put_rows(struct report *report, const struct ibpm_cli *cli)
{
	enum by by = chosen_rows(cli);

	report->table = ibpm_table_create(stdout, cli->format);
	add_columns(report->table, by);
	if (by == BY_PORT)
		put_ports(report);
	else if (by == BY_NODE)
		put_nodes(report);
	else if (!ibpm_flag(cli, "group"))
		put_group(report, cli, NULL);
	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, "group") == 0)
			put_group(report, cli, given->value);
	ibpm_table_close(report->table);
}

void ibpm_window_put_rows(struct ibpm_table *table, const struct ibpm_window *window, bool by_port)
{
	const struct report report = { window, ibpm_window_evenness(window), table };

	add_columns(table, by_port ? BY_PORT : BY_NODE);
	(by_port ? put_ports : put_nodes)(&report);
}

static void print_for_people(struct report *report, const struct ibpm_cli *cli, const char *name)
{
	const struct ibpm_window_head *head = &report->window->head;
	const struct ibpm_evenness *evenness = &report->evenness;

	printf("Window %s, from %s", name, ibpm_human_time(head->started_ns).text);
	if (head->stopped_ns)
		printf(" for %s\n\n",
		       ibpm_format_duration(IBPM_MAX(head->stopped_ns - head->started_ns, 0)).text);
	else
		printf(", still running: shown up to the last sweep\n\n");
	put_rows(report, cli);
	if (evenness->nodes > 1 && evenness->total > 0)
		printf("\nEvenness %.2f (1 is an equal share) over %u nodes: most %s on %s, least %s on %s\n",
		       evenness->fairness, evenness->nodes,
		       ibpm_human_quantity((double)evenness->most, "B").text,
		       evenness->most_node->name,
		       ibpm_human_quantity((double)evenness->least, "B").text,
		       evenness->least_node->name);
}

static void print_json(struct report *report, const struct ibpm_cli *cli, const char *name)
{
	const struct ibpm_window_head *head = &report->window->head;
	const struct ibpm_evenness *evenness = &report->evenness;

	fputs("{\"name\":", stdout);
	ibpm_json_string(stdout, name);
	printf(",\"owner\":%u,\"started\":%.6f,\"stopped\":", head->owner,
	       (double)head->started_ns / 1e9);
	if (head->stopped_ns)
		printf("%.6f", (double)head->stopped_ns / 1e9);
	else
		fputs("null", stdout);
	if (evenness->total > 0)
		printf(",\"evenness\":{\"nodes\":%u,\"fairness\":%.6f,\"least_bytes\":%" PRIu64
		       ",\"most_bytes\":%" PRIu64 "}",
		       evenness->nodes, evenness->fairness, evenness->least, evenness->most);
	else
		fputs(",\"evenness\":null", stdout);
	fputs(",\"rows\":", stdout);
	put_rows(report, cli);
	puts("}");
}

void ibpm_window_report(const struct ibpm_cli *cli, const char *name,
			const struct ibpm_window *window)
{
	struct report report = { window, ibpm_window_evenness(window), NULL };

	ibpm_window_check_options(cli, window->start);
	if (window->end && window->end->epoch != window->start->epoch)
		ibpm_warn("a new epoch began within the window, so its counts are not known");
	if (cli->format == IBPM_FORMAT_TABLE)
		print_for_people(&report, cli, name);
	else if (cli->format == IBPM_FORMAT_JSON)
		print_json(&report, cli, name);
	else
		put_rows(&report, cli);
}
