/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The events of measuring windows. They outlast the files, and tools/query/windows/runs.c reads
 * them back, so the two must agree on the words:
 *
 *   window redo of user 0 on 4 ports started, with 4 hosts: n[01-04]
 *   window redo of user 0 on 4 ports stopped after 5 s: 9 bytes sent, 9 received, 0 errors, ...
 *   window redo of user 0 on 4 ports deleted while running
 *   window redo of user 0 on 4 ports expired while running
 *   window redo of user 7 on 4 ports renamed redo@7
 */
#ifndef IBPM_CONSUMERS_WINDOWS_ANNOUNCE_H
#define IBPM_CONSUMERS_WINDOWS_ANNOUNCE_H

#include <ibpm/plugin.h>

#include "common/window/folder.h"

/* Its start, or if it has an end, its stop. */
void ibpm_window_announce_edge(const struct ibpm_host *services, const char *name,
			       const struct ibpm_window *window);
/* That it no longer runs under its name. Nothing is said of one that had stopped. */
void ibpm_window_announce_loss(const struct ibpm_host *services,
			       const struct ibpm_window_file *file, const char *verb,
			       const char *rest);

#endif
