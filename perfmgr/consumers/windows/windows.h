/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Measuring windows: a built-in consumer, so that their files and waits hold up no other thread.
 * Its commands are:
 *
 *   UID PRIVILEGED PID mark start|stop|report|delete NAME [NODE...]
 *   UID PRIVILEGED PID mark list
 */
#ifndef IBPM_CONSUMERS_WINDOWS_WINDOWS_H
#define IBPM_CONSUMERS_WINDOWS_WINDOWS_H

#include <ibpm/plugin.h>

/* Its context is the manager's struct ibpm_requests. */
extern const struct ibpm_plugin ibpm_windows;

#endif
