/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/protocol.h"
#include "common/util/text.h"
#include "common/window/earlier.h"
#include "tools/cli/client.h"
#include "tools/cli/nodes.h"
#include "tools/cli/time_range.h"
#include "tools/commands/window_backdate.h"
#include "tools/commands/window_report.h"
#include "tools/output/labels.h"
#include "tools/output/messages.h"
#include "tools/query/past.h"
#include "tools/query/windows/so_far.h"

/* Leaves room in a request for one more word. */
#define FULL_REQUEST (IBPM_MAX_REQUEST - 2 * IBPM_EARLIER_WORD_SIZE)

static void send_request(const struct ibpm_cli *cli, const char *request, struct ibpm_nodes nodes)
{
	struct ibpm_error error;
	size_t size;
	char *answer =
		ibpm_client_queue(cli->run_dir, request, nodes.count, nodes.words, &size, &error);

	if (!answer)
		ibpm_die(IBPM_EXIT_FAILED, "%s%s", error.text,
			 strcmp(error.text, IBPM_NO_SUCH_MARK_COMMAND) == 0
				 ? "; it is too old for --since"
				 : "");
	free(answer);
}

static void send_edge(const struct ibpm_cli *cli, const char *name,
		      const struct ibpm_snapshot *edge, bool is_stop)
{
	uint32_t before = is_stop ? edge->port_count : 0, i = 0;

	do {
		char request[IBPM_MAX_REQUEST], word[IBPM_EARLIER_WORD_SIZE];

		snprintf(request, sizeof(request), "mark\tearlier\t%s\t%u", name, before + i);
		for (; i < edge->port_count && strlen(request) < FULL_REQUEST; i++) {
			ibpm_earlier_port_write(word, edge, i, is_stop);
			ibpm_text_append(request, sizeof(request), "\t%s", word);
		}
		send_request(cli, request, (struct ibpm_nodes){ 0 });
	} while (i < edge->port_count);
}

/* The window has the peers of now. One that then led elsewhere would lend it another cable's
 * counts. */
static void leave_out_moved_cables(const struct ibpm_time_range *range, struct ibpm_snapshot *edge)
{
	struct ibpm_error error;
	struct ibpm_past past;

	if (ibpm_past_load(&past, range->db,
			   (struct ibpm_span){ edge->time_ns + 1000, edge->time_ns + 1000 },
			   &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	for (uint32_t i = 0; i < edge->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(edge, i), *was;
		uint32_t index = ibpm_snapshot_find(past.fabric, port->guid, port->number);

		if (index == IBPM_NO_PORT || port->peer == IBPM_NO_PORT)
			continue;
		was = ibpm_port_peer(past.fabric, ibpm_snapshot_port(past.fabric, index));
		if (!was || (was->guid == port->peer_guid && was->number == port->peer_number))
			continue;
		((struct ibpm_port *)ibpm_port_peer(edge, port))->stale = true;
		ibpm_warn(
			"%s then led to %s, so its present peer has no counts; `ibpm errors --since` has that cable's",
			ibpm_name_end(ibpm_end_in(edge, port)).text,
			ibpm_name_end(ibpm_end_in(past.fabric, was)).text);
	}
	ibpm_past_release(&past);
}

/* Returns the time that the edge really has. */
static int64_t take_back(const struct ibpm_time_range *range, struct ibpm_snapshot *edge,
			 int64_t time_ns, const char *verb)
{
	struct ibpm_error error;

	if (ibpm_query_earlier_edge(range->db, edge, time_ns, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (!edge->time_ns)
		ibpm_die(IBPM_EXIT_FAILED, "the database has no sweep yet");
	if (edge->time_ns > time_ns + IBPM_SECOND)
		ibpm_warn("the window %s only at %s, where the history or its present epoch begins",
			  verb, ibpm_format_time(edge->time_ns).text);
	else if (edge->time_ns < time_ns - IBPM_MINUTE)
		ibpm_warn("the window %s at %s, the last reading before that time that is kept",
			  verb, ibpm_format_time(edge->time_ns).text);
	return edge->time_ns;
}

void ibpm_window_start_earlier(const struct ibpm_cli *cli, const char *name, int node_count,
			       char *const *nodes)
{
	struct ibpm_span span = ibpm_flag_span(cli, IBPM_HOUR);
	int64_t now_ns = ibpm_wall_ns(), started_ns, stopped_ns = 0;
	struct ibpm_time_range range;
	struct ibpm_snapshot *edge;
	char request[256];

	if (!ibpm_window_name_is_good(name))
		ibpm_die(IBPM_EXIT_USAGE, IBPM_WINDOW_NAME_RULE);
	if (!ibpm_flag(cli, "since") || (ibpm_flag(cli, "until") && span.until_ns > now_ns))
		ibpm_die(IBPM_EXIT_USAGE, "--until needs --since, and a time that is past");
	range = ibpm_time_range_of(cli, span);
	edge = ibpm_window_ports(cli, node_count, nodes);
	started_ns = take_back(&range, edge, span.since_ns, "starts");
	leave_out_moved_cables(&range, edge);
	send_edge(cli, name, edge, false);
	if (ibpm_flag(cli, "until")) {
		stopped_ns = take_back(&range, edge, span.until_ns, "stops");
		if (stopped_ns <= started_ns)
			ibpm_die(IBPM_EXIT_FAILED, "the history has no two readings in that time");
		send_edge(cli, name, edge, true);
	}
	snprintf(request, sizeof(request), "mark\tstart-earlier\t%s\t%" PRId64 "\t%" PRId64 "\t%u",
		 name, started_ns, stopped_ns, edge->port_count * (stopped_ns ? 2 : 1));
	send_request(cli, request, ibpm_nodes_for_manager(cli, node_count, nodes));
	free(edge);
	ibpm_time_range_close(&range);
}
