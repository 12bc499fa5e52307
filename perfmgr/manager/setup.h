/* SPDX-License-Identifier: BSD-2-Clause */
/* The manager's options, and the folders, socket and consumers that follow from them. */
#ifndef IBPM_MANAGER_SETUP_H
#define IBPM_MANAGER_SETUP_H

#include "perfmgr/control/requests.h"
#include "perfmgr/control/server.h"
#include "perfmgr/manager/adapter.h"
#include "perfmgr/manager/collector.h"

struct ibpm_setup {
	const struct ibpm_adapter_ops *ops;
	void *context;
	struct ibpm_log *log;
	struct ibpm_requests *requests;
	struct ibpm_collector *collector;
	char plugin_dir[1024];

	json_t *options;		/* after a bad first reading, only the valid keys */
	bool has_options;		/* `options` were read without a fault */
	struct ibpm_error fault;	/* from the last reading */
	struct ibpm_option_notes notes; /* on the options in force */

	struct ibpm_server *server;
	int run_lock;
	bool must_restore;
	bool locations_are_written;
	bool consumers_are_set;
};

/* If the new options are bad, those in force are kept. */
int ibpm_setup_read_options(struct ibpm_setup *setup, enum ibpm_occasion occasion);

/* Sets up whichever of the socket, files and consumers is missing. Cheap when none is. */
int ibpm_setup_ensure(struct ibpm_setup *setup, struct ibpm_error *error);

void ibpm_setup_release(struct ibpm_setup *setup);

#endif
