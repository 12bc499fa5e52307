/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpmd --selftest: discovers the fabric once, and runs the self-test on it. */
#ifndef IBPM_HOSTS_DAEMON_SELFTEST_H
#define IBPM_HOSTS_DAEMON_SELFTEST_H

#include "perfmgr/hosts/daemon/adapter.h"

/* `record_path` may be NULL. Returns the exit status. */
int ibpm_daemon_selftest(struct ibpm_daemon *daemon, const char *record_path);

#endif
