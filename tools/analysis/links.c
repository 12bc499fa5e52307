/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/cable.h>

#include "common/analysis/degraded.h"
#include "tools/analysis/links.h"

/* A finding, in the list of the port whose check made it. */
struct entry {
	struct ibpm_link_finding finding;
	size_t before; /* that port's entry before this one, counted from 1 */
	bool holds;    /* at the port's latest check */
};

struct ibpm_link_search {
	const struct ibpm_snapshot *fabric;
	const struct ibpm_baseline *baseline;
	const int64_t *changed_ns;
	const struct ibpm_cable **planned; /* for each port, its cable in the baseline */
	size_t *newest;			   /* for each port, its last entry, counted from 1 */
	uint32_t index;			   /* of the port that is being checked */
	int64_t time_ns;		   /* when what is found there began */
	struct entry *entries;
	size_t count;
	bool failed;
};

const char *ibpm_link_problem_name(enum ibpm_link_problem problem)
{
	static const char *const names[] = { "flapping", "down",     "missing", "moved", "narrow",
					     "slow",	 "rebooted", "dropped", "new" };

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
		ibpm_end_at(fabric, index),
		{ port->peer_guid, port->peer_number, peer ? ibpm_port_name(fabric, peer) : NULL },
		port->link.width,
		port->link.speed,
	};
	/* An empty socket remembers its last peer, which may have been cabled elsewhere since. */
	if (peer && !ibpm_cable_has_both_ends(fabric, index))
		return is_up(port);
	return ibpm_port_stands_for_cable(fabric, index);
}

static bool is_same(const struct ibpm_link_finding *a, const struct ibpm_link_finding *b)
{
	return a->problem == b->problem && a->cable.peer.guid == b->cable.peer.guid &&
	       a->cable.peer.port == b->cable.peer.port &&
	       (a->problem != IBPM_LINK_NARROW || a->cable.width == b->cable.width) &&
	       (a->problem != IBPM_LINK_SLOW || a->cable.speed == b->cable.speed);
}

/* True if the port has had this problem before, which then goes on or begins again. */
static bool renew(const struct ibpm_link_search *search, const struct ibpm_link_finding *finding)
{
	struct entry *entry;

	for (size_t at = search->index == IBPM_NO_PORT ? 0 : search->newest[search->index]; at;
	     at = entry->before) {
		entry = &search->entries[at - 1];
		if (!is_same(&entry->finding, finding))
			continue;
		entry->finding.times += entry->finding.until_ns != 0;
		entry->finding.until_ns = 0;
		entry->holds = true;
		return true;
	}
	return false;
}

IBPM_PRINTF(4)
static void add(struct ibpm_link_search *search, struct ibpm_link_finding finding,
		enum ibpm_link_problem problem, const char *format, ...)
{
	struct entry *entry;
	va_list arguments;

	finding.problem = problem;
	if (renew(search, &finding))
		return;
	if (!ibpm_grow(&search->entries, search->count, sizeof(*entry))) {
		search->failed = true;
		return;
	}
	finding.since_ns = search->time_ns;
	finding.times = search->time_ns != 0;
	va_start(arguments, format);
	vsnprintf(finding.detail, sizeof(finding.detail), format, arguments);
	va_end(arguments);
	entry = &search->entries[search->count++];
	*entry = (struct entry){ finding, 0, true };
	if (search->index != IBPM_NO_PORT) {
		entry->before = search->newest[search->index];
		search->newest[search->index] = search->count;
	}
}

static void set_drops(struct ibpm_link_finding *link, const struct ibpm_snapshot *fabric,
		      const int64_t *drops)
{
	uint32_t index = ibpm_snapshot_find(fabric, link->cable.end.guid, link->cable.end.port);
	uint32_t peer = ibpm_snapshot_find(fabric, link->cable.peer.guid, link->cable.peer.port);

	link->drops = drops && index != IBPM_NO_PORT ? drops[index] : -1;
	link->peer_drops = drops && peer != IBPM_NO_PORT ? drops[peer] : -1;
}

/* A node that restarts forgets its counters, so only the end that stayed up has counted. */
static void check_drops(struct ibpm_link_search *search, const int64_t *drops, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(search->fabric, index);
	struct ibpm_link_finding link = { 0 };
	enum ibpm_link_problem problem;
	const char *silent;
	int64_t most;

	if ((drops[index] <= 0 && (port->peer == IBPM_NO_PORT || drops[port->peer] <= 0)) ||
	    !ibpm_cable_at(search->fabric, index, &link.cable))
		return;
	set_drops(&link, search->fabric, drops);
	silent = link.drops > 0 ? link.cable.peer.name : link.cable.end.name;
	most = IBPM_MAX(link.drops, link.peer_drops);
	problem = ibpm_count_flaps(link.drops, link.peer_drops) > IBPM_BEARABLE_FLAPS
			  ? IBPM_LINK_FLAPPING
			  : IBPM_LINK_DROPPED;
	if (link.drops > 0 && link.peer_drops > 0)
		add(search, link, problem,
		    "link_downed rose at both ends, by %" PRId64 " and %" PRId64, link.drops,
		    link.peer_drops);
	else if (is_up(port) && (link.drops < 0 || link.peer_drops < 0))
		add(search, link, problem,
		    "link_downed rose by %" PRId64 "; whether it did at %s too is not known", most,
		    silent ? silent : "the other end");
	else if (is_up(port) && silent)
		add(search, link, IBPM_LINK_REBOOTED,
		    "%s probably restarted: only the other end's link_downed rose, by %" PRId64,
		    silent, most);
}

static void check_rate(struct ibpm_link_search *search, struct ibpm_link_finding *link,
		       const struct ibpm_port *port, const struct ibpm_cable *planned)
{
	struct ibpm_rate_check check = ibpm_check_rate(search->fabric, port, planned);

	link->expected_width = check.expected.width;
	link->expected_speed = check.expected.speed;
	if (*check.narrow)
		add(search, *link, IBPM_LINK_NARROW, "%s", check.narrow);
	if (*check.slow)
		add(search, *link, IBPM_LINK_SLOW, "%s", check.slow);
}

static void check_port(struct ibpm_link_search *search, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(search->fabric, index);
	const struct ibpm_cable *planned = search->planned[index];
	bool has_peer = port->peer != IBPM_NO_PORT;
	struct ibpm_link_finding link = { 0 };

	if (!port->link.state || !ibpm_cable_at(search->fabric, index, &link.cable))
		return;
	if (!is_up(port)) {
		/* With a baseline it is either missing, or was taken out on purpose. */
		if (!search->baseline || (search->baseline->is_partial && !planned &&
					  !(has_peer && search->planned[port->peer])))
			add(search, link, IBPM_LINK_DOWN, "no link");
		return;
	}
	if (ibpm_cable_state(search->fabric, port) != IBPM_PORT_ACTIVE)
		add(search, link, IBPM_LINK_DOWN, "has a link, but is in state %s",
		    ibpm_port_state_name(ibpm_cable_state(search->fabric, port)));
	if (search->baseline && !planned && !(has_peer && search->planned[port->peer]))
		add(search, link, IBPM_LINK_NEW, "not in the baseline");
	check_rate(search, &link, port, ibpm_plan_if_kept(planned, port));
}

/* Notes that the baseline has this end, and gives it its present name. */
static const struct ibpm_port *match_end(struct ibpm_link_search *search,
					 const struct ibpm_cable *planned, struct ibpm_end *end)
{
	uint32_t index = ibpm_snapshot_find(search->fabric, end->guid, end->port);

	if (index == IBPM_NO_PORT)
		return NULL;
	search->planned[index] = planned;
	end->name = ibpm_port_name(search->fabric, ibpm_snapshot_port(search->fabric, index));
	return ibpm_snapshot_port(search->fabric, index);
}

/* The port whose check includes that of a cable in the baseline. */
static uint32_t owner_of(const struct ibpm_link_search *search, const struct ibpm_cable *planned)
{
	uint32_t index = ibpm_snapshot_find(search->fabric, planned->end.guid, planned->end.port);

	return index != IBPM_NO_PORT
		       ? index
		       : ibpm_snapshot_find(search->fabric, planned->peer.guid, planned->peer.port);
}

static void check_planned(struct ibpm_link_search *search, const struct ibpm_cable *planned)
{
	const struct ibpm_snapshot *fabric = search->fabric;
	struct ibpm_link_finding link = { .cable = { planned->end, planned->peer, 0, 0 },
					  .expected_width = planned->width,
					  .expected_speed = planned->speed };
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
	add(search, link, IBPM_LINK_MOVED, "%s port %s now leads to %s%s%s",
	    ibpm_port_name(fabric, moved), ibpm_title_in(fabric, moved).text,
	    now ? ibpm_port_name(fabric, now) : "an unknown node", now ? " port " : "",
	    now ? ibpm_title_in(fabric, now).text : "");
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

static void look_at(struct ibpm_link_search *search, uint32_t index)
{
	search->index = index;
	search->time_ns =
		search->changed_ns && index != IBPM_NO_PORT ? search->changed_ns[index] : 0;
}

static void destroy(struct ibpm_link_search *search)
{
	free(search->planned);
	free(search->newest);
	free(search->entries);
	free(search);
}

struct ibpm_link_search *ibpm_link_search_begin(const struct ibpm_snapshot *fabric,
						const struct ibpm_baseline *baseline,
						const int64_t *changed_ns)
{
	struct ibpm_link_search *search = malloc(sizeof(*search));

	if (!search)
		return NULL;
	*search = (struct ibpm_link_search){
		.fabric = fabric,
		.baseline = baseline,
		.changed_ns = changed_ns,
		.planned = calloc(fabric->port_count + 1, sizeof(const struct ibpm_cable *)),
		.newest = calloc(fabric->port_count + 1, sizeof(size_t)),
	};
	if (!search->planned || !search->newest) {
		destroy(search);
		return NULL;
	}
	for (size_t i = 0; baseline && i < baseline->count; i++) {
		look_at(search, owner_of(search, &baseline->cables[i]));
		check_planned(search, &baseline->cables[i]);
	}
	for (uint32_t i = 0; i < fabric->port_count; i++) {
		look_at(search, i);
		check_port(search, i);
	}
	return search;
}

static void check_again(struct ibpm_link_search *search, uint32_t index, int64_t time_ns)
{
	const struct ibpm_cable *planned = search->planned[index];

	search->index = index;
	search->time_ns = time_ns;
	for (size_t at = search->newest[index]; at; at = search->entries[at - 1].before)
		search->entries[at - 1].holds = false;
	if (planned && owner_of(search, planned) == index)
		check_planned(search, planned);
	check_port(search, index);
	for (size_t at = search->newest[index]; at; at = search->entries[at - 1].before)
		if (!search->entries[at - 1].holds && !search->entries[at - 1].finding.until_ns)
			search->entries[at - 1].finding.until_ns = time_ns;
}

void ibpm_link_search_again(struct ibpm_link_search *search, uint32_t index, int64_t time_ns)
{
	if (!search || index == IBPM_NO_PORT)
		return;
	check_again(search, index, time_ns);
	if (search->planned[index])
		check_again(search, owner_of(search, search->planned[index]), time_ns);
}

void ibpm_link_search_drops(struct ibpm_link_search *search, uint32_t index, const int64_t *drops)
{
	if (!search)
		return;
	look_at(search, IBPM_NO_PORT);
	check_drops(search, drops, index);
}

int ibpm_link_search_end(struct ibpm_link_search *search, const int64_t *drops,
			 struct ibpm_link_findings *findings, struct ibpm_error *error)
{
	*findings = (struct ibpm_link_findings){ 0 };
	if (!search)
		return ibpm_fail(error, "out of memory");
	for (size_t i = 0; i < search->count; i++) {
		struct ibpm_link_finding *link = &search->entries[i].finding;
		bool planned =
			link->problem == IBPM_LINK_MISSING || link->problem == IBPM_LINK_MOVED;

		if (link->drops <= 0 && link->peer_drops <= 0)
			set_drops(link, search->fabric, planned ? NULL : drops);
	}
	for (uint32_t i = 0; drops && i < search->fabric->port_count; i++)
		ibpm_link_search_drops(search, i, drops);
	if (!search->failed)
		findings->items = calloc(search->count + 1, sizeof(*findings->items));
	for (; findings->items && findings->count < search->count; findings->count++)
		findings->items[findings->count] = search->entries[findings->count].finding;
	destroy(search);
	if (!findings->items)
		return ibpm_fail(error, "out of memory");
	qsort(findings->items, findings->count, sizeof(*findings->items), worst_first);
	return 0;
}

int ibpm_check_links(const struct ibpm_snapshot *fabric, const int64_t *drops,
		     const struct ibpm_baseline *baseline, struct ibpm_link_findings *findings,
		     struct ibpm_error *error)
{
	return ibpm_link_search_end(ibpm_link_search_begin(fabric, baseline, NULL), drops, findings,
				    error);
}
