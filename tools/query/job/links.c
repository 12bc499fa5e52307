/* SPDX-License-Identifier: BSD-2-Clause */
/* Replays the changes of links and routes: which links a job used, and which failed it. */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "common/analysis/degraded.h"
#include "tools/analysis/speeds.h"
#include "tools/query/job/internal.h"

/* Following routes for this many steps takes about a second. */
#define MOST_STEPS 150000000
#define MOST_PHASES 1000
/* The subnet manager routes around a dead link before it tells us that the link is down. */
#define REROUTE_LEAD_NS IBPM_MINUTE
/* A host's port that was down for this long before the job counts only if an incident misses it. */
#define RETIRED_NS IBPM_HOUR

struct replay {
	struct ibpm_inquiry *inquiry;
	struct ibpm_network network;
	struct ibpm_traffic traffic;
	struct ibpm_speeds speeds;
	const struct ibpm_cable **planned; /* for each port */
	uint32_t *moved;		   /* for each port, the job's routes that just left it */
	bool is_stale;			   /* the last phase no longer holds */
};

static const struct ibpm_port *port_at(const struct replay *replay, uint32_t index)
{
	return ibpm_snapshot_port(replay->inquiry->fabric, index);
}

struct ibpm_use ibpm_job_use(const struct ibpm_inquiry *inquiry, uint32_t port,
			     struct ibpm_span span)
{
	const struct ibpm_phase *phases = inquiry->phases;
	struct ibpm_use use = { 0 };

	for (size_t i = 0; i < inquiry->phase_count && (!i || phases[i].since_ns <= span.until_ns);
	     i++) {
		if (i + 1 < inquiry->phase_count && phases[i + 1].since_ns <= span.since_ns)
			continue;
		use.sending = IBPM_MAX(use.sending, phases[i].uses[port].sending) & 3;
		use.cable = IBPM_MAX(use.cable, phases[i].uses[port].cable) & 3;
	}
	return use;
}

/* IBPM_NO_PORT if its last peer has another cable by now. */
static uint32_t other_end(const struct replay *replay, uint32_t index)
{
	return ibpm_cable_has_both_ends(replay->inquiry->fabric, index)
		       ? port_at(replay, index)->peer
		       : IBPM_NO_PORT;
}

/* The finding stays open, with no end, until the cable is well again. */
static struct ibpm_job_finding *open_finding(struct replay *replay, enum ibpm_job_problem problem,
					     uint32_t port, enum ibpm_certainty certainty,
					     int64_t time_ns)
{
	uint32_t peer = port_at(replay, port)->peer;
	bool is_first = ibpm_port_stands_for_cable(replay->inquiry->fabric, port);

	return ibpm_job_note(replay->inquiry, problem, is_first ? port : peer,
			     is_first ? peer : port, certainty,
			     (struct ibpm_span){ time_ns, IBPM_NEVER });
}

static bool is_open(const struct ibpm_job_finding *finding)
{
	return finding && finding->span.until_ns == IBPM_NEVER;
}

static void close_finding(const struct replay *replay, enum ibpm_job_problem problem, uint32_t port,
			  int64_t time_ns)
{
	struct ibpm_job_finding *finding = ibpm_job_newest(replay->inquiry, problem, port);

	if (is_open(finding))
		finding->span.until_ns = time_ns;
}

static void judge_rate(struct replay *replay, uint32_t index, enum ibpm_certainty certainty,
		       int64_t time_ns)
{
	const struct ibpm_port *port = port_at(replay, index);
	const struct ibpm_cable *planned = ibpm_plan_if_kept(replay->planned[index], port);
	struct ibpm_job_finding *finding;
	struct ibpm_rate_check check;

	close_finding(replay, IBPM_JOB_SLOW, index, time_ns);
	if (!certainty || replay->network.next[index] == IBPM_NO_NODE ||
	    !ibpm_port_stands_for_cable(replay->inquiry->fabric, index))
		return;
	check = ibpm_check_rate(replay->inquiry->fabric, port, planned);
	if (*check.slow && !(planned && planned->speed) &&
	    ibpm_speed_is_usual(&replay->speeds, replay->inquiry->fabric, port)) {
		replay->inquiry->job->has_usual_slowness = true;
		*check.slow = '\0';
	}
	if (!*check.narrow && !*check.slow)
		return;
	finding = open_finding(replay, IBPM_JOB_SLOW, index, certainty, time_ns);
	if (finding && !*finding->reason) {
		finding->weight = -(double)port->link.bytes_per_s;
		IBPM_EXPLAIN(finding, "%s%s%s", check.narrow,
			     *check.narrow && *check.slow ? "; " : "", check.slow);
	}
}

static void mark_own_cables(struct replay *replay)
{
	const struct ibpm_inquiry *inquiry = replay->inquiry;

	for (size_t i = 0; i < inquiry->endpoint_count; i++) {
		uint32_t port = inquiry->endpoints[i].port, peer = other_end(replay, port);

		replay->traffic.certainty[port] = IBPM_OWN;
		if (peer != IBPM_NO_PORT)
			replay->traffic.certainty[peer] = IBPM_OWN;
	}
}

/* While the subnet manager routes around a failure, routes that lead nowhere are no news. */
static void end_phase(const struct replay *replay, int64_t time_ns)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	const struct ibpm_dead_end *dead_end = &replay->traffic.dead_end;
	struct ibpm_job_finding *finding;
	struct ibpm_span span;

	if (!inquiry->phase_count || !dead_end->count)
		return;
	span = (struct ibpm_span){ inquiry->phases[inquiry->phase_count - 1].since_ns, time_ns };
	if (time_ns - span.since_ns < REROUTE_LEAD_NS)
		return;
	span.until_ns = IBPM_MAX(IBPM_MIN(time_ns, inquiry->job->span.until_ns), span.since_ns);
	finding = ibpm_job_note(inquiry, IBPM_JOB_NO_ROUTE, dead_end->port,
				port_at(replay, dead_end->port)->peer, IBPM_OWN, span);
	if (!finding || *finding->reason)
		return;
	finding->weight = dead_end->count;
	IBPM_EXPLAIN(finding, "%s had no working route to this port",
		     ibpm_snapshot_node(inquiry->fabric, dead_end->node)->name);
	if (dead_end->count > 1)
		IBPM_EXPLAIN(finding, "; %u more of the job's routes led nowhere",
			     dead_end->count - 1);
}

static void begin_phase(struct replay *replay, int64_t time_ns)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	uint32_t count = inquiry->fabric->port_count;
	uint8_t *sending = replay->traffic.certainty;
	struct ibpm_use *uses;

	replay->is_stale = false;
	if (replay->traffic.steps > MOST_STEPS || inquiry->phase_count == MOST_PHASES) {
		if (!inquiry->job->untraced_from_ns)
			inquiry->job->untraced_from_ns = time_ns;
		return;
	}
	end_phase(replay, time_ns);
	replay->traffic.steps += count * 4ULL;
	memset(sending, 0, count);
	free(replay->traffic.crossings);
	replay->traffic.crossings =
		ibpm_db_calloc(inquiry->db, ibpm_crossings_size(&replay->network), 1);
	ibpm_network_update(&replay->network);
	if (!ibpm_inquiry_check(inquiry,
				ibpm_follow_traffic(&replay->network, inquiry->endpoints,
						    inquiry->endpoint_count, &replay->traffic)) ||
	    !(uses = ibpm_db_calloc(inquiry->db, count, sizeof(*uses))))
		return;
	inquiry->phases[inquiry->phase_count++] = (struct ibpm_phase){ time_ns, uses };
	mark_own_cables(replay);
	ibpm_count_speeds(&replay->speeds, inquiry->fabric);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t peer = other_end(replay, i);

		uses[i].sending = sending[i] & 3;
		uses[i].cable = IBPM_MAX(sending[i], peer == IBPM_NO_PORT ? 0 : sending[peer]) & 3;
		if (uses[i].cable && port_at(replay, i)->link.bytes_per_s)
			inquiry->tick_shares[i] =
				ibpm_wait_share(inquiry->fabric, port_at(replay, i), 1);
		judge_rate(replay, i, uses[i].cable, time_ns);
	}
}

/* Another port of the job has taken its place, as after an HCA was swapped. */
static bool is_replaced(const struct replay *replay, uint32_t index)
{
	uint32_t peer = port_at(replay, index)->peer;
	uint32_t next = peer == IBPM_NO_PORT ? peer : port_at(replay, peer)->peer;

	return next != IBPM_NO_PORT && next != index &&
	       replay->inquiry->marks[next] & IBPM_PORT_IS_OWN;
}

static void find_ports_down_at_start(struct replay *replay, int64_t time_ns)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	bool *has_link = ibpm_db_calloc(inquiry->db, inquiry->hosts.count, sizeof(*has_link));
	const struct ibpm_endpoint *end = inquiry->endpoints + inquiry->endpoint_count;

	for (const struct ibpm_endpoint *at = inquiry->endpoints; has_link && at < end; at++)
		has_link[at->host] |= port_at(replay, at->port)->link.state == IBPM_PORT_ACTIVE;
	for (const struct ibpm_endpoint *at = inquiry->endpoints; has_link && at < end; at++) {
		unsigned state = port_at(replay, at->port)->link.state;
		int64_t since_ns = inquiry->job->past.changed_ns[at->port];

		inquiry->job->has_absent_ports |= !state;
		if (state == IBPM_PORT_ACTIVE || !state || is_replaced(replay, at->port))
			continue;
		if (has_link[at->host] && since_ns < time_ns - RETIRED_NS &&
		    !(inquiry->marks[at->port] & IBPM_PORT_IS_MISSED))
			inquiry->job->retired_ports++;
		else
			open_finding(replay, IBPM_JOB_DOWN, at->port, IBPM_OWN,
				     since_ns ? since_ns : time_ns);
	}
	free(has_link);
}

static bool joins_switches(const struct replay *replay, const struct ibpm_link_change *change)
{
	uint32_t peer = ibpm_snapshot_find(replay->inquiry->fabric, change->port.peer_guid,
					   change->port.peer_number);

	return peer != IBPM_NO_PORT &&
	       ibpm_is_switch(&replay->network, port_at(replay, peer)->node) &&
	       ibpm_is_switch(&replay->network, port_at(replay, change->index)->node);
}

/* Call it before the change is made. The weight counts the drops. */
static void judge_change(struct replay *replay, const struct ibpm_link_change *change)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	const struct ibpm_port *before = port_at(replay, change->index), *after = &change->port;
	const struct ibpm_span lately = { change->time_ns - REROUTE_LEAD_NS, change->time_ns };
	enum ibpm_certainty certainty = ibpm_job_use(inquiry, change->index, lately).cable;
	bool is_up = after->link.state == IBPM_PORT_ACTIVE;
	struct ibpm_job_finding *finding;

	/* A new link between switches may be on a shortest path. */
	replay->is_stale |= certainty || (replay->traffic.is_unrouted && is_up &&
					  joins_switches(replay, change));
	if (certainty && before->link.state == IBPM_PORT_ACTIVE &&
	    (!is_up || before->peer_guid != after->peer_guid ||
	     before->peer_number != after->peer_number) &&
	    ibpm_port_stands_for_cable(inquiry->fabric, change->index) &&
	    (finding = open_finding(replay, IBPM_JOB_DOWN, change->index, certainty,
				    change->time_ns)))
		finding->weight++;
	if (is_up)
		close_finding(replay, IBPM_JOB_DOWN, change->index, change->time_ns);
}

static void count_moved_route(void *context, struct ibpm_route_change change)
{
	struct replay *replay = context;
	uint32_t port;

	if (!ibpm_is_switch(&replay->network, change.node) ||
	    (change.lid &&
	     !ibpm_route_is_used(&replay->network, &replay->traffic, change.node, change.lid)))
		return;
	replay->is_stale = true;
	port = ibpm_routed_port(&replay->network, change.node, change.before);
	/* After LIDs have changed hands, the entry may have been another host's. */
	if (port != IBPM_NO_PORT && change.after != IBPM_ROUTE_UNKNOWN &&
	    replay->traffic.certainty[port] == IBPM_ROUTED)
		replay->moved[port]++;
}

/* One finding, at the link that lost most of the job's routes. */
static void note_reroute(struct replay *replay, int64_t time_ns)
{
	uint32_t count = replay->inquiry->fabric->port_count, most = 0;
	struct ibpm_job_finding *finding;
	double total = 0;

	for (uint32_t i = 0; i < count; i++) {
		total += replay->moved[i];
		most = replay->moved[i] > replay->moved[most] ? i : most;
	}
	memset(replay->moved, 0, count * sizeof(*replay->moved));
	finding = total > 0 ? ibpm_job_note(replay->inquiry, IBPM_JOB_REROUTE, most,
					    port_at(replay, most)->peer, IBPM_ROUTED,
					    (struct ibpm_span){ time_ns, time_ns })
			    : NULL;
	if (!finding)
		return;
	finding->weight += total;
	finding->reason[0] = '\0';
	IBPM_EXPLAIN(finding, "rerouted: %.0f of its routes changed, most of all at this link",
		     finding->weight);
}

static void play_moment(struct replay *replay, int64_t time_ns)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	struct ibpm_past *past = &inquiry->job->past;

	if (ibpm_past_routes_advance(&inquiry->routes, inquiry->db, time_ns) && replay->is_stale)
		note_reroute(replay, time_ns);
	for (size_t i = past->next; i < past->change_count && past->changes[i].time_ns <= time_ns;
	     i++)
		judge_change(replay, &past->changes[i]);
	ibpm_past_advance(past, time_ns);
	if (replay->is_stale)
		begin_phase(replay, time_ns);
}

static void play(struct replay *replay, int64_t since_ns)
{
	struct ibpm_inquiry *inquiry = replay->inquiry;
	const struct ibpm_past *past = &inquiry->job->past;

	begin_phase(replay, since_ns);
	find_ports_down_at_start(replay, since_ns);
	inquiry->routes.changed = count_moved_route;
	inquiry->routes.context = replay;
	while (!ibpm_inquiry_failed(inquiry)) {
		int64_t time_ns = past->next < past->change_count
					  ? past->changes[past->next].time_ns
					  : IBPM_NEVER;

		if (inquiry->routes.next_ns <= inquiry->job->span.until_ns)
			time_ns = IBPM_MIN(time_ns, inquiry->routes.next_ns);
		if (time_ns == IBPM_NEVER)
			break;
		play_moment(replay, time_ns);
	}
	end_phase(replay, IBPM_NEVER);
	inquiry->routes.changed = NULL;
}

static void find_planned(struct replay *replay)
{
	const struct ibpm_baseline *baseline = replay->inquiry->job->baseline;

	for (size_t i = 0; baseline && i < 2 * baseline->count; i++) {
		const struct ibpm_cable *cable = &baseline->cables[i / 2];
		const struct ibpm_end *end = i % 2 ? &cable->peer : &cable->end;
		uint32_t index = ibpm_snapshot_find(replay->inquiry->fabric, end->guid, end->port);

		if (index != IBPM_NO_PORT)
			replay->planned[index] = cable;
	}
}

static void explain_drops(struct ibpm_job_finding *finding)
{
	if (finding->weight > 1)
		IBPM_EXPLAIN(finding, "link went down %.0f times", finding->weight);
	else
		IBPM_EXPLAIN(finding, finding->weight > 0 ? "link went down"
							  : "link was down when the job began");
	IBPM_EXPLAIN(finding, is_open(finding) ? ", and stayed down" : ", and came back");
}

void ibpm_job_replay_links(struct ibpm_inquiry *inquiry)
{
	int64_t since_ns = inquiry->replayed.since_ns;
	struct ibpm_db *db = inquiry->db;
	struct ibpm_job *job = inquiry->job;
	uint32_t count = inquiry->fabric->port_count;
	struct replay replay = { .inquiry = inquiry,
				 .traffic.certainty = ibpm_db_calloc(db, count, 1),
				 .planned = ibpm_db_calloc(db, count, sizeof(void *)),
				 .moved = ibpm_db_calloc(db, count, sizeof(uint32_t)) };

	inquiry->phases = ibpm_db_calloc(db, MOST_PHASES, sizeof(*inquiry->phases));
	ibpm_past_routes_load(&inquiry->routes, db, inquiry->fabric, since_ns);
	if (!ibpm_inquiry_failed(inquiry) &&
	    ibpm_inquiry_check(inquiry,
			       ibpm_network_init(&replay.network, &inquiry->routes.routes))) {
		find_planned(&replay);
		play(&replay, since_ns);
	}
	for (size_t i = 0; i < job->finding_count; i++) {
		struct ibpm_job_finding *finding = &job->findings[i];

		if (finding->problem == IBPM_JOB_DOWN)
			explain_drops(finding);
		if (is_open(finding))
			finding->span.until_ns =
				IBPM_MAX(job->span.until_ns, finding->span.since_ns);
	}
	ibpm_network_release(&replay.network);
	free(replay.traffic.certainty);
	free(replay.traffic.crossings);
	free(replay.planned);
	free(replay.moved);
}
