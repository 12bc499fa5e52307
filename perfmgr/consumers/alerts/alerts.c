/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/snapshot/selection.h"
#include "common/util/files.h"
#include "common/util/units.h"
#include "perfmgr/consumers/alerts/alerts.h"
#include "perfmgr/util/event.h"

/* Announcements are rate-limited, because a failing switch raises alerts on all its neighbours. */
#define BURST 50
#define PERIOD_NS (10 * IBPM_SECOND)
#define MAX_MUTE_SECONDS (366 * 86400)

static int64_t number(const struct ibpm_alerts *alerts, const char *key)
{
	return ibpm_parse_count(alerts->services->option(alerts->services, key));
}

/* Call this only for a raised alert, whose port is sure to be in the snapshot. */
static const struct ibpm_port *port_of(const struct ibpm_snapshot *snapshot,
				       const struct ibpm_watched *watched)
{
	return ibpm_snapshot_port(snapshot,
				  ibpm_snapshot_find(snapshot, watched->guid, watched->number));
}

static bool is_flap(const struct ibpm_alerts *alerts, const struct ibpm_watched *watched)
{
	return alerts->watch.rules.by_counter[watched->counter].kind == IBPM_RULE_FLAPS;
}

/* What is wrong with a host's cable often shows only at the switch. */
static bool leads_to_host(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	return peer && ibpm_snapshot_node(snapshot, peer->node)->type == IBPM_NODE_HCA;
}

static bool is_muted(const struct ibpm_alerts *alerts, const struct ibpm_watched *watched,
		     const struct ibpm_port *port)
{
	return ibpm_mutes_until(&alerts->mutes, port->guid, port->number) ||
	       ((is_flap(alerts, watched) || leads_to_host(alerts->snapshot, port)) &&
		ibpm_mutes_until(&alerts->mutes, port->peer_guid, port->peer_number));
}

void ibpm_alerts_say(struct ibpm_event *event, const struct ibpm_alerts *alerts,
		     const struct ibpm_watched *watched)
{
	const struct ibpm_rule *rule = &alerts->watch.rules.by_counter[watched->counter];
	struct ibpm_short_text window = ibpm_format_duration((int64_t)(watched->seconds * 1e9));

	if (rule->kind == IBPM_RULE_WAIT)
		ibpm_event_say(
			event, "xmit_wait took about %.0f %% of the link's time in %s",
			IBPM_MIN((double)watched->count / watched->limit * rule->limit * 100, 100),
			window.text);
	else if (rule->kind == IBPM_RULE_FLAPS)
		ibpm_event_say(event, "flapping: link_downed +%" PRIu64 " in %s", watched->count,
			       window.text);
	else
		ibpm_event_say(event, "%s +%" PRIu64 " in %s, over the limit of %" PRIu64,
			       ibpm_counter(watched->counter)->name, watched->count, window.text,
			       (uint64_t)watched->limit);
}

void ibpm_alerts_announce(const struct ibpm_alerts *alerts, const struct ibpm_event *event)
{
	alerts->services->log(alerts->services, event->severity, event->message);
	alerts->services->post(alerts->services, event);
}

/*
 * Announces that an alert was raised or cleared. A muted or rate-limited alert is tried again at
 * its next rise. Its clearing is announced only if its raising was.
 */
static void report(void *context, struct ibpm_watched *watched, const struct ibpm_port *port)
{
	struct ibpm_alerts *alerts = context;
	struct ibpm_event event;

	if (watched->raised == watched->announced ||
	    (watched->raised &&
	     (is_muted(alerts, watched, port) ||
	      !ibpm_throttle_allows(&alerts->announcements, alerts->snapshot->mono_ns, PERIOD_NS,
				    BURST))))
		return;
	watched->announced = watched->raised;
	event = ibpm_event_make(IBPM_EVENT_ALERT, watched->raised ? IBPM_WARNING : IBPM_INFO);
	event.value = watched->raised;
	event.counters = IBPM_BIT(watched->counter);
	ibpm_event_say(&event, watched->raised ? "raised: " : "cleared: ");
	if (watched->raised)
		ibpm_alerts_say(&event, alerts, watched);
	else
		ibpm_event_say(&event, "%s has been quiet for %s",
			       ibpm_counter(watched->counter)->name,
			       ibpm_format_duration(alerts->watch.quiet_ns).text);
	ibpm_event_say(&event, ": ");
	ibpm_event_set_link(&event, alerts->snapshot, port);
	ibpm_alerts_announce(alerts, &event);
}

static uint64_t count_unannounced(const struct ibpm_alerts *alerts)
{
	const struct ibpm_snapshot *snapshot = alerts->snapshot;
	uint64_t count = 0;

	for (size_t i = 0; i < alerts->watch.count; i++) {
		const struct ibpm_watched *watched = &alerts->watch.entries[i];

		if (watched->raised && !watched->announced)
			count += !is_muted(alerts, watched, port_of(snapshot, watched));
	}
	return count;
}

static void summarise(struct ibpm_alerts *alerts)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_ALERT, IBPM_WARNING);

	if (!alerts->announcements.held_back ||
	    !ibpm_throttle_allows(&alerts->summaries, alerts->snapshot->mono_ns, IBPM_MINUTE, 1))
		return;
	alerts->announcements.held_back = 0;
	event.value = count_unannounced(alerts);
	if (!event.value)
		return;
	ibpm_event_say(&event,
		       "%" PRIu64
		       " more alerts are raised and not announced; `ibpm alerts` lists all",
		       event.value);
	ibpm_alerts_announce(alerts, &event);
}

static void follow_thresholds(struct ibpm_alerts *alerts, bool first)
{
	const char *path = alerts->services->option(alerts->services, "alerts.thresholds");

	if (!ibpm_file_edited(path, &alerts->thresholds_file) && !first)
		return;
	alerts->rules_fault.text[0] = '\0';
	ibpm_rules_default(&alerts->watch.rules, (unsigned)number(alerts, "alerts.wait_percent"));
	if (path)
		ibpm_rules_read(&alerts->watch.rules, path, number(alerts, "alerts.window"),
				&alerts->rules_fault);
}

const char *ibpm_alerts_fault(const struct ibpm_alerts *alerts)
{
	if (alerts->rules_fault.text[0])
		return alerts->rules_fault.text;
	if (alerts->mutes_fault.text[0])
		return alerts->mutes_fault.text;
	return alerts->watch.overflowed ? "over 65,536 counters are rising, and some raise no alert"
					: NULL;
}

void ibpm_alerts_update(struct ibpm_alerts *alerts, const struct ibpm_snapshot *before,
			const struct ibpm_snapshot *snapshot)
{
	alerts->snapshot = snapshot;
	ibpm_mutes_follow_clock(&alerts->mutes);
	follow_thresholds(alerts, false);
	ibpm_watch_update(&alerts->watch, before, snapshot);
	summarise(alerts);
}

static void list_alerts(const struct ibpm_alerts *alerts)
{
	ibpm_answer(
		alerts->services,
		"[alerts]\nguid\t#port\tnode_name\tpeer_name\t#peer_port\tcounter\t@since\t?muted\tmessage\tpeer_guid\n");
	for (size_t i = 0; i < alerts->watch.count; i++) {
		const struct ibpm_watched *watched = &alerts->watch.entries[i];
		const struct ibpm_snapshot *snapshot = alerts->snapshot;
		const struct ibpm_port *port, *peer;
		struct ibpm_event finding = { 0 };

		if (!watched->raised)
			continue;
		port = port_of(snapshot, watched);
		peer = ibpm_port_peer(snapshot, port);
		ibpm_alerts_say(&finding, alerts, watched);
		ibpm_answer(alerts->services,
			    IBPM_GUID "\t%u\t%s\t%s\t%u\t%s\t%" PRId64 "\t%d\t%s\t", port->guid,
			    port->number, ibpm_port_name(snapshot, port),
			    peer ? ibpm_port_name(snapshot, peer) : "", port->peer_number,
			    ibpm_counter(watched->counter)->name, watched->raised_time_ns,
			    is_muted(alerts, watched, port), finding.message);
		if (peer)
			ibpm_answer(alerts->services, IBPM_GUID, peer->guid);
		ibpm_answer(alerts->services, "\n");
	}
}

static void list_mutes(const struct ibpm_alerts *alerts)
{
	const struct ibpm_snapshot *snapshot = alerts->snapshot;

	ibpm_answer(alerts->services, "[mutes]\nguid\t#port\tnode_name\t@until\n");
	for (size_t i = 0; i < alerts->mutes.count; i++) {
		const struct ibpm_mute *mute = &alerts->mutes.entries[i];
		uint32_t index = snapshot ? ibpm_snapshot_find(snapshot, mute->guid, mute->number)
					  : IBPM_NO_PORT;

		if (ibpm_mutes_until(&alerts->mutes, mute->guid, mute->number))
			ibpm_answer(alerts->services, IBPM_GUID "\t%u\t%s\t%" PRId64 "\n",
				    mute->guid, mute->number,
				    index == IBPM_NO_PORT
					    ? ""
					    : ibpm_port_name(snapshot,
							     ibpm_snapshot_port(snapshot, index)),
				    mute->until * IBPM_SECOND);
	}
}

static int set_mutes(struct ibpm_alerts *alerts, int64_t seconds, int count,
		     const char *const *nodes, struct ibpm_error *error)
{
	bool *chosen;
	int result;

	if (seconds < 0 || seconds > MAX_MUTE_SECONDS)
		return ibpm_fail(error, "a mute may last up to a year");
	if (!alerts->snapshot)
		return ibpm_fail(error, IBPM_NOT_SWEPT);
	chosen = ibpm_selection(alerts->snapshot, count, nodes, error);
	if (!chosen)
		return -1;
	result = ibpm_mutes_set(&alerts->mutes, alerts->snapshot, chosen,
				seconds ? ibpm_wall_ns() / IBPM_SECOND + 1 + seconds : 0, error);
	if (result == 0)
		alerts->mutes_fault.text[0] = '\0';
	free(chosen);
	return result;
}

int ibpm_alerts_command(struct ibpm_alerts *alerts, int count, const char *const *words,
			struct ibpm_error *error)
{
	ibpm_mutes_follow_clock(&alerts->mutes);
	if (strcmp(words[0], "mute") == 0)
		return set_mutes(alerts, ibpm_parse_count(words[1]), count - 2, words + 2, error);
	if (strcmp(words[0], "unmute") == 0)
		return set_mutes(alerts, 0, count - 1, words + 1, error);
	(strcmp(words[0], "alerts") == 0 ? list_alerts : list_mutes)(alerts);
	return 0;
}

void ibpm_alerts_load_mutes(struct ibpm_alerts *alerts, const char *folder, bool is_master)
{
	const char *own = alerts->services->option(alerts->services, "state_dir");
	struct ibpm_mutes *mutes = &alerts->mutes;
	int result = ibpm_mutes_load(mutes, folder, &alerts->mutes_fault);
	bool is_own = strcmp(folder, own) == 0;

	if (!is_own && access(mutes->path, F_OK) < 0)
		result = ibpm_mutes_load(mutes, own, &alerts->mutes_fault);
	else if (!is_own && is_master)
		result |= ibpm_mutes_move(mutes, own, &alerts->mutes_fault);
	if (result == 0)
		alerts->mutes_fault.text[0] = '\0';
}

void ibpm_alerts_init(struct ibpm_alerts *alerts, const struct ibpm_host *services)
{
	*alerts = (struct ibpm_alerts){ .services = services };
	alerts->watch = (struct ibpm_watch){ .quiet_ns = number(alerts, "alerts.quiet"),
					     .report = report,
					     .context = alerts };
	follow_thresholds(alerts, true);
}

void ibpm_alerts_reset(struct ibpm_alerts *alerts)
{
	free(alerts->watch.entries);
	free(alerts->mutes.entries);
	alerts->watch.entries = NULL;
	alerts->mutes.entries = NULL;
	alerts->watch.count = alerts->mutes.count = 0;
	alerts->snapshot = NULL;
}
