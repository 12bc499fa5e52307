/* SPDX-License-Identifier: BSD-2-Clause */
/* follow_port RUN_DIR GUID COUNT: port 1's symbol errors in that many snapshots, by the library. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <ibpm/reader.h>

int main(int argc, char **argv)
{
	struct ibpm_reader *reader = argc == 4 ? ibpm_reader_open(argv[1]) : NULL;

	if (!reader)
		return 2;
	for (long left = strtol(argv[3], NULL, 0); left && ibpm_reader_wait(reader, -1) > 0;
	     left--) {
		const struct ibpm_snapshot *snapshot = ibpm_reader_load(reader);
		const struct ibpm_port *port = NULL;

		if (snapshot)
			port = ibpm_reader_port(
				reader,
				ibpm_snapshot_find(snapshot, strtoull(argv[2], NULL, 0), 1));
		if (!port) {
			warnx("%s", ibpm_reader_error(reader));
			exit(1);
		}
		printf("%" PRIu64 "\n", ibpm_port_totals(snapshot, port)[IBPM_SYMBOL_ERRORS]);
		fflush(stdout);
	}
	ibpm_reader_close(reader);
	return 0;
}
