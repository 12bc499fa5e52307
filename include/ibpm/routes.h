/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The state table "routes": each switch's forwarding table, which says by which port a packet
 * leaves, given its destination's LID. It has no rows while routes are unknown or adaptive.
 */
#ifndef IBPM_ROUTES_H
#define IBPM_ROUTES_H

#include <ibpm/table.h>

#define IBPM_ROUTES_TABLE "routes"
#define IBPM_ROUTES_VERSION 1
/* Larger tables are not taken. That allows 3,000 switches with 44,000 LIDs. */
#define IBPM_MAX_ROUTES_SIZE (128 << 20)

/* Entries that name no port. */
#define IBPM_ROUTE_UNKNOWN 0 /* but for the switch's own LID */
#define IBPM_NO_ROUTE 255

/* Sorted by GUID. */
struct ibpm_routes_row {
	uint64_t guid;
	uint32_t offset;    /* of its entries, from the first row's start */
	uint32_t lid_count; /* a byte for each LID from 0; those past it have no route */
};

/* Returns the entries of the switch at `index`. NULL past the last, or for any other table. */
static inline const uint8_t *ibpm_routes_read(const struct ibpm_state_table *table, uint32_t index,
					      struct ibpm_routes_row *row)
{
	if (strcmp(table->name, IBPM_ROUTES_TABLE) != 0 || table->version != IBPM_ROUTES_VERSION ||
	    !ibpm_state_table_row(table, index, row, sizeof(*row)) || row->lid_count > UINT16_MAX ||
	    (uint64_t)row->offset + row->lid_count > table->size - table->header_size)
		return NULL;
	return (const uint8_t *)table + table->header_size + row->offset;
}

#endif
