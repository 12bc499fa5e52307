/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include "common/snapshot/selection.h"
#include "tools/cli/client.h"
#include "tools/cli/live.h"
#include "tools/output/format.h"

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
	return reader;
}

const struct ibpm_snapshot *ibpm_live_snapshot(const struct ibpm_cli *cli)
{
	/* Volatile, so that the pointer stays in memory and a leak checker can find it. */
	static struct ibpm_reader *volatile kept;
	const struct ibpm_snapshot *snapshot;

	ibpm_reader_close(kept);
	kept = ibpm_live_reader(cli, &snapshot);
	if (!ibpm_client_manager_runs(cli->run_dir))
		ibpm_warn("the manager is not running; its last sweep was at %s",
			  ibpm_format_time(snapshot->time_ns).text);
	return snapshot;
}

bool *ibpm_select(const struct ibpm_snapshot *snapshot, int count, char *const *arguments)
{
	struct ibpm_error error;
	bool *chosen = ibpm_selection(snapshot, count, (const char *const *)arguments, &error);

	if (!chosen)
		ibpm_die(IBPM_EXIT_USAGE, "%s", error.text);
	return chosen;
}
