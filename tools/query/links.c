/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "tools/query/errors.h"
#include "tools/query/links.h"
#include "tools/query/rises.h"

#define THE_PORT "port = (SELECT id FROM port WHERE guid = :guid AND number = :port)"

struct drops {
	int64_t count, last_ns;
};

static void add_drop(void *context, const struct ibpm_stored_rise *rise)
{
	struct drops *drops = context;

	drops->count = ibpm_add_counts(drops->count, rise->increase);
	drops->last_ns = IBPM_MAX(drops->last_ns, rise->last_ns);
}

static struct drops drops_at(struct ibpm_db *db, const struct ibpm_port *port,
			     struct ibpm_span span)
{
	struct ibpm_port_ids ids = { 0 };
	struct drops drops = { 0 };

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
		"  lead(time) OVER (ORDER BY since) AS ended FROM link WHERE " THE_PORT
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
			   const struct ibpm_port *peer, struct ibpm_span span, int64_t inside)
{
	int64_t margin_ns = ibpm_find_kept(db).fresh_for_ns;
	struct ibpm_span wide =
		with_margin(with_absences(db, peer, with_margin(span, margin_ns)), margin_ns);
	/* The port's own rises outside the span have their fellows there too. */
	int64_t outside = drops_at(db, port, wide).count - inside;
	int64_t spare = drops_at(db, peer, wide).count - outside;

	if (spare > 0)
		return IBPM_MIN(spare, inside);
	return is_unread_since(db, peer, drops_at(db, port, span).last_ns) ? -1 : 0;
}

int64_t *ibpm_query_drops(struct ibpm_db *db, struct ibpm_span span,
			  const struct ibpm_snapshot *fabric, struct ibpm_error *error)
{
	int64_t *drops;

	ibpm_db_begin(db);
	drops = ibpm_query_rises(db, span, fabric, IBPM_BIT(IBPM_LINK_DOWNED), error);
	span = ibpm_span_as_read(db, span, false);
	for (uint32_t i = 0; drops && i < fabric->port_count; i++) {
		const struct ibpm_port *port = ibpm_snapshot_port(fabric, i);

		if (drops[i] > 0 && port->peer != IBPM_NO_PORT && !drops[port->peer] &&
		    port->link.state > IBPM_PORT_DOWN)
			drops[port->peer] =
				peers_drops(db, port, ibpm_port_peer(fabric, port), span, drops[i]);
	}
	if (ibpm_db_end(db, error) == 0)
		return drops;
	free(drops);
	return NULL;
}

/*
 * Makes the changes that were seen together, and then checks what they touched. `old_peers` gets
 * the peer that each port had before.
 */
static void replay_moment(struct ibpm_past *past, struct ibpm_link_search *search,
			  uint32_t *old_peers, bool *recabled)
{
	size_t first = past->next;
	int64_t time_ns = past->changes[first].time_ns;

	while (past->next < past->change_count && past->changes[past->next].time_ns == time_ns) {
		uint32_t index = past->changes[past->next].index;
		const struct ibpm_port *port = ibpm_snapshot_port(past->fabric, index);

		old_peers[index] = port->peer;
		ibpm_past_make_next_change(past);
		recabled[index] |=
			old_peers[index] != IBPM_NO_PORT && old_peers[index] != port->peer;
	}
	for (size_t i = first; i < past->next; i++) {
		uint32_t index = past->changes[i].index;

		ibpm_link_search_again(search, index, time_ns);
		ibpm_link_search_again(search, old_peers[index], time_ns);
		ibpm_link_search_again(search, ibpm_snapshot_port(past->fabric, index)->peer,
				       time_ns);
	}
}

static bool is_empty(const struct ibpm_snapshot *fabric)
{
	for (uint32_t i = 0; i < fabric->port_count; i++)
		if (ibpm_snapshot_port(fabric, i)->link.state)
			return false;
	return true;
}

static int replay(struct ibpm_db *db, struct ibpm_span span, const struct ibpm_baseline *baseline,
		  struct ibpm_past *past, struct ibpm_link_findings *findings,
		  struct ibpm_error *error)
{
	uint32_t count = past->fabric->port_count;
	uint32_t *old_peers = ibpm_db_calloc(db, count, sizeof(*old_peers));
	bool *recabled = ibpm_db_calloc(db, count, sizeof(*recabled));
	struct ibpm_link_search *search = NULL;
	int64_t *drops = NULL;
	int result;

	if (old_peers && recabled) {
		/* Before the fabric was first seen, no cable of a baseline was missing. */
		if (past->change_count && is_empty(past->fabric))
			replay_moment(past, NULL, old_peers, recabled);
		search = ibpm_link_search_begin(past->fabric, count ? baseline : NULL,
						past->changed_ns);
		while (past->next < past->change_count)
			replay_moment(past, search, old_peers, recabled);
		drops = ibpm_query_drops(db, span, past->fabric, error);
	}
	/* A port that has a new peer may have had its drop with the old one. */
	for (uint32_t i = 0; drops && i < count; i++) {
		uint32_t peer = ibpm_snapshot_port(past->fabric, i)->peer;

		if (recabled[i] && drops[i] > 0 && peer != IBPM_NO_PORT && !drops[peer])
			drops[peer] = -1;
	}
	result = ibpm_link_search_end(search, drops, findings, error);
	free(drops);
	free(recabled);
	free(old_peers);
	return result;
}

int ibpm_query_links(struct ibpm_db *db, struct ibpm_span span,
		     const struct ibpm_baseline *baseline, struct ibpm_past *past,
		     struct ibpm_link_findings *findings, struct ibpm_error *error)
{
	int result;

	*findings = (struct ibpm_link_findings){ 0 };
	ibpm_db_begin(db);
	result = ibpm_past_load(past, db, span, error);
	if (result == 0)
		result = replay(db, span, baseline, past, findings, error);
	return ibpm_db_end(db, error) < 0 ? -1 : result;
}
