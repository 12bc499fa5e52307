/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "perfmgr/util/thread.h"

int ibpm_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
		      struct ibpm_error *error)
{
	char short_name[16];
	sigset_t all, before;
	int result;

	sigfillset(&all);
	sigdelset(&all, SIGSEGV); /* faults must still reach a crash handler */
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	result = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (result) {
		errno = result;
		return ibpm_fail_errno(error, "cannot start the %s thread", name);
	}
	snprintf(short_name, sizeof(short_name), "ibpm-%s", name);
	pthread_setname_np(*thread, short_name);
	return 0;
}

bool ibpm_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, int64_t mono_ns)
{
	struct timespec until = ibpm_timespec(mono_ns);

	return pthread_cond_timedwait(cond, lock, &until) != ETIMEDOUT;
}
