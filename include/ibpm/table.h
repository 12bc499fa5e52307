/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * State tables: named lists of rows that travel beside the snapshot. Each replaces the last of its
 * name. Plugins get them in their `table` callback, and readers from ibpm_reader_table().
 *
 * A row grows only at its end. A table's version changes only if that cannot be done, so pass over
 * a version that you do not know.
 */
#ifndef IBPM_TABLE_H
#define IBPM_TABLE_H

#include <ibpm/snapshot.h>

#define IBPM_STATE_TABLE_MAGIC "ibpmtabl"
#define IBPM_STATE_TABLE_NAME_SIZE 32

/* One flat block in the host's byte order. The rows begin at header_size. */
struct ibpm_state_table {
	char magic[8];
	uint32_t version; /* of its rows */
	uint32_t header_size;
	uint64_t size;	 /* of header, rows and any bytes after them */
	int64_t time_ns; /* when it was published, since 1970 */
	uint32_t row_count;
	uint32_t row_stride;
	char name[IBPM_STATE_TABLE_NAME_SIZE];
};

/* Copies one row, as ibpm_record_copy() does. False if there is none at `index`. */
static inline bool ibpm_state_table_row(const struct ibpm_state_table *table, uint32_t index,
					void *row, size_t size)
{
	if (index >= table->row_count)
		return false;
	ibpm_record_copy(row, size,
			 (const char *)table + table->header_size +
				 (size_t)index * table->row_stride,
			 table->row_stride);
	return true;
}

/* Has one row. It is first published when the manager's OpenSM ends its first discovery. */
#define IBPM_SM_STATE_TABLE "sm_state"
#define IBPM_SM_STATE_VERSION 1

/* As in SMInfo, and in the value of an sm_state event. */
enum ibpm_sm_state {
	IBPM_SM_INACTIVE,
	IBPM_SM_DISCOVERING,
	IBPM_SM_STANDBY,
	IBPM_SM_MASTER,
};

struct ibpm_sm_state_row {
	uint32_t state;
};

/* Returns the state in an sm_state table, or -1 for any other table. */
static inline int ibpm_sm_state_of(const struct ibpm_state_table *table)
{
	struct ibpm_sm_state_row row;

	if (strcmp(table->name, IBPM_SM_STATE_TABLE) != 0 ||
	    table->version != IBPM_SM_STATE_VERSION ||
	    !ibpm_state_table_row(table, 0, &row, sizeof(row)) || row.state > IBPM_SM_MASTER)
		return -1;
	return (int)row.state;
}

/* Has one row: the subnet manager that was master when this manager last saw the fabric. */
#define IBPM_MASTER_TABLE "master"
#define IBPM_MASTER_VERSION 1

struct ibpm_master_row {
	uint64_t port_guid;
};

#endif
