/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdlib.h>

#include "common/util/text.h"
#include "common/window/earlier.h"

#define NUMBERS (sizeof(struct ibpm_earlier_port) / sizeof(uint64_t))

void ibpm_earlier_port_write(char word[IBPM_EARLIER_WORD_SIZE], const struct ibpm_snapshot *edge,
			     uint32_t index, bool is_stop)
{
	const struct ibpm_port *port = ibpm_snapshot_port(edge, index);
	struct ibpm_earlier_port earlier = { is_stop,	   port->guid,
					     port->number, port->epoch,
					     port->series, (uint64_t)port->mono_ns,
					     port->stale,  port->lower_bound,
					     port->valid,  { 0 } };
	uint64_t numbers[NUMBERS];

	IBPM_FOR_EACH_BIT(id, port->valid & (IBPM_BIT(IBPM_COUNTER_COUNT) - 1))
		earlier.totals[id] = ibpm_port_totals(edge, port)[id];
	memcpy(numbers, &earlier, sizeof(numbers));
	*word = '\0';
	for (size_t i = 0; i < NUMBERS; i++)
		ibpm_text_append(word, IBPM_EARLIER_WORD_SIZE, "%s%" PRIx64, i ? "," : "",
				 numbers[i]);
}

/* A later command may send more numbers. */
bool ibpm_earlier_port_read(struct ibpm_earlier_port *port, const char *word)
{
	uint64_t numbers[NUMBERS] = { 0 };

	for (size_t i = 0; i < NUMBERS; i++) {
		char *end;

		numbers[i] = strtoull(word, &end, 16);
		if (end == word || (*end && *end != ','))
			return false;
		word = end + (*end == ',');
	}
	memcpy(port, numbers, sizeof(numbers));
	return port->number <= UINT8_MAX;
}

static void take_back(struct ibpm_snapshot *edge, struct ibpm_port *port,
		      const struct ibpm_earlier_port *earlier)
{
	uint64_t *totals = (uint64_t *)ibpm_port_totals(edge, port);
	/* Any user may send these, and differences of them must not overflow. */
	int64_t mono_ns = IBPM_MAX((int64_t)earlier->mono_ns, -INT64_MAX / 2);

	if (earlier->epoch != port->epoch)
		return;
	port->stale = earlier->stale != 0;
	port->lower_bound &= earlier->lower_bound;
	port->valid &= earlier->valid;
	port->series = earlier->series == port->series ? port->series : 0;
	port->mono_ns = IBPM_MIN(mono_ns, port->mono_ns);
	port->time_ns = edge->time_ns;
	IBPM_FOR_EACH_BIT(id, port->valid)
		totals[id] = IBPM_MIN(totals[id], earlier->totals[id]);
}

void ibpm_edge_take_back(struct ibpm_snapshot *edge, int64_t time_ns, bool is_stop,
			 const struct ibpm_earlier_port *ports, size_t count)
{
	edge->time_ns = time_ns;
	for (uint32_t i = 0; i < edge->port_count; i++)
		((struct ibpm_port *)ibpm_snapshot_port(edge, i))->stale = true;
	for (const struct ibpm_earlier_port *port = ports; port < ports + count; port++) {
		uint32_t index = ibpm_snapshot_find(edge, port->guid, (unsigned)port->number);

		if (index != IBPM_NO_PORT && (port->is_stop != 0) == is_stop)
			take_back(edge, (struct ibpm_port *)ibpm_snapshot_port(edge, index), port);
	}
}
