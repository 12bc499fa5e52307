/* SPDX-License-Identifier: BSD-2-Clause */
/* The manager's options, and the folders, socket and consumers that follow from them. */
#ifndef IBPM_MANAGER_SETUP_H
#define IBPM_MANAGER_SETUP_H

#include "perfmgr/control/requests.h"
#include "perfmgr/control/server.h"
#include "perfmgr/manager/collector.h"
#include "perfmgr/manager/manager.h"

struct ibpm_setup {
	const struct ibpm_adapter_ops *ops;
	void *context;
	struct ibpm_log *log;
	struct ibpm_requests *requests;
	struct ibpm_collector *collector;
	char plugin_dir[1024];

	json_t *options;	 /* those without a fault, even if there is one */
	bool has_options;	 /* there is none */
	struct ibpm_error fault; /* from the last reading */

	struct ibpm_server *server;
	int run_lock;
	bool must_restore;
	bool consumers_are_set;
};

/* Options that run are kept if the new ones are bad. */
int ibpm_setup_read_options(struct ibpm_setup *setup, bool again);

/* Makes, or makes again, whatever is missing. Cheap when nothing is. */
int ibpm_setup_ensure(struct ibpm_setup *setup, struct ibpm_error *error);

void ibpm_setup_release(struct ibpm_setup *setup);

#endif
