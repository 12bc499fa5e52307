/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Read-only access to the database's public views. Nothing in this folder prints or exits: a
 * failure is -1 or NULL and a message. One thread at a time may use a connection.
 */
#ifndef IBPM_QUERY_DATABASE_H
#define IBPM_QUERY_DATABASE_H

#include <sqlite3.h>

#include "tools/input/cable.h"
#include "tools/input/times.h"

/* Refuses a file that is not ibpm's, or that a newer ibpm wrote. Close with sqlite3_close(). */
sqlite3 *ibpm_db_open(const char *path, struct ibpm_error *error);
/* Whether the file has been replaced since it was opened. */
bool ibpm_db_has_moved(sqlite3 *db);

/* Binds :since and :until to the span, if there is one. */
sqlite3_stmt *ibpm_db_prepare(sqlite3 *db, const char *sql, const struct ibpm_span *span,
			      struct ibpm_error *error);
void ibpm_db_bind(sqlite3_stmt *statement, const char *name, int64_t value);
/* Binds :guid and :port. */
void ibpm_db_bind_port(sqlite3_stmt *statement, uint64_t guid, unsigned port);
/* Frees the statement. Returns -1 if its last step failed. */
int ibpm_db_finish(sqlite3_stmt *statement, struct ibpm_error *error);

const char *ibpm_db_text(sqlite3_stmt *row, int column);
double ibpm_db_real(sqlite3_stmt *row, int column);   /* NAN for NULL */
int64_t ibpm_db_count(sqlite3_stmt *row, int column); /* -1 for NULL */
int64_t ibpm_db_time_ns(sqlite3_stmt *row, int column);
uint64_t ibpm_db_guid(sqlite3_stmt *row, int column);
/* Reads three adjacent columns: GUID, port and name. */
struct ibpm_end ibpm_db_end(sqlite3_stmt *row, int column);

#endif
