/* SPDX-License-Identifier: BSD-2-Clause */
#include <ibpm/cable.h>

#include "common/util/text.h"
#include "tools/analysis/cable_errors.h"
#include "tools/output/cable_report.h"
#include "tools/output/rows.h"

/* clang-format off */
#define TEXT(name) { name, NULL, IBPM_AS_TEXT }
#define NUMBER(name) { name, NULL, IBPM_AS_NUMBER }

static const struct ibpm_column columns[] = {
	IBPM_END_COLUMNS, IBPM_LABEL_COLUMN,

	TEXT("vendor"), TEXT("part_number"), TEXT("serial_number"), NUMBER("length_m"),
	NUMBER("temperature_c"), NUMBER("rx_power_dbm"), NUMBER("tx_power_dbm"),
	NUMBER("raw_ber"), NUMBER("effective_ber"), NUMBER("symbol_ber"), NUMBER("ber_seconds"),
	TEXT("drop_reason"), NUMBER("drop_code"), TEXT("module"), TEXT("revision"),
	TEXT("rx_lanes_dbm"), TEXT("tx_lanes_dbm"), TEXT("diagnostics"),
	{ "diagnostics_time", NULL, IBPM_AS_TIME },

	IBPM_PEER_COLUMNS(NULL, NULL), { "peer_label", NULL, IBPM_AS_LABEL },
	TEXT("state"), NUMBER("width"), TEXT("speed"),

	NUMBER("errors_day"), NUMBER("physical_errors_day"), NUMBER("drops_day"),
	NUMBER("errors_week"), NUMBER("physical_errors_week"), NUMBER("drops_week"),
	{ "lower_bound", NULL, IBPM_AS_FLAG },

	{ "look_first", NULL, IBPM_AS_FLAG }, TEXT("fault"), TEXT("reason"),
};
/* clang-format on */

struct ibpm_lane_list ibpm_list_lanes(const struct ibpm_diagnostics_row *row, bool received)
{
	struct ibpm_lane_list list = { "" };

	for (unsigned i = 0;
	     !isnan(received ? row->rx_power_dbm : row->tx_power_dbm) && i < row->lane_count; i++)
		ibpm_text_append(list.text, sizeof(list.text), "%s%g", i ? " " : "",
				 (received ? row->rx_lanes : row->tx_lanes)[i] / 100.0);
	return list;
}

static void put_diagnostics(struct ibpm_table *table, const struct ibpm_end_facts *end)
{
	const struct ibpm_diagnostics_row *row = &end->diagnostics;

	ibpm_put_unless_empty(table, row->module.vendor);
	ibpm_put_unless_empty(table, row->module.part_number);
	ibpm_put_unless_empty(table, row->module.serial_number);
	ibpm_table_real(table, row->module.length_m);
	ibpm_table_real(table, row->temperature_c);
	ibpm_table_real(table, row->rx_power_dbm);
	ibpm_table_real(table, row->tx_power_dbm);
	ibpm_table_real(table, row->raw_ber);
	ibpm_table_real(table, row->effective_ber);
	ibpm_table_real(table, row->symbol_ber);
	ibpm_table_real(table, row->ber_seconds);
	ibpm_table_text(table, row->has_drop ? ibpm_drop_reason_name(row->drop_reason) : NULL);
	ibpm_table_integer_if(table, row->has_drop, row->drop_reason);
	ibpm_table_text(table, ibpm_module_kind_name(row->module.kind));
	ibpm_put_unless_empty(table, row->module.revision);
	ibpm_put_unless_empty(table, ibpm_list_lanes(row, true).text);
	ibpm_put_unless_empty(table, ibpm_list_lanes(row, false).text);
	ibpm_table_text(table,
			end->has_diagnostics ? ibpm_diagnostics_status_name(row->status) : NULL);
	ibpm_table_integer_if(table, row->time_ns, row->time_ns);
}

static void put_row(struct ibpm_table *table, const struct ibpm_cable_facts *cable, int side,
		    const struct ibpm_advice *advice)
{
	const uint64_t drops = IBPM_BIT(IBPM_LINK_DOWNED);
	const uint64_t sums[] = { ibpm_counters_of_kind(IBPM_KIND_ERROR) & ~drops,
				  IBPM_PHYSICAL_ERRORS, drops };
	const struct ibpm_end_facts *end = &cable->ends[side];
	const struct ibpm_link *link = &ibpm_snapshot_port(cable->fabric, end->index)->link;

	ibpm_put_end(table, ibpm_end_at(cable->fabric, end->index));
	put_diagnostics(table, end);
	ibpm_put_end(table, ibpm_end_at(cable->fabric, cable->ends[!side].index));
	ibpm_table_text(table, ibpm_port_state_name(link->state));
	ibpm_table_integer_if(table, link->width, link->width);
	ibpm_table_text(table, ibpm_speed_name(link->speed));
	for (int back = 0; back < IBPM_LOOK_BACKS; back++)
		for (size_t i = 0; i < IBPM_COUNT(sums); i++)
			ibpm_table_integer_if(table, end->was_read[back],
					      ibpm_sum_counts(end->rises[back], sums[i]));
	ibpm_table_integer(table, (end->stuck & ibpm_counters_of_kind(IBPM_KIND_ERROR)) != 0);
	ibpm_table_integer(table, advice->end == side);
	ibpm_table_text(table, ibpm_fault_place_name(advice->fault));
	ibpm_table_text(table, advice->end == !side ? NULL : advice->reason);
}

void ibpm_put_cable_rows(struct ibpm_table *table, const struct ibpm_cable_facts *cables,
			 size_t count)
{
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (const struct ibpm_cable_facts *cable = cables; cable < cables + count; cable++) {
		const struct ibpm_advice advice = ibpm_advise(cable);

		for (int side = 0; side < 2 && cable->ends[side].index != IBPM_NO_PORT; side++)
			put_row(table, cable, side, &advice);
	}
}
