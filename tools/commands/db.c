/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm db */
#include <stdlib.h>

#include "tools/cli/client.h"
#include "tools/output/answer.h"

static int run(const struct ibpm_cli *cli)
{
	char *answer = ibpm_client_ask(cli);

	ibpm_answer_print(answer, cli->format);
	free(answer);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_db_command = {
	.name = "db",
	.usage = "PLUGIN COMMAND [WORD...]",
	.summary = "give an event-db plugin one of its own commands",
	.help = "Any user may give the commands that the plugin says change nothing. Put -- before\n"
		"words that start with a dash.\n\n"
		"Example: ibpm db qmap dump events\n",
	.least_arguments = 2,
	.most_arguments = -1,
	.run = run,
	.is_live = true,
};
