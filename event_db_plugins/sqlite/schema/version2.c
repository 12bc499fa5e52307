/* SPDX-License-Identifier: BSD-2-Clause */
/* What version 2 adds. The rows of version 1 stay as they are, until they are merged or deleted. */
#include "event_db_plugins/sqlite/schema/indexes.h"
#include "event_db_plugins/sqlite/schema/schema.h"

/* clang-format off */
/* samples/packing.h describes the columns. A table for each tier, so that each is only appended to. */
#define PACKED_SAMPLES(create, table) \
	create " " table "(key INTEGER PRIMARY KEY, idle INTEGER, slots TEXT, stride INTEGER," \
	" ends INTEGER, ns INTEGER, unit INTEGER, packet_size INTEGER, packet_offset INTEGER," \
	" peak_ends INTEGER, peak_packet_size INTEGER, peak_packet_offset INTEGER, data BLOB);"

#define MODULE_COLUMNS \
	" kind INTEGER, vendor TEXT, part_number TEXT, serial_number TEXT, revision TEXT," \
	" length_m REAL, temperature_limit REAL, rx_limit REAL, tx_limit REAL"

/*
 * rounds.h describes the first three. A reading was taken `ms` after its round's time, and has a
 * `kind` if it gave the module. A round has the readings that were published up to until_ns.
 * A module was read from `first` to `time`, and its successor first at `until`.
 */
#define CABLE_TABLES(create) \
	create " round(id INTEGER PRIMARY KEY, kind INTEGER, period INTEGER, time REAL," \
	" until_ns INTEGER, epoch INTEGER, bytes INTEGER NOT NULL);" \
	"CREATE INDEX round_by_kind ON round(kind);" \
	create " fec_total(key INTEGER PRIMARY KEY, blocks INTEGER);" \
	create " reading(round INTEGER, port INTEGER, ms INTEGER, kind INTEGER," \
	" temperature INTEGER, rx_power INTEGER, tx_power INTEGER, raw_ber NUMERIC," \
	" effective_ber NUMERIC, symbol_ber NUMERIC, ber_seconds INTEGER, drop_reason INTEGER," \
	" peer_drop_reason INTEGER, drop_blame INTEGER, PRIMARY KEY(round, port, ms)) WITHOUT ROWID;" \
	create " module(port INTEGER PRIMARY KEY, period INTEGER, first REAL, time REAL," \
	MODULE_COLUMNS ");" \
	"CREATE INDEX module_by_serial ON module(serial_number);" \
	create " former_module(id INTEGER PRIMARY KEY, port INTEGER, period INTEGER, first REAL," \
	" time REAL, until REAL," MODULE_COLUMNS ");" \
	"CREATE INDEX former_module_by_port ON former_module(port);" \
	"CREATE INDEX former_module_by_serial ON former_module(serial_number);"

#define INCIDENT_COLUMNS \
	" number INTEGER, opened_ns INTEGER, hash INTEGER, bytes INTEGER NOT NULL, kind INTEGER," \
	" severity INTEGER, state INTEGER, flags INTEGER, links INTEGER, host_count INTEGER," \
	" opened REAL, time REAL, guid TEXT, port INTEGER, peer_guid TEXT, peer_port INTEGER," \
	" node_name TEXT, peer_name TEXT, hosts TEXT, message TEXT, note TEXT, ports BLOB"

#define TABLES(create) \
	PACKED_SAMPLES(create, "packed_sweep") \
	PACKED_SAMPLES(create, "packed_minute") \
	PACKED_SAMPLES(create, "packed_hour") \
	\
	/* \
	 * The errors of one sweep, under its period's id, or of several that were merged. They \
	 * were read from `first` to `time`, in sweeps that ended from `first_end` to `last_end`. \
	 * `counters` is a mask of those that rose. \
	 */ \
	create " error_batch(id INTEGER PRIMARY KEY, first REAL, time REAL, first_end REAL," \
	" last_end REAL, counters INTEGER, bytes INTEGER NOT NULL);" \
	"CREATE INDEX error_batch_by_end ON error_batch(last_end);" \
	"CREATE INDEX error_batch_by_time ON error_batch(time);" \
	create " error(batch INTEGER, port INTEGER, counter INTEGER, increase INTEGER NOT NULL," \
	" PRIMARY KEY(batch, port, counter)) WITHOUT ROWID;" \
	\
	/* A time without sweeps, which `period` ended. */ \
	create " hole(id INTEGER PRIMARY KEY, period INTEGER, since REAL, time REAL, reason TEXT);" \
	"CREATE INDEX hole_by_time ON hole(time);" \
	/* A time in which sweeps missed a linked port. It moves to `lapse` when it ends. */ \
	create " open_lapse(port INTEGER PRIMARY KEY, period INTEGER, since REAL, reason TEXT);" \
	create " lapse(id INTEGER PRIMARY KEY, port INTEGER, period INTEGER, since REAL, time REAL," \
	" reason TEXT);" \
	"CREATE INDEX lapse_by_time ON lapse(time);" \
	\
	/* The name that a node had until `time`. */ \
	create " former_name(id INTEGER PRIMARY KEY, guid TEXT, period INTEGER, time REAL," \
	" name TEXT);" \
	"CREATE INDEX former_name_by_guid ON former_name(guid);" \
	\
	/* \
	 * As in <ibpm/incidents.h>, whose id is `number` here. `time` is when it closed. `ports` is \
	 * NULL if there are too many. write/incidents.c has the rest. \
	 */ \
	create " incident(id INTEGER PRIMARY KEY," INCIDENT_COLUMNS ");" \
	"CREATE UNIQUE INDEX incident_by_number ON incident(number, opened_ns);" \
	"CREATE INDEX incident_by_time ON incident(time);" \
	/* The row that an incident had up to `until`. A minor one can be spared. */ \
	create " former_incident(id INTEGER PRIMARY KEY," INCIDENT_COLUMNS ", until REAL," \
	" is_minor INTEGER);" \
	"CREATE INDEX former_incident_to_spare ON former_incident(is_minor) WHERE is_minor = 1;" \
	"CREATE INDEX former_incident_by_number ON former_incident(number, opened_ns, until);" \
	\
	/* What xmit_wait is counted in: the tick that a port gave at a speed, and its node's model. */ \
	create " tick(port INTEGER, speed TEXT, tick INTEGER, PRIMARY KEY(port, speed)) WITHOUT ROWID;" \
	create " model(guid TEXT PRIMARY KEY, vendor_id INTEGER, device_id INTEGER," \
	" last_port INTEGER, panel INTEGER) WITHOUT ROWID;" \
	"CREATE INDEX model_with_panel ON model(guid, last_port, panel) WHERE panel;" \
	\
	/* routing.h describes it. `hash` is of all routes after this row, or 0 if there are none. */ \
	create " routing(id INTEGER PRIMARY KEY, period INTEGER, time REAL, is_whole INTEGER," \
	" hash INTEGER, size INTEGER, bytes INTEGER NOT NULL, data BLOB);" \
	"CREATE INDEX routing_by_kind ON routing(is_whole);" \
	\
	/* Rises when nodes or ports change, so that a reader knows whether its copy still holds. */ \
	create " edition(number INTEGER NOT NULL);" \
	\
	/* A part lacks its rows up to this id and time. Part 0 has the start of all history. */ \
	create " horizon(part INTEGER PRIMARY KEY, id INTEGER, time REAL);"

#define NEW_EDITION(name, when) \
	"CREATE TRIGGER " name " AFTER " when " BEGIN UPDATE edition SET number = number + 1; END;"

static const char edition_triggers[] =
	"INSERT INTO edition VALUES(1);"
	NEW_EDITION("node_added", "INSERT ON node")
	NEW_EDITION("node_changed", "UPDATE ON node")
	NEW_EDITION("port_added", "INSERT ON port")
	NEW_EDITION("port_listed", "UPDATE OF listed ON port WHEN new.listed != old.listed")
	NEW_EDITION("model_added", "INSERT ON model")
	NEW_EDITION("tick_added", "INSERT ON tick")
	NEW_EDITION("link_retimed", "UPDATE OF time ON link");

static const char writers_tables[] =
	"ALTER TABLE period ADD COLUMN packed INTEGER;" /* NULL: its samples are of version 1 */
	"ALTER TABLE link ADD COLUMN lmc INTEGER;" /* NULL for 0 */
	"ALTER TABLE port ADD COLUMN label TEXT;" /* for the views; it follows from `model` */
	"ALTER TABLE node ADD COLUMN host TEXT;" /* likewise; NULL if only version 1 saw it */
	"CREATE INDEX event_of_window ON event(id) WHERE type = 'window';"
	"CREATE INDEX event_of_note ON event(id) WHERE " IBPM_SQL_IS_OF_NOTE ";"

	/*
	 * The wall clock stepped by `seconds`, or by an unknown time across a reboot, before
	 * `period`. The old clock showed up to `left_at`, and the new one from `entered_at`. Events up to
	 * the id `event` are older, and those up to `moved` are done. retention/clock.c uses this.
	 */
	"CREATE TABLE clock_step(period INTEGER PRIMARY KEY, seconds REAL, left_at REAL, entered_at REAL,"
	" event INTEGER, clock_ns INTEGER, moved INTEGER);"

	/* The periods in which some port has a new peer or module. Errors are not merged across them. */
	"CREATE TABLE recabling(period INTEGER PRIMARY KEY);"
	"CREATE TRIGGER link_recabled AFTER INSERT ON link WHEN"
	" (SELECT (peer_guid, peer_port) IS NOT (new.peer_guid, new.peer_port) FROM link"
	"  WHERE port = new.port AND since < new.since ORDER BY since DESC LIMIT 1)"
	" BEGIN REPLACE INTO recabling VALUES(new.since); END;"

	"CREATE TRIGGER module_replaced AFTER INSERT ON former_module"
	" BEGIN DELETE FROM module WHERE port = new.port;"
	" REPLACE INTO recabling SELECT ifnull(max(id), 0) + 1 FROM period; END;"

	/* Unless it expects large batches, SQLite reads them whole to find one node's errors. */
	"ANALYZE sqlite_master;"
	"INSERT INTO sqlite_stat1 VALUES('error', 'error', '1000000 10000 1 1'),"
	" ('reading', 'reading', '1000000 10000 1 1');"

	"INSERT INTO space VALUES(3, 0), (6, 0), (10, 0), (11, 0), (12, 0);"
	"CREATE TRIGGER round_grown AFTER UPDATE OF bytes ON round"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes - old.bytes WHERE part = 12; END;"
	"CREATE TRIGGER round_gone AFTER DELETE ON round"
	" BEGIN UPDATE space SET bytes = bytes - old.bytes WHERE part = 12;"
	" DELETE FROM reading WHERE round = old.id;"
	" DELETE FROM fec_total WHERE key >= old.id << 20 AND key < (old.id + 1) << 20; END;"
	"CREATE TRIGGER routing_added AFTER INSERT ON routing"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes WHERE part = 11; END;"
	"CREATE TRIGGER routing_gone AFTER DELETE ON routing"
	" BEGIN UPDATE space SET bytes = bytes - old.bytes WHERE part = 11; END;"
	"CREATE TRIGGER incident_added AFTER INSERT ON incident"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes WHERE part = 10; END;"
	"CREATE TRIGGER incident_gone AFTER DELETE ON incident"
	" BEGIN UPDATE space SET bytes = bytes - old.bytes WHERE part = 10; END;"
	"CREATE TRIGGER former_incident_added AFTER INSERT ON former_incident"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes WHERE part = 10; END;"
	"CREATE TRIGGER former_incident_gone AFTER DELETE ON former_incident"
	" BEGIN UPDATE space SET bytes = bytes - old.bytes WHERE part = 10; END;"
	"CREATE TRIGGER batch_added AFTER INSERT ON error_batch"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes WHERE part = 3; END;"
	"CREATE TRIGGER batch_grown AFTER UPDATE OF bytes ON error_batch"
	" BEGIN UPDATE space SET bytes = bytes + new.bytes - old.bytes WHERE part = 3; END;"
	"CREATE TRIGGER batch_gone AFTER DELETE ON error_batch"
	" BEGIN UPDATE space SET bytes = bytes - old.bytes WHERE part = 3;"
	" DELETE FROM error WHERE batch = old.id; END;";

_Static_assert(IBPM_SQL_HOURS == 2 && IBPM_SQL_ERRORS == 3 && IBPM_SQL_EVENTS == 4 && IBPM_SQL_CHANGES == 5 &&
	       IBPM_SQL_LINK_EVENTS == 6 && IBPM_SQL_LAPSES == 7 && IBPM_SQL_INCIDENTS == 10 &&
	       IBPM_SQL_ROUTES == 11 && IBPM_SQL_ROUNDS == 12 && IBPM_SQL_PORT_BITS == 20,
	       "this SQL has them as numbers");

/* What version 1 lacks, as far as its rows tell. A log whose first id is not 1 has been pruned. */
static const char old_losses[] =
	"INSERT INTO horizon SELECT 2, period, time FROM rise WHERE time <="
	" (SELECT time - max(ns / 1e9, 3600) FROM period ORDER BY id LIMIT 1) ORDER BY time DESC LIMIT 1;"
	"INSERT INTO horizon SELECT 3, 0, time FROM rise"
	" WHERE id = (SELECT min(id) FROM rise) AND id > 1;"
	"INSERT INTO horizon SELECT part, 0, time FROM event, (SELECT 4 AS part UNION SELECT 6)"
	" WHERE id = (SELECT min(id) FROM event) AND id > 1;"
	"INSERT INTO horizon SELECT 5, 0,"
	"  (SELECT time FROM period WHERE period.id >= since ORDER BY period.id LIMIT 1) FROM change"
	" WHERE id = (SELECT min(id) FROM change) AND id > 1;"
	"INSERT INTO horizon SELECT 7, 0, time FROM period ORDER BY id DESC LIMIT 1;"
	"INSERT INTO horizon SELECT 10, 0, time FROM period ORDER BY id DESC LIMIT 1;"

	/* As write/unread.c does it. A merged period's own minute or hour is taken as read. */
	"INSERT INTO hole SELECT NULL, id, last + step, time - length, 'stopped' FROM"
	" (SELECT period.id AS id, period.time AS time, ns, duration_ns,"
	"  lag(period.time) OVER (ORDER BY period.id) AS last,"
	"  max(interval_ns, lag(interval_ns) OVER (ORDER BY period.id)) / 1e9 * (ns > 0) AS step,"
	"  CASE WHEN ns = 0 OR tier = 0 THEN 0 WHEN tier = 1 THEN 60 ELSE 3600 END AS length"
	"  FROM period JOIN sweep ON sweep.id = period.id)"
	" WHERE time - length - last > 3 * step + (duration_ns / 1e9 + 2) * (ns > 0);";
/* clang-format on */

void ibpm_sql_step_to_version_2(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, TABLES("CREATE TABLE"));
	ibpm_sql_exec(db, CABLE_TABLES("CREATE TABLE"));
	ibpm_sql_exec(db, writers_tables);
	ibpm_sql_exec(db, edition_triggers);
	ibpm_sql_exec(db, old_losses);
}

void ibpm_sql_imitate_version_2(struct ibpm_sql *db)
{
	ibpm_sql_exec(db, TABLES("CREATE TEMP TABLE"));
	ibpm_sql_exec(db, CABLE_TABLES("CREATE TEMP TABLE"));
	ibpm_sql_exec(db, old_losses);
	ibpm_sql_exec(db, "CREATE TEMP VIEW period AS SELECT *, NULL AS packed FROM main.period");
	ibpm_sql_exec(db, "CREATE TEMP VIEW link AS SELECT *, NULL AS lmc FROM main.link");
}
