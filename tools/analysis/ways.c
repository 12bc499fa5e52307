/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/snapshot/address.h"
#include "common/snapshot/selection.h"
#include "tools/analysis/groups.h"
#include "tools/analysis/ways.h"

/* No real host has more. Each pair of ports may take a search of the whole fabric. */
#define MOST_PORTS 32

struct side {
	const char *text;
	uint32_t ports[MOST_PORTS]; /* that have a link; only one of a switch */
	size_t count;
};

struct search {
	struct ibpm_ways *ways;
	struct side sides[2];
	struct ibpm_network network;
	struct ibpm_groups hosts, rails;
	struct ibpm_error *error;
};

static enum ibpm_ways_result add_port(const struct search *search, struct side *side,
				      uint32_t index)
{
	const struct ibpm_groups *hosts = &search->hosts;

	if (side->count &&
	    ibpm_group_of_port(hosts, index) != ibpm_group_of_port(hosts, *side->ports)) {
		ibpm_fail(search->error, "\"%s\" is more than one host or switch: %s and %s",
			  side->text, ibpm_group_name_of_port(hosts, *side->ports),
			  ibpm_group_name_of_port(hosts, index));
		return IBPM_WAYS_BAD_END;
	}
	if (side->count &&
	    ibpm_is_switch(&search->network, ibpm_snapshot_port(hosts->fabric, index)->node))
		return IBPM_WAYS_FOUND;
	if (side->count == MOST_PORTS) {
		ibpm_fail(search->error, "\"%s\" has more than %d ports: name one of them",
			  side->text, MOST_PORTS);
		return IBPM_WAYS_BAD_END;
	}
	side->ports[side->count++] = index;
	return IBPM_WAYS_FOUND;
}

static enum ibpm_ways_result list_ports(const struct search *search, struct side *side,
					struct ibpm_path_end end)
{
	const struct ibpm_snapshot *fabric = search->ways->fabric;
	enum ibpm_ways_result result = IBPM_WAYS_FOUND;

	side->text = end.text;
	for (uint32_t i = 0; result == IBPM_WAYS_FOUND && i < fabric->port_count; i++)
		if (end.chosen[i] && ibpm_snapshot_port(fabric, i)->link.state > IBPM_PORT_DOWN)
			result = add_port(search, side, i);
	if (side->count)
		return result;
	ibpm_fail(search->error, "no link of \"%s\" is known at that time", side->text);
	return IBPM_WAYS_NO_LINK;
}

/* Under LMC each of a port's LIDs has a route of its own. */
static unsigned lid_of(const struct search *search, const struct side *side, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(search->ways->fabric, index);
	unsigned typed = ibpm_parse_address(side->text).lid;

	return ibpm_port_has_lid(port, typed) ? typed : port->lid;
}

static int add_way(struct search *search, const uint32_t ends[2], bool back)
{
	struct ibpm_ways *ways = search->ways;
	struct ibpm_way *way = &ways->items[ways->count++];

	*way = (struct ibpm_way){
		.from = ends[back],
		.to = ends[!back],
		.source_lid = lid_of(search, &search->sides[back], ends[back]),
		.destination_lid = lid_of(search, &search->sides[!back], ends[!back]),
		.is_back = back,
	};
	if (ibpm_find_path(&search->network, way->from, way->to, way->destination_lid, &way->path) <
	    0)
		return -1;
	for (size_t i = 0; i < way->path.count; i++) {
		ways->sends[way->path.hops[i].port] = ways->has_hops = true;
		ways->has_possible |= way->path.hops[i].certainty == IBPM_POSSIBLE;
	}
	return 0;
}

static bool has_rail_of(const struct search *search, const struct side *side, uint32_t index)
{
	for (size_t i = 0; i < side->count; i++)
		if (ibpm_group_of_port(&search->rails, side->ports[i]) ==
		    ibpm_group_of_port(&search->rails, index))
			return true;
	return false;
}

/* A rail talks to its fellow in the other host, or else to all. */
static bool is_pair(const struct search *search, const uint32_t ends[2])
{
	const struct ibpm_snapshot *fabric = search->ways->fabric;

	if (ibpm_snapshot_port(fabric, ends[0])->lid == ibpm_snapshot_port(fabric, ends[1])->lid)
		return false;
	return ibpm_group_of_port(&search->rails, ends[0]) ==
		       ibpm_group_of_port(&search->rails, ends[1]) ||
	       !has_rail_of(search, &search->sides[1], ends[0]) ||
	       !has_rail_of(search, &search->sides[0], ends[1]);
}

static enum ibpm_ways_result add_ways(struct search *search)
{
	const struct side *sides = search->sides;
	size_t pairs = sides[0].count * sides[1].count;
	struct ibpm_ways *ways = search->ways;

	ways->has_rails = pairs > 1;
	ways->items = calloc(2 * pairs + 1, sizeof(*ways->items));
	ways->sends = calloc((size_t)ways->fabric->port_count + 1, sizeof(*ways->sends));
	if (!ways->items || !ways->sends)
		return IBPM_WAYS_NO_MEMORY;
	for (size_t i = 0; i < pairs; i++) {
		const uint32_t ends[2] = { sides[0].ports[i / sides[1].count],
					   sides[1].ports[i % sides[1].count] };

		if (is_pair(search, ends) &&
		    (add_way(search, ends, false) < 0 || add_way(search, ends, true) < 0))
			return IBPM_WAYS_NO_MEMORY;
	}
	if (ways->count)
		return IBPM_WAYS_FOUND;
	ibpm_fail(search->error, "\"%s\" and \"%s\" are the same", sides[0].text, sides[1].text);
	return IBPM_WAYS_BAD_END;
}

enum ibpm_ways_result ibpm_find_ways(struct ibpm_ways *ways, const struct ibpm_routes *routes,
				     const struct ibpm_path_end ends[2], struct ibpm_error *error)
{
	struct search search = { .ways = ways, .error = error };
	enum ibpm_ways_result result = IBPM_WAYS_FOUND;

	*ways = (struct ibpm_ways){ .fabric = routes->fabric };
	if (ibpm_groups_make(&search.hosts, ways->fabric, IBPM_BY_HOST) < 0 ||
	    ibpm_groups_make(&search.rails, ways->fabric, IBPM_BY_RAIL) < 0 ||
	    ibpm_network_init(&search.network, routes) < 0)
		result = IBPM_WAYS_NO_MEMORY;
	for (int i = 0; i < 2 && result == IBPM_WAYS_FOUND; i++)
		result = list_ports(&search, &search.sides[i], ends[i]);
	if (result == IBPM_WAYS_FOUND)
		result = add_ways(&search);
	if (result == IBPM_WAYS_NO_MEMORY)
		ibpm_fail(error, "out of memory");
	ibpm_network_release(&search.network);
	ibpm_groups_release(&search.rails);
	ibpm_groups_release(&search.hosts);
	return result;
}

void ibpm_ways_release(struct ibpm_ways *ways)
{
	for (size_t i = 0; i < ways->count; i++)
		free(ways->items[i].path.hops);
	free(ways->items);
	free(ways->sends);
	*ways = (struct ibpm_ways){ 0 };
}
