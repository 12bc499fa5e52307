/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm events */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/time_range.h"
#include "tools/output/rows.h"

#define POLL_MS 250
/* What incidents call critical, events call an error. */
#define SEVERITIES "info|warning|error|critical"

static void put_event(void *table, const struct ibpm_stored_event *event)
{
	ibpm_put_event(table, event);
}

static uint64_t wanted_types(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	uint64_t types = 0;

	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, "type") == 0 &&
		    ibpm_parse_event_types(given->value, &types, &error) < 0)
			ibpm_die(IBPM_EXIT_USAGE, "%s", error.text);
	return types ? types : IBPM_ALL_EVENTS;
}

static void put_new_events(struct ibpm_db *db, struct ibpm_event_query *query,
			   struct ibpm_table *table)
{
	struct ibpm_error error;

	if (ibpm_query_events(db, query, put_event, table, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
}

/* Reopens the database if the manager has replaced a damaged file. Event ids then start again. */
static void follow_file(struct ibpm_time_range *range, struct ibpm_event_query *query)
{
	struct ibpm_error error;
	struct ibpm_db *db =
		ibpm_db_has_moved(range->db) ? ibpm_db_open(ibpm_db_path(range->db), &error) : NULL;

	if (!db)
		return;
	ibpm_db_close(range->db);
	range->db = db;
	query->after_id = 0;
}

/*
 * Polls standard output, so that `ibpm events --follow | head -1` ends as soon as the pipe closes,
 * and not only at the next event.
 */
static void follow(struct ibpm_time_range *range, struct ibpm_event_query *query,
		   struct ibpm_table *table)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	while (ibpm_wall_ns() < query->span.until_ns) {
		ibpm_table_flush(table);
		if (poll(&output, 1, POLL_MS) > 0)
			raise(SIGPIPE);
		follow_file(range, query);
		put_new_events(range->db, query, table);
	}
}

static int run(const struct ibpm_cli *cli)
{
	uint64_t types = wanted_types(cli);
	unsigned severity = ibpm_flag_choice(cli, "severity", SEVERITIES);
	struct ibpm_time_range range = ibpm_time_range_open(cli, IBPM_HOUR);
	struct ibpm_event_query query = { .span = range.span,
					  .scope = range.scope,
					  .types = types,
					  .least_severity = IBPM_MIN(severity, IBPM_ERROR) };
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);

	ibpm_add_event_columns(table);
	if (ibpm_flag(cli, "follow"))
		ibpm_table_json_lines(table);
	put_new_events(range.db, &query, table);
	if (ibpm_flag(cli, "follow"))
		follow(&range, &query, table);
	else
		ibpm_time_range_check(&range, IBPM_FROM_EVENTS);
	ibpm_table_finish(table);
	ibpm_time_range_close(&range);
	return IBPM_EXIT_DONE;
}

static const struct ibpm_flag flags[] = {
	IBPM_SPAN_FLAGS("1h"),
	{ "type", 0, "TYPE,...", "only these, such as link_down,link_up,trap,alert" },
	{ "severity", 0, SEVERITIES, "only events that are at least this severe" },
	{ "follow", 'f', NULL, "go on with new events; JSON is then an object a line" },
	{ 0 },
};

const struct ibpm_command ibpm_events_command = {
	.name = "events",
	.usage = "[NODE[:PORT]...]",
	.summary = "show what happened, or follow it",
	.help = "Shows link changes, traps, alerts, what operators did and the like, oldest first.\n"
		"A NODE selects the events at either end of its cables.\n\n"
		"Example: ibpm events --since yesterday --type link_down,link_up --follow\n",
	.flags = flags,
	.most_arguments = -1,
	.run = run,
};
