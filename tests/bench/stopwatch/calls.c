/* SPDX-License-Identifier: BSD-2-Clause */
/* A preload that notes each performance MAD, and each time that libibpm holds OpenSM's lock. */
#include <endian.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "../../system/interpose/mad.h"
#include "record.h"

static struct record *record;
static uintptr_t ibpm_start, ibpm_size;
static _Thread_local int64_t held_since_ns;

__attribute__((constructor)) static void set_up(void)
{
	record = map_record(getenv("STOPWATCH_FILE"));
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	const uint8_t *mad = mad_of(umad);

	NEXT(umad_send);
	if (record && mad[MAD_CLASS] == CLASS_PERFORMANCE) {
		int64_t index = record->mads++;

		record->sets += mad[MAD_METHOD] == METHOD_SET;
		if (!index)
			record->first_mad_ns = now_ns();
		if (index < MAX_QUESTIONS)
			record->questions[index] =
				(struct question){ be16toh(umad_get_mad_addr(umad)->lid),
						   mad[MAD_ATTRIBUTE + 1], mad[MAD_DATA + 1] };
	}
	return next(portid, agentid, umad, length, timeout_ms, retries);
}

static int find_ibpm(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
		     __attribute__((unused)) void *context)
{
	for (int i = 0; strstr(library->dlpi_name, "libibpm.so") && i < library->dlpi_phnum; i++) {
		if (library->dlpi_phdr[i].p_flags & PF_X) {
			ibpm_start = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
			ibpm_size = library->dlpi_phdr[i].p_memsz;
		}
	}
	return 0;
}

static int note_taken(int result, const pthread_rwlock_t *lock, const void *caller)
{
	static pthread_rwlock_t const *known;

	if (result || !record || (uintptr_t)lock != record->lock)
		return result;
	/* The lock is named by the last plugin, so libibpm is loaded by now. */
	if (known != lock)
		dl_iterate_phdr(find_ibpm, NULL);
	known = lock;
	if ((uintptr_t)caller - ibpm_start < ibpm_size)
		held_since_ns = now_ns();
	return 0;
}

int pthread_rwlock_rdlock(pthread_rwlock_t *lock)
{
	NEXT(pthread_rwlock_rdlock);
	return note_taken(next(lock), lock, __builtin_return_address(0));
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *until)
{
	NEXT(pthread_rwlock_timedrdlock);
	return note_taken(next(lock, until), lock, __builtin_return_address(0));
}

int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
	NEXT(pthread_rwlock_unlock);
	if (held_since_ns && (uintptr_t)lock == record->lock) {
		int64_t held_ns = now_ns() - held_since_ns;

		held_since_ns = 0;
		if (held_ns > record->longest_hold_ns)
			record->longest_hold_ns = held_ns;
		record->holds++;
	}
	return next(lock);
}
