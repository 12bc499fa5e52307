/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Decides each incident's state, and which of its changes anybody is told of.
 *
 *              nothing more for a while          ack, or maintenance
 *   settling ---------------------------> open <---------------------> acknowledged
 *       |                                   |    worse, unack, or its end     |
 *       | its symptoms go                   +-------------> closed <----------+
 *       v
 *   it never was
 *
 * Each arrow into open, acknowledged or closed is announced, and so is getting worse. But only the
 * end of a muted incident is, and nothing of one that has never been announced as open.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "perfmgr/consumers/incidents/internal.h"
#include "perfmgr/util/event.h"

/* Hosts and rails return some time after their switch or their first rail has. */
#define REMAINDER_SETTLES 5
/* The limit on events and log lines. The table has every change. */
#define BURST 200
#define PERIOD_NS IBPM_SECOND

struct cover {
	bool muted;
	const struct ibpm_maintenance_window *window;
};

static bool is_present(const struct tracker *tracker, struct ibpm_port_id id)
{
	const struct ibpm_known_port *port = ibpm_known_port_at(&tracker->inventory, id);

	return port && ibpm_node_of(&tracker->inventory, port)->present;
}

/* Work on a switch also explains all that is behind it, and work on a root all its victims. */
static bool must_be_covered(const struct tracker *tracker, const struct incident *incident,
			    const struct member *member)
{
	if (incident->row.kind == IBPM_INCIDENT_CONGESTION)
		return member->port.guid == incident->row.guid &&
		       member->port.number == incident->row.port;
	if (incident->row.kind != IBPM_INCIDENT_SWITCH_DOWN)
		return true;
	return is_present(tracker, member->port) != is_present(tracker, member->peer);
}

/* Whether all of the incident is muted, or in maintenance, by either end of each cable. */
static struct cover find_cover(const struct tracker *tracker, const struct incident *incident)
{
	const struct ibpm_maintenance *maintenance = &tracker->maintenance;
	const struct ibpm_mutes *mutes = &tracker->alerts.mutes;
	bool may_be_muted = mutes->count, may_be_planned = maintenance->count;
	struct cover cover = { 0 };

	FOR_EACH_MEMBER(member, incident) {
		if (!may_be_muted && !may_be_planned)
			break;
		if (!member->active || !must_be_covered(tracker, incident, member))
			continue;
		cover.muted = may_be_muted =
			may_be_muted &&
			(ibpm_mutes_until(mutes, member->port.guid, member->port.number) ||
			 ibpm_mutes_until(mutes, member->peer.guid, member->peer.number));
		if (!may_be_planned)
			continue;
		cover.window = ibpm_maintenance_at(maintenance, member->port, tracker->wall_ns);
		if (!cover.window)
			cover.window =
				ibpm_maintenance_at(maintenance, member->peer, tracker->wall_ns);
		may_be_planned = cover.window;
	}
	return cover;
}

static bool has_flap_alert(const struct tracker *tracker, struct ibpm_port_id port)
{
	const struct ibpm_watched *watched =
		ibpm_watch_find(&tracker->alerts.watch, port.guid, port.number, IBPM_LINK_DOWNED);

	return watched && watched->raised;
}

/* Whoever has heard that a link flaps need not hear of each drop. */
static bool is_one_more_flap(const struct tracker *tracker, const struct incident *incident)
{
	if (!ibpm_kind_is_down(incident->row.kind) ||
	    incident->row.kind == IBPM_INCIDENT_SWITCH_DOWN)
		return false;
	FOR_EACH_MEMBER(member, incident)
		if (!has_flap_alert(tracker, member->port) &&
		    !has_flap_alert(tracker, member->peer))
			return false;
	return true;
}

/* How long an incident must stay as it is before it is announced. */
static int64_t hold_ns(const struct tracker *tracker, const struct incident *incident)
{
	if (incident->row.kind == IBPM_INCIDENT_SWITCH_DOWN)
		return tracker->settle_ns / 3;
	return tracker->settle_ns * (incident->is_remainder ? REMAINDER_SETTLES : 1);
}

/* An incident that keeps growing is announced all the same. */
static bool has_settled(const struct tracker *tracker, const struct incident *incident)
{
	/* One missed sweep wakes nobody. */
	if (incident->row.kind == IBPM_INCIDENT_PORT_UNREAD &&
	    incident->first_sweep == tracker->snapshot->sweep)
		return false;
	return tracker->mono_ns - incident->grew_ns >= hold_ns(tracker, incident) ||
	       tracker->mono_ns - incident->first_grew_ns >=
		       IBPM_YOUNG_SETTLES * tracker->settle_ns;
}

/* A mute makes these a note in `ibpm health`, as it does the alerts that they come from. */
static bool comes_from_alerts(unsigned kind)
{
	return kind == IBPM_INCIDENT_LINK_FLAPPING || kind == IBPM_INCIDENT_LINK_ERRORS ||
	       kind == IBPM_INCIDENT_CONGESTION;
}

static void set_state(const struct tracker *tracker, struct incident *incident)
{
	struct ibpm_incident_row *row = &incident->row;
	struct cover cover = find_cover(tracker, incident);
	bool settling = ibpm_is_settling(incident) && !incident->acknowledged &&
			(!has_settled(tracker, incident) || is_one_more_flap(tracker, incident));

	row->state = incident->acknowledged || cover.window ? IBPM_INCIDENT_ACKNOWLEDGED
							    : IBPM_INCIDENT_OPEN;
	row->flags = (settling ? IBPM_INCIDENT_SETTLING : 0) |
		     (cover.muted ? IBPM_INCIDENT_MUTED : 0) |
		     (cover.window ? IBPM_INCIDENT_IN_MAINTENANCE : 0);
	if (row->state == IBPM_INCIDENT_OPEN && row->severity > IBPM_INFO &&
	    !(cover.muted && comes_from_alerts(row->kind)))
		row->flags |= IBPM_INCIDENT_IS_PROBLEM;
	snprintf(incident->maintenance_note, IBPM_NOTE_SIZE, "%s",
		 cover.window ? cover.window->note : "");
}

static bool is_due(const struct tracker *tracker, const struct incident *incident)
{
	unsigned state = incident->row.state;

	if (ibpm_is_settling(incident) ||
	    (!incident->announced_state && state != IBPM_INCIDENT_OPEN) ||
	    ((incident->row.flags & IBPM_INCIDENT_MUTED) && ibpm_is_open(incident)))
		return false;
	return state != incident->announced_state ||
	       (incident->has_news && state == IBPM_INCIDENT_OPEN &&
		has_settled(tracker, incident));
}

static const char *name_change(const struct incident *incident)
{
	if (!incident->announced_state)
		return "opened";
	if (incident->row.state != IBPM_INCIDENT_OPEN)
		return ibpm_incident_state_name(incident->row.state);
	return incident->announced_state == IBPM_INCIDENT_OPEN ? "changed" : "reopened";
}

static void mark_announced(struct tracker *tracker, struct incident *incident)
{
	incident->change = name_change(incident);
	incident->announced_state = incident->row.state;
	incident->has_news = false;
	tracker->announced_ns = IBPM_MAX(tracker->wall_ns, tracker->announced_ns + 1);
	incident->row.announced_ns = tracker->announced_ns;
	tracker->unsaved = true;
}

bool ibpm_review_incidents(struct tracker *tracker)
{
	size_t count = tracker->count;
	bool changed = false;

	FOR_EACH_INCIDENT(incident, tracker) {
		const struct ibpm_incident_row before = incident->row;

		if (incident->row.kind == IBPM_INCIDENT_SM_CHANGED && ibpm_is_open(incident) &&
		    !ibpm_is_settling(incident) &&
		    llabs(tracker->wall_ns - before.opened_ns) >= tracker->alerts.watch.quiet_ns)
			ibpm_incident_close(tracker, incident);
		if (ibpm_is_open(incident))
			set_state(tracker, incident);
		if (is_due(tracker, incident))
			mark_announced(tracker, incident);
		changed |= memcmp(&before, &incident->row, sizeof(before)) != 0;
	}
	tracker->unsaved |= changed;
	ibpm_incidents_prune(tracker);
	return changed || tracker->count != count;
}

static void announce(const struct tracker *tracker, const struct incident *incident)
{
	const struct ibpm_incident_row *row = &incident->row;
	struct ibpm_event event = ibpm_event_make(
		IBPM_EVENT_INCIDENT, row->state == IBPM_INCIDENT_OPEN ? row->severity : IBPM_INFO);

	event.guid = row->guid;
	event.port = row->port;
	event.peer_guid = row->peer_guid;
	event.peer_port = row->peer_port;
	event.value = row->id;
	ibpm_event_say(&event, "incident %" PRIu64 " %s: %s: %s", row->id, incident->change,
		       ibpm_incident_kind_name(row->kind), incident->message);
	ibpm_alerts_announce(&tracker->alerts, &event);
}

void ibpm_announce_incidents(struct tracker *tracker)
{
	struct ibpm_event summary = ibpm_event_make(IBPM_EVENT_INCIDENT, IBPM_WARNING);

	FOR_EACH_INCIDENT(incident, tracker) {
		if (incident->change &&
		    (incident->row.severity == IBPM_ERROR ||
		     ibpm_throttle_allows(&tracker->events, tracker->mono_ns, PERIOD_NS, BURST)))
			announce(tracker, incident);
		incident->change = NULL;
	}
	if (!tracker->events.held_back)
		return;
	ibpm_event_say(&summary, "%u more incidents have changed; `ibpm incidents` lists all",
		       tracker->events.held_back);
	tracker->events.held_back = 0;
	ibpm_alerts_announce(&tracker->alerts, &summary);
}
