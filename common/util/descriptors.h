/* SPDX-License-Identifier: BSD-2-Clause */
/* For a child of the manager, before it starts a thread or opens anything. */
#ifndef IBPM_UTIL_DESCRIPTORS_H
#define IBPM_UTIL_DESCRIPTORS_H

/*
 * Closes the descriptors above `last_kept` that came through exec. If it cannot list them, it says
 * so on standard error and exits.
 */
void ibpm_close_inherited(int last_kept);

#endif
