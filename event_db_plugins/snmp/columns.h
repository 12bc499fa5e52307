/* SPDX-License-Identifier: BSD-2-Clause */
/* The readable objects of IBPM-MIB. A scalar is a column with one row. */
#ifndef IBPM_SNMP_COLUMNS_H
#define IBPM_SNMP_COLUMNS_H

#include "incidents.h"
#include "outbox.h"
#include "rows.h"
#include "values.h"

struct cell {
	const struct ibpm_snapshot *snapshot;
	const struct outbox *outbox;
	const struct column *column;
	uint32_t record;
	struct ibpm_incident incident; /* for ARC_INCIDENTS */
};

struct column {
	uint8_t table;
	uint8_t number;
	uint8_t rows; /* enum row_set; not for ARC_INCIDENTS */
	void (*read)(const struct cell *cell, netsnmp_variable_list *to);
};

/* Sorted by OID. The last entry has a NULL `read`. */
extern const struct column columns[];

#endif
