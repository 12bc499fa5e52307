/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include <ibpm/cable.h>

#include "tools/query/drops.h"
#include "tools/query/links.h"

static bool is_empty(const struct ibpm_snapshot *fabric)
{
	for (uint32_t i = 0; i < fabric->port_count; i++)
		if (ibpm_snapshot_port(fabric, i)->link.state)
			return false;
	return true;
}

/* The arrays are indexed by port. */
struct replay {
	struct ibpm_db *db;
	struct ibpm_span span;
	struct ibpm_past *past;
	struct ibpm_link_search *search;
	uint32_t *old_peers; /* before the latest change */
	int64_t *moved_ns;   /* when its cable was last moved, or 0 */
	int64_t *drops;	     /* scratch space, and in the end those since it was moved */
};

static struct ibpm_span since_moved(const struct replay *replay, uint32_t index, int64_t until_ns)
{
	return (struct ibpm_span){ IBPM_MAX(replay->span.since_ns, replay->moved_ns[index]),
				   until_ns };
}

/* One end alone says nothing here, since the other's count may come with its next cable. */
static void judge_moved_cable(const struct replay *replay, uint32_t index, int64_t time_ns)
{
	const struct ibpm_snapshot *fabric = replay->past->fabric;
	const uint32_t ends[] = { index, ibpm_snapshot_port(fabric, index)->peer };

	for (size_t i = 0; i < IBPM_COUNT(ends); i++) {
		int64_t count = ibpm_find_drops(replay->db, ibpm_snapshot_port(fabric, ends[i]),
						since_moved(replay, ends[i], time_ns))
					.count;

		replay->drops[ends[i]] = count ? count : -1;
		replay->moved_ns[ends[i]] = time_ns;
	}
	for (size_t i = 0; i < IBPM_COUNT(ends); i++)
		ibpm_link_search_drops(replay->search, ends[i], replay->drops);
}

/* Makes the changes that were seen together, and then checks what they touched. */
static void replay_moment(const struct replay *replay)
{
	struct ibpm_past *past = replay->past;
	size_t first = past->next, end = first;
	int64_t time_ns = past->changes[first].time_ns;

	for (; end < past->change_count && past->changes[end].time_ns == time_ns; end++) {
		const struct ibpm_link_change *change = &past->changes[end];
		const struct ibpm_port *port = ibpm_snapshot_port(past->fabric, change->index);

		replay->old_peers[change->index] = port->peer;
		if ((port->peer_guid != change->port.peer_guid ||
		     port->peer_number != change->port.peer_number) &&
		    ibpm_cable_has_both_ends(past->fabric, change->index))
			judge_moved_cable(replay, change->index, time_ns);
	}
	while (past->next < end)
		ibpm_past_make_next_change(past);
	for (size_t i = first; i < end; i++) {
		uint32_t index = past->changes[i].index;

		ibpm_link_search_again(replay->search, index, time_ns);
		ibpm_link_search_again(replay->search, replay->old_peers[index], time_ns);
		ibpm_link_search_again(replay->search,
				       ibpm_snapshot_port(past->fabric, index)->peer, time_ns);
	}
}

/* Leaves the drops of the cables at the span's end, without those that their ports had before. */
static void find_last_drops(struct replay *replay, struct ibpm_error *error)
{
	const struct ibpm_snapshot *fabric = replay->past->fabric;
	int64_t *drops = ibpm_query_drops(replay->db, replay->span, fabric, error);

	free(replay->drops);
	replay->drops = drops;
	for (uint32_t i = 0; drops && i < fabric->port_count; i++)
		if (replay->moved_ns[i])
			drops[i] = ibpm_find_drops(replay->db, ibpm_snapshot_port(fabric, i),
						   since_moved(replay, i, replay->span.until_ns))
					   .count;
	/* A port may count the drop of its old cable only once it has the new one. */
	for (uint32_t i = 0; drops && i < fabric->port_count; i++) {
		uint32_t peer = ibpm_snapshot_port(fabric, i)->peer;

		if (replay->moved_ns[i] && drops[i] > 0 && peer != IBPM_NO_PORT && !drops[peer])
			drops[peer] = -1;
	}
}

static void play(struct replay *replay, const struct ibpm_baseline *baseline,
		 struct ibpm_error *error)
{
	struct ibpm_past *past = replay->past;

	/* Before the fabric was first seen, no cable of a baseline was missing. */
	if (past->change_count && is_empty(past->fabric))
		replay_moment(replay);
	replay->search = ibpm_link_search_begin(
		past->fabric, is_empty(past->fabric) ? NULL : baseline, past->changed_ns);
	while (past->next < past->change_count)
		replay_moment(replay);
	find_last_drops(replay, error);
}

int ibpm_query_links(struct ibpm_db *db, struct ibpm_span span,
		     const struct ibpm_baseline *baseline, struct ibpm_past *past,
		     struct ibpm_link_findings *findings, struct ibpm_error *error)
{
	struct replay replay = { .db = db, .span = span, .past = past };
	int result;

	ibpm_db_begin(db);
	if (ibpm_past_load(past, db, span, error) == 0) {
		replay.old_peers =
			ibpm_db_calloc(db, past->fabric->port_count, sizeof(*replay.old_peers));
		replay.moved_ns =
			ibpm_db_calloc(db, past->fabric->port_count, sizeof(*replay.moved_ns));
		replay.drops = ibpm_db_calloc(db, past->fabric->port_count, sizeof(*replay.drops));
	}
	if (replay.old_peers && replay.moved_ns && replay.drops)
		play(&replay, baseline, error);
	result = ibpm_link_search_end(replay.search, replay.drops, findings, error);
	free(replay.old_peers);
	free(replay.moved_ns);
	free(replay.drops);
	return ibpm_db_end(db, error) < 0 ? -1 : result;
}
