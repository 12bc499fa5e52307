/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What is wrong at each port now, whatever the incidents say. A symptom that cannot be checked,
 * such as the speed of a link that is down, is not taken to be gone: it only keeps what is open.
 */
#include <stdlib.h>

#include <ibpm/sections.h>

#include "common/analysis/congestion.h"
#include "common/analysis/degraded.h"
#include "common/snapshot/unread.h"
#include "perfmgr/consumers/incidents/internal.h"

/* Congestion lasts once this many readings, or one that spans this long, were over the limit. */
#define LASTING_READINGS 3
#define LASTING_SECONDS 60

/* Errors that tell of a failing cable. Others, such as discards, come with any link's death. */
#define PHYSICAL_ERRORS                                                          \
	(IBPM_BIT(IBPM_SYMBOL_ERRORS) | IBPM_BIT(IBPM_RCV_ERRORS) |              \
	 IBPM_BIT(IBPM_LINK_RECOVERIES) | IBPM_BIT(IBPM_LINK_INTEGRITY_ERRORS) | \
	 IBPM_BIT(IBPM_FEC_UNCORRECTABLE_BLOCKS))

_Static_assert(IBPM_COUNTER_COUNT <= 32, "evidence holds a mask of counters");

static bool stands_for_cable(const struct ibpm_inventory *inventory, uint32_t index)
{
	return ibpm_inventory_standing_end(inventory, index) == index;
}

static bool is_forgotten(const struct ibpm_inventory *inventory, const struct ibpm_known_port *port)
{
	const struct ibpm_known_port *peer = ibpm_peer_of(inventory, port);

	return port->forgotten || (peer && peer->forgotten);
}

static bool is_given_up(const struct ibpm_inventory *inventory, const struct ibpm_known_port *port)
{
	return ibpm_may_be_down(port) || ibpm_may_be_down(ibpm_peer_of(inventory, port));
}

static bool has_link(const struct ibpm_inventory *inventory, const struct ibpm_known_port *port)
{
	const struct ibpm_known_port *peer = ibpm_peer_of(inventory, port);

	return port->linked && (!peer || peer->linked);
}

bool ibpm_is_active(const struct tracker *tracker, const struct ibpm_known_port *port)
{
	return has_link(&tracker->inventory, port) &&
	       ibpm_cable_state(tracker->snapshot,
				ibpm_snapshot_port(tracker->snapshot, port->now)) ==
		       IBPM_PORT_ACTIVE;
}

uint32_t ibpm_host_of_cable(const struct ibpm_inventory *inventory, uint32_t index)
{
	const struct ibpm_known_port *port = &inventory->ports[index];

	if (ibpm_node_of(inventory, port)->type != IBPM_NODE_HCA)
		port = ibpm_peer_of(inventory, port);
	return port && ibpm_node_of(inventory, port)->type == IBPM_NODE_HCA
		       ? inventory->nodes[port->node].first_of_host
		       : IBPM_NO_PORT;
}

bool ibpm_is_in_maintenance(const struct tracker *tracker, const struct ibpm_known_port *port)
{
	const struct ibpm_port_id ends[] = { { port->guid, port->number },
					     { port->peer_guid, port->peer_number } };

	return ibpm_maintenance_at(&tracker->maintenance, ends[0], tracker->wall_ns) ||
	       ibpm_maintenance_at(&tracker->maintenance, ends[1], tracker->wall_ns);
}

static uint32_t dead_switch_anchor(const struct ibpm_inventory *inventory,
				   const struct ibpm_known_port *port)
{
	const struct ibpm_node *node = port ? ibpm_node_of(inventory, port) : NULL;

	return node && node->type == IBPM_NODE_SWITCH && !node->present
		       ? ibpm_node_anchor(inventory, port->node)
		       : 0;
}

/* `live_hosts` has a flag for the first node of each host that still has a link. */
static struct symptom classify_loss(const struct tracker *tracker, uint32_t index,
				    const bool *live_hosts)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	const struct ibpm_known_port *port = &inventory->ports[index];
	uint32_t here = dead_switch_anchor(inventory, port);
	uint32_t there = dead_switch_anchor(inventory, ibpm_peer_of(inventory, port));
	uint32_t host = ibpm_host_of_cable(inventory, index);
	bool is_host_down = host != IBPM_NO_PORT && !live_hosts[host];
	uint8_t gone = (here ? IBPM_SWITCH_HERE : 0) | (there ? IBPM_SWITCH_THERE : 0) |
		       (is_host_down ? IBPM_WHOLE_HOST : 0);

	/* The leaves of a rack are not cabled to each other, but their hosts join them. */
	if (here || there)
		return (struct symptom){
			.kind = IBPM_INCIDENT_SWITCH_DOWN,
			.gone = gone,
			.anchors = { here,
				     is_host_down ? ibpm_node_anchor(inventory, host) : there }
		};
	if (is_host_down)
		return (struct symptom){ .kind = IBPM_INCIDENT_HOSTS_DOWN,
					 .gone = gone,
					 .anchors = { ibpm_is_in_maintenance(tracker, port)
							      ? IBPM_ANCHOR_MAINTENANCE
							      : IBPM_ANCHOR_FABRIC } };
	if (host != IBPM_NO_PORT)
		return (struct symptom){ .kind = IBPM_INCIDENT_RAIL_DOWN,
					 .anchors = { ibpm_node_anchor(inventory, host) } };
	return (struct symptom){ .kind = IBPM_INCIDENT_LINK_DOWN };
}

/* The index of the port that a raised alert is about, or IBPM_NO_PORT. */
static uint32_t port_of_alert(const struct tracker *tracker, const struct ibpm_watched *watched)
{
	return watched->raised
		       ? ibpm_inventory_find(&tracker->inventory, watched->guid, watched->number)
		       : IBPM_NO_PORT;
}

static void add_last_errors(const struct tracker *tracker, struct symptom *symptoms)
{
	const struct ibpm_watch *watch = &tracker->alerts.watch;

	for (size_t i = 0; i < watch->count; i++) {
		uint32_t index = port_of_alert(tracker, &watch->entries[i]);

		if (index != IBPM_NO_PORT)
			symptoms[ibpm_inventory_standing_end(&tracker->inventory, index)]
				.evidence |= IBPM_BIT(watch->entries[i].counter) & PHYSICAL_ERRORS;
	}
}

static int find_losses(const struct tracker *tracker, struct symptom *symptoms)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	bool *live_hosts = calloc((size_t)inventory->node_count + 1, sizeof(*live_hosts));

	if (!live_hosts)
		return -1;
	for (uint32_t i = 0; i < inventory->node_count; i++)
		live_hosts[inventory->nodes[i].first_of_host] |= inventory->nodes[i].node.present;
	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];

		/* A planned port whose peer is cabled elsewhere is the sign of a miscabling. */
		if (!stands_for_cable(inventory, i) || is_given_up(inventory, port) ||
		    (!port->linked && port->peer_guid && port->peer == IBPM_NO_PORT))
			continue;
		if (!has_link(inventory, port))
			symptoms[i] = classify_loss(tracker, i, live_hosts);
		else if (!ibpm_is_active(tracker, port))
			symptoms[i].kind = IBPM_INCIDENT_LINK_DOWN;
	}
	free(live_hosts);
	add_last_errors(tracker, symptoms);
	return 0;
}

static enum ibpm_incident_kind kind_of_alert(const struct ibpm_watched *watched)
{
	return watched->counter == IBPM_LINK_DOWNED ? IBPM_INCIDENT_LINK_FLAPPING
	       : watched->counter == IBPM_XMIT_WAIT ? IBPM_INCIDENT_CONGESTION
						    : IBPM_INCIDENT_LINK_ERRORS;
}

static void add_symptom(struct symptom *symptom, enum ibpm_incident_kind kind, bool opens,
			uint32_t evidence)
{
	symptom->only_keeps = !opens && (!symptom->kind || symptom->only_keeps);
	symptom->kind = kind;
	symptom->evidence |= opens ? evidence : 0;
}

static void add_congestion(const struct tracker *tracker, const struct ibpm_watched *watched,
			   uint32_t index, struct symptom *symptoms)
{
	uint32_t root =
		ibpm_inventory_find(&tracker->inventory, watched->root.guid, watched->root.number);
	bool lasts =
		watched->times_over >= LASTING_READINGS || watched->interval >= LASTING_SECONDS;

	if (root == IBPM_NO_PORT)
		root = index;
	add_symptom(&symptoms[index], IBPM_INCIDENT_CONGESTION, lasts, 0);
	add_symptom(&symptoms[root], IBPM_INCIDENT_CONGESTION, lasts, IBPM_IS_ROOT);
	symptoms[index].anchors[0] = ibpm_port_anchor(root);
}

static void find_alerts(const struct tracker *tracker, enum ibpm_incident_kind kind,
			struct symptom *symptoms)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	const struct ibpm_watch *watch = &tracker->alerts.watch;

	for (size_t i = 0; i < watch->count; i++) {
		const struct ibpm_watched *watched = &watch->entries[i];
		uint32_t index = kind_of_alert(watched) == kind ? port_of_alert(tracker, watched)
								: IBPM_NO_PORT;
		bool is_up;

		if (index == IBPM_NO_PORT)
			continue;
		is_up = has_link(inventory, &inventory->ports[index]);
		if (!is_up && is_given_up(inventory, &inventory->ports[index]))
			continue;
		/* The errors of a dead link are part of the incident that says that it is down. */
		if (kind == IBPM_INCIDENT_CONGESTION)
			add_congestion(tracker, watched, index, symptoms);
		else
			add_symptom(&symptoms[ibpm_inventory_standing_end(inventory, index)], kind,
				    kind == IBPM_INCIDENT_LINK_FLAPPING ||
					    (is_up && !watched->while_down),
				    IBPM_BIT(watched->counter));
	}
}

bool ibpm_is_miscabled(const struct ibpm_known_port *port)
{
	return port && port->planned &&
	       (ibpm_planned_peer(port).guid != port->peer_guid ||
		ibpm_planned_peer(port).port != port->peer_number);
}

const struct ibpm_cable *ibpm_plan_of_cable(const struct ibpm_known_port *port)
{
	return ibpm_is_miscabled(port) ? NULL : port->planned;
}

static struct symptom check_rate(const struct tracker *tracker, const struct ibpm_known_port *port)
{
	const struct ibpm_port *now = ibpm_snapshot_port(tracker->snapshot, port->now);
	struct ibpm_rate_check check =
		ibpm_check_rate(tracker->snapshot, now, ibpm_plan_of_cable(port));
	/* A bit for each width and each speed that it falls short of. */
	uint16_t widths = *check.narrow ? UINT16_MAX << IBPM_MIN(now->link.width, 15) : 0;
	uint16_t speeds = *check.slow ? UINT16_MAX << IBPM_MIN(now->link.speed, 15) : 0;

	return (struct symptom){ .kind = widths || speeds ? IBPM_INCIDENT_LINK_DEGRADED : 0,
				 .evidence = (uint32_t)widths << 16 | speeds };
}

/* Where the port's cable should be: on the cable that is there instead, or at a missing node. */
static uint32_t planned_anchor(const struct ibpm_inventory *inventory,
			       const struct ibpm_known_port *port)
{
	uint32_t index;

	if (!ibpm_is_miscabled(port))
		return 0;
	index = ibpm_inventory_find(inventory, ibpm_planned_peer(port).guid,
				    ibpm_planned_peer(port).port);
	if (!ibpm_node_of(inventory, &inventory->ports[index])->present)
		return ibpm_node_anchor(inventory, inventory->ports[index].node);
	return ibpm_port_anchor(ibpm_inventory_standing_end(inventory, index));
}

static struct symptom check_cabling(const struct tracker *tracker,
				    const struct ibpm_known_port *port)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;
	uint32_t here = planned_anchor(inventory, port);
	uint32_t there = planned_anchor(inventory, ibpm_peer_of(inventory, port));

	return (struct symptom){ .kind = here || there ? IBPM_INCIDENT_LINK_MISCABLED : 0,
				 .anchors = { here, there } };
}

bool ibpm_is_missed(const struct tracker *tracker, const struct ibpm_known_port *port)
{
	return ibpm_unread_is_failure(ibpm_port_unread(tracker->snapshot, port->now));
}

static struct symptom check_reading(const struct tracker *tracker,
				    const struct ibpm_known_port *port)
{
	enum ibpm_unread reason = ibpm_port_unread(tracker->snapshot, port->now);
	bool is_overrun = reason == IBPM_UNREAD_OVERRUN;

	if (!reason || reason == IBPM_UNREAD_IGNORED)
		return (struct symptom){ 0 };
	return (struct symptom){
		.kind = IBPM_INCIDENT_PORT_UNREAD,
		.only_keeps = !ibpm_unread_is_failure(reason),
		.evidence = is_overrun ? IBPM_IS_OVERRUN : 0,
		.anchors = { is_overrun ? IBPM_ANCHOR_FABRIC
					: ibpm_node_anchor(&tracker->inventory, port->node) },
	};
}

/* Nothing can clear the FEC counters, and those of repairs fill up on any healthy link. */
static struct symptom check_counters(const struct tracker *tracker,
				     const struct ibpm_known_port *port)
{
	enum ibpm_unread reason = ibpm_port_unread(tracker->snapshot, port->now);
	uint32_t stuck = (uint32_t)(ibpm_port_stuck(tracker->snapshot, port->now) &
				    ~ibpm_counters_of_kind(IBPM_KIND_FEC));

	if (reason == IBPM_UNREAD_IGNORED || !(reason || stuck))
		return (struct symptom){ 0 };
	return (struct symptom){ .kind = IBPM_INCIDENT_COUNTER_STUCK,
				 .only_keeps = reason,
				 .evidence = stuck };
}

/* Applies a check that needs an active link to each port, or to each cable. */
static void check_all(const struct tracker *tracker, enum ibpm_incident_kind kind,
		      struct symptom (*check)(const struct tracker *,
					      const struct ibpm_known_port *),
		      struct symptom *symptoms)
{
	const struct ibpm_inventory *inventory = &tracker->inventory;

	for (uint32_t i = 0; i < inventory->port_count; i++) {
		const struct ibpm_known_port *port = &inventory->ports[i];

		if (ibpm_kind_is_of_one_port(kind)
			    ? port->forgotten
			    : !stands_for_cable(inventory, i) || is_forgotten(inventory, port))
			continue;
		if (ibpm_is_active(tracker, port))
			symptoms[i] = check(tracker, port);
		else if (!is_forgotten(inventory, port))
			symptoms[i] = (struct symptom){ .kind = kind, .only_keeps = true };
	}
}

int ibpm_find_symptoms(struct tracker *tracker, enum ibpm_incident_kind kind,
		       struct symptom *symptoms)
{
	if (ibpm_kind_is_down(kind))
		return find_losses(tracker, symptoms);
	if (kind == IBPM_INCIDENT_LINK_DEGRADED)
		check_all(tracker, kind, check_rate, symptoms);
	else if (kind == IBPM_INCIDENT_LINK_MISCABLED && tracker->baseline_hash)
		check_all(tracker, kind, check_cabling, symptoms);
	else if (kind == IBPM_INCIDENT_PORT_UNREAD)
		check_all(tracker, kind, check_reading, symptoms);
	else if (kind == IBPM_INCIDENT_COUNTER_STUCK)
		check_all(tracker, kind, check_counters, symptoms);
	else
		find_alerts(tracker, kind, symptoms);
	return 0;
}

static bool has_open(const struct tracker *tracker, enum ibpm_incident_kind kind)
{
	FOR_EACH_INCIDENT(incident, tracker)
		if (ibpm_is_open(incident) && ibpm_has_same_symptom(incident->row.kind, kind))
			return true;
	return false;
}

static bool has_blind_port(const struct ibpm_snapshot *snapshot, enum ibpm_incident_kind kind)
{
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		if (kind == IBPM_INCIDENT_COUNTER_STUCK
			    ? ibpm_port_stuck(snapshot, i) != 0
			    : ibpm_unread_is_failure(ibpm_port_unread(snapshot, i)))
			return true;
	return false;
}

bool ibpm_needs_look(const struct tracker *tracker, enum ibpm_incident_kind kind)
{
	if (tracker->has_new_cables)
		return true;
	if (kind == IBPM_INCIDENT_LINK_DEGRADED || kind == IBPM_INCIDENT_LINK_MISCABLED)
		return false;
	if (has_open(tracker, kind))
		return true;
	if (ibpm_kind_is_of_one_port(kind))
		return has_blind_port(tracker->snapshot, kind);
	return !ibpm_kind_is_down(kind) && tracker->alerts.watch.count;
}

static bool needs_root(const struct ibpm_watched *watched)
{
	return watched->counter == IBPM_XMIT_WAIT && watched->raised && watched->rose;
}

static struct ibpm_port_congestion *find_congestion(const struct ibpm_snapshot *snapshot)
{
	struct ibpm_rates *rates = calloc((size_t)snapshot->port_count + 1, sizeof(*rates));
	struct ibpm_port_congestion *congestion = NULL;
	struct ibpm_port_load *loads;

	if (!rates)
		return NULL;
	for (uint32_t i = 0; i < snapshot->port_count; i++)
		rates[i] = ibpm_rates_latest(snapshot, ibpm_snapshot_port(snapshot, i));
	loads = ibpm_port_loads(snapshot, rates);
	free(rates);
	if (loads)
		congestion =
			ibpm_find_congestion(loads, snapshot->port_count, IBPM_DEFAULT_MIN_WAIT);
	free(loads);
	return congestion;
}

int ibpm_find_wait_roots(struct tracker *tracker)
{
	const struct ibpm_snapshot *snapshot = tracker->snapshot;
	const struct ibpm_watch *watch = &tracker->alerts.watch;
	struct ibpm_port_congestion *congestion = NULL;

	for (size_t i = 0; i < watch->count; i++) {
		struct ibpm_watched *watched = &watch->entries[i];
		uint32_t root;

		if (!needs_root(watched))
			continue;
		if (!congestion && !(congestion = find_congestion(snapshot)))
			return -1;
		root = congestion[ibpm_snapshot_find(snapshot, watched->guid, watched->number)]
			       .root;
		if (root != IBPM_NO_PORT)
			watched->root = (struct ibpm_wait_root){
				ibpm_snapshot_port(snapshot, root)->guid, congestion[root].victims,
				ibpm_snapshot_port(snapshot, root)->number, congestion[root].cause
			};
	}
	free(congestion);
	return 0;
}
