/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "perfmgr/persist/saver.h"
#include "perfmgr/persist/state.h"

#define SAVE_PERIOD_NS IBPM_MINUTE

struct saver {
	const struct ibpm_host *services;
	struct ibpm_saver_folders *folders;
	int64_t next_ns;
	bool unsaved;
};

void ibpm_saver_set_folders(struct ibpm_saver_folders *folders, const char *run_dir,
			    const char *state_dir)
{
	pthread_mutex_lock(&folders->lock);
	snprintf(folders->run_dir, sizeof(folders->run_dir), "%s", run_dir);
	snprintf(folders->state_dir, sizeof(folders->state_dir), "%s", state_dir);
	pthread_mutex_unlock(&folders->lock);
}

static int saver_open(const struct ibpm_host *services, void **context)
{
	struct saver *saver = calloc(1, sizeof(*saver));

	if (!saver) {
		services->set_fault(services, "out of memory");
		return -1;
	}
	saver->services = services;
	saver->folders = *context;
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
	struct ibpm_saver_folders *folders = saver->folders;
	struct ibpm_error error;

	if (!saver->unsaved || ibpm_mono_ns() < saver->next_ns)
		return;
	pthread_mutex_lock(&folders->lock);
	if (folders->state_dir[0]) {
		saver->next_ns = ibpm_mono_ns() + SAVE_PERIOD_NS;
		saver->unsaved = ibpm_state_copy(folders->run_dir, folders->state_dir, &error) < 0;
		saver->services->set_fault(saver->services, saver->unsaved ? error.text : NULL);
	}
	pthread_mutex_unlock(&folders->lock);
}

const struct ibpm_plugin ibpm_saver = {
	IBPM_PLUGIN_HEADER,   .events = IBPM_BIT(IBPM_EVENT_SWEEP),
	.open = saver_open,   .snapshot = saver_snapshot,
	.flush = saver_flush, .close = free,
};
