/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm alerts, mute and unmute */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/protocol.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/cli/nodes.h"
#include "tools/commands/alerts.h"
#include "tools/output/answer.h"
#include "tools/output/buffer.h"

static const struct ibpm_column titles[] = {
	{ .name = "guid", .title = "GUID" },
	{ .name = "port", .title = "PORT" },
	{ .name = "node_name", .title = "NODE" },
	{ .name = "peer_name", .title = "PEER" },
	{ .name = "peer_guid" },
	{ .name = "peer_port", .title = "PORT" },
	{ .name = "counter", .title = "COUNTER" },
	{ .name = "since", .title = "SINCE" },
	{ .name = "until", .title = "UNTIL" },
	{ .name = "muted", .title = "MUTED" },
	{ .name = "message", .title = "MESSAGE" },
	{ 0 },
};

json_t *ibpm_active_alerts(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	char *answer = ibpm_client_try(cli->run_dir, "alerts", 0, NULL, &error), *text;
	json_t *alerts;
	struct ibpm_buffer buffer;

	if (!answer)
		return NULL;
	ibpm_answer_print_rows(answer, ibpm_buffer_open(&buffer), IBPM_FORMAT_JSON, NULL);
	text = ibpm_buffer_close(&buffer);
	alerts = json_loads(text, 0, NULL);
	free(text);
	free(answer);
	return alerts;
}

static int list(const struct ibpm_cli *cli, const char *what)
{
	char *answer = ibpm_client_request(cli->run_dir, what, 0, NULL, NULL);

	ibpm_live_labels(cli);
	ibpm_answer_print_rows(answer, stdout, cli->format, titles);
	free(answer);
	return IBPM_EXIT_DONE;
}

static int run_alerts(const struct ibpm_cli *cli)
{
	return list(cli, "alerts");
}

static int change_mutes(const struct ibpm_cli *cli, const char *command)
{
	struct ibpm_nodes nodes;

	/* Check the names here, so that a bad one gives the exit status of a usage error. */
	free(ibpm_select(ibpm_live_snapshot(cli), cli->count, cli->arguments));
	nodes = ibpm_nodes_for_manager(cli, cli->count, cli->arguments);
	free(ibpm_client_request(cli->run_dir, command, nodes.count, nodes.words, NULL));
	return IBPM_EXIT_DONE;
}

static int run_mute(const struct ibpm_cli *cli)
{
	int64_t for_ns = ibpm_flag_duration(cli, "for", 0);
	char command[32];

	if (!cli->count && !for_ns)
		return list(cli, "mutes");
	if (!cli->count || !for_ns)
		ibpm_die(IBPM_EXIT_USAGE,
			 "a mute needs a port and an end: ibpm mute NODE:PORT --for 2d");
	snprintf(command, sizeof(command), "mute\t%" PRId64, (for_ns - 1) / IBPM_SECOND + 1);
	return change_mutes(cli, command);
}

static int run_unmute(const struct ibpm_cli *cli)
{
	return change_mutes(cli, "unmute");
}

const struct ibpm_command ibpm_alerts_command = {
	.name = "alerts",
	.usage = "",
	.summary = "show the alerts that are raised now",
	.help = "Shows each port whose counter has passed its limit and not yet been quiet, muted\n"
		"ones too. `ibpm events --type alert` shows earlier ones.\n\n"
		"Example: ibpm alerts\n",
	.run = run_alerts,
	.is_live = true,
};

const struct ibpm_command ibpm_mute_command = {
	.name = "mute",
	.usage = "[NODE[:PORT]... --for DURATION]",
	.summary = "keep a known bad port's alerts quiet for a time",
	.help = "Its alerts and incidents are not announced; its counts are kept as ever. A mute\n"
		"survives a restart, and " IBPM_NEEDS_PRIVILEGE ".\n"
		"A host's mute covers both ends of its cables. With no argument, lists the mutes.\n\n"
		"Example: ibpm mute leaf02:3 --for 2d\n",
	.flags = (const struct ibpm_flag[]){ { "for", 0, "DURATION", "how long, up to a year" },
					     { 0 } },
	.most_arguments = -1,
	.run = run_mute,
	.is_live = true,
};

const struct ibpm_command ibpm_unmute_command = {
	.name = "unmute",
	.usage = "NODE[:PORT]...",
	.summary = "end a mute early",
	.help = "An alert that is still raised is announced with its next rise.\n"
		"It " IBPM_NEEDS_PRIVILEGE ".\n\n"
		"Example: ibpm unmute leaf02:3\n",
	.least_arguments = 1,
	.most_arguments = -1,
	.run = run_unmute,
	.is_live = true,
};
