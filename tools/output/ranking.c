/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/rates.h"
#include "tools/output/messages.h"
#include "tools/output/ranking.h"

struct rank {
	double key;
	double traffic; /* breaks ties */
	uint32_t index;
};

/* Names come last, so that a long one cannot push figures off the screen. */
static const struct ibpm_column columns[] = {
	{ "time", NULL, IBPM_AS_TIME },
	{ "seconds", NULL, IBPM_AS_NUMBER },
	{ "rcv_bytes_per_s", "RECEIVED/s", IBPM_AS_BYTES },
	{ "xmit_bytes_per_s", "SENT/s", IBPM_AS_BYTES },
	{ "rcv_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "xmit_packets_per_s", NULL, IBPM_AS_QUANTITY },
	{ "utilisation", "UTIL", IBPM_AS_SHARE },
	{ "xmit_wait_per_s", NULL, IBPM_AS_QUANTITY },
	{ "wait_share", "~WAIT", IBPM_AS_SHARE },
	{ "errors", "ERRORS", IBPM_AS_QUANTITY },
	{ "stale", NULL, IBPM_AS_FLAG },
	{ "lower_bound", NULL, IBPM_AS_FLAG },
	{ NULL, "NOTE", IBPM_AS_TEXT },
	{ "guid", NULL, IBPM_AS_TEXT },
	{ "node_name", "NODE", IBPM_AS_TEXT },
	{ "port", "PORT", IBPM_AS_NUMBER },
	{ "peer_guid", NULL, IBPM_AS_TEXT },
	{ "peer_name", "PEER", IBPM_AS_TEXT },
	{ "peer_port", "PORT", IBPM_AS_NUMBER },
	{ "wait_estimated", NULL, IBPM_AS_FLAG },
	IBPM_LABEL_COLUMNS,
};

static struct ibpm_rates rates_of(const struct ibpm_ranking *ranking,
				  const struct ibpm_snapshot *snapshot, uint32_t index)
{
	return ranking->rates ? ranking->rates[index]
			      : ibpm_rates_latest(snapshot, ibpm_snapshot_port(snapshot, index));
}

static struct ibpm_link_shares shares_of(const struct ibpm_ranking *ranking,
					 const struct ibpm_snapshot *snapshot, uint32_t index,
					 const struct ibpm_rates *rates)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);

	if (ranking->shares)
		return ranking->shares[index];
	return (struct ibpm_link_shares){ ibpm_link_share(port, IBPM_MAX(rates->xmit_bytes,
									 rates->rcv_bytes)),
					  ibpm_wait_share(snapshot, port, rates->xmit_wait) };
}

static struct rank rank_of(const struct ibpm_ranking *ranking, const struct ibpm_snapshot *snapshot,
			   uint32_t index)
{
	enum ibpm_order order = ranking->order;
	struct ibpm_rates rates = rates_of(ranking, snapshot, index);
	struct ibpm_link_shares shares = shares_of(ranking, snapshot, index, &rates);
	double traffic = rates.xmit_bytes + rates.rcv_bytes;
	const double keys[] = {
		[IBPM_BY_TRAFFIC] = traffic,
		[IBPM_BY_UTILISATION] = shares.busier_way,
		[IBPM_BY_WAIT] = shares.wait,
		[IBPM_BY_ERRORS] = rates.errors,
	};

	return (struct rank){ isnan(keys[order]) ? -1 : keys[order], isnan(traffic) ? -1 : traffic,
			      index };
}

static int highest_first(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->key != b->key)
		return a->key > b->key ? -1 : 1;
	if (a->traffic != b->traffic)
		return a->traffic > b->traffic ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static bool passes(const struct ibpm_snapshot *snapshot, const struct ibpm_port *port,
		   const char *filter)
{
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	return !*filter || strcasestr(ibpm_port_name(snapshot, port), filter) ||
	       (peer && strcasestr(ibpm_port_name(snapshot, peer), filter));
}

/* A link that is down at the end of a range may have had the most errors in it. */
static bool had_link(const struct ibpm_ranking *ranking, const struct ibpm_snapshot *snapshot,
		     uint32_t index)
{
	return ibpm_snapshot_port(snapshot, index)->link.state > IBPM_PORT_DOWN ||
	       (ranking->rates &&
		(ranking->rates[index].seconds > 0 || ranking->rates[index].errors > 0));
}

static void put_port(struct ibpm_table *table, const struct ibpm_snapshot *snapshot,
		     const struct ibpm_ranking *ranking, uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);
	struct ibpm_rates rates = rates_of(ranking, snapshot, index);
	struct ibpm_link_shares shares = shares_of(ranking, snapshot, index, &rates);
	const struct ibpm_port *peer = ibpm_port_peer(snapshot, port);

	ibpm_table_integer_if(table, port->time_ns, port->time_ns);
	ibpm_table_real(table, rates.seconds);
	ibpm_table_real(table, rates.rcv_bytes);
	ibpm_table_real(table, rates.xmit_bytes);
	ibpm_table_real(table, rates.rcv_packets);
	ibpm_table_real(table, rates.xmit_packets);
	ibpm_table_real(table, shares.busier_way);
	ibpm_table_real(table, rates.xmit_wait);
	ibpm_table_real(table, shares.wait);
	ibpm_table_real(table, rates.errors);
	ibpm_table_integer(table, port->stale);
	ibpm_table_integer(table, rates.lower_bound);
	ibpm_table_text(table, port->stale ? "stale" : rates.lower_bound ? "at least" : "");
	ibpm_table_guid(table, port->guid);
	ibpm_table_text(table, ibpm_port_name(snapshot, port));
	ibpm_table_port(table, port->guid, port->number);
	ibpm_table_guid(table, port->peer_guid);
	ibpm_table_text(table, peer ? ibpm_port_name(snapshot, peer) : NULL);
	ibpm_table_port(table, port->peer_guid, port->peer_number);
	ibpm_table_integer(table, !port->tick);
}

size_t ibpm_ranking_print(const struct ibpm_ranking *ranking, const struct ibpm_snapshot *snapshot,
			  const bool *chosen, FILE *out, enum ibpm_format format)
{
	struct rank *ranks = ibpm_need(calloc(snapshot->port_count + 1, sizeof(*ranks)));
	struct ibpm_table *table = ibpm_table_create(out, format);
	size_t count = 0;

	for (uint32_t i = 0; i < snapshot->port_count; i++)
		if (chosen[i] && had_link(ranking, snapshot, i) &&
		    passes(snapshot, ibpm_snapshot_port(snapshot, i), ranking->filter))
			ranks[count++] = rank_of(ranking, snapshot, i);
	qsort(ranks, count, sizeof(*ranks), highest_first);
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (size_t i = ranking->skip; i < count && i - ranking->skip < ranking->limit; i++)
		put_port(table, snapshot, ranking, ranks[i].index);
	ibpm_table_finish(table);
	free(ranks);
	return count;
}
