/* SPDX-License-Identifier: BSD-2-Clause */
/* The conditions of partial indexes. SQLite uses one only for a query that repeats it. */
#ifndef IBPM_SQLITE_SCHEMA_INDEXES_H
#define IBPM_SQLITE_SCHEMA_INDEXES_H

/* Most events are of these two types, which would bury the others. */
#define IBPM_SQL_IS_OF_NOTE "type NOT IN ('port_error', 'trap')"

#endif
