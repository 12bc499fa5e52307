/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/drops.h"
#include "tools/query/errors.h"
#include "tools/query/periods.h"
#include "tools/query/rises.h"

#define THE_PORT "port = (SELECT id FROM port WHERE guid = :guid AND number = :port)"

static void add_drop(void *context, const struct ibpm_stored_rise *rise)
{
	struct ibpm_drops *drops = context;

	drops->count = ibpm_add_counts(drops->count, rise->increase);
	drops->last_ns = IBPM_MAX(drops->last_ns, rise->last_ns);
}

struct ibpm_drops ibpm_find_drops(struct ibpm_db *db, const struct ibpm_port *port,
				  struct ibpm_span span)
{
	struct ibpm_port_ids ids = { 0 };
	struct ibpm_drops drops = { 0 };

	ibpm_find_port_ids(db, (struct ibpm_end){ port->guid, port->number, NULL }, &ids);
	ibpm_find_rises(db, &(struct ibpm_rise_search){ .span = span,
							.ports = &ids,
							.counters = IBPM_BIT(IBPM_LINK_DOWNED),
							.each = add_drop,
							.context = &drops });
	free(ids.ids);
	return drops;
}

static struct ibpm_span with_margin(struct ibpm_span span, int64_t margin_ns)
{
	return (struct ibpm_span){ span.since_ns - margin_ns,
				   ibpm_add_counts(span.until_ns, margin_ns) };
}

/* Widens the span over the times in which the port was down or missed, where they touch it. */
static struct ibpm_span with_absences(struct ibpm_db *db, const struct ibpm_port *port,
				      struct ibpm_span span)
{
	static const char sql[] =
		"SELECT min(began), max(ifnull(ended, 9e9 - 1)) FROM (SELECT time AS began, state,"
		"  (SELECT time FROM link AS next WHERE next.port = link.port AND next.since > link.since"
		"   ORDER BY since LIMIT 1) AS ended FROM link WHERE " THE_PORT
		" UNION ALL SELECT since, '', time FROM lapse WHERE time > :since AND " THE_PORT ")"
		" WHERE state != 'active' AND began <= :until AND ifnull(ended > :since, 1)";
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	ibpm_db_bind_port(row, port->guid, port->number);
	while (ibpm_db_next(db, row)) {
		if (ibpm_db_time_ns(row, 0))
			span.since_ns = IBPM_MIN(span.since_ns, ibpm_db_time_ns(row, 0));
		span.until_ns = IBPM_MAX(span.until_ns, ibpm_db_time_ns(row, 1));
	}
	return span;
}

static bool is_unread_since(struct ibpm_db *db, const struct ibpm_port *port, int64_t time_ns)
{
	sqlite3_stmt *row = ibpm_db_query(
		db, "SELECT 1 FROM total WHERE stale AND ifnull(time, 0) < :since AND " THE_PORT,
		&(struct ibpm_span){ time_ns, IBPM_NEVER });

	ibpm_db_bind_port(row, port->guid, port->number);
	return ibpm_db_next(db, row);
}

/* How many of the `inside` rises at `port` its peer counted outside the span; -1 if not known. */
static int64_t peers_drops(struct ibpm_db *db, const struct ibpm_port *port,
			   const struct ibpm_port *peer, struct ibpm_span span, int64_t margin_ns,
			   int64_t inside)
{
	struct ibpm_span wide =
		with_margin(with_absences(db, peer, with_margin(span, margin_ns)), margin_ns);
	/* The port's own rises outside the span have their fellows there too. */
	int64_t outside = ibpm_find_drops(db, port, wide).count - inside;
	int64_t spare = ibpm_find_drops(db, peer, wide).count - outside;

	if (spare > 0)
		return IBPM_MIN(spare, inside);
	return is_unread_since(db, peer, ibpm_find_drops(db, port, span).last_ns) ? -1 : 0;
}

int64_t *ibpm_query_drops(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, struct ibpm_error *error)
{
	int64_t *drops, margin_ns;

	ibpm_db_begin(db);
	margin_ns = ibpm_find_kept(db).fresh_for_ns;
	drops = ibpm_query_rises(db, span, fabric, IBPM_BIT(IBPM_LINK_DOWNED), error);
	span = ibpm_span_as_read(db, span, false);
	for (uint32_t i = 0; drops && i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (drops[i] > 0 && port->peer != IBPM_NO_PORT && !drops[port->peer] &&
		    port->link.state > IBPM_PORT_DOWN)
			drops[port->peer] = peers_drops(db, port, ibpm_port_peer(fabric, port),
							span, margin_ns, drops[i]);
	}
	if (ibpm_db_end(db, error) == 0)
		return drops;
	free(drops);
	return NULL;
}
