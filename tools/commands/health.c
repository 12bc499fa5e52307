/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm health */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/reader.h>

#include "common/util/units.h"
#include "tools/analysis/links.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/commands/alerts.h"
#include "tools/output/checklist.h"
#include "tools/output/format.h"
#include "tools/query/drops.h"
#include "tools/query/errors.h"

#define ERROR_SPAN (15 * IBPM_MINUTE)

/* What could not be had is NULL, and has its reason here. */
struct health {
	struct ibpm_checklist list;
	json_t *status, *alerts;
	const struct ibpm_snapshot *snapshot;
	struct ibpm_db *db;
	struct ibpm_error no_status, no_snapshot, no_db;
	struct ibpm_span span;
};

static const char *text(const json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : "";
}

static const char *name_of(struct ibpm_end end)
{
	return end.name ? end.name : "an unknown node";
}

static void say_problem(struct health *health, const char *message)
{
	ibpm_check_say(&health->list, IBPM_VERDICT_PROBLEM, IBPM_NO_END, "%s", message);
}

static void say_unknown(struct health *health, const char *message)
{
	ibpm_check_say(&health->list, IBPM_VERDICT_UNKNOWN, IBPM_NO_END, "%s", message);
}

static void check_consumers(struct health *health, const char *key)
{
	json_t *consumer;
	size_t index;

	json_array_foreach(json_object_get(health->status, key), index, consumer) {
		const char *state = text(consumer, "state"), *fault = text(consumer, "fault");

		if (*fault || strcmp(state, "running") != 0)
			ibpm_check_say(&health->list, IBPM_VERDICT_PROBLEM, IBPM_NO_END,
				       "%s is %s%s%s", text(consumer, "name"), state,
				       *fault ? ": " : "", fault);
	}
}

static void check_manager(struct health *health)
{
	const char *state = text(health->status, "state"), *reason = text(health->status, "reason");
	json_t *fault;
	size_t index;

	ibpm_check_begin(&health->list, "manager");
	if (!health->status)
		say_problem(health, health->no_status.text);
	else if (strcmp(state, "sweeping") != 0)
		ibpm_check_say(&health->list, IBPM_VERDICT_PROBLEM, IBPM_NO_END, "%s",
			       ibpm_format_state(state, reason).text);
	json_array_foreach(json_object_get(health->status, "faults"), index, fault)
		say_problem(health, json_is_string(fault) ? json_string_value(fault) : "");
	check_consumers(health, "plugins");
	check_consumers(health, "consumers");
	ibpm_check_end(&health->list, "sweeping, and every plugin runs", "status");
}

static void check_age(struct health *health)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;
	/* Without a manager, the file may be from before the monotonic clock last restarted. */
	int64_t age = health->status ? ibpm_mono_ns() - snapshot->mono_ns
				     : ibpm_wall_ns() - snapshot->time_ns;
	bool stale = !health->status || ibpm_mono_ns() > ibpm_snapshot_fresh_until(snapshot);

	ibpm_check_say(&health->list, stale ? IBPM_VERDICT_PROBLEM : IBPM_VERDICT_OK, IBPM_NO_END,
		       "%sthe last sweep read %u of %u ports %s ago; the interval is %s",
		       stale ? "stale: " : "", snapshot->ports_linked - snapshot->ports_missed,
		       snapshot->ports_linked, ibpm_format_duration(IBPM_MAX(age, 0)).text,
		       ibpm_format_duration(snapshot->interval_ns).text);
}

static void check_port(struct health *health, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(health->snapshot, index);
	const struct ibpm_end end = { port->guid, port->number,
				      ibpm_port_name(health->snapshot, port) };
	enum ibpm_unread reason = ibpm_port_unread(health->snapshot, index);

	if (!reason || reason == IBPM_UNREAD_IGNORED || port->link.state <= IBPM_PORT_DOWN)
		return;
	if (reason == IBPM_UNREAD_NEW)
		ibpm_check_say(&health->list, IBPM_VERDICT_NOTE, end,
			       "%s port %u is not read yet: %s", end.name, end.port,
			       ibpm_format_unread(reason));
	else
		ibpm_check_say(&health->list, IBPM_VERDICT_PROBLEM, end, "%s port %u is stale: %s",
			       end.name, end.port, ibpm_format_unread(reason));
}

static void check_data(struct health *health)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;

	ibpm_check_begin(&health->list, "data");
	if (snapshot)
		check_age(health);
	else
		say_problem(health, health->status ? health->no_snapshot.text
						   : "there is no sweep to show");
	for (uint32_t i = 0; snapshot && i < snapshot->port_count; i++)
		check_port(health, i);
	ibpm_check_end(&health->list, "", "dump");
}

static void say_link(struct health *health, const struct ibpm_link_finding *link)
{
	const struct ibpm_cable *cable = &link->cable;

	ibpm_check_say(&health->list,
		       link->problem < IBPM_LINK_REBOOTED ? IBPM_VERDICT_PROBLEM
							  : IBPM_VERDICT_NOTE,
		       cable->end, "%s: %s port %u to %s port %u: %s",
		       ibpm_link_problem_name(link->problem), name_of(cable->end), cable->end.port,
		       name_of(cable->peer), cable->peer.port, link->detail);
}

static void check_links(struct health *health, const struct ibpm_baseline *baseline)
{
	const struct ibpm_span span = { ibpm_wall_ns() - IBPM_FLAP_SPAN, IBPM_NEVER };
	struct ibpm_link_findings findings = { 0 };
	struct ibpm_error error;
	int64_t *drops = NULL;

	ibpm_check_begin(&health->list, "links");
	if (health->snapshot && health->db)
		drops = ibpm_query_drops(health->db, span, health->snapshot, &error);
	if (!health->snapshot)
		say_unknown(health, "there is no sweep to show");
	else if (ibpm_check_links(health->snapshot, drops, baseline, &findings, &error) < 0)
		say_problem(health, error.text);
	for (size_t i = 0; i < findings.count; i++)
		say_link(health, &findings.items[i]);
	ibpm_check_end(&health->list,
		       drops ? "none is down, flapping, slow or narrow"
			     : "none is down, slow or narrow; flaps need the database",
		       "links");
	free(findings.items);
	free(drops);
}

/* Some errors come with every reboot. The alert rules judge them, so here they are only notes. */
static void say_rise(void *context, const struct ibpm_rise *rise)
{
	struct health *health = context;

	ibpm_check_say(&health->list, IBPM_VERDICT_NOTE, rise->end,
		       "%s port %u (to %s port %u): %s rose by %" PRId64, name_of(rise->end),
		       rise->end.port, name_of(rise->peer), rise->peer.port, rise->counter,
		       rise->increase);
}

static bool is_wholly_read(const struct health *health)
{
	struct ibpm_warnings warnings = { "" };
	struct ibpm_error error;

	return ibpm_check_coverage(&warnings, health->db, health->span, &(struct ibpm_scope){ 0 },
				   IBPM_FROM_ERRORS, &error) == 0 &&
	       !*warnings.text;
}

static void check_errors(struct health *health)
{
	const struct ibpm_scope everything = { 0 };
	struct ibpm_error error;

	ibpm_check_begin(&health->list, "errors");
	if (!health->db)
		say_unknown(health, health->status ? health->no_db.text
						   : "there is no database to read; see --db");
	else if (ibpm_query_errors(health->db, health->span, &everything, say_rise, health,
				   &error) < 0)
		say_problem(health, error.text);
	ibpm_check_end(&health->list,
		       health->db && is_wholly_read(health)
			       ? "no counter rose in the last 15 minutes"
			       : "no counter rose in what was read of the last 15 minutes",
		       "errors");
}

static void say_alerts(struct health *health, bool muted)
{
	json_t *alert;
	size_t index;

	json_array_foreach(health->alerts, index, alert) {
		const struct ibpm_end end = { strtoull(text(alert, "guid"), NULL, 16),
					      (unsigned)json_integer_value(
						      json_object_get(alert, "port")),
					      text(alert, "node_name") };

		if (json_is_true(json_object_get(alert, "muted")) == muted)
			ibpm_check_say(&health->list,
				       muted ? IBPM_VERDICT_NOTE : IBPM_VERDICT_PROBLEM, end,
				       "%s%s port %u: %s", muted ? "muted: " : "", end.name,
				       end.port, text(alert, "message"));
	}
}

static void check_alerts(struct health *health)
{
	ibpm_check_begin(&health->list, "alerts");
	if (!health->alerts)
		say_unknown(health, "only a running manager knows them");
	say_alerts(health, false);
	say_alerts(health, true);
	ibpm_check_end(&health->list, "none is active", "alerts");
}

static void load_snapshot(struct health *health, struct ibpm_reader *reader)
{
	const struct ibpm_snapshot *snapshot = ibpm_reader_load(reader);

	if (!snapshot || ibpm_reader_check(reader) < 0)
		ibpm_fail(&health->no_snapshot, "%s", ibpm_reader_error(reader));
	else if (!snapshot->time_ns)
		ibpm_fail(&health->no_snapshot, "there is no sweep to show yet");
	else
		health->snapshot = snapshot;
}

/* A manager that hangs is asked only once. */
static void gather(struct health *health, const struct ibpm_cli *cli)
{
	health->status = ibpm_client_status(cli->run_dir, false, &health->no_status);
	if (health->status)
		health->alerts = ibpm_active_alerts(cli);
	if (health->status || ibpm_flag(cli, "db"))
		health->db = ibpm_try_database(cli, &health->no_db);
	if (!health->db && ibpm_flag(cli, "db"))
		ibpm_die(IBPM_EXIT_FAILED, "%s", health->no_db.text);
}

static int run(const struct ibpm_cli *cli)
{
	const char *path = ibpm_flag(cli, "baseline");
	struct ibpm_error error;
	struct ibpm_baseline *baseline = path ? ibpm_baseline_read(path, &error) : NULL;
	struct health health = { .span = { ibpm_wall_ns() - ERROR_SPAN, IBPM_NEVER } };
	struct ibpm_reader *reader;

	if (path && !baseline)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	gather(&health, cli);
	reader = ibpm_need(ibpm_reader_open(cli->run_dir));
	load_snapshot(&health, reader);
	health.list = ibpm_checklist_create(cli->format);
	check_manager(&health);
	check_data(&health);
	check_links(&health, baseline);
	check_errors(&health);
	check_alerts(&health);
	ibpm_reader_close(reader);
	ibpm_baseline_destroy(baseline);
	ibpm_db_close(health.db);
	json_decref(health.alerts);
	json_decref(health.status);
	return ibpm_checklist_finish(&health.list);
}

static const struct ibpm_flag flags[] = {
	{ "baseline", 0, "FILE", "judge the links against this, from `ibpm links --save`" },
	{ 0 },
};

const struct ibpm_command ibpm_health_command = {
	.name = "health",
	.usage = "",
	.summary = "show on one screen whether anything is wrong",
	.help = "Checks the manager, the age of its data, the links, new errors and active alerts.\n"
		"Exits with 1 if a row says `problem`. A `note`, such as a muted alert or errors that\n"
		"raised none, does not count. CSV and JSON have every row.\n\n"
		"Example: ibpm health --baseline cables.csv || echo 'look at the fabric'\n",
	.flags = flags,
	.run = run,
};
