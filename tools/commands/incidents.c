/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm incidents, ack and unack */
#include <stdlib.h>
#include <strings.h>

#include "common/protocol.h"
#include "common/util/text.h"
#include "tools/cli/client.h"
#include "tools/cli/incidents.h"
#include "tools/cli/live.h"
#include "tools/cli/time_range.h"
#include "tools/output/rows.h"
#include "tools/query/incidents.h"

static void put_stored(void *table, const struct ibpm_incident *incident)
{
	ibpm_put_incident(table, incident);
}

/* Without a range, those that were open when the file was last written. */
static void list_stored(const struct ibpm_cli *cli, struct ibpm_table *table)
{
	struct ibpm_time_range range = ibpm_time_range_open(cli, IBPM_DAY);
	struct ibpm_error error;

	if (ibpm_has_span_flag(cli)) {
		ibpm_time_range_check(&range, IBPM_FROM_INCIDENTS);
	} else {
		range.span = (struct ibpm_span){ IBPM_NEVER - 1, IBPM_NEVER };
		ibpm_warn("these were open when the database was last written");
	}
	if (ibpm_query_incidents(range.db, range.span, &range.scope, put_stored, table, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	ibpm_table_finish(table);
	ibpm_time_range_close(&range);
}

/* What nobody has acknowledged comes first, and within that the most severe. */
static void list_open(const struct ibpm_cli *cli, struct ibpm_table *table)
{
	struct ibpm_incidents incidents;
	struct ibpm_incident incident;
	struct ibpm_error error;

	if (ibpm_incidents_fetch(&incidents, cli, ibpm_live_snapshot(cli), &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	for (unsigned state = IBPM_INCIDENT_OPEN; state < IBPM_INCIDENT_CLOSED; state++)
		for (int severity = IBPM_ERROR; severity >= IBPM_INFO; severity--)
			for (uint32_t at = 0; ibpm_incidents_next(&incidents, &at, &incident);)
				if (incident.row.state == state &&
				    incident.row.severity == severity)
					ibpm_put_incident(table, &incident);
	ibpm_table_finish(table);
	ibpm_incidents_release(&incidents);
}

static int run_incidents(const struct ibpm_cli *cli)
{
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	bool is_past = ibpm_asks_about_the_past(cli);

	ibpm_add_incident_columns(table, ibpm_has_span_flag(cli));
	(is_past ? list_stored : list_open)(cli, table);
	return IBPM_EXIT_DONE;
}

static const char *find_kind(const char *name)
{
	char kinds[512] = "";

	for (unsigned kind = 1; kind < IBPM_INCIDENT_KIND_COUNT; kind++) {
		if (strcasecmp(name, ibpm_incident_kind_name(kind)) == 0)
			return ibpm_incident_kind_name(kind);
		ibpm_text_append(kinds, sizeof(kinds), " %s", ibpm_incident_kind_name(kind));
	}
	ibpm_die(IBPM_EXIT_USAGE, "--kind %.64s: there are:%s", name, kinds);
}

static int run_ack(const struct ibpm_cli *cli)
{
	const char *kind = ibpm_flag(cli, "kind");
	char command[512], *count;

	if (!kind == !cli->count)
		ibpm_die(IBPM_EXIT_USAGE, "give ids, or --kind; `ibpm incidents` shows both");
	if (kind)
		kind = find_kind(kind);
	snprintf(command, sizeof(command), "%s\t%s\t%s%s", cli->command, ibpm_flag_note(cli),
		 kind ? kind : "", kind ? "\t0" : "");
	count = ibpm_tell_manager(cli, command, (struct ibpm_nodes){ cli->count, cli->arguments });
	if (kind)
		ibpm_warn("open incidents of the kind %s: %s", kind, count);
	free(count);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_incidents_command = {
	.name = "incidents",
	.usage = "[NODE[:PORT]...]",
	.summary = "show what is wrong, a row for each cause",
	.help = "Shows the incidents that are open or acknowledged, or only those that touch some\n"
		"nodes. With --since or --until, shows all that were open in that time, from the\n"
		"database.\n\n"
		"Example: ibpm incidents 'n[01-16]' --since 2d\n",
	.flags = (const struct ibpm_flag[]){ IBPM_SPAN_FLAGS("1d"), { 0 } },
	.most_arguments = -1,
	.run = run_incidents,
	.asks_manager = true,
};

#define KIND_FLAG                                                    \
	{                                                            \
		"kind", 0, "KIND", "all open incidents of this kind" \
	}

const struct ibpm_command ibpm_ack_command = {
	.name = "ack",
	.usage = "[ID...]",
	.summary = "say that an incident is known, until it closes or gets worse",
	.help = "An acknowledged incident does not make `ibpm health` fail. This survives a restart,\n"
		"and " IBPM_NEEDS_PRIVILEGE ".\n\n"
		"Example: ibpm ack 17 --note 'cable ordered, ticket 4711'\n",
	.flags = (const struct ibpm_flag[]){ KIND_FLAG,
					     { "note", 0, "TEXT", "one line, shown with it" },
					     { 0 } },
	.most_arguments = -1,
	.run = run_ack,
	.is_live = true,
};

const struct ibpm_command ibpm_unack_command = {
	.name = "unack",
	.usage = "[ID...]",
	.summary = "take an acknowledgement back",
	.help = "The incident is open again, and loses its note.\n"
		"It " IBPM_NEEDS_PRIVILEGE ".\n\n"
		"Example: ibpm unack 17\n",
	.flags = (const struct ibpm_flag[]){ KIND_FLAG, { 0 } },
	.most_arguments = -1,
	.run = run_ack,
	.is_live = true,
};
