/* SPDX-License-Identifier: BSD-2-Clause */
/* What the stopwatch has seen inside one OpenSM. stopwatch.py maps the same file. */
#ifndef BENCH_RECORD_H
#define BENCH_RECORD_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MAX_QUESTIONS (1 << 19)

struct record {
	_Atomic int64_t mads;
	int64_t first_mad_ns;
	_Atomic int64_t events;
	int64_t last_event_ns;
	int64_t heavy_sweep_ns; /* these three keep the first time since they were set to 0 */
	int64_t discovered_ns;
	int64_t subnet_up_ns;
	int64_t in_heavy_sweep;
	_Atomic int64_t holds;
	int64_t longest_hold_ns;
	_Atomic int64_t heap; /* bytes allocated; set to 0 to have them counted again */
	uintptr_t lock;	      /* OpenSM's */
	struct question {
		uint16_t lid;
		uint8_t attribute;
		uint8_t port;
	} questions[MAX_QUESTIONS];
};

/* NULL in a process that is not meant to have one. */
static inline struct record *map_record(const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	void *record;

	if (fd < 0)
		return NULL;
	record = mmap(NULL, sizeof(struct record), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (record == MAP_FAILED)
		abort();
	return record;
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
