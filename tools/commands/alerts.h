/* SPDX-License-Identifier: BSD-2-Clause */
/* The alerts that the running manager has raised. */
#ifndef IBPM_COMMANDS_ALERTS_H
#define IBPM_COMMANDS_ALERTS_H

#include <jansson.h>

#include "tools/cli/cli.h"

/* An array as `ibpm alerts --format json` prints it, or NULL if the manager does not answer. */
json_t *ibpm_active_alerts(const struct ibpm_cli *cli);

#endif
