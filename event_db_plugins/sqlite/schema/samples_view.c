/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * This is samples/read.c in SQL, for programs that have only SQLite. Each level names what the next
 * uses. SQLite flattens them all into one join, and computes only the columns that are asked for.
 */
#include "event_db_plugins/sqlite/schema/samples_view.h"

#include "event_db_plugins/sqlite/schema/schema.h"

_Static_assert(IBPM_SQL_PORT_BITS == 20, "the keys here have this as a number");

/* clang-format off */
/* A period is in one tier and one form, so the keys of the other five tables are NULL. */
#define JOIN_PACKED(table, tier) \
	" LEFT JOIN " table ".key = CASE WHEN period.tier = " #tier " AND packed" \
	" THEN (period.id << 15) + (port.id >> 5) END"
#define JOIN_OLD(table, tier) \
	" LEFT JOIN " table ".key = CASE WHEN packed IS NULL AND period.tier = " #tier \
	" THEN (period.id << 20) + port.id END"
#define PACKED(column) " coalesce(a." column ", b." column ", c." column ")"
#define OLD(column) " coalesce(s." column ", m." column ", h." column ")"
#define KEEP(column) "," PACKED(column) " AS " column

/* A port without a record of its own may be idle, or have a row of version 1. */
static const char rows[] =
	"SELECT port.guid AS guid, port.number AS port, node.name AS node_name, port.id AS port_id,"
	" period.time AS time, period.id AS sweep,"
	" CASE WHEN" PACKED("slots") " IS NOT NULL"
	"  THEN instr(" PACKED("slots") ", char(48 + (port.id & 31)))"
	"  WHEN" PACKED("key") " THEN (port.id & 31) + 1 END AS slot"
	KEEP("stride") KEEP("ends") KEEP("ns") KEEP("unit") KEEP("packet_size") KEEP("packet_offset")
	KEEP("peak_ends") KEEP("peak_packet_size") KEEP("peak_packet_offset") KEEP("data") ","
	" coalesce((" PACKED("idle") " >> (port.id & 31)) & 1," OLD("key") ", idle.counters)"
	"  AS has_other,"
	" period.ns + CASE WHEN" OLD("key") " THEN" OLD("skew_ns") " ELSE 0 END AS other_ns,"
	" coalesce(" OLD("lower_bound") ", 0) AS other_lower_bound"
	" {rated:, coalesce(s.@, m.@, h.@, CASE WHEN packed OR (idle.counters >> #) & 1 THEN 0 END)"
	"  AS other_@}"
	" {rated:, coalesce(m.peak_@, h.peak_@) AS other_peak_@}"
	" FROM node JOIN port ON port.guid = node.guid CROSS JOIN period"
	JOIN_PACKED("packed_sweep AS a ON a", 0)
	JOIN_PACKED("packed_minute AS b ON b", 1)
	JOIN_PACKED("packed_hour AS c ON c", 2)
	JOIN_OLD("sample AS s ON s", 0)
	JOIN_OLD("minute_sample AS m ON m", 1)
	JOIN_OLD("hour_sample AS h ON h", 2)
	" LEFT JOIN idle ON idle.port = port.id AND idle.since = CASE WHEN packed IS NULL AND"
	OLD("key") " IS NULL THEN"
	"  (SELECT max(since) FROM idle AS i WHERE i.port = port.id AND since <= period.id) END";

#define DIGITS "hex(substr(data, (slot - 1) * stride + 1, stride))"
#define END(ends, index) "((" ends " >> " #index " * 8) & 255)"
#define BETWEEN(start, end) \
	" CAST(substr(" DIGITS ", " start " + 1, " end " - " start ") AS INTEGER)"
#define FIELD(before, index) BETWEEN(END("ends", before), END("ends", index))
#define PEAK(before, index) BETWEEN(END("peak_ends", before), END("peak_ends", index))

static const char fields[] =
	"SELECT *, CASE WHEN ends & 255 THEN" BETWEEN("0", END("ends", 0)) " ELSE 0 END AS flags,"
	FIELD(0, 1) " + ns AS own_ns,"
	FIELD(1, 2) " * unit AS own_xmit_bytes,"
	FIELD(2, 3) " * unit AS own_rcv_bytes,"
	FIELD(3, 4) " AS own_xmit_packets,"
	FIELD(4, 5) " AS own_rcv_packets,"
	FIELD(5, 6) " AS own_xmit_wait,"
	BETWEEN(END("ends", 6), END("peak_ends", 0)) " AS own_peak_xmit_bytes,"
	PEAK(0, 1) " AS own_peak_rcv_bytes,"
	PEAK(1, 2) " AS own_peak_xmit_packets,"
	PEAK(2, 3) " AS own_peak_rcv_packets,"
	PEAK(3, 4) " AS own_peak_xmit_wait";

/* `unless` has the flags with which the port's own value is unknown. */
#define VALUE(name, unless, more) \
	", CASE WHEN slot THEN CASE WHEN NOT flags & " #unless " THEN own_" name more " END" \
	" ELSE other_" name " END AS " name
#define PACKETS(prefix, way) \
	" + ifnull(own_" prefix way "_bytes / " prefix "packet_size + " prefix "packet_offset, 0)"

static const char values[] =
	"SELECT guid, port, node_name, port_id, time, sweep,"
	" CASE WHEN slot THEN CASE WHEN NOT flags & 2 THEN own_ns END ELSE other_ns END / 1e9"
	"  AS seconds,"
	" CASE WHEN slot THEN flags & 1 ELSE other_lower_bound END AS lower_bound"
	VALUE("xmit_bytes", 4, "")
	VALUE("rcv_bytes", 8, "")
	VALUE("xmit_packets", 16, PACKETS("", "xmit"))
	VALUE("rcv_packets", 32, PACKETS("", "rcv"))
	VALUE("xmit_wait", 64, "")
	VALUE("peak_xmit_bytes", 6, "")
	VALUE("peak_rcv_bytes", 10, "")
	VALUE("peak_xmit_packets", 18, PACKETS("peak_", "xmit"))
	VALUE("peak_rcv_packets", 34, PACKETS("peak_", "rcv"))
	VALUE("peak_xmit_wait", 66, "");
/* clang-format on */

void ibpm_sql_create_samples_view(struct ibpm_sql *db)
{
	char *sql = sqlite3_mprintf(
		"CREATE VIEW private_samples AS %s FROM (%s FROM (%s)) WHERE slot OR has_other",
		values, fields, rows);

	if (sql)
		ibpm_sql_exec(db, sql);
	else
		ibpm_sql_fail(db, "out of memory");
	sqlite3_free(sql);
}
