/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Every port's totals and last readings. The store keeps itself in the snapshot's format, so a
 * finished sweep is handed to consumers as it is. It does no I/O, and only the sweeper's thread
 * uses it.
 */
#ifndef IBPM_STORE_H
#define IBPM_STORE_H

#include <ibpm/sections.h>

#include "common/config/name_map.h"
#include "common/snapshot/unread.h"
#include "perfmgr/store/raws.h"
#include "perfmgr/topology/topology.h"
#include "perfmgr/util/event.h"
#include "perfmgr/util/shared.h"

struct ibpm_record {
	struct ibpm_port port;
	uint64_t totals[IBPM_COUNTER_COUNT];
};

/* All arrays but `nodes` have one entry for each port, and then one for each port 0. */
struct ibpm_store {
	struct ibpm_shared *block;
	struct ibpm_shared *last_block; /* used again once consumers have let go of it */
	struct ibpm_snapshot *now;	/* the data of `block` */
	struct ibpm_node *nodes;	/* within `now` */
	struct ibpm_record *records;	/* within `now` */
	struct ibpm_times *times;	/* within `now` */
	uint64_t *stuck;		/* within `now` */
	uint8_t *unread; /* within `now`; enum ibpm_unread, for the ports that are stale */
	struct ibpm_raws raws;
	char *notes; /* the sweeper's own; they start as zeros and follow their port */
	size_t note_size;
	char *rare_notes; /* the sweeper's too, for only some ports. They keep their indexes */
	uint32_t rare_count;
	uint32_t record_count; /* of ports and port 0s */
	bool with_port0;       /* whether the next topology gives switches a record for port 0 */
	/* Ports have been read, or marked stale, since the last sweep ended. Nobody is to see that
	 * yet. */
	bool is_ahead;
};

/* Makes a zeroed store with that many nodes, ports, and records for a switch's port 0. */
int ibpm_store_init(struct ibpm_store *store, uint32_t nodes, uint32_t ports, uint32_t port0s,
		    size_t note_size);
void ibpm_store_release(struct ibpm_store *store);

/* Call it before changing anything within `now`. If others hold that, the store moves to a copy. */
int ibpm_store_unshare(struct ibpm_store *store);

/* The same ahead of need, unless a late consumer would make it take a third copy. True if it moved.
 */
bool ibpm_store_unshare_early(struct ibpm_store *store);

/* Copies the times, and those fields of the header that do not describe the layout. */
void ibpm_store_copy_header(struct ibpm_store *store, const struct ibpm_snapshot *from);

/* No rate or rise spans two epochs. Totals carry on, since they are still true lower bounds. */
void ibpm_store_begin_epoch(struct ibpm_store *store, int64_t time_ns);

/* Ports that lose their link stay. Returns 1 if anything changed: ports then have new indexes. */
int ibpm_store_set_topology(struct ibpm_store *store, const struct ibpm_topology *topology,
			    const struct ibpm_name_map *names, const struct ibpm_event_sink *sink,
			    struct ibpm_error *error);

/*
 * Returns the store's topology with the readings of `last`; the caller frees it. This is what is
 * shown while a sweep is half done. If `last` is NULL, every port is shown as not read yet.
 */
struct ibpm_snapshot *ibpm_store_with_readings(const struct ibpm_store *store,
					       const struct ibpm_snapshot *last);

static inline struct ibpm_raw ibpm_store_raw(const struct ibpm_store *store, uint32_t index)
{
	struct ibpm_raw raw;

	ibpm_raws_get(&store->raws, index, &raw);
	return raw;
}

/* Adds a reading. The port's time moves on only if the reading is `complete` for its traffic.
 * Without memory, the reading is left out. */
struct ibpm_outcome ibpm_store_add(struct ibpm_store *store, uint32_t index,
				   const struct ibpm_reading *reading);

/* Why a stale port is unread once its link has come up. A fault from before still stands. */
static inline enum ibpm_unread ibpm_unread_after_link_up(enum ibpm_unread before)
{
	return before != IBPM_UNREAD_UNKNOWN && ibpm_unread_is_failure(before) ? before
									       : IBPM_UNREAD_NEW;
}

static inline bool ibpm_port_is_up(const struct ibpm_port *port)
{
	return port->link.state > IBPM_PORT_DOWN;
}

#endif
