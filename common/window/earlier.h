/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A window that starts in the past. Only the command can read the database, so it works out the
 * ports' earlier totals, and sends them to the manager as words, in as many requests as it takes:
 *
 *   mark earlier NAME OFFSET WORD...     a word for each port of the start, then of any stop
 *   mark start-earlier NAME STARTED STOPPED COUNT NODE...
 *
 * OFFSET is how many words came before, and COUNT how many there are. STOPPED may be 0.
 */
#ifndef IBPM_WINDOW_EARLIER_H
#define IBPM_WINDOW_EARLIER_H

#include <ibpm/snapshot.h>

#include "common/util/base.h"

/* It travels as these numbers in hexadecimal, with commas between. */
struct ibpm_earlier_port {
	uint64_t is_stop, guid, number;
	uint64_t epoch, series, mono_ns, stale, lower_bound, valid;
	uint64_t totals[IBPM_COUNTER_COUNT];
};

#define IBPM_EARLIER_WORD_SIZE (sizeof(struct ibpm_earlier_port) / 8 * 17)

void ibpm_earlier_port_write(char word[IBPM_EARLIER_WORD_SIZE], const struct ibpm_snapshot *edge,
			     uint32_t index, bool is_stop);
bool ibpm_earlier_port_read(struct ibpm_earlier_port *port, const char *word);

/* Gives an edge that was read just now those totals. A port that has none is marked as not read. */
void ibpm_edge_take_back(struct ibpm_snapshot *edge, int64_t time_ns, bool is_stop,
			 const struct ibpm_earlier_port *ports, size_t count);

#endif
