/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/util/text.h"
#include "perfmgr/hosts/opensm/fields.h"

#define FEED_WAIT_NS (3 * IBPM_SECOND)
#define STUCK_NS (2 * IBPM_SECOND)
/* The SM takes the same lock whenever a node appears. */
#define NODES_PER_LOCK 64

static bool lock(struct ibpm_console *console)
{
	if (!ibpm_plock_try(&console->osm->perfmgr.db->lock, true, FEED_WAIT_NS))
		return false;
	console->locks_taken++;
	return true;
}

static void remove_node(perfmgr_db_t *db, db_node_t *node)
{
	cl_qmap_remove_item(&db->pc_data, &node->map_item);
	free(node->ports);
	free(node);
}

/* OpenSM's own function adds a node as inactive, and `clear_inactive` frees those with no lock. */
static db_node_t *add_node(perfmgr_db_t *db, uint64_t guid, unsigned port_slots)
{
	db_node_t *node = calloc(1, sizeof(*node));
	db_port_t *ports = calloc(port_slots, sizeof(*ports));

	if (!node || !ports) {
		free(node);
		free(ports);
		return NULL;
	}
	node->node_guid = guid;
	node->active = TRUE;
	node->ports = ports;
	node->num_ports = (uint8_t)port_slots;
	cl_qmap_insert(&db->pc_data, guid, &node->map_item);
	return node;
}

/* Adding differences lets `clear_counters` reset the console's view and nothing else. */
static void add_rise(uint64_t *total, uint64_t *previous, const struct ibpm_port *port,
		     const uint64_t *totals, unsigned id)
{
	uint64_t now = totals[id] / ibpm_counter(id)->scale;

	if (!(port->valid & IBPM_BIT(id)))
		return;
	*total += now - IBPM_MIN(*previous, now);
	*previous = now;
}

static void feed_port(db_port_t *to, const struct ibpm_snapshot *snapshot,
		      const struct ibpm_port *port)
{
	const uint64_t *totals = ibpm_port_totals(snapshot, port);

#define ADD_ERROR(id, field) \
	add_rise(&to->err_total.field, &to->err_previous.field, port, totals, id);
#define ADD_DATA(id, field) add_rise(&to->dc_total.field, &to->dc_previous.field, port, totals, id);
	IBPM_OSM_ERROR_FIELDS(ADD_ERROR)
	IBPM_OSM_DATA_FIELDS(ADD_DATA)
	to->err_total.time = to->dc_total.time = (time_t)(port->time_ns / IBPM_SECOND);
	if (!to->last_reset)
		to->last_reset = (time_t)(snapshot->time_ns / IBPM_SECOND);
	to->valid = TRUE;
}

static void feed_node(const osm_perfmgr_t *perfmgr, const struct ibpm_snapshot *snapshot,
		      const struct ibpm_node *node)
{
	perfmgr_db_t *db = perfmgr->db;
	cl_map_item_t *item = cl_qmap_get(&db->pc_data, node->guid);
	db_node_t *to = item == cl_qmap_end(&db->pc_data) ? NULL : (db_node_t *)item;
	unsigned port_slots = IBPM_MIN(node->last_port + 1U, UINT8_MAX);
	bool gone = !node->present && IBPM_PEEK(perfmgr->rm_nodes);

	if (to && (gone || to->num_ports != port_slots)) {
		remove_node(db, to);
		to = NULL;
	}
	if (!to && !gone)
		to = add_node(db, node->guid, port_slots);
	if (!to)
		return;
	ibpm_text_clean(to->node_name, sizeof(to->node_name), node->name, sizeof(node->name));
	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(snapshot, i);

		if (port->valid && port->number < port_slots)
			feed_port(&to->ports[port->number], snapshot, port);
	}
}

/* If the lock cannot be had, the remaining nodes catch up with the next snapshot. */
static void feed(void *context, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_console *console = context;
	osm_perfmgr_t *perfmgr = &console->osm->perfmgr;

	for (uint32_t i = 0; i < snapshot->node_count && !osm_exit_flag && lock(console);) {
		uint32_t end = IBPM_MIN(i + NODES_PER_LOCK, snapshot->node_count);

		for (; i < end; i++)
			feed_node(perfmgr, snapshot, ibpm_snapshot_node(snapshot, i));
		cl_plock_release(&perfmgr->db->lock);
	}
}

static int start_feed(void *context)
{
	((struct ibpm_console *)context)->feeding = true;
	return 0;
}

/* Empties the console's database, since figures that no longer move would mislead. */
static void stop_feed(void *context)
{
	struct ibpm_console *console = context;
	perfmgr_db_t *db = console->osm->perfmgr.db;

	if (osm_exit_flag || !lock(console))
		return;
	while (cl_qmap_count(&db->pc_data))
		remove_node(db, (db_node_t *)cl_qmap_head(&db->pc_data));
	cl_plock_release(&db->lock);
	console->feeding = false;
}

const struct ibpm_plugin ibpm_console_feed = {
	IBPM_PLUGIN_HEADER,  .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.start = start_feed, .snapshot = feed,
	.close = stop_feed,
};

/* `print_counters` holds the lock while it writes, however long its reader takes. */
bool ibpm_console_watch(struct ibpm_console *console)
{
	osm_opensm_t *osm = console->osm;
	unsigned locks_taken = console->locks_taken;
	int64_t now = ibpm_mono_ns();
	bool is_free = !console->feeding || locks_taken != console->locks_seen;
	int fd;

	console->locks_seen = locks_taken;
	if (!is_free && pthread_rwlock_trywrlock(&osm->perfmgr.db->lock.lock) == 0) {
		cl_plock_release(&osm->perfmgr.db->lock);
		is_free = true;
	}
	/* Time it from the first failed try: the lock may have been free until then. */
	if (is_free || !console->held_since_ns)
		console->held_since_ns = is_free ? 0 : now;
	if (is_free || now - console->held_since_ns < STUCK_NS)
		return false;
	console->held_since_ns = 0;
	fd = IBPM_PEEK(osm->console.in_fd);
	return IBPM_PEEK(osm->console.socket) > 0 && fd > 0 && shutdown(fd, SHUT_RDWR) == 0;
}
