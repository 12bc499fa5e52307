/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/selection.h"
#include "common/snapshot_check.h"
#include "tools/client.h"
#include "tools/human.h"
#include "tools/present.h"

static _Noreturn void explain_absence(const struct ibpm_cli *cli)
{
	if (ibpm_client_manager_runs(cli->run_dir))
		ibpm_die(IBPM_EXIT_FAILED, "there is no sweep to show yet; `ibpm status` says why");
	ibpm_die(IBPM_EXIT_FAILED, "no manager is running in %s (see --run-dir, and OpenSM's log)",
		 cli->run_dir);
}

const struct ibpm_snapshot *ibpm_present(const struct ibpm_cli *cli)
{
	const struct ibpm_snapshot *snapshot = MAP_FAILED;
	struct ibpm_error error;
	char path[PATH_MAX];
	struct stat status;
	int fd;

	snprintf(path, sizeof(path), "%s/" IBPM_SNAPSHOT_FILE, cli->run_dir);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 && errno == ENOENT)
		explain_absence(cli);
	/* The manager replaces the file and never changes it, so the mapping stays whole. */
	if (fd >= 0 && fstat(fd, &status) == 0)
		snapshot = mmap(NULL, (size_t)status.st_size + 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (snapshot == MAP_FAILED)
		ibpm_die(IBPM_EXIT_FAILED, "cannot read %s: %s", path, strerror(errno));
	close(fd);
	if (ibpm_snapshot_check(snapshot, (size_t)status.st_size, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "cannot use %s: %s", path, error.text);
	if (!snapshot->time_ns)
		explain_absence(cli);
	if (!ibpm_client_manager_runs(cli->run_dir))
		ibpm_warn("the manager is not running; its last sweep was at %s",
			  ibpm_human_time(snapshot->time_ns).text);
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
