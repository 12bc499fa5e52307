/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/analysis/rates.h"
#include "tools/query/fabric_view.h"

static const char sweep_sql[] =
	"SELECT (SELECT id FROM sweeps WHERE time <= :until ORDER BY time DESC LIMIT 1),"
	" (SELECT max(id) FROM sweeps)";

static const char rates_sql[] =
	"SELECT guid, port, xmit_bytes_per_s, rcv_bytes_per_s, xmit_wait_per_s"
	" FROM port_rates WHERE sweep = :sweep";

void ibpm_fabric_view_release(struct ibpm_fabric_view *view)
{
	free(view->fabric);
	free(view->traffic);
	free(view->loads);
	free(view->congestion);
	memset(view, 0, sizeof(*view));
}

static void set_rates(struct ibpm_fabric_view *view, uint32_t index, double xmit, double rcv,
		      double wait)
{
	const struct ibpm_port *port = ibpm_snapshot_port(view->fabric, index);

	view->traffic[index] = (struct ibpm_port_traffic){ xmit, rcv };
	view->loads[index] = ibpm_port_load_of(view->fabric, port, xmit, wait);
}

static int read_rates(struct ibpm_fabric_view *view, sqlite3 *db, struct ibpm_error *error)
{
	uint32_t count = view->fabric->port_count;
	sqlite3_stmt *row;

	view->traffic = calloc((size_t)count + 1, sizeof(*view->traffic));
	view->loads = calloc((size_t)count + 1, sizeof(*view->loads));
	if (!view->traffic || !view->loads)
		return ibpm_fail(error, "out of memory");
	for (uint32_t i = 0; i < count; i++)
		set_rates(view, i, NAN, NAN, NAN);
	row = ibpm_db_prepare(db, rates_sql, NULL, error);
	if (!row)
		return -1;
	ibpm_db_bind(row, ":sweep", view->sweep);
	while (sqlite3_step(row) == SQLITE_ROW) {
		uint32_t index = ibpm_snapshot_find(view->fabric, ibpm_db_guid(row, 0),
						    (unsigned)sqlite3_column_int(row, 1));

		if (index != IBPM_NO_PORT)
			set_rates(view, index, ibpm_db_real(row, 2), ibpm_db_real(row, 3),
				  ibpm_db_real(row, 4));
	}
	if (ibpm_db_finish(row, error) < 0)
		return -1;
	view->congestion = ibpm_find_congestion(view->loads, count, IBPM_DEFAULT_MIN_WAIT);
	return view->congestion ? 0 : ibpm_fail(error, "out of memory");
}

int ibpm_fabric_view_load(struct ibpm_fabric_view *view, sqlite3 *db, int64_t until_ns,
			  struct ibpm_error *error)
{
	sqlite3_stmt *row =
		ibpm_db_prepare(db, sweep_sql, &(struct ibpm_span){ 0, until_ns }, error);
	int64_t sweep = 0, newest = 0;

	if (!row)
		return -1;
	if (sqlite3_step(row) == SQLITE_ROW) {
		sweep = sqlite3_column_int64(row, 0);
		newest = sqlite3_column_int64(row, 1);
	}
	if (ibpm_db_finish(row, error) < 0)
		return -1;
	if (view->fabric && view->sweep == sweep && view->newest_sweep == newest)
		return 0;
	ibpm_fabric_view_release(view);
	view->fabric = ibpm_query_fabric(db, error);
	view->sweep = sweep;
	view->newest_sweep = newest;
	if (view->fabric && read_rates(view, db, error) == 0)
		return 0;
	ibpm_fabric_view_release(view);
	return -1;
}
