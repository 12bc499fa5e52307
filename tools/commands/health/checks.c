/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/cable.h>
#include <ibpm/sections.h>

#include "common/snapshot/hosts.h"
#include "common/util/units.h"
#include "tools/commands/health/checks.h"

void ibpm_health_begin(struct ibpm_health *health)
{
	const struct ibpm_cli *cli = health->cli;
	bool is_line = ibpm_flag(cli, "nagios") || (cli->count && cli->format == IBPM_FORMAT_TABLE);

	if (!is_line)
		health->list = ibpm_checklist_create(cli->format);
}

static enum ibpm_verdict verdict_of(const struct ibpm_incident *incident, uint64_t as_notes)
{
	if (!(incident->row.flags & IBPM_INCIDENT_IS_PROBLEM) ||
	    ibpm_incident_is_of(incident, as_notes))
		return IBPM_VERDICT_NOTE;
	return incident->row.severity >= IBPM_ERROR ? IBPM_VERDICT_CRITICAL : IBPM_VERDICT_PROBLEM;
}

static void say_incident(struct ibpm_health *health, const struct ibpm_incident *incident,
			 enum ibpm_verdict verdict)
{
	const struct ibpm_incident_row *row = &incident->row;
	const char *why = row->flags & IBPM_INCIDENT_IN_MAINTENANCE  ? "in maintenance: "
			  : row->state == IBPM_INCIDENT_ACKNOWLEDGED ? "acknowledged: "
			  : row->flags & IBPM_INCIDENT_MUTED	     ? "muted: "
								     : "";

	ibpm_check_say(&health->list, verdict,
		       (struct ibpm_end){ row->guid, row->port,
					  *incident->node_name ? incident->node_name : NULL },
		       "%s%s %" PRIu64 ": %s", why, ibpm_incident_kind_name(row->kind), row->id,
		       incident->message);
}

void ibpm_health_incidents(struct ibpm_health *health, uint64_t kinds, uint64_t as_notes)
{
	struct ibpm_incident incident;

	for (int verdict = IBPM_VERDICT_CRITICAL; verdict >= IBPM_VERDICT_NOTE; verdict--)
		for (uint32_t at = 0; ibpm_incidents_next(&health->incidents, &at, &incident);)
			if (incident.row.state != IBPM_INCIDENT_CLOSED &&
			    ibpm_incident_is_of(&incident, kinds) &&
			    (int)verdict_of(&incident, as_notes) == verdict)
				say_incident(health, &incident, verdict);
}

void ibpm_health_age(struct ibpm_health *health, bool manager_runs)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;
	/* Without a manager, the file may be from before the monotonic clock last restarted. */
	int64_t age = manager_runs ? ibpm_mono_ns() - snapshot->mono_ns
				   : ibpm_wall_ns() - snapshot->time_ns;
	bool stale = !manager_runs || ibpm_mono_ns() > ibpm_snapshot_fresh_until(snapshot);

	ibpm_check_say(&health->list, stale ? IBPM_VERDICT_BLIND : IBPM_VERDICT_OK, IBPM_NO_END,
		       "%sthe last sweep read %u of %u ports %s ago; the interval is %s",
		       stale ? "stale: " : "", snapshot->ports_linked - snapshot->ports_missed,
		       snapshot->ports_linked, ibpm_format_duration(IBPM_MAX(age, 0)).text,
		       ibpm_format_duration(snapshot->interval_ns).text);
}

struct host {
	char name[IBPM_NAME_SIZE];
	const struct ibpm_node *node;
	unsigned active;
};

static int by_name(const void *left, const void *right)
{
	return strverscmp(((const struct host *)left)->name, ((const struct host *)right)->name);
}

/* Returns false if none of the node's ports is in scope. Without NODE, only HCAs are. */
static bool count_ports(const struct ibpm_health *health, const struct ibpm_node *node,
			struct host *host)
{
	const bool *chosen = health->incidents.scope.chosen;
	bool in_scope = false;

	host->node = node;
	host->active = 0;
	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(health->snapshot, i);

		if (chosen ? !chosen[i] : node->type != IBPM_NODE_HCA)
			continue;
		in_scope = true;
		host->active += ibpm_cable_state(health->snapshot, port) == IBPM_PORT_ACTIVE;
	}
	if (!in_scope)
		return false;
	/* Only scope=local has no peers, and all its HCAs are in one host, whatever their names. */
	if (!ibpm_snapshot_port(health->snapshot, node->first_port)->peer_guid)
		snprintf(host->name, sizeof(host->name), "this host");
	else
		ibpm_host_of(node, host->name);
	return true;
}

void ibpm_health_ports(struct ibpm_health *health)
{
	const struct ibpm_snapshot *snapshot = health->snapshot;
	int64_t expected = ibpm_flag_count(health->cli, "expect-ports", 0);
	struct host *hosts =
		ibpm_need(reallocarray(NULL, snapshot->node_count + 1, sizeof(*hosts)));
	size_t count = 0;

	for (uint32_t i = 0; i < snapshot->node_count; i++)
		count += count_ports(health, ibpm_snapshot_node(snapshot, i), &hosts[count]);
	qsort(hosts, count, sizeof(*hosts), by_name);
	for (size_t first = 0, end = 0; first < count; first = end) {
		const struct ibpm_node *node = hosts[first].node;
		unsigned active = 0;

		while (end < count && by_name(&hosts[first], &hosts[end]) == 0)
			active += hosts[end++].active;
		health->active_ports += active;
		if (active < expected)
			ibpm_check_say(&health->list, IBPM_VERDICT_CRITICAL,
				       (struct ibpm_end){ node->guid, 0, node->name },
				       "%s has %u of %" PRId64 " ports active", hosts[first].name,
				       active, expected);
	}
	if (!count && expected)
		ibpm_check_say(&health->list, IBPM_VERDICT_CRITICAL, IBPM_NO_END,
			       "0 of %" PRId64 " ports are active", expected);
	free(hosts);
}
