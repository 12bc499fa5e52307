/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Lists the snapshot's records for which each column has a value, so that GETNEXT never has to step
 * over ports that have none.
 */
#ifndef IBPM_SNMP_ROWS_H
#define IBPM_SNMP_ROWS_H

#include <ibpm/snapshot.h>

enum row_set {
	ROWS_MANAGER, /* one row */
	ROWS_SWEPT,   /* one row, once there was a sweep */
	ROWS_NODES,
	ROWS_PORTS,
	ROWS_READ_PORTS,
	ROWS_CABLED_PORTS,
	ROWS_LINKS,   /* one end of each cable */
	ROWS_COUNTER, /* plus a counter's id: the ports that have a total for it */
	ROW_SET_COUNT = ROWS_COUNTER + IBPM_COUNTER_COUNT
};

struct rows {
	const struct ibpm_snapshot *snapshot;
	uint32_t count[ROW_SET_COUNT];
	uint32_t *records[ROW_SET_COUNT]; /* indexes into the snapshot, ascending */
};

/* The snapshot must outlive the rows. Returns NULL if out of memory. */
struct rows *rows_create(const struct ibpm_snapshot *snapshot);
void rows_destroy(struct rows *rows);

/* NULL if the node is not known. */
const char *rows_node_name(const struct rows *rows, uint64_t guid);

#endif
