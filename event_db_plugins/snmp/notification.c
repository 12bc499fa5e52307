/* SPDX-License-Identifier: BSD-2-Clause */
#include "notification.h"

/* These numbers are published: never change or reuse one. */
enum notification {
	ALERT_RAISED = 1,
	ALERT_CLEARED,
	ALERTS_WITHHELD,
	LINK_DOWN,
	LINK_UP,
	LINK_CHANGED,
	SM_STATE_CHANGED,
	EVENTS_DROPPED,
	INCIDENT_CHANGED,
};

enum field {
	FIELD_FABRIC = 1,
	FIELD_TIME,
	FIELD_SEVERITY,
	FIELD_MESSAGE,
	FIELD_GUID,
	FIELD_PORT,
	FIELD_NAME,
	FIELD_PEER_GUID,
	FIELD_PEER_PORT,
	FIELD_PEER_NAME,
	FIELD_COUNTER,
	FIELD_SM_STATE,
	FIELD_COUNT,
	FIELD_INCIDENT,
	FIELD_INCIDENT_KIND,
	FIELD_INCIDENT_STATE,
};

static enum notification notification_of(const struct ibpm_event *event)
{
	switch (event->type) {
	case IBPM_EVENT_ALERT:
		if (!event->guid)
			return ALERTS_WITHHELD;
		return event->value ? ALERT_RAISED : ALERT_CLEARED;
	case IBPM_EVENT_LINK_DOWN:
		return LINK_DOWN;
	case IBPM_EVENT_LINK_UP:
		return LINK_UP;
	case IBPM_EVENT_LINK_CHANGED:
		return LINK_CHANGED;
	case IBPM_EVENT_SM_STATE:
		return SM_STATE_CHANGED;
	case IBPM_EVENT_INCIDENT:
		return INCIDENT_CHANGED;
	default:
		return EVENTS_DROPPED;
	}
}

static bool has_field(enum notification notification, enum field field)
{
	if (field <= FIELD_MESSAGE)
		return true;
	switch (notification) {
	case ALERT_RAISED:
	case ALERT_CLEARED:
		return field <= FIELD_COUNTER;
	case LINK_DOWN:
	case LINK_UP:
	case LINK_CHANGED:
		return field <= FIELD_PEER_NAME;
	case INCIDENT_CHANGED:
		return field <= FIELD_PEER_NAME || field >= FIELD_INCIDENT;
	case SM_STATE_CHANGED:
		return field == FIELD_SM_STATE;
	default:
		return field == FIELD_COUNT;
	}
}

static const char *name_of(const struct view *view, uint64_t guid)
{
	const char *name = rows_node_name(view->rows, guid);

	return name ? name : "";
}

static const char *counter_of(const struct ibpm_event *event)
{
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (event->counters & IBPM_BIT(id))
			return ibpm_counter(id)->name;
	return "";
}

/* All zeros if the incident has left the table, as after a failover. */
static struct ibpm_incident_row incident_of(const struct view *view, const struct ibpm_event *event)
{
	struct ibpm_incident incident;

	return view->incidents &&
			       ibpm_incident_find(view->incidents->table, event->value, &incident)
		       ? incident.row
		       : (struct ibpm_incident_row){ 0 };
}

static void set_field(netsnmp_variable_list *to, enum field field, const struct view *view,
		      const struct ibpm_event *event)
{
	switch (field) {
	case FIELD_FABRIC:
		set_text(to, view->rows ? view->rows->snapshot->fabric : "");
		break;
	case FIELD_TIME:
		set_date(to, event->time_ns);
		break;
	case FIELD_SEVERITY:
		set_integer(to, event->severity + 1);
		break;
	case FIELD_MESSAGE:
		set_text(to, event->message);
		break;
	case FIELD_GUID:
	case FIELD_PEER_GUID:
		set_identifier(to, field == FIELD_GUID ? event->guid : event->peer_guid);
		break;
	case FIELD_PORT:
	case FIELD_PEER_PORT:
		set_gauge(to, field == FIELD_PORT ? event->port : event->peer_port);
		break;
	case FIELD_NAME:
	case FIELD_PEER_NAME:
		set_text(to, name_of(view, field == FIELD_NAME ? event->guid : event->peer_guid));
		break;
	case FIELD_COUNTER:
		set_text(to, counter_of(event));
		break;
	case FIELD_SM_STATE:
		set_integer(to, (long)event->value + 1);
		break;
	case FIELD_COUNT:
	case FIELD_INCIDENT:
		set_gauge(to, event->value);
		break;
	case FIELD_INCIDENT_KIND:
		set_enumeration(to, incident_of(view, event).kind, IBPM_INCIDENT_KIND_COUNT - 1);
		break;
	case FIELD_INCIDENT_STATE:
		set_enumeration(to, incident_of(view, event).state, IBPM_INCIDENT_CLOSED);
		break;
	}
}

static netsnmp_variable_list *add_field(netsnmp_variable_list **list, const struct view *view,
					enum field field)
{
	struct path path = view->root;

	path_add(&path, ARC_OBJECTS);
	path_add(&path, ARC_EVENT);
	path_add(&path, field);
	path_add(&path, 0);
	return snmp_varlist_add_variable(list, path.arcs, path.length, ASN_NULL, NULL, 0);
}

netsnmp_variable_list *notification_create(const struct view *view, const struct ibpm_event *event)
{
	static const oid snmp_trap_oid[] = { 1, 3, 6, 1, 6, 3, 1, 1, 4, 1, 0 };
	enum notification notification = notification_of(event);
	netsnmp_variable_list *list = NULL, *variable;
	struct path path = view->root;

	path_add(&path, ARC_NOTIFICATIONS);
	path_add(&path, notification);
	if (!snmp_varlist_add_variable(&list, snmp_trap_oid, COUNT(snmp_trap_oid), ASN_OBJECT_ID,
				       path.arcs, path.length * sizeof(oid)))
		return NULL;
	for (enum field field = FIELD_FABRIC; field <= FIELD_INCIDENT_STATE; field++) {
		if (!has_field(notification, field))
			continue;
		variable = add_field(&list, view, field);
		if (!variable) {
			snmp_free_varbind(list);
			return NULL;
		}
		set_field(variable, field, view, event);
	}
	return list;
}
