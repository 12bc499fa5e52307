/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/query/past.h"
#include "tools/query/ports.h"

#define LINK_COLUMNS                                                                    \
	"time, port_guid, lid, state, width, speed, bytes_per_s, peer_guid, peer_port," \
	" widths_supported, speeds_supported, lmc,"                                     \
	" (SELECT tick FROM tick WHERE tick.port = link.port AND tick.speed = link.speed)"
/* Reading more ports than this one by one is slower than reading all. */
#define MOST_READ_AGAIN(ports) (64 + (ports) / 8)
/* Changes since the cache was loaded are read at each use, so it is renewed now and then. */
#define CACHE_SWEEPS 1000
#define IN_SPAN "time > :since AND time <= :until"

/*
 * Version 1 marked a port that it unlisted not in `link`, but with a last row in `idle`. A port
 * whose links of that time may have been deleted is taken to have been there.
 */
#define SELECT_PORTS                                                                                    \
	"SELECT id, " LINK_COLUMNS ", port.guid, number, " IBPM_NAME_THEN ", type,"                     \
	" vendor_id, device_id, last_port, panel"                                                       \
	" FROM port CROSS JOIN node ON node.guid = port.guid LEFT JOIN model ON model.guid = port.guid" \
	" LEFT JOIN link ON link.port = id AND since = (SELECT since FROM link WHERE port = id"         \
	"  AND ifnull(time, 0) <= :since ORDER BY since DESC LIMIT 1)"                                  \
	" WHERE ((state IS NOT NULL AND (listed"                                                        \
	"  OR since < (SELECT max(since) FROM link WHERE port = id)"                                    \
	"  OR :since < (SELECT time FROM period WHERE period.id >="                                     \
	"   (SELECT max(since) FROM idle WHERE port = port.id) ORDER BY period.id LIMIT 1)))"           \
	" OR EXISTS (SELECT 1 FROM link WHERE port = id AND " IN_SPAN ")"                               \
	" OR (since IS NULL AND :since < (SELECT time FROM horizon WHERE part = 5)))"

/* By the sweep that they came before, which a step of the clock does not upset. */
static const char changes_sql[] = "SELECT port, " LINK_COLUMNS " FROM link WHERE " IN_SPAN
				  " ORDER BY CAST(since + 0.9995 AS INTEGER), time, since";

enum {
	ID,
	TIME,
	PORT_GUID,
	LID,
	STATE,
	WIDTH,
	SPEED,
	RATE,
	PEER,
	PEER_PORT,
	WIDTHS,
	SPEEDS,
	LMC,
	TICK,
	GUID,
	PORT,
	NAME,
	TYPE,
	VENDOR,
	DEVICE,
	LAST_PORT,
	PANEL
};

static uint8_t named(const char *text, const char *(*name_of)(unsigned), uint8_t last)
{
	for (uint8_t value = 1; text && value <= last; value++)
		if (strcmp(text, name_of(value)) == 0)
			return value;
	return 0;
}

/* There is room for as many nodes as ports; pages that stay untouched cost nothing. */
static struct ibpm_snapshot *create(size_t ports)
{
	size_t port_offset = sizeof(struct ibpm_snapshot) + ports * sizeof(struct ibpm_node);
	size_t size = port_offset + ports * sizeof(struct ibpm_port);
	struct ibpm_snapshot *fabric = calloc(1, size);

	if (fabric)
		*fabric = (struct ibpm_snapshot){ .size = size,
						  .node_offset = sizeof(*fabric),
						  .port_offset = port_offset,
						  .node_stride = sizeof(struct ibpm_node),
						  .port_stride = sizeof(struct ibpm_port) };
	return fabric;
}

static struct ibpm_link_change read_change(sqlite3_stmt *row, uint32_t index)
{
	struct ibpm_link_change change = { .time_ns = ibpm_db_time_ns(row, TIME), .index = index };
	struct ibpm_port *port = &change.port;

	port->port_guid = ibpm_db_guid(row, PORT_GUID);
	port->lid = (uint16_t)sqlite3_column_int(row, LID);
	port->peer_guid = ibpm_db_guid(row, PEER);
	port->peer_number = (uint8_t)sqlite3_column_int(row, PEER_PORT);
	port->link.state = named(ibpm_db_text(row, STATE), ibpm_port_state_name, IBPM_PORT_ACTIVE);
	port->link.width = (uint8_t)sqlite3_column_int(row, WIDTH);
	port->link.speed = named(ibpm_db_text(row, SPEED), ibpm_speed_name, IBPM_SPEED_XDR);
	port->link.bytes_per_s = (uint64_t)sqlite3_column_int64(row, RATE);
	port->link.widths_supported = (uint16_t)sqlite3_column_int(row, WIDTHS);
	port->link.speeds_supported = (uint16_t)sqlite3_column_int(row, SPEEDS);
	port->link.lmc = (uint8_t)sqlite3_column_int(row, LMC);
	port->tick = (uint16_t)sqlite3_column_int(row, TICK);
	return change;
}

static struct ibpm_port *port_at(const struct ibpm_past *past, uint32_t index)
{
	return (struct ibpm_port *)ibpm_snapshot_port(past->fabric, index);
}

static void set_link(const struct ibpm_past *past, const struct ibpm_link_change *change)
{
	struct ibpm_port *port = port_at(past, change->index);
	struct ibpm_node *node = (struct ibpm_node *)ibpm_snapshot_node(past->fabric, port->node);

	port->port_guid = change->port.port_guid;
	port->lid = change->port.lid;
	port->peer_guid = change->port.peer_guid;
	port->peer_number = change->port.peer_number;
	port->link = change->port.link;
	port->tick = change->port.tick;
	node->present |= port->link.state > IBPM_PORT_DOWN;
	past->changed_ns[change->index] = change->time_ns;
}

static void find_peer(const struct ibpm_past *past, uint32_t index)
{
	struct ibpm_port *port = port_at(past, index);

	port->peer = ibpm_snapshot_find(past->fabric, port->peer_guid, port->peer_number);
}

static void set_name(struct ibpm_node *node, sqlite3_stmt *row)
{
	const char *name = ibpm_db_text(row, NAME);

	memset(node->name, 0, sizeof(node->name));
	ibpm_text_clean(node->name, sizeof(node->name), name ? name : "", IBPM_NAME_SIZE);
}

static struct ibpm_node *node_of(struct ibpm_snapshot *fabric, sqlite3_stmt *row)
{
	struct ibpm_node *nodes = (struct ibpm_node *)ibpm_snapshot_node(fabric, 0), *node;
	uint64_t guid = ibpm_db_guid(row, GUID);

	if (fabric->node_count && nodes[fabric->node_count - 1].guid == guid)
		return &nodes[fabric->node_count - 1];
	node = &nodes[fabric->node_count++];
	node->guid = guid;
	node->first_port = fabric->port_count;
	node->type = named(ibpm_db_text(row, TYPE), ibpm_node_type_name, IBPM_NODE_AGGREGATION);
	node->vendor_id = (uint32_t)sqlite3_column_int64(row, VENDOR);
	node->device_id = (uint16_t)sqlite3_column_int(row, DEVICE);
	node->last_port = (uint8_t)sqlite3_column_int(row, LAST_PORT);
	node->panel = (uint8_t)sqlite3_column_int(row, PANEL);
	set_name(node, row);
	return node;
}

static void add_port(struct ibpm_past *past, sqlite3_stmt *row)
{
	struct ibpm_node *node = node_of(past->fabric, row);
	uint32_t index = past->fabric->port_count++;
	struct ibpm_link_change link = read_change(row, index);
	struct ibpm_port *port = port_at(past, index);

	past->index[sqlite3_column_int64(row, ID)] = index;
	port->guid = node->guid;
	port->node = past->fabric->node_count - 1;
	port->number = (uint8_t)sqlite3_column_int(row, PORT);
	node->port_count++;
	set_link(past, &link);
}

static void read_ports(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span)
{
	sqlite3_stmt *row = ibpm_db_query(db, SELECT_PORTS " ORDER BY port.guid, number", &span);

	memset(past->index, 0xff, ((size_t)past->last_id + 1) * sizeof(*past->index));
	while (ibpm_db_next(db, row))
		if (sqlite3_column_int64(row, ID) > 0)
			add_port(past, row);
	for (uint32_t i = 0; i < past->fabric->port_count; i++)
		find_peer(past, i);
}

static void read_changes(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span)
{
	sqlite3_stmt *row = ibpm_db_query(db, changes_sql, &span);

	while (ibpm_db_next(db, row)) {
		uint32_t index = ibpm_past_index(past, sqlite3_column_int64(row, ID));

		if (index == IBPM_NO_PORT)
			continue;
		past->changes =
			ibpm_db_grow(db, past->changes, past->change_count, sizeof(*past->changes));
		if (past->changes)
			past->changes[past->change_count++] = read_change(row, index);
	}
}

static bool allocate(struct ibpm_past *past, struct ibpm_db *db, int64_t last_id)
{
	*past = (struct ibpm_past){ .last_id = last_id };
	past->fabric = create((size_t)last_id);
	past->changed_ns = ibpm_db_calloc(db, (size_t)last_id, sizeof(*past->changed_ns));
	past->index = ibpm_db_calloc(db, (size_t)last_id, sizeof(*past->index));
	if (!past->fabric)
		ibpm_sql_fail(&db->sql, "out of memory");
	return past->fabric && past->changed_ns && past->index;
}

/* Returns false if the port is in one of the two fabrics only. */
static bool read_port_again(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span,
			    int64_t id)
{
	sqlite3_stmt *row = ibpm_db_query(db, SELECT_PORTS " AND port.id = :id", &span);
	uint32_t index = ibpm_past_index(past, id);
	struct ibpm_link_change link;
	struct ibpm_node *node;

	ibpm_db_bind(row, ":id", id);
	if (!ibpm_db_next(db, row))
		return index == IBPM_NO_PORT;
	if (index == IBPM_NO_PORT)
		return false;
	link = read_change(row, index);
	set_link(past, &link);
	find_peer(past, index);
	node = (struct ibpm_node *)ibpm_snapshot_node(past->fabric, port_at(past, index)->node);
	set_name(node, row);
	node->present = false;
	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++)
		node->present |= port_at(past, i)->link.state > IBPM_PORT_DOWN;
	return true;
}

/* Returns false if the cache is of no use for that span. */
static bool load_from_cache(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span)
{
	static const char sql[] =
		"SELECT port FROM link WHERE since > :sweep OR time > :since UNION"
		" SELECT id FROM port WHERE guid IN (SELECT guid FROM former_name WHERE time > :until)";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);
	int64_t reads_left = MOST_READ_AGAIN(db->cache->past.last_id);

	*past = ibpm_past_copy(&db->cache->past, db);
	if (!past->fabric || !past->changed_ns || !past->index)
		return false;
	ibpm_db_bind(row, ":sweep", db->cache->sweep);
	while (ibpm_db_next(db, row))
		if (!reads_left-- || !read_port_again(past, db, span, sqlite3_column_int64(row, 0)))
			return false;
	for (int64_t id = 1; id <= past->last_id; id++)
		if (past->index[id] == IBPM_NO_PORT &&
		    (!reads_left-- || !read_port_again(past, db, span, id)))
			return false;
	return true;
}

/* Returns false for a database of version 1, which has no edition. */
static bool update_cache(struct ibpm_past_cache *cache, struct ibpm_db *db)
{
	int64_t edition = ibpm_sql_integer(&db->sql, "SELECT number FROM edition");
	int64_t sweep = ibpm_sql_integer(&db->sql, "SELECT max(id) FROM sweep");

	if (!edition)
		return false;
	if (cache->edition == edition && cache->sweep <= sweep &&
	    sweep - cache->sweep < CACHE_SWEEPS)
		return true;
	ibpm_past_release(&cache->past);
	if (allocate(&cache->past, db, ibpm_last_port_id(db)))
		read_ports(&cache->past, db, (struct ibpm_span){ IBPM_NEVER, IBPM_NEVER });
	cache->edition = ibpm_sql_failed(&db->sql) ? 0 : edition;
	cache->sweep = sweep;
	return cache->edition;
}

int ibpm_past_load(struct ibpm_past *past, struct ibpm_db *db, struct ibpm_span span,
		   struct ibpm_error *error)
{
	struct ibpm_past copy = { 0 };

	ibpm_db_begin(db);
	if (db->cache && update_cache(db->cache, db) && load_from_cache(&copy, db, span)) {
		*past = copy;
	} else {
		ibpm_past_release(&copy);
		if (allocate(past, db, ibpm_last_port_id(db)))
			read_ports(past, db, span);
	}
	if (past->index && !ibpm_sql_failed(&db->sql) && span.since_ns < span.until_ns)
		read_changes(past, db, span);
	return ibpm_db_end(db, error);
}

bool ibpm_past_advance(struct ibpm_past *past, int64_t time_ns)
{
	size_t first = past->next;

	while (past->next < past->change_count && past->changes[past->next].time_ns <= time_ns)
		ibpm_past_make_next_change(past);
	return past->next > first;
}

static void *copy_of(struct ibpm_db *db, const void *from, size_t count, size_t size)
{
	void *copy = ibpm_db_calloc(db, count, size);

	return copy && count ? memcpy(copy, from, count * size) : copy;
}

struct ibpm_past ibpm_past_copy(const struct ibpm_past *past, struct ibpm_db *db)
{
	struct ibpm_past copy = *past;
	size_t ids = (size_t)past->last_id + 1;

	copy.fabric = ibpm_db_calloc(db, past->fabric->size, 1);
	if (copy.fabric) {
		/* Most of the room for nodes is unused. */
		memcpy(copy.fabric, past->fabric,
		       sizeof(*past->fabric) + past->fabric->node_count * sizeof(struct ibpm_node));
		memcpy(port_at(&copy, 0), port_at(past, 0),
		       past->fabric->port_count * sizeof(struct ibpm_port));
	}
	copy.changed_ns = copy_of(db, past->changed_ns, ids, sizeof(*past->changed_ns));
	copy.index = copy_of(db, past->index, ids, sizeof(*past->index));
	copy.changes = copy_of(db, past->changes, past->change_count, sizeof(*past->changes));
	return copy;
}

void ibpm_past_release(struct ibpm_past *past)
{
	free(past->fabric);
	free(past->changed_ns);
	free(past->index);
	free(past->changes);
	*past = (struct ibpm_past){ 0 };
}

void ibpm_past_make_next_change(struct ibpm_past *past)
{
	const struct ibpm_link_change *change = &past->changes[past->next++];

	set_link(past, change);
	find_peer(past, change->index);
}

struct rate_reading {
	const struct ibpm_past *past;
	bool peaks;
	struct ibpm_rates *rates;
};

static double rate_of(const struct rate_reading *reading, const struct ibpm_sql_sample *sample,
		      unsigned id)
{
	double mean = ibpm_sql_rate(sample, id);

	return reading->peaks && !isnan(mean) ? (double)sample->peaks[id] : mean;
}

static void take_sample(void *context, int64_t port, const struct ibpm_sql_sample *sample)
{
	const struct rate_reading *reading = context;
	uint32_t index = ibpm_past_index(reading->past, port);

	if (index == IBPM_NO_PORT)
		return;
	reading->rates[index].xmit_bytes = rate_of(reading, sample, IBPM_XMIT_BYTES);
	reading->rates[index].rcv_bytes = rate_of(reading, sample, IBPM_RCV_BYTES);
	reading->rates[index].xmit_wait = rate_of(reading, sample, IBPM_XMIT_WAIT);
	reading->rates[index].lower_bound = sample->lower_bound;
}

void ibpm_past_read_rates(const struct ibpm_past *past, struct ibpm_db *db,
			  const struct ibpm_period *period, bool peaks, struct ibpm_rates *rates)
{
	for (uint32_t i = 0; i < past->fabric->port_count; i++)
		rates[i] = ibpm_rates_unknown();
	if (period->stored.id)
		ibpm_sql_read_samples(&db->samples, &period->stored, 1, past->last_id, take_sample,
				      &(struct rate_reading){ past, peaks, rates });
}
