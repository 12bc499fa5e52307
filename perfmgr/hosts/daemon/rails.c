/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>

#include "perfmgr/hosts/daemon/ports.h"
#include "perfmgr/hosts/daemon/rails.h"

struct rail {
	struct ibpm_transport *transport;
	uint64_t port_guid;
	unsigned unanswered;
};

struct rails {
	struct ibpm_transport transport;
	struct ibpm_rail_source source;
	struct rail all[IBPM_MAX_LOCAL_PORTS];
	size_t count;
};

static struct rail *find_rail(struct rails *rails, uint64_t port_guid, struct ibpm_error *error)
{
	struct ibpm_transport *opened;

	for (size_t i = 0; i < rails->count; i++)
		if (rails->all[i].port_guid == port_guid)
			return &rails->all[i];
	errno = ENXIO;
	if (!port_guid || rails->count == IBPM_MAX_LOCAL_PORTS)
		return NULL;
	opened = rails->source.open(port_guid, rails->source.class, error);
	if (!opened)
		return NULL;
	rails->all[rails->count] = (struct rail){ opened, port_guid, 0 };
	return &rails->all[rails->count++];
}

static enum ibpm_transfer send_mad(struct ibpm_transport *transport, const struct ibpm_address *to,
				   const uint8_t *mad, int64_t timeout_ns)
{
	struct rails *rails = (struct rails *)transport;
	struct ibpm_error error;
	struct rail *rail =
		find_rail(rails, rails->source.find(rails->source.context, to->lid), &error);
	struct ibpm_address own = *to;
	enum ibpm_transfer result;
	int index = 0;

	if (!rail)
		return IBPM_TRANSFER_NOTHING;
	if (to->pkey_index)
		index = ibpm_find_partition(rail->transport, to->pkey_index);
	if (index < 0) {
		errno = ENOKEY;
		return IBPM_TRANSFER_NOTHING;
	}
	own.pkey_index = (uint16_t)index;
	result = rail->transport->send(rail->transport, &own, mad, timeout_ns);
	rail->unanswered += result == IBPM_TRANSFER_DONE;
	return result;
}

static enum ibpm_transfer receive_on(struct rail *rail, struct ibpm_packet *packet, int64_t wait_ns)
{
	enum ibpm_transfer result = rail->transport->receive(rail->transport, packet, wait_ns);

	rail->unanswered -= result == IBPM_TRANSFER_DONE && rail->unanswered;
	return result;
}

static enum ibpm_transfer receive_mad(struct ibpm_transport *transport, struct ibpm_packet *packet,
				      int64_t wait_ns)
{
	struct rails *rails = (struct rails *)transport;
	struct rail *awaited = rails->all;
	unsigned busy = 0;

	for (struct rail *rail = rails->all; rail < rails->all + rails->count; rail++) {
		enum ibpm_transfer result;

		if (!rail->unanswered)
			continue;
		result = receive_on(rail, packet, 0);
		if (result != IBPM_TRANSFER_NOTHING)
			return result;
		awaited = rail;
		busy++;
	}
	/* A silent port must not make the others' replies look late. */
	return receive_on(awaited, packet, busy > 1 ? IBPM_MIN(wait_ns, IBPM_MS) : wait_ns);
}

static struct ibpm_transport *first(struct ibpm_transport *transport)
{
	return ((struct rails *)transport)->all[0].transport;
}

/* Each port has its own table. So the P_Key stands in for its index until a MAD is sent. */
static int find_pkey(__attribute__((unused)) struct ibpm_transport *transport, uint16_t pkey)
{
	return pkey;
}

static void refresh(struct ibpm_transport *transport)
{
	struct rails *rails = (struct rails *)transport;

	for (size_t i = 0; i < rails->count; i++)
		rails->all[i].transport->refresh(rails->all[i].transport);
}

static void close_all(struct ibpm_transport *transport)
{
	struct rails *rails = (struct rails *)transport;

	for (size_t i = 0; i < rails->count; i++)
		rails->all[i].transport->close(rails->all[i].transport);
	free(rails);
}

static int64_t mono_ns(struct ibpm_transport *transport)
{
	return first(transport)->mono_ns(first(transport));
}

static int64_t wall_ns(struct ibpm_transport *transport)
{
	return first(transport)->wall_ns(first(transport));
}

struct ibpm_transport *ibpm_rails_open(const struct ibpm_rail_source *source, uint64_t first_guid,
				       struct ibpm_error *error)
{
	struct rails *rails = calloc(1, sizeof(*rails));

	ibpm_fail(error, "out of memory");
	if (!rails)
		return NULL;
	rails->source = *source;
	rails->transport = (struct ibpm_transport){ send_mad, receive_mad, find_pkey, refresh,
						    mono_ns,  wall_ns,	   close_all };
	if (find_rail(rails, first_guid, error))
		return &rails->transport;
	free(rails);
	return NULL;
}
