/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdio.h>

#include "common/snapshot/table.h"

/* The first release's header ends with the name. */
#define HEADER_SIZE_1 (offsetof(struct ibpm_state_table, name) + IBPM_STATE_TABLE_NAME_SIZE)

size_t ibpm_state_table_size(const struct ibpm_table_rows *rows)
{
	return sizeof(struct ibpm_state_table) + (size_t)rows->count * rows->stride + rows->extra;
}

void ibpm_state_table_encode(void *to, const struct ibpm_table_rows *rows)
{
	struct ibpm_state_table *table = to;

	*table = (struct ibpm_state_table){
		.version = rows->version,
		.header_size = sizeof(*table),
		.size = ibpm_state_table_size(rows),
		.time_ns = ibpm_wall_ns(),
		.row_count = rows->count,
		.row_stride = rows->stride,
	};
	memcpy(table->magic, IBPM_STATE_TABLE_MAGIC, sizeof(table->magic));
	snprintf(table->name, sizeof(table->name), "%s", rows->name);
	if (rows->fill)
		rows->fill(rows, table + 1);
	else if (table->size > sizeof(*table))
		memcpy(table + 1, rows->rows, table->size - sizeof(*table));
}

int ibpm_state_table_check(const void *data, size_t size, struct ibpm_error *error)
{
	const struct ibpm_state_table *table = data;

	errno = EBADMSG;
	if (size < HEADER_SIZE_1 ||
	    memcmp(table->magic, IBPM_STATE_TABLE_MAGIC, sizeof(table->magic)) != 0)
		return ibpm_fail(error, "it is not a state table");
	if (table->size > size || table->header_size < HEADER_SIZE_1 ||
	    table->header_size > table->size ||
	    (uint64_t)table->row_count * table->row_stride > table->size - table->header_size ||
	    !memchr(table->name, 0, sizeof(table->name)))
		return ibpm_fail(error, "it is damaged or cut short");
	return 0;
}
