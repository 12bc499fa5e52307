/* SPDX-License-Identifier: BSD-2-Clause */
/* The private tables, and what identifies them. */
#ifndef IBPM_SQLITE_SCHEMA_SCHEMA_H
#define IBPM_SQLITE_SCHEMA_SCHEMA_H

#include "event_db_plugins/sqlite/database.h"

#define IBPM_SQL_APPLICATION_ID 0x6962706d /* "ibpm" */
#define IBPM_SQL_SCHEMA_VERSION 1

/* A sample's key is its period's id, then this many bits of its port's id. */
#define IBPM_SQL_PORT_BITS 20

/* Estimated bytes, with indexes, of a period without its samples and an event without its text. */
#define IBPM_SQL_PERIOD_BYTES 480
#define IBPM_SQL_EVENT_BYTES 220

#define IBPM_SQL_QUOTE(text) #text
#define IBPM_SQL_NUMBER(macro) IBPM_SQL_QUOTE(macro)

/* The values of these two enums are stored, and some SQL has them as literal numbers. */
enum ibpm_sql_scope {
	IBPM_SQL_ALL_PORTS,
	IBPM_SQL_HCA_PORTS,
	IBPM_SQL_SCOPES
};
enum ibpm_sql_tier {
	IBPM_SQL_SWEEPS,
	IBPM_SQL_MINUTES,
	IBPM_SQL_HOURS,
	IBPM_SQL_TIERS
};

/* The parts of the file that each get a share of its size: the tiers, and then these. */
enum {
	IBPM_SQL_RISES = IBPM_SQL_TIERS,
	IBPM_SQL_EVENTS,
	IBPM_SQL_CHANGES,
	IBPM_SQL_PARTS
};

/* Within a transaction, on an empty database. */
void ibpm_sql_create_tables(struct ibpm_sql *db);
/*
 * Creates the table on first use. It has no schema version of its own, because older commands would
 * refuse a new version.
 */
void ibpm_sql_create_event_position(struct ibpm_sql *db);

#endif
