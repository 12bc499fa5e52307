/* SPDX-License-Identifier: BSD-2-Clause */
/* Corrects the times that were stored while the wall clock was wrong. */
#ifndef IBPM_SQLITE_RETENTION_CLOCK_H
#define IBPM_SQLITE_RETENTION_CLOCK_H

#include "event_db_plugins/sqlite/database.h"

/*
 * One step of the clock does not say which side of it was wrong. Two do, if the second undoes the
 * first, or if one of them is a reboot: what lies between them is then moved to the present clock.
 * Each call is one transaction, with at most that many events. False if there was nothing to do.
 */
bool ibpm_sql_correct_times(struct ibpm_sql *db, int64_t most_events);

#endif
