/* SPDX-License-Identifier: BSD-2-Clause */
/* State tables as bytes: making one, and checking one that comes from outside the process. */
#ifndef IBPM_SNAPSHOT_TABLE_H
#define IBPM_SNAPSHOT_TABLE_H

#include <ibpm/table.h>

#include "common/util/base.h"

#define IBPM_TABLE_FILE_ENDING ".table" /* after its name, in run_dir */

/* Rows as their publisher has them. */
struct ibpm_table_rows {
	const char *name;
	uint32_t version;
	const void *rows;
	uint32_t count;
	uint32_t stride;
	size_t extra; /* bytes that follow the rows, and that they refer to */
	/* If set, this writes all those bytes, and `rows` is only for its use. It spares a copy. */
	void (*fill)(const struct ibpm_table_rows *rows, void *to);
};

size_t ibpm_state_table_size(const struct ibpm_table_rows *rows);
/* `to` must have room for ibpm_state_table_size() bytes. */
void ibpm_state_table_encode(void *to, const struct ibpm_table_rows *rows);
/* After this succeeds, <ibpm/table.h> stays within the `size` bytes. Fails with EBADMSG. */
int ibpm_state_table_check(const void *data, size_t size, struct ibpm_error *error);

#endif
