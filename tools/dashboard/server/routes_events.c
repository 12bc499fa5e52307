/* SPDX-License-Identifier: BSD-2-Clause */
/* Events, and their filters. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/snapshot/selection.h"
#include "common/util/text.h"
#include "common/util/units.h"
#include "tools/dashboard/server/api.h"
#include "tools/output/messages.h"
#include "tools/output/rows.h"

#define GUID_IN_MESSAGE "\" (0x0123456789abcdef)"

struct filter {
	struct ibpm_api_call *call;
	int min_severity;
	int64_t incident;	 /* its own events count too, wherever they are; or -1 */
	struct ibpm_scope named; /* the ports that the text names, if it does */
	int64_t *incidents;	 /* the ids of those that touch these ports */
	size_t incident_count;
	char text[IBPM_MESSAGE_SIZE];
};

static const char *const severities[] = { "info", "warning", "error", NULL };

static bool is_in(const struct ibpm_scope *scope, const struct ibpm_stored_event *event)
{
	return ibpm_scope_has(scope, event->end) || ibpm_scope_has(scope, event->peer);
}

/* A name counts only as a whole, so that n11 does not find n110. */
static bool contains(const struct filter *filter, const char *message)
{
	size_t length = strlen(filter->text);

	for (const char *at = message; (at = strcasestr(at, filter->text)); at++)
		if (!filter->named.chosen || ((at == message || !isalnum((unsigned char)at[-1])) &&
					      !isalnum((unsigned char)at[length])))
			return true;
	return false;
}

/* The pages leave out the GUIDs after names, so text that is copied from them has none. */
static bool has_text(const struct filter *filter, const char *message)
{
	const size_t length = strlen(GUID_IN_MESSAGE);
	char words[IBPM_MESSAGE_SIZE];

	ibpm_text_squeeze(words, sizeof(words), message);
	if (contains(filter, words))
		return true;
	for (char *at = words; (at = strstr(at, "\" (0x")); at++)
		if (strnlen(at, length) == length && at[length - 1] == ')')
			memmove(at + 1, at + length, strlen(at + length) + 1);
	return contains(filter, words);
}

static bool is_of_incident(const struct ibpm_stored_event *event)
{
	return event->type && strcmp(event->type, ibpm_event_type_name(IBPM_EVENT_INCIDENT)) == 0;
}

/* An incident's event has only one of its ports, and names the hosts as a list. */
static bool is_named(const struct filter *filter, const struct ibpm_stored_event *event)
{
	for (size_t i = 0; i < filter->incident_count && is_of_incident(event); i++)
		if (filter->incidents[i] == event->value)
			return true;
	return filter->named.chosen && is_in(&filter->named, event);
}

static bool accepts(void *context, const struct ibpm_stored_event *event)
{
	const struct filter *filter = context;

	for (int i = 0; i < filter->min_severity && severities[i]; i++)
		if (!event->severity || strcmp(event->severity, severities[i]) == 0)
			return false;
	if (filter->incident > 0 && !(is_of_incident(event) ? event->value == filter->incident
							    : is_in(&filter->call->scope, event)))
		return false;
	return !*filter->text || is_named(filter, event) ||
	       (event->type && strcmp(event->type, filter->text) == 0) ||
	       (event->message && has_text(filter, event->message));
}

static void note_incident(void *context, const struct ibpm_incident *incident)
{
	struct filter *filter = context;

	if (!ibpm_grow(&filter->incidents, filter->incident_count, sizeof(*filter->incidents)))
		ibpm_need(NULL);
	filter->incidents[filter->incident_count++] = (int64_t)incident->row.id;
}

static int read_text(struct filter *filter, const char *typed)
{
	const char *text = filter->text;
	struct ibpm_error no_match;

	ibpm_text_squeeze(filter->text, sizeof(filter->text), typed);
	/* A bare number is more likely part of a message than a LID. */
	if (!*text || ibpm_parse_count(text) >= 0)
		return 0;
	if (ibpm_api_load_view(filter->call) < 0)
		return -1;
	filter->named.fabric = filter->call->api->view.fabric;
	filter->named.chosen = ibpm_selection(filter->named.fabric, 1, &text, &no_match);
	if (!filter->named.chosen)
		return 0;
	return ibpm_query_incidents(filter->call->api->db, filter->call->span, &filter->named,
				    note_incident, filter, &filter->call->error);
}

static void put_event(void *context, const struct ibpm_stored_event *event)
{
	ibpm_put_event(((const struct filter *)context)->call->table, event);
}

int ibpm_route_events(struct ibpm_api_call *call)
{
	const char *types = ibpm_api_text(call, "type"), *text = ibpm_api_text(call, "text");
	const char *incident = ibpm_api_text(call, "incident");
	struct filter filter = { .call = call,
				 .min_severity = ibpm_api_choice(call, "severity", severities),
				 .incident = incident ? ibpm_parse_count(incident) : -1 };
	struct ibpm_event_query query = { .span = call->span,
					  .types = types ? 0 : IBPM_ALL_EVENTS,
					  .accepts = accepts };
	int result;

	if (filter.min_severity < 0 ||
	    (types && ibpm_parse_event_types(types, &query.types, &call->error) < 0)) {
		call->status = 400;
		return -1;
	}
	if (ibpm_api_scope(call) < 0)
		return -1;
	if (filter.incident <= 0)
		query.scope = call->scope;
	ibpm_add_event_columns(call->table);
	result = text ? read_text(&filter, text) : 0;
	if (result == 0)
		result = ibpm_query_newest_events(call->api->db, &query, (size_t)call->rows_left,
						  put_event, &filter, &call->error);
	call->truncated = result > 0;
	free((void *)filter.named.chosen);
	free(filter.incidents);
	return result < 0 ? -1 : 0;
}
