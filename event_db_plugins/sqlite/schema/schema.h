/* SPDX-License-Identifier: BSD-2-Clause */
/* The private tables, and what identifies them. */
#ifndef IBPM_SQLITE_SCHEMA_SCHEMA_H
#define IBPM_SQLITE_SCHEMA_SCHEMA_H

#include "event_db_plugins/sqlite/database.h"

#define IBPM_SQL_APPLICATION_ID 0x6962706d /* "ibpm" */
#define IBPM_SQL_SCHEMA_VERSION 2

/* A port's id has this many bits. */
#define IBPM_SQL_PORT_BITS 20

/* Estimated bytes, with indexes, of a period without its samples and an event without its text. */
#define IBPM_SQL_PERIOD_BYTES 480
#define IBPM_SQL_EVENT_BYTES 220
/* The same for a row of `error`, and of `error_batch`. */
#define IBPM_SQL_ERROR_BYTES 18
#define IBPM_SQL_BATCH_BYTES 96
/* The same for an incident, without its texts and ports. */
#define IBPM_SQL_INCIDENT_BYTES 200

#define IBPM_SQL_QUOTE(text) #text
#define IBPM_SQL_NUMBER(macro) IBPM_SQL_QUOTE(macro)

/* The values of these enums are stored, and some SQL has them as literal numbers. */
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
	IBPM_SQL_ERRORS = IBPM_SQL_TIERS,
	IBPM_SQL_EVENTS,
	IBPM_SQL_CHANGES,
	IBPM_SQL_LINK_EVENTS, /* those that are older than all other events */
	IBPM_SQL_LAPSES,
	IBPM_SQL_HOLES,
	IBPM_SQL_NAMES,
	IBPM_SQL_INCIDENTS,
	IBPM_SQL_ROUTES,
	IBPM_SQL_ROUNDS,
	IBPM_SQL_MODULES, /* those that have been replaced */
	IBPM_SQL_PARTS
};

/* Within a transaction. A new file is made as version 1, and then takes each later step. */
void ibpm_sql_create_version_1(struct ibpm_sql *db);
/* Changes only the tables, and takes a time that does not grow with the samples. */
void ibpm_sql_step_to_version_2(struct ibpm_sql *db);
/* For a reader of a version 1 file: makes what version 2 adds as temporary tables. */
void ibpm_sql_imitate_version_2(struct ibpm_sql *db);
/*
 * Creates the table on first use, since a file of version 1 may have it already.
 */
void ibpm_sql_create_event_position(struct ibpm_sql *db);

#endif
