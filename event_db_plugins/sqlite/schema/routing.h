/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The table `routing` has a row for each change of the forwarding tables. A row that `is_whole`
 * replaces all routes, and any other changes those before it. Its `data`, inflated to `size` bytes,
 * has a record for each switch that it touches, by rising GUID. Numbers are big-endian.
 *
 *   record:  GUID (8 bytes) | LIDs in its table (2); 0 if the switch is gone | run... | 0 (2)
 *   run:     length (2) | first LID (2) | that many entries
 *
 * An entry that a table gains by growing has no route, unless a run says otherwise.
 */
#ifndef IBPM_SQLITE_SCHEMA_ROUTING_H
#define IBPM_SQLITE_SCHEMA_ROUTING_H

#include <ibpm/routes.h>

#define IBPM_SQL_GUID_SIZE 8
#define IBPM_SQL_LID_SIZE 2
/* Of a row without its data, with its index. */
#define IBPM_SQL_ROUTING_BYTES 80

#endif
