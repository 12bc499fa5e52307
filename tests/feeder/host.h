/* SPDX-License-Identifier: BSD-2-Clause */
/* The manager's side of the plugin interface. It prints `log`, `fault` and `detail` lines. */
#ifndef FEEDER_HOST_H
#define FEEDER_HOST_H

#include <ibpm/plugin.h>

/* `options` is a NULL-terminated list of KEY=VALUE. */
void host_load(const char *module, char *const *options);
void host_open(void);
/* These do nothing while the plugin is not open. host_snapshot takes over the memory. */
void host_snapshot(struct ibpm_snapshot *snapshot);
void host_event(const struct ibpm_event *event);
void host_table(const struct ibpm_state_table *table);
void host_flush(void);
void host_close(void);

#endif
