/* SPDX-License-Identifier: BSD-2-Clause */
/* A line for each fact, and a column for each end. A line that neither end has is left out. */
#include <inttypes.h>

#include <ibpm/cable.h>

#include "common/util/text.h"
#include "tools/analysis/cable_errors.h"
#include "tools/output/cable_report.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"

#define SAY(cell, ...) ibpm_text_append((cell)->text, sizeof((cell)->text), __VA_ARGS__)

struct cell {
	char text[IBPM_NAME_SIZE];
};

enum line {
	NODE,
	PORT,
	GUID,
	MODULE,
	PART,
	SERIAL_NUMBER,
	REPLACED,
	TEMPERATURE,
	RECEIVED,
	SENT,
	RAW_BER,
	EFFECTIVE_BER,
	SYMBOL_BER,
	LAST_DROP,
	READ_AT,
	FIRST_COUNTER,
	LINES = FIRST_COUNTER + IBPM_COUNTER_COUNT
};

static const char *const titles[FIRST_COUNTER] = {
	"Node",		  "Port",	   "GUID",	  "Module",	   "Part",
	"Serial number",  "Replaced",	   "Temperature", "Light in, dBm", "Light out, dBm",
	"BER before FEC", "BER after FEC", "Symbol BER",  "Last drop",	   "Diagnostics",
};

static void say_module(struct cell *cells, const struct ibpm_module *module)
{
	static const char *const kinds[] = { "", "active cable", "optical module", "copper cable",
					     "none: the cage is empty" };

	SAY(&cells[MODULE], "%s", kinds[module->kind < IBPM_COUNT(kinds) ? module->kind : 0]);
	if (!isnan(module->length_m))
		SAY(&cells[MODULE], "%s%g m", *cells[MODULE].text ? ", " : "", module->length_m);
	if (*module->vendor || *module->part_number)
		SAY(&cells[PART], "%s %s%s%s", module->vendor, module->part_number,
		    *module->revision ? " rev. " : "", module->revision);
	SAY(&cells[SERIAL_NUMBER], "%s", module->serial_number);
}

static void say_light(struct cell *cell, const struct ibpm_diagnostics_row *row, bool received)
{
	double weakest = received ? row->rx_power_dbm : row->tx_power_dbm;
	double limit = received ? row->module.rx_limit_dbm : row->module.tx_limit_dbm;

	if (isnan(weakest))
		return;
	if (row->lane_count)
		SAY(cell, "%s%s", ibpm_list_lanes(row, received).text,
		    row->has_own_lanes ? "" : " (whole module)");
	else
		SAY(cell, "%g (weakest lane)", weakest);
	if (!isnan(limit))
		SAY(cell, "; limit %.1f", limit);
}

static void say_rate(struct cell *cell, double rate, double seconds)
{
	if (!isnan(rate))
		SAY(cell, rate > 0 ? "%.1e over %s" : "%.0f over %s", rate,
		    ibpm_format_duration((int64_t)(fmin(seconds, 9e9) * 1e9)).text);
}

static void say_diagnostics(struct cell *cells, const struct ibpm_diagnostics_row *row,
			    int64_t now_ns)
{
	static const char *const troubles[] = { "", "no answer", "not supported", "bad answers" };

	say_module(cells, &row->module);
	if (!isnan(row->temperature_c))
		SAY(&cells[TEMPERATURE], "%.1f C", row->temperature_c);
	if (!isnan(row->temperature_c) && !isnan(row->module.temperature_limit_c))
		SAY(&cells[TEMPERATURE], "; limit %.0f", row->module.temperature_limit_c);
	say_light(&cells[RECEIVED], row, true);
	say_light(&cells[SENT], row, false);
	say_rate(&cells[RAW_BER], row->raw_ber, row->ber_seconds);
	say_rate(&cells[EFFECTIVE_BER], row->effective_ber, row->ber_seconds);
	say_rate(&cells[SYMBOL_BER], row->symbol_ber, row->ber_seconds);
	if (row->has_drop)
		SAY(&cells[LAST_DROP], row->drop_reason ? "%s (code %u)" : "%s",
		    ibpm_drop_reason_name(row->drop_reason), row->drop_reason);
	if (row->time_ns)
		SAY(&cells[READ_AT], "read %s%s%s", ibpm_format_time(row->time_ns).text,
		    ibpm_diagnostics_are_fresh(row, now_ns) ? "" : " (old)",
		    row->status ? "; then " : "");
	SAY(&cells[READ_AT], "%s", troubles[row->status < IBPM_COUNT(troubles) ? row->status : 0]);
}

/* Drops and symbol errors are always shown, and others if either end has had any. */
static uint64_t counters_to_show(const struct ibpm_cable_facts *cable)
{
	uint64_t counters = IBPM_BIT(IBPM_LINK_DOWNED) | IBPM_BIT(IBPM_SYMBOL_ERRORS);

	for (const struct ibpm_end_facts *end = cable->ends; end < cable->ends + 2; end++)
		IBPM_FOR_EACH_BIT(id, ibpm_counters_of_kind(IBPM_KIND_ERROR) |
					      IBPM_BIT(IBPM_FEC_UNCORRECTABLE_BLOCKS))
			if (end->rises[IBPM_LAST_WEEK][id] || end->totals[id])
				counters |= IBPM_BIT(id);
	return counters;
}

/* The history has no rises of FEC blocks. */
static void say_counter(struct cell *cell, const struct ibpm_end_facts *end, unsigned id)
{
	for (int back = 0; back < IBPM_LOOK_BACKS; back++)
		if (end->was_read[back] && id != IBPM_FEC_UNCORRECTABLE_BLOCKS)
			SAY(cell, "%s%" PRId64 " / ", end->stuck & IBPM_BIT(id) ? ">=" : "",
			    end->rises[back][id]);
		else
			SAY(cell, "? / ");
	if (end->has_total & IBPM_BIT(id))
		SAY(cell, "%s%" PRId64, end->lower_bound & IBPM_BIT(id) ? ">=" : "",
		    end->totals[id]);
	else
		SAY(cell, "?");
}

static void say_end(struct cell *cells, const struct ibpm_cable_facts *cable,
		    const struct ibpm_end_facts *facts, uint64_t counters)
{
	struct ibpm_end end = ibpm_end_at(cable->fabric, facts->index);

	SAY(&cells[NODE], "%s", end.name);
	SAY(&cells[PORT], "%s", ibpm_title_of(end).text);
	SAY(&cells[GUID], IBPM_GUID, end.guid);
	if (facts->has_diagnostics)
		say_diagnostics(cells, &facts->diagnostics, cable->time_ns);
	if (*facts->predecessor.serial_number)
		SAY(&cells[REPLACED], "%s, by %s", facts->predecessor.serial_number,
		    ibpm_format_time(facts->present.since_ns).text);
	IBPM_FOR_EACH_BIT(id, counters)
		say_counter(&cells[FIRST_COUNTER + id], facts, (unsigned)id);
}

static void put_line(struct ibpm_table *table, const char *title, const char *one,
		     const char *other)
{
	ibpm_table_text(table, title);
	ibpm_table_text(table, *one ? one : NULL);
	ibpm_table_text(table, *other ? other : NULL);
}

static void print_facts(const struct ibpm_cable_facts *cable)
{
	static const struct ibpm_column columns[] = { { NULL, "", IBPM_AS_TEXT },
						      { NULL, "THIS END", IBPM_AS_TEXT },
						      { NULL, "OTHER END", IBPM_AS_TEXT } };
	struct ibpm_table *table = ibpm_table_create(stdout, IBPM_FORMAT_TABLE);
	const char *heading = "day / week / ever";
	struct cell cells[2][LINES] = { 0 };

	for (int side = 0; side < 2 && cable->ends[side].index != IBPM_NO_PORT; side++)
		say_end(cells[side], cable, &cable->ends[side], counters_to_show(cable));
	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	for (unsigned line = 0; line < LINES; line++) {
		if (line == FIRST_COUNTER)
			put_line(table, "Errors and drops", heading, heading);
		if (*cells[0][line].text || *cells[1][line].text)
			put_line(table,
				 line < FIRST_COUNTER ? titles[line]
						      : ibpm_counter(line - FIRST_COUNTER)->name,
				 cells[0][line].text, cells[1][line].text);
	}
	ibpm_table_finish(table);
}

void ibpm_print_cable_screen(const struct ibpm_cable_facts *cable)
{
	const struct ibpm_snapshot *fabric = cable->fabric;
	const struct ibpm_port *port = ibpm_snapshot_port(fabric, cable->ends[0].index);
	const char *speed = ibpm_speed_name(port->link.speed);
	const struct ibpm_advice advice = ibpm_advise(cable);

	printf("Cable from %s", ibpm_name_end(ibpm_end_at(fabric, cable->ends[0].index)).text);
	printf(" to %s\n", ibpm_name_end(ibpm_end_at(fabric, cable->ends[1].index)).text);
	printf("At %s: %s", ibpm_format_time(cable->time_ns).text,
	       ibpm_port_state_name(ibpm_cable_state(fabric, port)));
	if (port->link.width && speed)
		printf(", %ux %s", port->link.width, speed);
	puts("\n");
	print_facts(cable);
	putchar('\n');
	if (advice.end != IBPM_NEITHER_END)
		printf("Look first at %s: ",
		       ibpm_name_end(ibpm_end_at(fabric, cable->ends[advice.end].index)).text);
	printf("%s.\n", advice.reason);
}
