/* SPDX-License-Identifier: BSD-2-Clause */
/* A measuring window's edges at earlier times, from the database. */
#ifndef IBPM_QUERY_WINDOWS_SO_FAR_H
#define IBPM_QUERY_WINDOWS_SO_FAR_H

#include "common/window/window.h"
#include "tools/query/database.h"

/*
 * Makes an edge to stand for the window's end: its ports' totals at the last sweep up to until_ns,
 * which may be IBPM_NEVER. The caller frees it, after -1 too. It is NULL if there is no such sweep
 * since the start.
 */
int ibpm_query_window_so_far(struct ibpm_db *db, const struct ibpm_window *window, int64_t until_ns,
			     struct ibpm_snapshot **edge, struct ibpm_error *error);

/*
 * Takes the totals of a snapshot's ports back to the last stored sweep before that time, or to the
 * first of the present epoch. Sets the snapshot's time to that sweep's, or to 0 if there is none.
 */
int ibpm_query_earlier_edge(struct ibpm_db *db, struct ibpm_snapshot *edge, int64_t time_ns,
			    struct ibpm_error *error);

#endif
