/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The manager's own incidents and windows, on a made-up clock. They save their state as ever, so
 * that a real manager carries on from it. Their events and tables go to the plugin of host.h.
 */
#ifndef FEEDER_CONSUMERS_H
#define FEEDER_CONSUMERS_H

#include <ibpm/plugin.h>

void consumers_open(const char *state_dir);
void consumers_close(void);
/* This is what ibpm_wall_ns() and ibpm_mono_ns() say from now on. */
void consumers_set_clocks(int64_t wall_ns, int64_t mono_ns);
/* Takes over the memory. */
void consumers_snapshot(struct ibpm_snapshot *snapshot);
void consumers_flush(void);
/* `words` are the verb and its arguments. These exit if the command is refused. */
void consumers_tell_incidents(char *words);
/* The window's edge is read from `reading`. */
void consumers_tell_windows(char *words, const struct ibpm_snapshot *reading);

#endif
