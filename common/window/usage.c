/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>

#include "common/window/usage.h"

static uint64_t add_up(uint64_t a, uint64_t b)
{
	return IBPM_MIN(a + b, (uint64_t)INT64_MAX);
}

void ibpm_usage_add_own(struct ibpm_usage *usage, const struct ibpm_window *window, uint32_t index)
{
	const struct ibpm_port *first = ibpm_snapshot_port(window->start, index);
	const struct ibpm_port *last = ibpm_snapshot_match(window->start, index, window->end);
	uint64_t comparable = last ? ibpm_port_comparable(first, last) : 0;
	double seconds = last ? ibpm_port_seconds(first, last) : 0;

	/* The FEC counters are not read when a window starts or stops. */
	comparable &= (IBPM_BIT(IBPM_COUNTER_COUNT) - 1) & ~ibpm_counters_of_kind(IBPM_KIND_FEC);
	usage->ports++;
	if (!comparable || first->stale || last->stale || last->stuck_ns > first->mono_ns ||
	    (last->lower_bound & ~first->lower_bound))
		usage->incomplete = true;
	/* An old first reading would bring in counts from before the window. */
	if (first->stale)
		return;
	usage->known |= comparable;
	usage->has_rates |= seconds > 0;
	usage->seconds = IBPM_MAX(usage->seconds, seconds);
	IBPM_FOR_EACH_BIT(id, comparable) {
		uint64_t from = ibpm_port_totals(window->start, first)[id];
		uint64_t rise = IBPM_MAX(ibpm_port_totals(window->end, last)[id], from) - from;

		usage->rises[id] = add_up(usage->rises[id], rise);
		if (id <= IBPM_XMIT_WAIT && seconds > 0)
			usage->per_s[id] += (double)rise / seconds;
	}
}

void ibpm_usage_add(struct ibpm_usage *usage, const struct ibpm_window *window, uint32_t index)
{
	uint32_t peer = ibpm_snapshot_port(window->start, index)->peer;
	struct ibpm_usage far = { 0 };

	ibpm_usage_add_own(usage, window, index);
	if (peer != IBPM_NO_PORT)
		ibpm_usage_add_own(&far, window, peer);
	usage->has_peers |= far.known != 0;
	usage->peer_errors = add_up(usage->peer_errors, ibpm_usage_errors(&far));
	usage->peer_wait = add_up(usage->peer_wait, far.rises[IBPM_XMIT_WAIT]);
}

struct ibpm_usage ibpm_usage_of_node(const struct ibpm_window *window, const struct ibpm_node *node)
{
	struct ibpm_usage usage = { 0 };

	for (uint32_t i = node->first_port; i < node->first_port + node->port_count; i++)
		if (ibpm_window_measures(window, i))
			ibpm_usage_add(&usage, window, i);
	return usage;
}

uint64_t ibpm_usage_errors(const struct ibpm_usage *usage)
{
	uint64_t errors = 0;

	IBPM_FOR_EACH_BIT(id, ibpm_counters_of_kind(IBPM_KIND_ERROR))
		errors = add_up(errors, usage->rises[id]);
	return errors;
}

uint64_t ibpm_usage_bytes(const struct ibpm_usage *usage)
{
	return add_up(usage->rises[IBPM_XMIT_BYTES], usage->rises[IBPM_RCV_BYTES]);
}

struct ibpm_evenness ibpm_window_evenness(const struct ibpm_window *window)
{
	struct ibpm_evenness evenness = { 0 };
	double squares = 0;

	for (uint32_t i = 0; i < window->start->node_count; i++) {
		const struct ibpm_node *node = ibpm_snapshot_node(window->start, i);
		struct ibpm_usage usage = ibpm_usage_of_node(window, node);
		uint64_t bytes = ibpm_usage_bytes(&usage);

		if (!(usage.known & IBPM_BIT(IBPM_XMIT_BYTES)))
			continue;
		if (!evenness.nodes || bytes < evenness.least) {
			evenness.least = bytes;
			evenness.least_node = node;
		}
		if (!evenness.nodes || bytes > evenness.most) {
			evenness.most = bytes;
			evenness.most_node = node;
		}
		evenness.nodes++;
		evenness.total += (double)bytes;
		squares += (double)bytes * (double)bytes;
	}
	evenness.fairness =
		squares > 0 ? evenness.total * evenness.total / (evenness.nodes * squares) : NAN;
	return evenness;
}
