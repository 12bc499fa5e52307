/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * ibpm health, for the whole fabric. Each incident is a row of the check that it belongs to. Only
 * where the manager has no incidents to give, as one of the first release, does this judge the
 * ports, links and alerts itself.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/links.h"
#include "tools/cli/client.h"
#include "tools/cli/time_range.h"
#include "tools/commands/alerts.h"
#include "tools/commands/health/checks.h"
#include "tools/output/labels.h"
#include "tools/query/drops.h"
#include "tools/query/errors.h"

#define ERROR_SPAN (15 * IBPM_MINUTE)

#define KIND(name) IBPM_BIT(IBPM_INCIDENT_##name)
#define DATA_KINDS (KIND(PORT_UNREAD) | KIND(COUNTER_STUCK))
#define ALERT_KINDS (KIND(LINK_ERRORS) | KIND(CONGESTION))
/* With any that a later manager has. */
#define OTHER_KINDS (~(DATA_KINDS | IBPM_CABLING_KINDS | KIND(LINK_FLAPPING) | ALERT_KINDS))

/* What could not be had is NULL, and has its reason here. */
struct health {
	struct ibpm_health *shared;
	struct ibpm_checklist *list;
	const struct ibpm_snapshot *snapshot;
	bool has_incidents;
	json_t *status, *alerts;
	struct ibpm_db *db;
	struct ibpm_error no_status, no_db;
	struct ibpm_span span;
};

static void say_problem(struct health *health, const char *message)
{
	ibpm_check_say(health->list, IBPM_VERDICT_PROBLEM, IBPM_NO_END, "%s", message);
}

static void say_blind(struct health *health, const char *message)
{
	ibpm_check_say(health->list, IBPM_VERDICT_BLIND, IBPM_NO_END, "%s", message);
}

static void say_unknown(struct health *health, const char *message)
{
	ibpm_check_say(health->list, IBPM_VERDICT_UNKNOWN, IBPM_NO_END, "%s", message);
}

static void check_consumers(struct health *health, const char *key)
{
	json_t *consumer;
	size_t index;

	json_array_foreach(json_object_get(health->status, key), index, consumer) {
		const char *state = ibpm_field(consumer, "state"),
			   *fault = ibpm_field(consumer, "fault");

		if (*fault || strcmp(state, "running") != 0)
			ibpm_check_say(health->list, IBPM_VERDICT_PROBLEM, IBPM_NO_END,
				       "%s is %s%s%s", ibpm_field(consumer, "name"), state,
				       *fault ? ": " : "", fault);
	}
}

/* A manager of the first release does not, and has no such field. */
static bool judges_incidents(const struct health *health)
{
	return json_object_get(health->status, "baseline");
}

static void check_manager(struct health *health)
{
	const char *state = ibpm_field(health->status, "state"),
		   *reason = ibpm_field(health->status, "reason");
	json_t *fault;
	size_t index;

	ibpm_check_begin(health->list, "manager");
	if (!health->status)
		say_blind(health, health->no_status.text);
	else if (strcmp(state, "sweeping") != 0)
		say_blind(health, ibpm_format_state(state, reason).text);
	else if (!health->has_incidents && health->snapshot && judges_incidents(health))
		say_blind(health, health->shared->no_incidents.text);
	json_array_foreach(json_object_get(health->status, "faults"), index, fault)
		say_problem(health, json_is_string(fault) ? json_string_value(fault) : "");
	check_consumers(health, "plugins");
	check_consumers(health, "consumers");
	ibpm_health_incidents(health->shared, OTHER_KINDS, 0);
	ibpm_check_end(health->list, "sweeping, and every plugin runs", "status");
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
		ibpm_check_say(health->list, IBPM_VERDICT_NOTE, end, "%s is not read yet: %s",
			       ibpm_name_end(end).text, ibpm_format_unread(reason));
	else if (!health->has_incidents)
		ibpm_check_say(health->list, IBPM_VERDICT_PROBLEM, end, "%s is stale: %s",
			       ibpm_name_end(end).text, ibpm_format_unread(reason));
}

static void check_data(struct health *health)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;

	ibpm_check_begin(health->list, "data");
	if (snapshot)
		ibpm_health_age(health->shared, health->status);
	else
		say_blind(health, health->status ? health->shared->no_snapshot.text
						 : "there is no sweep to show");
	ibpm_health_incidents(health->shared, DATA_KINDS, 0);
	for (uint32_t i = 0; snapshot && i < snapshot->port_count; i++)
		check_port(health, i);
	ibpm_check_end(health->list, "", health->has_incidents ? "incidents" : "dump");
}

static void say_link(struct health *health, const struct ibpm_link_finding *link, bool is_problem)
{
	const struct ibpm_cable *cable = &link->cable;

	ibpm_check_say(health->list, is_problem ? IBPM_VERDICT_PROBLEM : IBPM_VERDICT_NOTE,
		       cable->end, "%s: %s to %s: %s", ibpm_link_problem_name(link->problem),
		       ibpm_name_end(cable->end).text, ibpm_name_end(cable->peer).text,
		       link->detail);
}

/* The manager may not have that baseline, but what it has been told of a cable still counts. */
static bool is_accepted(const struct health *health, const uint8_t *standings,
			const struct ibpm_link_finding *link)
{
	enum ibpm_standing standing =
		ibpm_standing_of(standings, health->snapshot, link->cable.end);

	return standing == IBPM_ACCEPTED ||
	       (standing == IBPM_NO_INCIDENT && link->problem <= IBPM_LINK_MISSING);
}

/* Beside incidents, only drops are news, unless there is a baseline to judge by. */
static void say_links(struct health *health, const struct ibpm_link_findings *findings,
		      bool has_baseline)
{
	const struct ibpm_incidents *incidents = &health->shared->incidents;
	uint8_t *cabling = ibpm_incidents_by_port(incidents, health->snapshot, IBPM_CABLING_KINDS);
	uint8_t *flaps = ibpm_incidents_by_port(incidents, health->snapshot, KIND(LINK_FLAPPING));

	for (const struct ibpm_link_finding *link = findings->items;
	     link < findings->items + findings->count; link++) {
		bool is_fault = link->problem < IBPM_LINK_REBOOTED;

		if (!health->has_incidents || !is_fault)
			say_link(health, link, is_fault);
		else if (link->problem != IBPM_LINK_FLAPPING && has_baseline)
			say_link(health, link, !is_accepted(health, cabling, link));
		else if (link->problem == IBPM_LINK_FLAPPING &&
			 ibpm_standing_of(flaps, health->snapshot, link->cable.end) < IBPM_ACCEPTED)
			say_link(health, link, false);
	}
	free(cabling);
	free(flaps);
}

static void check_links(struct health *health, const struct ibpm_baseline *baseline)
{
	const struct ibpm_span span = { ibpm_wall_ns() - IBPM_FLAP_SPAN, IBPM_NEVER };
	struct ibpm_link_findings findings = { 0 };
	struct ibpm_error error;
	int64_t *drops = NULL;

	ibpm_check_begin(health->list, "links");
	ibpm_health_incidents(health->shared,
			      KIND(LINK_FLAPPING) | (baseline ? 0 : IBPM_CABLING_KINDS), 0);
	if (health->snapshot && health->db)
		drops = ibpm_query_drops(health->db, span, health->snapshot, &error);
	if (!health->snapshot)
		say_unknown(health, "there is no sweep to show");
	else if (ibpm_check_links(health->snapshot, drops, baseline, &findings, &error) < 0)
		say_problem(health, error.text);
	else
		say_links(health, &findings, baseline);
	ibpm_check_end(health->list,
		       drops || health->has_incidents
			       ? "none is down, flapping, slow or narrow"
			       : "none is down, slow or narrow; flaps need the database",
		       "links");
	free(findings.items);
	free(drops);
}

/* Some errors come with every reboot. The alert rules judge them, so here they are only notes. */
static void say_rise(void *context, const struct ibpm_rise *rise)
{
	struct health *health = context;

	ibpm_check_say(health->list, IBPM_VERDICT_NOTE, rise->end,
		       "%s (to %s): %s rose by %" PRId64, ibpm_name_end(rise->end).text,
		       ibpm_name_end(rise->peer).text, rise->counter, rise->increase);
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

	ibpm_check_begin(health->list, "errors");
	if (!health->db)
		say_unknown(health, health->status ? health->no_db.text
						   : "there is no database to read; see --db");
	else if (ibpm_query_errors(health->db, health->span, &everything, say_rise, health,
				   &error) < 0)
		say_problem(health, error.text);
	ibpm_check_end(health->list,
		       health->db && is_wholly_read(health)
			       ? "no counter rose in the last 15 minutes"
			       : "no counter rose in what was read of the last 15 minutes",
		       "errors");
}

/* An alert that no incident has, such as a wait that has not lasted, is a note. */
static void say_alerts(struct health *health, const uint8_t *standings, bool muted)
{
	json_t *alert;
	size_t index;

	json_array_foreach(health->alerts, index, alert) {
		const struct ibpm_end end = { strtoull(ibpm_field(alert, "guid"), NULL, 16),
					      (unsigned)json_integer_value(
						      json_object_get(alert, "port")),
					      ibpm_field(alert, "node_name") };

		if (json_is_true(json_object_get(alert, "muted")) != muted ||
		    (standings &&
		     ibpm_standing_of(standings, health->snapshot, end) >= IBPM_ACCEPTED))
			continue;
		ibpm_check_say(health->list,
			       muted || health->has_incidents ? IBPM_VERDICT_NOTE
							      : IBPM_VERDICT_PROBLEM,
			       end, "%s%s: %s", muted ? "muted: " : "", ibpm_name_end(end).text,
			       ibpm_field(alert, "message"));
	}
}

static void check_alerts(struct health *health)
{
	uint8_t *standings =
		health->has_incidents && health->snapshot
			? ibpm_incidents_by_port(&health->shared->incidents, health->snapshot,
						 ALERT_KINDS | KIND(LINK_FLAPPING))
			: NULL;

	ibpm_check_begin(health->list, "alerts");
	if (!health->alerts)
		say_unknown(health, "only a running manager knows them");
	ibpm_health_incidents(health->shared, ALERT_KINDS, 0);
	say_alerts(health, standings, false);
	say_alerts(health, standings, true);
	ibpm_check_end(health->list,
		       json_array_size(health->alerts)
			       ? "none is active but those of flapping links"
			       : "none is active",
		       "alerts");
	free(standings);
}

static void check_hosts(struct health *health)
{
	ibpm_check_begin(health->list, "ports");
	ibpm_health_ports(health->shared);
	if (ibpm_flag(health->shared->cli, "expect-ports"))
		ibpm_check_end(health->list, "each host has enough active ports", "dump");
}

/* A manager that hangs is asked only once. */
static void gather(struct health *health, const struct ibpm_cli *cli)
{
	struct ibpm_health *shared = health->shared;

	health->status = ibpm_client_status(cli->run_dir, false, &health->no_status);
	if (health->status) {
		health->alerts = ibpm_active_alerts(cli);
		health->has_incidents = ibpm_incidents_fetch(&shared->incidents, cli, NULL,
							     &shared->no_incidents) == 0;
	}
	/* Beside incidents the database gives only notes, which Nagios does not get. */
	if (health->has_incidents && ibpm_flag(cli, "nagios"))
		return;
	if (health->status || ibpm_flag(cli, "db"))
		health->db = ibpm_try_database(cli, &health->no_db);
	if (!health->db && ibpm_flag(cli, "db"))
		ibpm_die(IBPM_EXIT_FAILED, "%s", health->no_db.text);
}

void ibpm_health_of_fabric(struct ibpm_health *shared)
{
	const char *path = ibpm_flag(shared->cli, "baseline");
	struct ibpm_error error;
	struct ibpm_baseline *baseline = path ? ibpm_baseline_read(path, &error) : NULL;
	struct health health = { .shared = shared,
				 .list = &shared->list,
				 .snapshot = shared->snapshot,
				 .span = { ibpm_wall_ns() - ERROR_SPAN, IBPM_NEVER } };

	if (path && !baseline)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	gather(&health, shared->cli);
	ibpm_health_begin(shared);
	check_manager(&health);
	check_data(&health);
	check_links(&health, baseline);
	check_errors(&health);
	check_alerts(&health);
	if (health.snapshot)
		check_hosts(&health);
	ibpm_baseline_destroy(baseline);
	ibpm_db_close(health.db);
	json_decref(health.alerts);
	json_decref(health.status);
}
