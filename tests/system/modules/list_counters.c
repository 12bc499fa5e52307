/* SPDX-License-Identifier: BSD-2-Clause */
/* Prints the counter table: name, unit and meaning. */
#include <stdio.h>

#include <ibpm/counters.h>

int main(void)
{
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		const struct ibpm_counter *counter = ibpm_counter(id);

		printf("%s\t%s\t%s\n", counter->name, counter->unit, counter->meaning);
	}
	return 0;
}
