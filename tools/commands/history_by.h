/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm history --by: a row for each step, and each host, rack or other set of ports. */
#ifndef IBPM_COMMANDS_HISTORY_BY_H
#define IBPM_COMMANDS_HISTORY_BY_H

#include "tools/cli/time_range.h"

#define IBPM_HISTORY_BY_NAMES "port|node|host|rail|group|total"

/* Exits on failure. */
void ibpm_history_by(const struct ibpm_cli *cli, struct ibpm_time_range *range, int64_t step_ns);

#endif
