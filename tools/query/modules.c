/* SPDX-License-Identifier: BSD-2-Clause */
#include "tools/query/modules.h"
#include "common/analysis/flaps.h"
#include "common/util/text.h"
#include "event_db_plugins/sqlite/schema/rounds.h"
#include "tools/query/rises.h"

/* The interval is not stored, so a stored reading counts as fresh for as long as the default's. */
#define USUAL_INTERVAL_NS (15 * IBPM_MINUTE)

#define ALL_MODULES                                                                    \
	"(SELECT port, period, first, time, NULL AS until, " IBPM_SQL_MODULE_COLUMNS   \
	" FROM module"                                                                 \
	" UNION ALL SELECT port, period, first, time, until, " IBPM_SQL_MODULE_COLUMNS \
	" FROM former_module) AS stay"
/* A module that is gone surely stayed from its last reading until the link next went down. */
#define SELECT_STAYS                                                                            \
	"SELECT serial_number, guid, number, port.id, period, first,"                           \
	" ifnull((SELECT min(link.time) FROM link WHERE link.port = port.id AND state = 'down'" \
	"  AND link.time > stay.time AND link.time < ifnull(until, 9e9)), stay.time), until"    \
	" FROM " ALL_MODULES " CROSS JOIN port ON port.id = stay.port WHERE first <= :until"

static void copy_text(char *to, size_t size, sqlite3_stmt *row, int column)
{
	const char *text = ibpm_db_text(row, column);

	ibpm_text_clean(to, size, text ? text : "", size);
}

static void find_module(struct ibpm_db *db, int64_t port, const struct ibpm_span *span,
			struct ibpm_diagnostics_row *reading)
{
	sqlite3_stmt *row = ibpm_db_query(
		db,
		"SELECT " IBPM_SQL_MODULE_COLUMNS ", min(time, :until) FROM " ALL_MODULES
		" WHERE port = :id AND first <= :until ORDER BY first DESC LIMIT 1",
		span);
	struct ibpm_module *module = &reading->module;

	ibpm_db_bind(row, ":id", port);
	while (ibpm_db_next(db, row)) {
		module->kind = (uint8_t)sqlite3_column_int(row, 0);
		copy_text(module->vendor, sizeof(module->vendor), row, 1);
		copy_text(module->part_number, sizeof(module->part_number), row, 2);
		copy_text(module->serial_number, sizeof(module->serial_number), row, 3);
		copy_text(module->revision, sizeof(module->revision), row, 4);
		module->length_m = ibpm_db_real(row, 5);
		module->temperature_limit_c = ibpm_db_real(row, 6);
		module->rx_limit_dbm = ibpm_db_real(row, 7);
		module->tx_limit_dbm = ibpm_db_real(row, 8);
		reading->module_ns = ibpm_db_time_ns(row, 9);
	}
}

bool ibpm_find_reading(struct ibpm_db *db, int64_t port, int64_t time_ns,
		       struct ibpm_diagnostics_row *reading)
{
	static const char sql[] =
		"SELECT time + ms / 1e3, reading.kind, temperature, rx_power, tx_power, raw_ber,"
		" effective_ber, symbol_ber, ber_seconds, drop_reason, peer_drop_reason, drop_blame"
		" FROM round CROSS JOIN reading ON reading.round = round.id AND port = :id"
		" WHERE round.kind = :kind AND time + ms / 1e3 <= :until"
		" ORDER BY round.id DESC, ms DESC LIMIT 1";
	const struct ibpm_span span = { 0, time_ns };
	sqlite3_stmt *row = ibpm_db_query(db, sql, &span);

	ibpm_db_bind(row, ":id", port);
	ibpm_db_bind(row, ":kind", IBPM_SQL_READINGS_ROUND);
	if (!ibpm_db_next(db, row))
		return false;
	*reading = (struct ibpm_diagnostics_row){
		.time_ns = ibpm_db_time_ns(row, 0),
		.interval_ns = USUAL_INTERVAL_NS,
		.module = { NAN, NAN, NAN, NAN, .kind = (uint8_t)sqlite3_column_int(row, 1) },
		.temperature_c = ibpm_db_real(row, 2) / IBPM_SQL_PER_DEGREE,
		.rx_power_dbm = ibpm_db_real(row, 3) / IBPM_SQL_PER_DB,
		.tx_power_dbm = ibpm_db_real(row, 4) / IBPM_SQL_PER_DB,
		.raw_ber = ibpm_db_real(row, 5),
		.effective_ber = ibpm_db_real(row, 6),
		.symbol_ber = ibpm_db_real(row, 7),
		.ber_seconds = ibpm_db_real(row, 8),
		.status = reading->status,
		.has_drop = ibpm_db_count(row, 9) >= 0,
		.drop_reason = (uint8_t)sqlite3_column_int(row, 9),
		.peer_drop_reason = (uint8_t)sqlite3_column_int(row, 10),
		.drop_blame = (uint8_t)sqlite3_column_int(row, 11),
	};
	if (ibpm_db_count(row, 1) >= 0 && reading->module.kind != IBPM_MODULE_UNPLUGGED)
		find_module(db, port, &span, reading);
	return true;
}

struct stored_stay {
	struct ibpm_stay *stay;
	int64_t port, period;
	int64_t drops[2];
};

static void add_fault(void *context, const struct ibpm_stored_rise *rise)
{
	struct stored_stay *stored = context;
	int64_t *sum = rise->counter == IBPM_LINK_DOWNED
			       ? &stored->drops[rise->port == stored->port]
			       : &stored->stay->errors;

	*sum = ibpm_add_counts(*sum, rise->increase);
}

/* A module's transmitter makes its errors at the far end, so both ends count. */
static void count_faults(struct ibpm_db *db, struct stored_stay *stored)
{
	struct ibpm_stay *stay = stored->stay;
	struct ibpm_cabling cabling = { 0 };
	int64_t ids[2];

	if (!*stay->serial_number)
		return;
	ibpm_find_cabling(db, stored->port, stored->period, &cabling);
	stay->peer_id = cabling.peer_id;
	ids[0] = IBPM_MIN(stored->port, cabling.peer_id);
	ids[1] = IBPM_MAX(stored->port, cabling.peer_id);
	ibpm_find_rises(db, &(struct ibpm_rise_search){ .span = { stay->since_ns, stay->until_ns },
							.ports = &(struct ibpm_port_ids){ ids, 2 },
							.counters = IBPM_CABLE_ERRORS,
							.each = add_fault,
							.context = stored });
	stay->flaps = ibpm_count_flaps(stored->drops[0], stored->drops[1]);
}

static uint32_t index_of(const struct ibpm_snapshot *fabric, sqlite3_stmt *row)
{
	struct ibpm_end end = ibpm_db_port(row, 1);

	return ibpm_snapshot_find(fabric, end.guid, end.port);
}

static void read_stay(const struct ibpm_snapshot *fabric, sqlite3_stmt *row,
		      struct stored_stay *stored)
{
	struct ibpm_stay *stay = stored->stay;

	copy_text(stay->serial_number, sizeof(stay->serial_number), row, 0);
	stay->index = index_of(fabric, row);
	stored->port = sqlite3_column_int64(row, 3);
	stored->period = sqlite3_column_int64(row, 4);
	stay->since_ns = ibpm_db_time_ns(row, 5);
	stay->until_ns = ibpm_db_time_ns(row, 6);
}

/* One serial number can be at several ports at once: a cable's two ends, or a cage's two ports. */
static bool has_left(const struct ibpm_cable_facts *cable, sqlite3_stmt *row)
{
	uint32_t index = index_of(cable->fabric, row);
	int64_t replaced_ns = ibpm_db_time_ns(row, 7);

	if (index == IBPM_NO_PORT)
		return true;
	if (index == cable->ends[0].index || index == cable->ends[1].index)
		return false;
	return (replaced_ns && replaced_ns <= cable->time_ns) ||
	       ibpm_snapshot_port(cable->fabric, index)->link.state <= IBPM_PORT_DOWN;
}

static void find_elsewhere(struct ibpm_db *db, const struct ibpm_cable_facts *cable,
			   const struct ibpm_stay *present, struct stored_stay *stored)
{
	const struct ibpm_span span = { present->since_ns, cable->time_ns };
	sqlite3_stmt *row = ibpm_db_query(
		db,
		SELECT_STAYS
		" AND serial_number = :serial AND stay.time < :since ORDER BY stay.time DESC",
		&span);

	ibpm_sql_bind_text(row, sqlite3_bind_parameter_index(row, ":serial"),
			   present->serial_number);
	while (!*stored->stay->serial_number && ibpm_db_next(db, row))
		if (has_left(cable, row))
			read_stay(cable->fabric, row, stored);
}

void ibpm_find_stays(struct ibpm_db *db, const struct ibpm_cable_facts *cable, int64_t port,
		     struct ibpm_end_facts *end)
{
	struct stored_stay stays[] = { { .stay = &end->present },
				       { .stay = &end->predecessor },
				       { .stay = &end->elsewhere } };
	sqlite3_stmt *row =
		ibpm_db_query(db, SELECT_STAYS " AND stay.port = :id ORDER BY first DESC LIMIT 2",
			      &(struct ibpm_span){ 0, cable->time_ns });

	ibpm_db_bind(row, ":id", port);
	for (size_t i = 0; i < 2 && ibpm_db_next(db, row); i++)
		read_stay(cable->fabric, row, &stays[i]);
	if (!*end->present.serial_number)
		return;
	end->present.until_ns = cable->time_ns;
	find_elsewhere(db, cable, &end->present, &stays[2]);
	if (*end->predecessor.serial_number || *end->elsewhere.serial_number)
		for (size_t i = 0; i < IBPM_COUNT(stays); i++)
			count_faults(db, &stays[i]);
}
