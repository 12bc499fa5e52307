/* SPDX-License-Identifier: BSD-2-Clause */
/* Puts the commands of commands.c into words, for the events that say who did what. */
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/hosts.h"
#include "common/snapshot/selection.h"
#include "common/util/units.h"
#include "perfmgr/consumers/incidents/internal.h"

/* So that a long list leaves room for the duration and the note. */
#define MOST_LIST_BYTES 150
/* A command on more hosts than this leaves one event, which has no node. */
#define MOST_HOSTS 64

static void say_list(struct ibpm_event *event, int count, const char *const *words)
{
	size_t start = strlen(event->message);

	for (int i = 0; i < count; i++)
		ibpm_event_say(event, " %s", words[i]);
	if (strlen(event->message) <= start + MOST_LIST_BYTES)
		return;
	event->message[start + MOST_LIST_BYTES] = '\0';
	ibpm_event_say(event, "...");
}

struct subject {
	char host[IBPM_NAME_SIZE];
	const struct ibpm_port *first_port;
	bool is_one_port;
};

/* Returns how many hosts and switches have chosen ports, or 0 if there are too many. */
static size_t list_subjects(const struct ibpm_snapshot *snapshot, const bool *chosen,
			    struct subject subjects[MOST_HOSTS])
{
	size_t count = 0;

	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		struct subject new = { .first_port = ibpm_snapshot_port(snapshot, i),
				       .is_one_port = true };
		size_t at = 0;

		if (!chosen[i])
			continue;
		ibpm_host_of(ibpm_snapshot_node(snapshot, new.first_port->node), new.host);
		while (at < count && strcmp(subjects[at].host, new.host) != 0)
			at++;
		if (at == MOST_HOSTS)
			return 0;
		if (at == count)
			subjects[count++] = new;
		else
			subjects[at].is_one_port = false;
	}
	return count;
}

/* Each host gets the event as its own, so that a search for that host finds it. */
static void post_for_hosts(const struct tracker *tracker, const struct ibpm_event *event, int count,
			   const char *const *nodes)
{
	struct ibpm_error ignored;
	bool *chosen = ibpm_selection(tracker->snapshot, count, nodes, &ignored);
	struct subject subjects[MOST_HOSTS];
	size_t hosts = chosen ? list_subjects(tracker->snapshot, chosen, subjects) : 0;

	free(chosen);
	if (!hosts)
		tracker->services->post(tracker->services, event);
	for (size_t i = 0; i < hosts; i++) {
		const struct ibpm_port *port = subjects[i].first_port;
		struct ibpm_event own = *event;

		own.guid = port->guid;
		if (subjects[i].is_one_port) {
			own.port = port->number;
			own.peer_guid = port->peer_guid;
			own.peer_port = port->peer_number;
		}
		tracker->services->post(tracker->services, &own);
	}
}

/* The words are NOTE KIND ID... */
static void say_incidents(struct ibpm_event *event, const struct tracker *tracker, int count,
			  const char *const *words)
{
	if (*words[1]) {
		ibpm_event_say(event, " the incidents of the kind %s", words[1]);
		return;
	}
	ibpm_event_say(event, count > 3 ? " the incidents" : " incident");
	say_list(event, count - 2, words + 2);
	FOR_EACH_INCIDENT(incident, tracker) {
		if (count > 3 || ibpm_parse_count(words[2]) != (int64_t)incident->row.id)
			continue;
		ibpm_event_say(event, " (%s)", ibpm_incident_kind_name(incident->row.kind));
		event->guid = incident->row.guid;
		event->port = incident->row.port;
		event->peer_guid = incident->row.peer_guid;
		event->peer_port = incident->row.peer_port;
	}
}

void ibpm_announce_operator(const struct tracker *tracker, struct ibpm_operator who, int count,
			    const char *const *words)
{
	static const struct deed {
		const char *command, *did;
		int first_node, note; /* places among the words; 0 if it has none */
	} deeds[] = {
		{ "mute", "muted", 2, 0 },
		{ "unmute", "unmuted", 1, 0 },
		{ "ack", "acknowledged", 0, 1 },
		{ "unack", "took back the acknowledgement of", 0, 0 },
		{ "begin-maintenance", "planned maintenance of", 4, 3 },
		{ "end-maintenance", "ended the maintenance of", 1, 0 },
		{ "forget", "forgot", 1, 0 },
		{ "remember", "no longer forgets", 1, 0 },
	};
	const struct deed *deed = deeds;
	struct ibpm_event event;

	while (deed < deeds + IBPM_COUNT(deeds) && strcmp(deed->command, words[0]) != 0)
		deed++;
	if (deed == deeds + IBPM_COUNT(deeds))
		return;
	event = ibpm_operator_event(who);
	ibpm_event_say(&event, "%s", deed->did);
	if (deed->first_node)
		say_list(&event, count - deed->first_node, words + deed->first_node);
	else
		say_incidents(&event, tracker, count - 1, words + 1);
	if (strcmp(words[0], "mute") == 0)
		ibpm_event_say(&event, " for %s",
			       ibpm_format_duration(ibpm_parse_count(words[1]) * IBPM_SECOND).text);
	if (strcmp(words[0], "begin-maintenance") == 0)
		ibpm_event_say(&event, " for %s",
			       ibpm_format_duration(ibpm_parse_count(words[2]) -
						    ibpm_parse_count(words[1]))
				       .text);
	if (deed->note && *words[deed->note])
		ibpm_event_say(&event, ": %s", words[deed->note]);
	if (deed->first_node && count > deed->first_node)
		post_for_hosts(tracker, &event, count - deed->first_node, words + deed->first_node);
	else
		tracker->services->post(tracker->services, &event);
}
