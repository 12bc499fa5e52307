/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "common/snapshot/hosts.h"
#include "tools/query/incidents.h"
#include "tools/query/job/internal.h"

#define DOWN_KINDS                                                                  \
	(IBPM_BIT(IBPM_INCIDENT_SWITCH_DOWN) | IBPM_BIT(IBPM_INCIDENT_HOSTS_DOWN) | \
	 IBPM_BIT(IBPM_INCIDENT_RAIL_DOWN) | IBPM_BIT(IBPM_INCIDENT_LINK_DOWN) |    \
	 IBPM_BIT(IBPM_INCIDENT_LINK_FLAPPING))

static void find_endpoints(struct ibpm_inquiry *inquiry, const struct ibpm_scope *scope)
{
	const struct ibpm_snapshot *fabric = inquiry->fabric;
	bool *chosen = ibpm_db_calloc(inquiry->db, fabric->port_count, sizeof(*chosen));

	if (chosen)
		ibpm_scope_mark(scope, fabric, chosen);
	for (uint32_t i = 0; chosen && i < fabric->port_count; i++) {
		if (!chosen[i] ||
		    ibpm_snapshot_node(fabric, ibpm_snapshot_port(fabric, i)->node)->type ==
			    IBPM_NODE_SWITCH)
			continue;
		inquiry->endpoints[inquiry->endpoint_count++] =
			(struct ibpm_endpoint){ i, ibpm_group_of_port(&inquiry->hosts, i) };
		inquiry->marks[i] = IBPM_PORT_IS_OWN;
	}
	for (uint32_t i = 0; i < scope->fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(scope->fabric, i);

		inquiry->job->has_absent_ports |=
			scope->chosen[i] &&
			ibpm_snapshot_find(fabric, port->guid, port->number) == IBPM_NO_PORT;
	}
	free(chosen);
}

static bool has_unnamed_hca(const struct ibpm_snapshot *fabric)
{
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(fabric, i);

		if (node->type == IBPM_NODE_HCA && node->present && !ibpm_names_its_host(node))
			return true;
	}
	return false;
}

/* `ports` counts each host's endpoints. */
static void name_hosts(const struct ibpm_inquiry *inquiry, const uint32_t *ports)
{
	struct ibpm_job *job = inquiry->job;
	size_t named = 0;

	job->hosts = ibpm_db_calloc(inquiry->db, job->host_count, sizeof(*job->hosts));
	for (uint32_t i = 0; job->hosts && i < inquiry->hosts.count; i++)
		if (ports[i])
			ibpm_host_of(
				ibpm_snapshot_node(inquiry->fabric, inquiry->hosts.items[i].node),
				job->hosts[named++]);
}

/* A host's HCA that still has its factory name carries the job's traffic unseen. */
static void count_hosts(struct ibpm_inquiry *inquiry)
{
	uint32_t *ports = ibpm_db_calloc(inquiry->db, inquiry->hosts.count, sizeof(*ports));
	struct ibpm_job *job = inquiry->job;
	uint32_t most = 0;

	for (size_t i = 0; ports && i < inquiry->endpoint_count; i++) {
		uint32_t *count = &ports[inquiry->endpoints[i].host];

		job->host_count += !(*count)++;
		most = IBPM_MAX(most, *count);
	}
	for (uint32_t i = 0; ports && i < inquiry->hosts.count; i++)
		job->hosts_lacking_rails += ports[i] && ports[i] < most;
	if (job->hosts_lacking_rails && !has_unnamed_hca(inquiry->fabric))
		job->hosts_lacking_rails = 0;
	if (ports)
		name_hosts(inquiry, ports);
	free(ports);
}

static void mark_incident(void *context, const struct ibpm_incident *incident)
{
	const struct ibpm_inquiry *inquiry = context;
	uint8_t mark = ibpm_incident_is_of(incident, DOWN_KINDS)	   ? IBPM_PORT_IS_MISSED
		       : incident->row.kind == IBPM_INCIDENT_COUNTER_STUCK ? IBPM_PORT_IS_STUCK
									   : 0;

	for (uint32_t i = 0; mark && i < incident->row.port_count; i++) {
		uint64_t guid;
		unsigned number = ibpm_incident_port(incident, i, &guid);
		uint32_t index = ibpm_snapshot_find(inquiry->fabric, guid, number);

		if (index == IBPM_NO_PORT)
			continue;
		inquiry->marks[index] |= mark;
		if (mark == IBPM_PORT_IS_MISSED && ibpm_cable_has_both_ends(inquiry->fabric, index))
			inquiry->marks[ibpm_snapshot_port(inquiry->fabric, index)->peer] |= mark;
	}
}

static void count_links(struct ibpm_inquiry *inquiry)
{
	struct ibpm_job *job = inquiry->job;

	for (uint32_t i = 0; i < inquiry->fabric->port_count; i++) {
		enum ibpm_certainty certainty =
			ibpm_job_use(inquiry, i, (struct ibpm_span){ 0, IBPM_NEVER }).cable;

		job->used[i] = certainty;
		job->links[certainty] += ibpm_port_is_cable_key(inquiry->fabric, i);
		job->stuck_ports += certainty && inquiry->marks[i] & IBPM_PORT_IS_STUCK;
	}
}

static bool make_room(struct ibpm_inquiry *inquiry)
{
	uint32_t count = inquiry->fabric->port_count;
	struct ibpm_db *db = inquiry->db;

	inquiry->job->used = ibpm_db_calloc(db, count, sizeof(bool));
	inquiry->marks = ibpm_db_calloc(db, count, sizeof(*inquiry->marks));
	inquiry->tick_shares = ibpm_db_calloc(db, count, sizeof(double));
	inquiry->endpoints = ibpm_db_calloc(db, count, sizeof(*inquiry->endpoints));
	for (int i = 0; i < IBPM_JOB_PROBLEMS; i++)
		inquiry->newest[i] = ibpm_db_calloc(db, count, sizeof(uint32_t));
	return ibpm_inquiry_check(inquiry,
				  ibpm_groups_make(&inquiry->hosts, inquiry->fabric, IBPM_BY_HOST));
}

static void inquire(struct ibpm_inquiry *inquiry, const struct ibpm_scope *scope)
{
	struct ibpm_error ignored;

	find_endpoints(inquiry, scope);
	ibpm_query_incidents(inquiry->db, inquiry->job->span, &(struct ibpm_scope){ 0 },
			     mark_incident, inquiry, &ignored);
	ibpm_job_replay_links(inquiry);
	if (ibpm_inquiry_failed(inquiry))
		return;
	count_hosts(inquiry);
	count_links(inquiry);
	ibpm_job_find_errors(inquiry);
	ibpm_job_judge_loads(inquiry);
	ibpm_job_sort_findings(inquiry->job);
}

static void release(struct ibpm_inquiry *inquiry)
{
	for (size_t i = 0; i < inquiry->phase_count; i++)
		free(inquiry->phases[i].uses);
	for (int i = 0; i < IBPM_JOB_PROBLEMS; i++)
		free(inquiry->newest[i]);
	free(inquiry->phases);
	free(inquiry->marks);
	free(inquiry->tick_shares);
	free(inquiry->endpoints);
	ibpm_routes_release(&inquiry->routes.routes);
	ibpm_past_release(&inquiry->start);
	ibpm_groups_release(&inquiry->hosts);
}

bool ibpm_scope_has_host(const struct ibpm_scope *scope)
{
	const struct ibpm_snapshot *fabric = scope->fabric;

	for (uint32_t i = 0; i < fabric->port_count; i++)
		if (scope->chosen[i] &&
		    ibpm_snapshot_node(fabric, ibpm_snapshot_port(fabric, i)->node)->type !=
			    IBPM_NODE_SWITCH)
			return true;
	return false;
}

int ibpm_query_job(struct ibpm_db *db, const struct ibpm_scope *scope, struct ibpm_job *job,
		   struct ibpm_error *error)
{
	struct ibpm_inquiry inquiry = { .db = db, .job = job, .replayed = job->span };
	int64_t newest_ns;

	ibpm_db_begin(db);
	inquiry.kept = ibpm_find_kept(db);
	/* Stored times are rounded to the microsecond. */
	newest_ns = inquiry.kept.span.until_ns + 1000;
	if (job->span.until_ns == IBPM_NEVER)
		job->span.until_ns = IBPM_MAX(newest_ns, job->span.since_ns);
	else if (job->span.until_ns > newest_ns + IBPM_JOB_SLACK_NS)
		job->unread_from_ns = inquiry.kept.span.until_ns;
	inquiry.replayed.since_ns =
		IBPM_MIN(IBPM_MAX(job->span.since_ns, inquiry.kept.span.since_ns + 1000),
			 job->span.until_ns);
	if (ibpm_past_load(&job->past, db, inquiry.replayed, error) == 0) {
		inquiry.fabric = job->past.fabric;
		if (job->past.change_count)
			inquiry.start = ibpm_past_copy(&job->past, db);
		if (make_room(&inquiry))
			inquire(&inquiry, scope);
	}
	release(&inquiry);
	return ibpm_db_end(db, error);
}

void ibpm_job_release(struct ibpm_job *job)
{
	ibpm_past_release(&job->past);
	free(job->hosts);
	free(job->used);
	free(job->findings);
}
