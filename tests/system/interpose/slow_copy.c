/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload for OpenSM under which the periodic copy of the totals is still being written when
 * OpenSM stops. It is put in place after the final save, or else 2.5 s into the stop,
 * which is later than the manager waits for its consumers before it saves.
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_bool saved_at_stop;

static void wait_for_stop(void)
{
	const volatile int *stopping = dlsym(RTLD_DEFAULT, "osm_exit_flag");

	while (!*stopping)
		usleep(1000);
	for (int ms = 0; ms < 2500 && !saved_at_stop; ms += 50)
		usleep(50000);
}

int renameat(int old_folder, const char *old, int new_folder, const char *new)
{
	int result;

	if (strcmp(old, "totals.new") == 0)
		wait_for_stop();
	result = (int)syscall(SYS_renameat2, old_folder, old, new_folder, new, 0);
	if (strcmp(old, "totals.last") == 0)
		saved_at_stop = true;
	return result;
}
