/* SPDX-License-Identifier: BSD-2-Clause */
/* What the stopwatch has seen inside one OpenSM. stopwatch.py maps the same file. */
#ifndef BENCH_RECORD_H
#define BENCH_RECORD_H

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MAX_QUESTIONS (1 << 19)
#define LIDS 0xc000

/* Looked up at first use, since other libraries take locks before any constructor of ours runs. */
#define NEXT(function)                     \
	static __typeof__(function) *next; \
	if (!next)                         \
	next = (__typeof__(next))dlsym(RTLD_NEXT, #function)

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
	int64_t sets;
	/* These five are for wear.c. */
	int64_t is_aged;
	int64_t round;	      /* traffic, and the errors of an aged fabric, rise with it */
	int64_t storm_errors; /* on one port of every switch */
	int64_t silent_ports;
	_Atomic int64_t late_replies; /* that are still to come */
	uintptr_t lock;		      /* OpenSM's */
	uint8_t switch_ports[LIDS];   /* 0 for an HCA */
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

static inline bool is_silent(const struct record *record, unsigned lid)
{
	return record->is_aged && lid % 500 == 23 && !record->switch_ports[lid];
}

static inline int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
