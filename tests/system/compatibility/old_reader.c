/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * old_reader RUN_DIR: a line for each new snapshot, with its count of ports and each port that has
 * symbol errors. It is built against a release, so it may use nothing that the first one lacks.
 */
#include <inttypes.h>
#include <stdio.h>

#include <ibpm/reader.h>

static int print_snapshot(struct ibpm_reader *reader)
{
	const struct ibpm_snapshot *snapshot = ibpm_reader_load(reader);

	if (!snapshot || ibpm_reader_check(reader) < 0)
		return -1;
	printf("%u ports", snapshot->port_count);
	for (uint32_t i = 0; i < snapshot->port_count; i++) {
		const struct ibpm_port *port = ibpm_reader_port(reader, i);
		uint64_t errors;

		if (!port)
			return -1;
		errors = ibpm_port_totals(snapshot, port)[IBPM_SYMBOL_ERRORS];
		if (errors)
			printf(", %" PRIu64 " at %s:%u", errors, ibpm_port_name(snapshot, port),
			       port->number);
	}
	putchar('\n');
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	struct ibpm_reader *reader = argc == 2 ? ibpm_reader_open(argv[1]) : NULL;

	if (!reader)
		return 2;
	while (ibpm_reader_wait(reader, -1) > 0 && print_snapshot(reader) == 0)
		continue;
	/* With the other lines, so that a test which compares them shows it. */
	printf("failed: %s\n", ibpm_reader_error(reader));
	ibpm_reader_close(reader);
	return 1;
}
