/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpmd's command line. */
#ifndef IBPM_HOSTS_DAEMON_ARGUMENTS_H
#define IBPM_HOSTS_DAEMON_ARGUMENTS_H

#include "perfmgr/hosts/daemon/ports.h"

#define IBPM_EXIT_USAGE 2

struct ibpm_arguments {
	struct ibpm_port_choice choice;
	bool selftest;
	const char *record_path;
	char line[1 << 16]; /* the keys, as OpenSM's options line would hold them */
};

/* Returns -1 if ibpmd should run. Otherwise prints help or an error and returns the exit status. */
int ibpm_arguments_read(struct ibpm_arguments *arguments, int count, char **words);

#endif
