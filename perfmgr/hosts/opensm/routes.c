/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/routes.h"

#include <stdlib.h>
#include <string.h>

#include <ibpm/routes.h>

#define FOR_EACH_SWITCH(sw, osm)                                                           \
	for (osm_switch_t * (sw) = (osm_switch_t *)cl_qmap_head(&(osm)->subn.sw_guid_tbl); \
	     (sw) != (osm_switch_t *)cl_qmap_end(&(osm)->subn.sw_guid_tbl);                \
	     (sw) = (osm_switch_t *)cl_qmap_next(&(sw)->map_item))

/* Well under a millisecond, even if each page is new. */
#define BYTES_PER_LOCK (256 << 10)

/* Such switches choose among several ports, of which their tables show only one. */
static bool names_adaptive_routing(const char *names)
{
	for (; names && *names; names += strcspn(names, ", "), names += strspn(names, ", "))
		if (strncmp(names, "ar_", 3) == 0 || strncmp(names, "dfp", 3) == 0 ||
		    strncmp(names, "armgr", 5) == 0)
			return true;
	return false;
}

static bool is_adaptive(const osm_opensm_t *osm)
{
	return names_adaptive_routing(osm->subn.opt.routing_engine_names) ||
	       names_adaptive_routing(osm->subn.opt.event_plugin_name) ||
	       (osm->routing_engine_used && names_adaptive_routing(osm->routing_engine_used->name));
}

static uint32_t lid_count(const osm_switch_t *sw)
{
	return sw->lft ? IBPM_MIN(sw->max_lid_ho + 1U, sw->lft_size) : 0;
}

static void measure(osm_opensm_t *osm, struct ibpm_table_rows *table)
{
	cl_plock_acquire(&osm->lock);
	FOR_EACH_SWITCH(sw, osm) {
		table->count += lid_count(sw) > 0;
		table->extra += lid_count(sw);
	}
	cl_plock_release(&osm->lock);
}

static int by_guid(const void *left, const void *right)
{
	const struct ibpm_routes_row *a = left, *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

/* A switch that a late reply adds meanwhile has no table yet, so measure() still holds. */
static void copy(const struct ibpm_table_rows *table, void *to)
{
	osm_opensm_t *osm = (osm_opensm_t *)table->rows;
	struct ibpm_routes_row *rows = to;
	size_t offset = table->count * sizeof(*rows), unlocked_at = offset;
	size_t end = offset + table->extra, count = 0;

	memset(rows, 0, offset);
	cl_plock_acquire(&osm->lock);
	FOR_EACH_SWITCH(sw, osm) {
		if (!lid_count(sw) || count == table->count || offset + lid_count(sw) > end)
			continue;
		rows[count++] =
			(struct ibpm_routes_row){ cl_ntoh64(osm_node_get_node_guid(sw->p_node)),
						  (uint32_t)offset, lid_count(sw) };
		memcpy((char *)to + offset, sw->lft, lid_count(sw));
		offset += lid_count(sw);
		if (offset - unlocked_at >= BYTES_PER_LOCK) {
			unlocked_at = offset;
			cl_plock_release(&osm->lock);
			cl_plock_acquire(&osm->lock);
		}
	}
	cl_plock_release(&osm->lock);
	qsort(rows, table->count, sizeof(*rows), by_guid);
}

void ibpm_opensm_routes_withdraw(struct ibpm_opensm_routes *routes, struct ibpm_manager *manager)
{
	if (atomic_exchange(&routes->is_published, false) &&
	    ibpm_manager_withdraw_routes(manager) < 0)
		routes->is_published = true;
}

int ibpm_opensm_routes_take(struct ibpm_opensm_routes *routes, osm_opensm_t *osm,
			    struct ibpm_manager *manager, struct ibpm_error *error)
{
	struct ibpm_table_rows table = { .name = IBPM_ROUTES_TABLE,
					 .version = IBPM_ROUTES_VERSION,
					 .rows = osm,
					 .stride = sizeof(struct ibpm_routes_row),
					 .fill = copy };
	/* A master's first sweep reports none of its writes. */
	bool has_changed = atomic_exchange(&routes->has_changed, false) ||
			   osm->subn.first_time_master_sweep || !routes->is_published;

	if (!routes->is_wanted || is_adaptive(osm)) {
		ibpm_opensm_routes_withdraw(routes, manager);
		return 0;
	}
	if (!has_changed)
		return 0;
	measure(osm, &table);
	if (table.extra <= IBPM_MAX_ROUTES_SIZE &&
	    ibpm_manager_publish_table(manager, &table) == 0) {
		routes->is_published = true;
		return 0;
	}
	ibpm_opensm_routes_withdraw(routes, manager);
	routes->has_changed = true;
	return ibpm_fail(error, "the routes are not kept: %s",
			 table.extra > IBPM_MAX_ROUTES_SIZE ? "they take over 128 MiB"
							    : "out of memory");
}
