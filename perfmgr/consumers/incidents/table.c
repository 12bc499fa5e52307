/* SPDX-License-Identifier: BSD-2-Clause */
/* The incidents as the state table of <ibpm/incidents.h>. */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include <ibpm/label.h>

#include "perfmgr/consumers/incidents/internal.h"

/* The bytes after the rows. Without `bytes`, they are only counted. */
struct extra {
	char *bytes;
	size_t size;
};

static uint32_t put(struct extra *extra, const void *data, size_t size)
{
	size_t offset = extra->size;

	if (extra->bytes)
		memcpy(extra->bytes + offset, data, size);
	extra->size += size;
	return (uint32_t)offset;
}

static uint32_t put_text(struct extra *extra, const char *text)
{
	return put(extra, text ? text : "", (text ? strlen(text) : 0) + 1);
}

static void put_port(struct extra *extra, struct ibpm_port_id port)
{
	uint64_t guid = htobe64(port.guid);

	put(extra, &guid, sizeof(guid));
	put(extra, &port.number, sizeof(port.number));
}

/* Copies the ports that a member affects, and returns how many. */
static unsigned affected_ports(const struct incident *incident, const struct member *member,
			       struct ibpm_port_id ports[2])
{
	if (!member->active && ibpm_is_open(incident))
		return 0;
	ports[0] = member->port;
	ports[1] = member->peer;
	return member->peer.guid && !ibpm_kind_is_of_one_port(incident->row.kind) ? 2 : 1;
}

static bool is_chosen(const struct tracker *tracker, const struct incident *incident,
		      const bool *chosen)
{
	struct ibpm_port_id ports[2];

	if (!chosen)
		return true;
	FOR_EACH_MEMBER(member, incident) {
		for (unsigned i = affected_ports(incident, member, ports); i-- > 0;) {
			uint32_t index = ibpm_inventory_find(&tracker->inventory, ports[i].guid,
							     ports[i].number);

			if (index != IBPM_NO_PORT && chosen[index])
				return true;
		}
	}
	return false;
}

static uint32_t put_label(struct extra *extra, const struct ibpm_inventory *inventory,
			  uint64_t guid, unsigned number)
{
	uint32_t index = ibpm_inventory_find(inventory, guid, number);

	if (index == IBPM_NO_PORT)
		return put_text(extra, "");
	return put_text(
		extra,
		ibpm_port_label(ibpm_node_of(inventory, &inventory->ports[index]), number).text);
}

static struct ibpm_incident_row put_incident(struct extra *extra,
					     const struct ibpm_inventory *inventory,
					     const struct incident *incident)
{
	struct ibpm_incident_row row = incident->row;
	struct ibpm_port_id ports[2];

	row.node_name = put_text(extra, incident->node_name);
	row.peer_name = put_text(extra, incident->peer_name);
	row.hosts = put_text(extra, incident->hosts);
	row.message = put_text(extra, incident->message);
	row.note = put_text(extra, *incident->note ? incident->note : incident->maintenance_note);
	row.label = put_label(extra, inventory, row.guid, row.port);
	row.peer_label = put_label(extra, inventory, row.peer_guid, row.peer_port);
	row.ports = (uint32_t)extra->size;
	FOR_EACH_MEMBER(member, incident) {
		unsigned count = affected_ports(incident, member, ports);

		for (unsigned i = 0; i < count; i++)
			put_port(extra, ports[i]);
		row.port_count += count;
	}
	return row;
}

/* Returns how many rows there are. `rows` may be NULL. */
static uint32_t put_all(const struct tracker *tracker, const bool *chosen,
			struct ibpm_incident_row *rows, struct extra *extra)
{
	uint32_t fabric = put_text(extra, tracker->snapshot->fabric), count = 0;

	FOR_EACH_INCIDENT(incident, tracker) {
		struct ibpm_incident_row row;

		if (!is_chosen(tracker, incident, chosen))
			continue;
		row = put_incident(extra, &tracker->inventory, incident);
		row.fabric = fabric;
		if (rows)
			rows[count] = row;
		count++;
	}
	return count;
}

int ibpm_encode_incidents(const struct tracker *tracker, const bool *chosen,
			  struct ibpm_table_rows *rows)
{
	struct extra extra = { 0 };
	uint32_t count = put_all(tracker, chosen, NULL, &extra);
	struct ibpm_incident_row *all = malloc(count * sizeof(*all) + extra.size);

	*rows = (struct ibpm_table_rows){ IBPM_INCIDENTS_TABLE,
					  IBPM_INCIDENTS_VERSION,
					  all,
					  count,
					  sizeof(*all),
					  extra.size,
					  NULL };
	if (!all)
		return -1;
	extra = (struct extra){ (char *)(all + count), 0 };
	put_all(tracker, chosen, all, &extra);
	return 0;
}
