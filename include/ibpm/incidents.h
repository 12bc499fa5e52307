/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The state table "incidents": those that are open, and those that closed in the last hour, by
 * rising id. Ids and names of kinds and states never change. Later releases may add kinds.
 *
 *   header | rows | the fabric's name | the rows' texts and lists of ports
 *
 * Read a row with ibpm_incident_read(), which checks its own bounds.
 */
#ifndef IBPM_INCIDENTS_H
#define IBPM_INCIDENTS_H

#include <ibpm/events.h>
#include <ibpm/table.h>

#define IBPM_INCIDENTS_TABLE "incidents"
#define IBPM_INCIDENTS_VERSION 1

/* clang-format off */
#define IBPM_INCIDENT_KIND_TABLE(X) \
	X(SWITCH_DOWN, switch_down) \
	X(HOSTS_DOWN, hosts_down) \
	X(RAIL_DOWN, rail_down) \
	X(LINK_DOWN, link_down) \
	X(LINK_FLAPPING, link_flapping) \
	X(LINK_ERRORS, link_errors) \
	X(LINK_DEGRADED, link_degraded) \
	X(LINK_MISCABLED, link_miscabled) \
	X(CONGESTION, congestion) \
	X(PORT_UNREAD, port_unread) \
	X(COUNTER_STUCK, counter_stuck) \
	X(SM_CHANGED, sm_changed)

enum ibpm_incident_kind {
	IBPM_INCIDENT_NONE,
#define IBPM_INCIDENT_ID(id, name) IBPM_INCIDENT_##id,
	IBPM_INCIDENT_KIND_TABLE(IBPM_INCIDENT_ID)
#undef IBPM_INCIDENT_ID
	IBPM_INCIDENT_KIND_COUNT
};
/* clang-format on */

enum ibpm_incident_state {
	IBPM_INCIDENT_OPEN = 1,
	IBPM_INCIDENT_ACKNOWLEDGED, /* by an operator, or by maintenance */
	IBPM_INCIDENT_CLOSED,
};

enum ibpm_incident_flag {
	/* It is too new to announce. If it ends now, it leaves the table without ever closing. */
	IBPM_INCIDENT_SETTLING = 1,
	IBPM_INCIDENT_MUTED = 2,
	IBPM_INCIDENT_IN_MAINTENANCE = 4,
	IBPM_INCIDENT_IS_PROBLEM = 8, /* it makes a health check fail */
};

struct ibpm_incident_row {
	uint64_t id;
	int64_t opened_ns; /* since 1970 */
	int64_t closed_ns; /* 0 until it closes */
	/* When a master last announced it, or 0. Each new value is one change to pass on. */
	int64_t announced_ns;
	uint64_t guid; /* of the node that it is mainly about, or 0 */
	uint64_t peer_guid;
	uint32_t links;
	uint32_t host_count;
	uint8_t kind;
	uint8_t severity; /* enum ibpm_severity; IBPM_ERROR is called critical here */
	uint8_t state;
	uint8_t flags;
	uint8_t port; /* 0 if it is not about one port */
	uint8_t peer_port;
	uint8_t reserved[2];
	uint32_t port_count;
	/* Offsets from the end of the rows. */
	uint32_t ports, fabric, node_name, peer_name, hosts, message, note, label, peer_label;
};

/* In a list of ports, each is a node's GUID, most significant byte first, and a port number. */
#define IBPM_INCIDENT_PORT_SIZE 9

/* The pointers lead into the table. Texts are UTF-8 without control characters, or empty. */
struct ibpm_incident {
	struct ibpm_incident_row row;
	const char *fabric, *node_name, *peer_name, *hosts, *message, *note, *label, *peer_label;
	const uint8_t *ports; /* those that it affects; once closed, all that it did */
};

/*
 * False for another table, and for one that says nothing of the fabric: a standby's, or that of a
 * manager before its first sweep.
 */
static inline bool ibpm_incidents_are_known(const struct ibpm_state_table *table)
{
	return strcmp(table->name, IBPM_INCIDENTS_TABLE) == 0 &&
	       table->version == IBPM_INCIDENTS_VERSION;
}

static inline const char *ibpm_incident_text(const char *bytes, size_t size, uint32_t offset)
{
	return offset < size && memchr(bytes + offset, 0, size - offset) ? bytes + offset : "";
}

/* False if there is no row at `index`. `table` may be NULL. */
static inline bool ibpm_incident_read(const struct ibpm_state_table *table, uint32_t index,
				      struct ibpm_incident *incident)
{
	struct ibpm_incident_row *row = &incident->row;
	const char *bytes;
	size_t size;

	if (!table || !ibpm_incidents_are_known(table) ||
	    !ibpm_state_table_row(table, index, row, sizeof(*row)))
		return false;
	bytes = (const char *)table + table->header_size +
		(size_t)table->row_count * table->row_stride;
	size = (size_t)((const char *)table + table->size - bytes);
	if (row->ports > size || row->port_count > (size - row->ports) / IBPM_INCIDENT_PORT_SIZE)
		row->ports = row->port_count = 0;
	incident->ports = (const uint8_t *)bytes + row->ports;
	incident->fabric = ibpm_incident_text(bytes, size, row->fabric);
	incident->node_name = ibpm_incident_text(bytes, size, row->node_name);
	incident->peer_name = ibpm_incident_text(bytes, size, row->peer_name);
	incident->hosts = ibpm_incident_text(bytes, size, row->hosts);
	incident->message = ibpm_incident_text(bytes, size, row->message);
	incident->note = ibpm_incident_text(bytes, size, row->note);
	incident->label = ibpm_incident_text(bytes, size, row->label);
	incident->peer_label = ibpm_incident_text(bytes, size, row->peer_label);
	return true;
}

/* The fabric's name, also in a table without rows. The incidents must be known. */
static inline const char *ibpm_incidents_fabric(const struct ibpm_state_table *table)
{
	size_t rows_end = table->header_size + (size_t)table->row_count * table->row_stride;

	return ibpm_incident_text((const char *)table + rows_end, table->size - rows_end, 0);
}

/* Reads the row with that id. False if there is none. */
static inline bool ibpm_incident_find(const struct ibpm_state_table *table, uint64_t id,
				      struct ibpm_incident *incident)
{
	uint32_t low = 0, high = table ? table->row_count : 0;

	while (low < high && ibpm_incident_read(table, low + (high - low) / 2, incident)) {
		if (incident->row.id == id)
			return true;
		if (incident->row.id < id)
			low += (high - low) / 2 + 1;
		else
			high = low + (high - low) / 2;
	}
	return false;
}

/* `kinds` has IBPM_BIT() of each kind wanted. */
static inline bool ibpm_incident_is_of(const struct ibpm_incident *incident, uint64_t kinds)
{
	return incident->row.kind < 64 && (kinds & IBPM_BIT(incident->row.kind));
}

/* Returns the number of the port at `index`, which must be below row.port_count. */
static inline unsigned ibpm_incident_port(const struct ibpm_incident *incident, uint32_t index,
					  uint64_t *guid)
{
	const uint8_t *bytes = incident->ports + (size_t)index * IBPM_INCIDENT_PORT_SIZE;

	*guid = 0;
	for (unsigned i = 0; i < 8; i++)
		*guid = *guid << 8 | bytes[i];
	return bytes[8];
}

static inline const char *ibpm_incident_kind_name(unsigned kind)
{
#define IBPM_INCIDENT_NAME(id, name) #name,
	static const char *const names[] = { "unknown",
					     IBPM_INCIDENT_KIND_TABLE(IBPM_INCIDENT_NAME) };
#undef IBPM_INCIDENT_NAME

	return names[kind < IBPM_INCIDENT_KIND_COUNT ? kind : 0];
}

static inline const char *ibpm_incident_state_name(unsigned state)
{
	static const char *const names[] = { "unknown", "open", "acknowledged", "closed" };

	return names[state <= IBPM_INCIDENT_CLOSED ? state : 0];
}

static inline const char *ibpm_incident_severity_name(unsigned severity)
{
	return severity >= IBPM_ERROR ? "critical" : ibpm_severity_name(severity);
}

#endif
