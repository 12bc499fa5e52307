/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "perfmgr/persist/saver.h"
#include "perfmgr/persist/state.h"

#define SAVE_PERIOD_NS IBPM_MINUTE

struct saver {
	const struct ibpm_host *host;
	int64_t next_ns;
	bool unsaved;
};

static int saver_open(const struct ibpm_host *host, void **context)
{
	struct saver *saver = calloc(1, sizeof(*saver));

	if (!saver) {
		host->set_fault(host, "out of memory");
		return -1;
	}
	saver->host = host;
	*context = saver;
	return 0;
}

static void saver_snapshot(void *context,
			   __attribute__((unused)) const struct ibpm_snapshot *snapshot)
{
	((struct saver *)context)->unsaved = true;
}

static void saver_flush(void *context)
{
	struct saver *saver = context;
	const struct ibpm_host *host = saver->host;
	struct ibpm_error error;

	if (!saver->unsaved || ibpm_mono_ns() < saver->next_ns)
		return;
	saver->next_ns = ibpm_mono_ns() + SAVE_PERIOD_NS;
	saver->unsaved = ibpm_state_copy(host->option(host, "run_dir"),
					 host->option(host, "state_dir"), &error) < 0;
	host->set_fault(host, saver->unsaved ? error.text : NULL);
}

const struct ibpm_plugin ibpm_saver = {
	IBPM_PLUGIN_HEADER,   .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = saver_open,   .snapshot = saver_snapshot,
	.flush = saver_flush, .close = free,
};
