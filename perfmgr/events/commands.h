/* SPDX-License-Identifier: BSD-2-Clause */
/* A plugin's own commands, on their way from the control thread to the plugin's and back. */
#ifndef IBPM_EVENTS_COMMANDS_H
#define IBPM_EVENTS_COMMANDS_H

#include "perfmgr/events/hub.h"

struct ibpm_call;

/* Starts a plugin's command. NULL with errno EAGAIN means that the plugin is busy or starting. */
struct ibpm_call *ibpm_hub_call(struct ibpm_hub *hub, const char *plugin, bool internal, int count,
				char *const *words, bool privileged, struct ibpm_error *error);
/* Returns 0 while the command runs, then 1, or -1 if it failed. The caller then frees `answer`. */
int ibpm_hub_call_result(struct ibpm_hub *hub, struct ibpm_call *call, char **answer,
			 size_t *length);
void ibpm_hub_call_release(struct ibpm_hub *hub, struct ibpm_call *call);

#endif
