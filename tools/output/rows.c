/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/output/rows.h"

static const struct ibpm_column point_columns[] = {
	{ "time", "TIME", IBPM_AS_TIME },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	IBPM_END_COLUMNS,
	IBPM_PEER_COLUMNS(NULL, NULL),
	{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "xmit_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "rcv_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "xmit_wait_per_s", "WAIT/s", IBPM_AS_QUANTITY },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "peer_xmit_wait_per_s", "PEER WAIT/s", IBPM_AS_QUANTITY },
	{ "peer_errors", "PEER ERRORS", IBPM_AS_QUANTITY },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ NULL, "", IBPM_AS_TEXT },
	IBPM_LABEL_COLUMNS,
};

void ibpm_add_point_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, point_columns, IBPM_COUNT(point_columns));
}

void ibpm_put_point(struct ibpm_table *table, const struct ibpm_point *point)
{
	ibpm_table_integer(table, point->time_ns);
	ibpm_table_real(table, point->seconds);
	ibpm_put_end(table, point->end);
	ibpm_put_end(table, point->peer);
	ibpm_table_real(table, point->per_s[IBPM_POINT_XMIT_BYTES]);
	ibpm_table_real(table, point->per_s[IBPM_POINT_RCV_BYTES]);
	ibpm_table_real(table, point->per_s[IBPM_POINT_XMIT_PACKETS]);
	ibpm_table_real(table, point->per_s[IBPM_POINT_RCV_PACKETS]);
	ibpm_table_real(table, point->per_s[IBPM_POINT_WAIT]);
	ibpm_table_integer(table, point->errors);
	ibpm_table_real(table, point->per_s[IBPM_POINT_PEER_WAIT]);
	ibpm_table_integer_if(table, point->has_peers, point->peer_errors);
	ibpm_table_integer(table, point->lower_bound);
	ibpm_table_text(table, point->lower_bound ? "(at least)" : "");
}

static const struct ibpm_column event_columns[] = {
	{ "id", NULL, IBPM_AS_NUMBER },
	{ "time", "TIME", IBPM_AS_TIME },
	{ "severity", "SEVERITY", IBPM_AS_TEXT },
	{ "type", "TYPE", IBPM_AS_TEXT },
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", NULL, IBPM_AS_TEXT },
	{ "port", NULL, IBPM_AS_NUMBER },
	IBPM_PEER_COLUMNS(NULL, NULL),
	{ "value", NULL, IBPM_AS_NUMBER },
	{ "message", "MESSAGE", IBPM_AS_TEXT },
	IBPM_LABEL_COLUMNS,
};

void ibpm_add_event_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, event_columns, IBPM_COUNT(event_columns));
}

void ibpm_put_event(struct ibpm_table *table, const struct ibpm_stored_event *event)
{
	ibpm_table_integer(table, event->id);
	ibpm_table_integer(table, event->time_ns);
	ibpm_table_text(table, event->severity);
	ibpm_table_text(table, event->type);
	ibpm_put_end(table, event->end);
	ibpm_put_end(table, event->peer);
	ibpm_table_integer_if(table, event->value >= 0, event->value);
	ibpm_table_text(table, event->message);
}

static const struct ibpm_column rise_columns[] = {
	IBPM_END_COLUMNS,
	IBPM_PEER_COLUMNS("PEER", "PORT"),
	{ "counter", "COUNTER", IBPM_AS_TEXT },
	{ "increase", "INCREASE", IBPM_AS_QUANTITY },
	{ "bit_error_rate", "BER", IBPM_AS_NUMBER },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "first_time", NULL, IBPM_AS_TIME },
	{ "last_time", "LAST", IBPM_AS_TIME },
	IBPM_LABEL_COLUMNS,
};

void ibpm_add_incident_columns(struct ibpm_table *table, bool of_the_past)
{
	const struct ibpm_column columns[] = {
		{ "id", "ID", IBPM_AS_NUMBER },
		{ "kind", "KIND", IBPM_AS_TEXT },
		{ "severity", "SEVERITY", IBPM_AS_TEXT },
		{ "state", "STATE", IBPM_AS_TEXT },
		{ "opened", "OPENED", IBPM_AS_TIME },
		{ "closed", of_the_past ? "CLOSED" : NULL, IBPM_AS_TIME },
		{ "guid", NULL, IBPM_AS_TEXT },
		{ "port", NULL, IBPM_AS_NUMBER },
		{ "node_name", NULL, IBPM_AS_TEXT },
		{ "peer_name", NULL, IBPM_AS_TEXT },
		{ "links", NULL, IBPM_AS_NUMBER },
		{ "hosts", NULL, IBPM_AS_TEXT },
		{ "message", NULL, IBPM_AS_TEXT },
		{ "note", NULL, IBPM_AS_TEXT },
		{ "peer_guid", NULL, IBPM_AS_TEXT },
		{ "peer_port", NULL, IBPM_AS_NUMBER },
		{ "host_count", NULL, IBPM_AS_NUMBER },
		{ "muted", NULL, IBPM_AS_FLAG },
		{ "maintenance", NULL, IBPM_AS_FLAG },
		{ "problem", NULL, IBPM_AS_FLAG },
		{ NULL, "MESSAGE", IBPM_AS_TEXT },
		IBPM_LABEL_COLUMNS,
	};

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
}

void ibpm_put_unless_empty(struct ibpm_table *table, const char *text)
{
	ibpm_table_text(table, *text ? text : NULL);
}

void ibpm_put_incident(struct ibpm_table *table, const struct ibpm_incident *incident)
{
	const struct ibpm_incident_row *row = &incident->row;
	bool muted = row->flags & IBPM_INCIDENT_MUTED;
	bool planned = row->flags & IBPM_INCIDENT_IN_MAINTENANCE;
	char line[1024];

	ibpm_table_integer(table, (int64_t)row->id);
	ibpm_table_text(table, ibpm_incident_kind_name(row->kind));
	ibpm_table_text(table, ibpm_incident_severity_name(row->severity));
	ibpm_table_text(table, ibpm_incident_state_name(row->state));
	ibpm_table_integer(table, row->opened_ns);
	ibpm_table_integer_if(table, row->closed_ns, row->closed_ns);
	ibpm_table_guid(table, row->guid);
	ibpm_table_port(table, row->port ? row->guid : 0, row->port);
	ibpm_put_unless_empty(table, incident->node_name);
	ibpm_put_unless_empty(table, incident->peer_name);
	ibpm_table_integer(table, row->links);
	ibpm_table_text(table, incident->hosts);
	ibpm_table_text(table, incident->message);
	ibpm_put_unless_empty(table, incident->note);
	ibpm_table_guid(table, row->peer_guid);
	ibpm_table_port(table, row->peer_port ? row->peer_guid : 0, row->peer_port);
	ibpm_table_integer(table, row->host_count);
	ibpm_table_integer(table, muted);
	ibpm_table_integer(table, planned);
	ibpm_table_integer(table, row->flags & IBPM_INCIDENT_IS_PROBLEM);
	snprintf(line, sizeof(line), "%s%s%s%s%s%s", incident->message, muted ? " (muted)" : "",
		 planned ? " (in maintenance)" : "", *incident->note ? " [" : "", incident->note,
		 *incident->note ? "]" : "");
	ibpm_table_text(table, line);
}

void ibpm_add_rise_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, rise_columns, IBPM_COUNT(rise_columns));
}

void ibpm_put_rise(struct ibpm_table *table, const struct ibpm_rise *rise)
{
	ibpm_put_end(table, rise->end);
	ibpm_put_end(table, rise->peer);
	ibpm_table_text(table, rise->counter);
	ibpm_table_integer(table, rise->increase);
	ibpm_table_real(table, rise->bit_error_rate);
	ibpm_table_real(table, rise->seconds);
	ibpm_table_integer(table, rise->first_ns);
	ibpm_table_integer(table, rise->last_ns);
}

static const struct ibpm_column cable_columns[] = {
	IBPM_END_COLUMNS,
	IBPM_PEER_COLUMNS("PEER", "PORT"),
	{ "width", NULL, IBPM_AS_NUMBER },
	{ "speed", NULL, IBPM_AS_TEXT },
};

static const struct ibpm_column problem_column[] = { { "problem", "PROBLEM", IBPM_AS_TEXT } };

static const struct ibpm_column detail_columns[] = {
	{ "expected_width", NULL, IBPM_AS_NUMBER }, { "expected_speed", NULL, IBPM_AS_TEXT },
	{ "link_downed", NULL, IBPM_AS_NUMBER },    { "peer_link_downed", NULL, IBPM_AS_NUMBER },
	{ "detail", "DETAIL", IBPM_AS_TEXT },
};

void ibpm_put_cable(struct ibpm_table *table, const struct ibpm_cable *cable)
{
	ibpm_put_end(table, cable->end);
	ibpm_put_end(table, cable->peer);
	ibpm_table_integer_if(table, cable->width, cable->width);
	ibpm_table_text(table, ibpm_speed_name(cable->speed));
}

void ibpm_put_finding(struct ibpm_table *table, const struct ibpm_link_finding *finding)
{
	ibpm_table_text(table, ibpm_link_problem_name(finding->problem));
	ibpm_put_cable(table, &finding->cable);
	ibpm_table_integer_if(table, finding->expected_width, finding->expected_width);
	ibpm_table_text(table, ibpm_speed_name(finding->expected_speed));
	ibpm_table_integer_if(table, finding->drops >= 0, finding->drops);
	ibpm_table_integer_if(table, finding->peer_drops >= 0, finding->peer_drops);
	ibpm_table_text(table, finding->detail);
	ibpm_table_integer_if(table, finding->since_ns, finding->since_ns);
	ibpm_table_integer_if(table, finding->until_ns, finding->until_ns);
	ibpm_table_integer_if(table, finding->times, finding->times);
	ibpm_table_integer(table, ibpm_is_lasting_fault(finding));
}

void ibpm_add_cable_columns(struct ibpm_table *table)
{
	ibpm_table_add_columns(table, cable_columns, IBPM_COUNT(cable_columns));
	ibpm_table_add_columns(table, (const struct ibpm_column[]){ IBPM_LABEL_COLUMNS }, 2);
}

void ibpm_add_finding_columns(struct ibpm_table *table, bool of_the_past)
{
	const struct ibpm_column time_columns[] = {
		{ "since", of_the_past ? "SINCE" : NULL, IBPM_AS_TIME },
		{ "until", of_the_past ? "UNTIL" : NULL, IBPM_AS_TIME },
		{ "times", of_the_past ? "TIMES" : NULL, IBPM_AS_NUMBER },
		{ "fault", NULL, IBPM_AS_FLAG },
		IBPM_LABEL_COLUMNS,
	};

	ibpm_table_add_columns(table, problem_column, IBPM_COUNT(problem_column));
	ibpm_table_add_columns(table, cable_columns, IBPM_COUNT(cable_columns));
	ibpm_table_add_columns(table, detail_columns, IBPM_COUNT(detail_columns));
	ibpm_table_add_columns(table, time_columns, IBPM_COUNT(time_columns));
}

void ibpm_put_end(struct ibpm_table *table, struct ibpm_end end)
{
	ibpm_table_guid(table, end.guid);
	ibpm_table_text(table, end.name);
	ibpm_table_port(table, end.port ? end.guid : 0, end.port);
}
