/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm maintenance and forget */
#include <inttypes.h>
#include <stdlib.h>

#include "common/protocol.h"
#include "tools/cli/client.h"
#include "tools/cli/incidents.h"
#include "tools/cli/live.h"
#include "tools/input/times.h"
#include "tools/output/answer.h"

static int list(const struct ibpm_cli *cli, const char *what)
{
	static const struct ibpm_column titles[] = {
		{ .name = "guid", .title = "GUID" },	  { .name = "port", .title = "PORT" },
		{ .name = "node_name", .title = "NODE" }, { .name = "from", .title = "FROM" },
		{ .name = "until", .title = "UNTIL" },	  { .name = "note", .title = "NOTE" },
		{ .name = "linked", .title = "LINKED" },  { 0 },
	};
	char *answer = ibpm_client_request(cli->run_dir, what, 0, NULL, NULL);

	ibpm_live_labels(cli);
	ibpm_answer_print_rows(answer, stdout, cli->format, titles);
	free(answer);
	return IBPM_EXIT_DONE;
}

static int tell(const struct ibpm_cli *cli, const char *command)
{
	free(ibpm_tell_manager(cli, command,
			       ibpm_nodes_for_manager(cli, cli->count, cli->arguments)));
	return IBPM_EXIT_DONE;
}

static int64_t start_of(const struct ibpm_cli *cli)
{
	const char *from = ibpm_flag(cli, "from");
	int64_t now_ns = ibpm_wall_ns(), from_ns = from ? ibpm_parse_start(from, now_ns) : now_ns;

	if (from_ns < 0)
		ibpm_die(
			IBPM_EXIT_USAGE,
			"--from %s: expected a time such as 22:00, 2h (from now) or 2026-03-01T06:00",
			from);
	return from_ns;
}

static int run_maintenance(const struct ibpm_cli *cli)
{
	int64_t for_ns = ibpm_flag_duration(cli, "for", 0), from_ns = start_of(cli);
	bool begins = for_ns || ibpm_flag(cli, "from") || ibpm_flag(cli, "note");
	char command[512];

	if (!cli->count && !begins && !ibpm_flag(cli, "end"))
		return list(cli, "maintenance");
	if (cli->count && !begins && ibpm_flag(cli, "end"))
		return tell(cli, "end-maintenance");
	if (!cli->count || !for_ns || ibpm_flag(cli, "end"))
		ibpm_die(
			IBPM_EXIT_USAGE,
			"maintenance needs nodes, and --for or --end: ibpm maintenance NODE --for 2h");
	snprintf(command, sizeof(command), "begin-maintenance\t%" PRId64 "\t%" PRId64 "\t%s",
		 from_ns, from_ns + IBPM_MIN(for_ns, IBPM_NEVER - from_ns), ibpm_flag_note(cli));
	return tell(cli, command);
}

static int run_forget(const struct ibpm_cli *cli)
{
	if (cli->count)
		return tell(cli, ibpm_flag(cli, "undo") ? "remember" : "forget");
	if (ibpm_flag(cli, "undo"))
		ibpm_die(IBPM_EXIT_USAGE, "--undo needs the nodes; `ibpm forget` lists them");
	return list(cli, "forgotten");
}

const struct ibpm_command ibpm_maintenance_command = {
	.name = "maintenance",
	.usage = "[NODE[:PORT]...]",
	.summary = "expect whatever happens to some nodes for a time",
	.help = "Their incidents count as acknowledged, and page nobody. One that outlasts the time is\n"
		"announced then. A switch covers all that is behind it. Maintenance survives a restart,\n"
		"and " IBPM_NEEDS_PRIVILEGE ". With no argument, lists it.\n\n"
		"Example: ibpm maintenance leaf02 --from 22:00 --for 2h --note 'new firmware'\n",
	.flags =
		(const struct ibpm_flag[]){
			{ "for", 0, "DURATION", "how long, up to a year" },
			{ "from", 0, "TIME", "such as 22:00, 2h or 2026-03-01T06:00 (now)" },
			{ "note", 0, "TEXT", "one line, shown with the incidents" },
			{ "end", 0, NULL, "end it now, and cancel what is planned" },
			{ 0 } },
	.most_arguments = -1,
	.run = run_maintenance,
	.is_live = true,
	.asks_manager = true,
};

const struct ibpm_command ibpm_forget_command = {
	.name = "forget",
	.usage = "[NODE[:PORT]...]",
	.summary = "say that a node or port is gone for good",
	.help = "That it is down, unread, stuck or slow is no longer an incident. Its history stays. If\n"
		"it has been away and works again, it is watched as before. If it has a link and a\n"
		"fault now, losing the link is still an incident.\n"
		"It " IBPM_NEEDS_PRIVILEGE ".\n"
		"With no argument, lists the forgotten ports.\n\n"
		"Example: ibpm forget 'n[97-99]' leaf02:17\n",
	.flags = (const struct ibpm_flag[]){ { "undo", 0, NULL, "watch them again" }, { 0 } },
	.most_arguments = -1,
	.run = run_forget,
	.is_live = true,
	.asks_manager = true,
};
