/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/cable.h>

#include "tools/analysis/links.h"

/* Ports may claim 8 or 12 lanes, but reach them only by joining several sockets. */
#define SOCKET_LANES 4

struct search {
	const struct ibpm_snapshot *fabric;
	const int64_t *drops;
	const struct ibpm_baseline *baseline;
	const struct ibpm_cable **planned; /* for each port, its cable in the baseline */
	struct ibpm_link_findings *findings;
	size_t room;
	bool failed;
};

const char *ibpm_link_problem_name(enum ibpm_link_problem problem)
{
	static const char *const names[] = { "flapping", "down", "missing",  "moved",
					     "narrow",	 "slow", "rebooted", "new" };

	return names[problem];
}

static bool is_up(const struct ibpm_port *port)
{
	return port && port->link.state > IBPM_PORT_DOWN;
}

static bool leads_to(const struct ibpm_port *port, struct ibpm_end end)
{
	return is_up(port) && port->peer_guid == end.guid && port->peer_number == end.port;
}

bool ibpm_cable_at(const struct ibpm_snapshot *fabric, uint32_t index, struct ibpm_cable *cable)
{
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, index);
	const struct ibpm_port *peer = ibpm_port_peer(fabric, port);

	*cable = (struct ibpm_cable){
		{ port->guid, port->number, ibpm_port_name(fabric, port) },
		{ port->peer_guid, port->peer_number, peer ? ibpm_port_name(fabric, peer) : NULL },
		port->link.width,
		port->link.speed,
	};
	/* An empty socket remembers its last peer, which may have been cabled elsewhere since. */
	if (peer && !ibpm_cable_has_both_ends(fabric, index))
		return is_up(port);
	return ibpm_port_stands_for_cable(fabric, index);
}

IBPM_PRINTF(4)
static void add(struct search *search, struct ibpm_link_finding finding,
		enum ibpm_link_problem problem, const char *format, ...)
{
	struct ibpm_link_findings *findings = search->findings;
	va_list arguments;

	if (findings->count == search->room) {
		void *more = reallocarray(findings->items, 2 * search->room + 64, sizeof(finding));

		if (!more) {
			search->failed = true;
			return;
		}
		findings->items = more;
		search->room = 2 * search->room + 64;
	}
	finding.problem = problem;
	va_start(arguments, format);
	vsnprintf(finding.detail, sizeof(finding.detail), format, arguments);
	va_end(arguments);
	findings->items[findings->count++] = finding;
}

/* A node that restarts forgets its counters, so only the end that stayed up has counted. */
static void check_drops(struct search *search, const struct ibpm_link_finding *link, bool up)
{
	const char *silent = link->drops > 0 ? link->cable.peer.name : link->cable.end.name;

	if (link->drops > 0 && link->peer_drops > 0)
		add(search, *link, IBPM_LINK_FLAPPING,
		    "link_downed rose at both ends, by %" PRId64 " and %" PRId64, link->drops,
		    link->peer_drops);
	else if (up && silent && (link->drops > 0 || link->peer_drops > 0))
		add(search, *link, IBPM_LINK_REBOOTED,
		    "%s probably restarted: only the other end's link_downed rose, by %" PRId64,
		    silent, IBPM_MAX(link->drops, link->peer_drops));
}

static unsigned highest_bit(unsigned mask)
{
	return mask ? 31U - (unsigned)__builtin_clz(mask) : 0;
}

static void check_rate(struct search *search, struct ibpm_link_finding *link,
		       const struct ibpm_port *port, const struct ibpm_cable *planned)
{
	static const char by_ends[] = "both ends support", by_plan[] = "the baseline has";
	const struct ibpm_port *peer = ibpm_port_peer(search->fabric, port);
	unsigned widths = peer ? port->link.widths_supported & peer->link.widths_supported : 0;
	unsigned speed =
		highest_bit(peer ? port->link.speeds_supported & peer->link.speeds_supported : 0);
	unsigned width = highest_bit(
		port->link.width > SOCKET_LANES ? widths : widths & ((2U << SOCKET_LANES) - 1));

	link->expected_width = IBPM_MAX(width, planned ? planned->width : 0);
	link->expected_speed = IBPM_MAX(speed, planned ? planned->speed : 0);
	if (port->link.width && port->link.width < link->expected_width)
		add(search, *link, IBPM_LINK_NARROW, "runs at %ux; %s %ux", port->link.width,
		    link->expected_width == width ? by_ends : by_plan, link->expected_width);
	if (ibpm_speed_name(link->expected_speed) && port->link.speed &&
	    port->link.speed < link->expected_speed)
		add(search, *link, IBPM_LINK_SLOW, "runs at %s; %s %s",
		    ibpm_speed_name(port->link.speed),
		    link->expected_speed == speed ? by_ends : by_plan,
		    ibpm_speed_name(link->expected_speed));
}

static void check_port(struct search *search, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(search->fabric, index);
	const struct ibpm_cable *planned = search->planned[index];
	bool has_peer = port->peer != IBPM_NO_PORT;
	struct ibpm_link_finding link = { .drops = search->drops ? search->drops[index] : -1 };

	if (!ibpm_cable_at(search->fabric, index, &link.cable))
		return;
	link.peer_drops = search->drops && has_peer ? search->drops[port->peer] : -1;
	check_drops(search, &link, is_up(port));
	if (!is_up(port)) {
		/* With a baseline it is either missing, or was taken out on purpose. */
		if (!search->baseline)
			add(search, link, IBPM_LINK_DOWN, "no link");
		return;
	}
	if (port->link.state != IBPM_PORT_ACTIVE)
		add(search, link, IBPM_LINK_DOWN, "has a link, but is in state %s",
		    ibpm_port_state_name(port->link.state));
	if (search->baseline && !planned && !(has_peer && search->planned[port->peer]))
		add(search, link, IBPM_LINK_NEW, "not in the baseline");
	if (planned && !leads_to(port, planned->peer) && !leads_to(port, planned->end))
		planned = NULL;
	check_rate(search, &link, port, planned);
}

/* Notes that the baseline has this end, and gives it its present name. */
static const struct ibpm_port *match_end(struct search *search, const struct ibpm_cable *planned,
					 struct ibpm_end *end)
{
	uint32_t index = ibpm_snapshot_find(search->fabric, end->guid, end->port);

	if (index == IBPM_NO_PORT)
		return NULL;
	search->planned[index] = planned;
	end->name = ibpm_port_name(search->fabric, ibpm_snapshot_port(search->fabric, index));
	return ibpm_snapshot_port(search->fabric, index);
}

static void check_planned(struct search *search, const struct ibpm_cable *planned)
{
	const struct ibpm_snapshot *fabric = search->fabric;
	struct ibpm_link_finding link = { .cable = { planned->end, planned->peer, 0, 0 },
					  .expected_width = planned->width,
					  .expected_speed = planned->speed,
					  .drops = -1,
					  .peer_drops = -1 };
	const struct ibpm_port *port = match_end(search, planned, &link.cable.end);
	const struct ibpm_port *peer = match_end(search, planned, &link.cable.peer);
	const struct ibpm_port *moved = is_up(peer) ? peer : port, *now;

	if (leads_to(port, planned->peer))
		return;
	if (!is_up(moved)) {
		add(search, link, IBPM_LINK_MISSING, "in the baseline, but has no link");
		return;
	}
	now = ibpm_port_peer(fabric, moved);
	add(search, link, IBPM_LINK_MOVED, "%s port %u now leads to %s port %u",
	    ibpm_port_name(fabric, moved), moved->number,
	    now ? ibpm_port_name(fabric, now) : "an unknown node", moved->peer_number);
}

static int worst_first(const void *left, const void *right)
{
	const struct ibpm_link_finding *a = left, *b = right;
	struct ibpm_end one = a->cable.end, other = b->cable.end;
	int order = (int)a->problem - (int)b->problem;

	if (!order && one.guid != other.guid)
		order = strverscmp(one.name ? one.name : "", other.name ? other.name : "");
	if (!order)
		order = (one.guid > other.guid) - (one.guid < other.guid);
	return order ? order : (int)one.port - (int)other.port;
}

int ibpm_query_links(const struct ibpm_snapshot *fabric, const int64_t *drops,
		     const struct ibpm_baseline *baseline, struct ibpm_link_findings *findings,
		     struct ibpm_error *error)
{
	struct search search = {
		.fabric = fabric, .drops = drops, .baseline = baseline, .findings = findings
	};

	*findings = (struct ibpm_link_findings){ 0 };
	search.planned = calloc(fabric->port_count + 1, sizeof(const struct ibpm_cable *));
	if (!search.planned)
		return ibpm_fail(error, "out of memory");
	for (size_t i = 0; baseline && i < baseline->count; i++)
		check_planned(&search, &baseline->cables[i]);
	for (uint32_t i = 0; i < fabric->port_count; i++)
		check_port(&search, i);
	free(search.planned);
	if (search.failed) {
		free(findings->items);
		*findings = (struct ibpm_link_findings){ 0 };
		return ibpm_fail(error, "out of memory");
	}
	if (findings->count)
		qsort(findings->items, findings->count, sizeof(*findings->items), worst_first);
	return 0;
}
