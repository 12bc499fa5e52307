/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm sweep, pause and resume: requests to the manager that print nothing. */
#include <stdlib.h>

#include "common/protocol.h"
#include "tools/cli/client.h"

#define PRIVILEGED "It " IBPM_NEEDS_PRIVILEGE ".\n\n"

static int run(const struct ibpm_cli *cli)
{
	free(ibpm_client_ask(cli));
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_sweep_command = {
	.name = "sweep",
	.usage = "",
	.summary = "read every port now",
	.help = "Returns once a sweep begun after the call is published, and every healthy consumer\n"
		"has handled it. " PRIVILEGED "Example: ibpm sweep && ibpm dump n01\n",
	.run = run,
	.is_live = true,
};

const struct ibpm_command ibpm_pause_command = {
	.name = "pause",
	.usage = "",
	.summary = "stop sending MADs",
	.help = "Returns once no MAD is in flight. Link events go on.\n" PRIVILEGED
		"Example: ibpm pause; ibdiagnet; ibpm resume\n",
	.run = run,
	.is_live = true,
};

const struct ibpm_command ibpm_resume_command = {
	.name = "resume",
	.usage = "",
	.summary = "sweep again after a pause",
	.help = "The next sweep brings in what the hardware counted meanwhile.\n" PRIVILEGED
		"Example: ibpm resume\n",
	.run = run,
	.is_live = true,
};
