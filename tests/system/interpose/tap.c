/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that lists every performance MAD of its process in the file TAP_FILE:
 *
 *	send|recv TID METHOD ATTRIBUTE LID PORT THREAD
 *
 * TAP_DELAY_US slows each send, to make a sweep long. Any thread may call it.
 */
#include <dlfcn.h>
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <infiniband/umad.h>

#include "mad.h"

static int (*next_send)(int, int, void *, int, int, int);
static int (*next_recv)(int, void *, int *, int);
static int log_fd = -1;
static useconds_t delay_us;

__attribute__((constructor)) static void set_up(void)
{
	const char *path = getenv("TAP_FILE"), *delay = getenv("TAP_DELAY_US");

	next_send = dlsym(RTLD_NEXT, "umad_send");
	next_recv = dlsym(RTLD_NEXT, "umad_recv");
	if (path)
		log_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	if (delay)
		delay_us = strtoul(delay, NULL, 10);
}

static void record(const char *direction, struct ib_user_mad *umad)
{
	const uint8_t *mad = mad_of(umad);

	dprintf(log_fd, "%s %u %u %u %u %u %d\n", direction, mad_u32(mad, MAD_TID_LOW),
		mad[MAD_METHOD], mad_u16(mad, MAD_ATTRIBUTE), be16toh(umad->addr.lid),
		mad[MAD_DATA + 1], gettid());
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	if (mad_of(umad)[MAD_CLASS] == CLASS_PERFORMANCE) {
		record("send", umad);
		if (delay_us)
			usleep(delay_us);
	}
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int agent = next_recv(portid, umad, length, timeout_ms);

	if (agent >= 0 && mad_of(umad)[MAD_CLASS] == CLASS_PERFORMANCE)
		record("recv", umad);
	return agent;
}
