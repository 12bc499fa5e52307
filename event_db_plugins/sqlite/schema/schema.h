/* SPDX-License-Identifier: BSD-2-Clause */
/* The private tables, and what identifies them. */
#ifndef IBPM_SQLITE_SCHEMA_SCHEMA_H
#define IBPM_SQLITE_SCHEMA_SCHEMA_H

#include "event_db_plugins/sqlite/database.h"

#define IBPM_SQL_APPLICATION_ID 0x6962706d /* "ibpm" */
#define IBPM_SQL_SCHEMA_VERSION 1

/* A sample's key is its period's id, then this many bits of its port's id. */
#define IBPM_SQL_PORT_BITS 20

/* What the rows and indexes of a period take without its samples, and an event without its text. */
#define IBPM_SQL_PERIOD_BYTES 480
#define IBPM_SQL_EVENT_BYTES 220

#define IBPM_SQL_QUOTE(text) #text
#define IBPM_SQL_NUMBER(macro) IBPM_SQL_QUOTE(macro)

/* Both are stored, and statements have them as numbers. */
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
void ibpm_sql_create_schema(struct ibpm_sql *db);
/* Made on first use, and without a new schema version, which older commands would refuse. */
void ibpm_sql_create_event_position(struct ibpm_sql *db);

#endif
