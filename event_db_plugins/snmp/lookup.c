/* SPDX-License-Identifier: BSD-2-Clause */
#include "lookup.h"

#define ARC_ENTRY 1

static void name_column(const struct view *view, const struct column *column, struct path *path)
{
	path->length = view->root.length;
	path_add(path, ARC_OBJECTS);
	path_add(path, column->table);
	if (column->table != ARC_MANAGER)
		path_add(path, ARC_ENTRY);
	path_add(path, column->number);
}

static void add_guid(struct path *path, uint64_t guid)
{
	for (int shift = 56; shift >= 0; shift -= 8)
		path_add(path, guid >> shift & 0xff);
}

static uint32_t count_rows(const struct view *view, const struct column *column)
{
	if (column->table == ARC_INCIDENTS)
		return view->incidents ? view->incidents->count : 0;
	return view->rows ? view->rows->count[column->rows] : 0;
}

static struct cell cell_at(const struct view *view, const struct column *column, uint32_t row)
{
	struct cell cell = { .outbox = view->outbox, .column = column };

	if (column->table == ARC_INCIDENTS) {
		ibpm_incident_read(view->incidents->table, view->incidents->records[row],
				   &cell.incident);
	} else {
		cell.snapshot = view->rows->snapshot;
		cell.record = view->rows->records[column->rows][row];
	}
	return cell;
}

static void add_place(struct path *path, const struct ibpm_snapshot *snapshot,
		      const struct column *column, uint32_t record)
{
	if (column->table == ARC_NODES) {
		add_guid(path, ibpm_snapshot_node(snapshot, record)->guid);
	} else {
		add_guid(path, ibpm_snapshot_port(snapshot, record)->guid);
		path_add(path, ibpm_snapshot_port(snapshot, record)->number);
	}
}

/* Builds a cell's OID. These OIDs sort in the same order as the records. */
static void name_cell(const struct view *view, const struct column *column, uint32_t row,
		      struct path *path)
{
	name_column(view, column, path);
	if (column->table == ARC_MANAGER)
		path_add(path, 0);
	else if (column->table == ARC_INCIDENTS)
		path_add(path, cell_at(view, column, row).incident.row.id);
	else
		add_place(path, view->rows->snapshot, column,
			  view->rows->records[column->rows][row]);
}

static int compare(const struct path *path, const netsnmp_variable_list *variable)
{
	return snmp_oid_compare(path->arcs, path->length, variable->name, variable->name_length);
}

static bool contains(const struct path *path, const netsnmp_variable_list *variable)
{
	return netsnmp_oid_is_subtree(path->arcs, path->length, variable->name,
				      variable->name_length) == 0;
}

/*
 * Finds the column's first row whose OID follows the variable's, or equals it if `inclusive`.
 * Leaves that row's OID in `path`.
 */
static bool find_row(const struct view *view, const struct column *column,
		     const netsnmp_variable_list *variable, bool inclusive, struct path *path,
		     uint32_t *row)
{
	uint32_t count = count_rows(view, column);
	uint32_t low = 0, high = count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		name_cell(view, column, middle, path);
		if (compare(path, variable) < (inclusive ? 0 : 1))
			low = middle + 1;
		else
			high = middle;
	}
	if (low >= count)
		return false;
	name_cell(view, column, low, path);
	*row = low;
	return true;
}

static void read_cell(const struct view *view, const struct column *column, uint32_t row,
		      netsnmp_variable_list *to)
{
	const struct cell cell = cell_at(view, column, row);

	column->read(&cell, to);
}

void lookup_exact(const struct view *view, netsnmp_variable_list *variable)
{
	struct path path = view->root;
	uint32_t row;

	for (const struct column *column = columns; column->read; column++) {
		name_column(view, column, &path);
		if (!contains(&path, variable))
			continue;
		if (find_row(view, column, variable, true, &path, &row) &&
		    compare(&path, variable) == 0)
			read_cell(view, column, row, variable);
		else
			snmp_set_var_typed_value(variable, SNMP_NOSUCHINSTANCE, NULL, 0);
		return;
	}
	snmp_set_var_typed_value(variable, SNMP_NOSUCHOBJECT, NULL, 0);
}

void lookup_next(const struct view *view, netsnmp_variable_list *variable, bool inclusive)
{
	struct path path = view->root;
	uint32_t row;

	for (const struct column *column = columns; column->read; column++) {
		name_column(view, column, &path);
		if (compare(&path, variable) < 0 && !contains(&path, variable))
			continue;
		if (find_row(view, column, variable, inclusive, &path, &row)) {
			snmp_set_var_objid(variable, path.arcs, path.length);
			read_cell(view, column, row, variable);
			return;
		}
	}
}
