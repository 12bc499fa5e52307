/* SPDX-License-Identifier: BSD-2-Clause */
/* read_sm_state RUN_DIR: prints the subnet manager's state, from its table. */
#include <stdio.h>

#include <ibpm/reader.h>

int main(int argc, char **argv)
{
	struct ibpm_reader *reader = ibpm_reader_open(argv[argc - 1]);
	const struct ibpm_state_table *table = ibpm_reader_table(reader, IBPM_SM_STATE_TABLE);

	if (table)
		printf("%d\n", ibpm_sm_state_of(table));
	else
		fprintf(stderr, "%s\n", ibpm_reader_error(reader));
	ibpm_reader_close(reader);
	return !table;
}
