/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include <ibpm/sections.h>

#include "common/snapshot/selection.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"

static _Noreturn void explain_absence(const struct ibpm_cli *cli)
{
	if (ibpm_client_manager_runs(cli->run_dir))
		ibpm_die(IBPM_EXIT_FAILED, "there is no sweep to show yet; `ibpm status` says why");
	ibpm_die(IBPM_EXIT_FAILED, "no manager is running in %s (see --run-dir, and OpenSM's log)",
		 cli->run_dir);
}

struct ibpm_reader *ibpm_live_reader(const struct ibpm_cli *cli,
				     const struct ibpm_snapshot **snapshot)
{
	struct ibpm_reader *reader = ibpm_reader_open(cli->run_dir);

	if (!reader)
		ibpm_die(IBPM_EXIT_FAILED, "cannot read %s: %s", cli->run_dir, strerror(errno));
	*snapshot = ibpm_reader_load(reader);
	if (!*snapshot && errno == ENOENT)
		explain_absence(cli);
	if (!*snapshot || ibpm_reader_check(reader) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", ibpm_reader_error(reader));
	ibpm_labels_note_all(*snapshot);
	return reader;
}

void ibpm_live_labels(const struct ibpm_cli *cli)
{
	struct ibpm_reader *reader = ibpm_reader_open(cli->run_dir);
	const struct ibpm_snapshot *snapshot = reader ? ibpm_reader_load(reader) : NULL;

	if (snapshot && ibpm_reader_check(reader) == 0)
		ibpm_labels_note_all(snapshot);
	ibpm_reader_close(reader);
}

struct ibpm_long_text ibpm_live_idleness(const struct ibpm_cli *cli)
{
	struct ibpm_error error;
	json_t *status = ibpm_client_status(cli->run_dir, true, &error);
	struct ibpm_long_text idleness = ibpm_status_idleness(status);

	json_decref(status);
	return idleness;
}

static void warn_if_old(const struct ibpm_cli *cli, const struct ibpm_snapshot *snapshot)
{
	struct ibpm_short_text time = ibpm_format_time(snapshot->time_ns);
	struct ibpm_long_text idleness = ibpm_live_idleness(cli);
	bool stale = ibpm_mono_ns() > ibpm_snapshot_fresh_until(snapshot);

	if (*idleness.text)
		ibpm_warn("the manager is not sweeping (%s); its last sweep%s was at %s",
			  idleness.text, stale ? ", which is stale," : "", time.text);
	else if (!ibpm_client_manager_runs(cli->run_dir))
		ibpm_warn("the manager is not running; its last sweep was at %s", time.text);
	else if (stale)
		ibpm_warn("the data is stale: the last sweep was at %s; `ibpm status` says why",
			  time.text);
}

/* Volatile, so that the pointer stays in memory and a leak checker can find it. */
static struct ibpm_reader *volatile kept;

const struct ibpm_snapshot *ibpm_live_snapshot(const struct ibpm_cli *cli)
{
	const struct ibpm_snapshot *snapshot;

	ibpm_reader_close(kept);
	kept = ibpm_live_reader(cli, &snapshot);
	warn_if_old(cli, snapshot);
	return snapshot;
}

const struct ibpm_state_table *ibpm_live_table(const char *name)
{
	const struct ibpm_state_table *table = ibpm_reader_table(kept, name);

	if (!table && errno != ENOENT)
		ibpm_warn("the %s are not known: %s", name, ibpm_reader_error(kept));
	return table;
}

struct ibpm_routes ibpm_live_routes(const struct ibpm_snapshot *snapshot)
{
	const struct ibpm_state_table *table = ibpm_live_table(IBPM_ROUTES_TABLE);
	struct ibpm_routes routes;

	if (ibpm_routes_init(&routes, snapshot, table) < 0)
		ibpm_need(NULL);
	return routes;
}

bool *ibpm_select(const struct ibpm_snapshot *snapshot, int count, char *const *arguments)
{
	struct ibpm_error error;
	bool *chosen = ibpm_selection(snapshot, count, (const char *const *)arguments, &error);

	if (!chosen)
		ibpm_refuse(&error);
	return chosen;
}

struct ibpm_baseline *ibpm_live_baseline(const struct ibpm_cli *cli)
{
	struct ibpm_error ignored;
	json_t *status = ibpm_client_status(cli->run_dir, true, &ignored);
	const char *path = json_string_value(json_object_get(status, "baseline"));
	struct ibpm_baseline *baseline = path ? ibpm_baseline_read(path, &ignored) : NULL;

	if (baseline)
		baseline->is_partial = true;
	json_decref(status);
	return baseline;
}
