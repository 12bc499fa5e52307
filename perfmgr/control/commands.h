/* SPDX-License-Identifier: BSD-2-Clause */
/* What the control socket's requests do. Runs on the control thread. */
#ifndef IBPM_COMMANDS_H
#define IBPM_COMMANDS_H

#include "perfmgr/control/request.h"
#include "perfmgr/control/requests.h"

struct ibpm_handler ibpm_commands(struct ibpm_requests *requests);

#endif
