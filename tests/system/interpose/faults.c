/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that gives ibsim's performance agents the faults of real ones. The file FAULT_FILE
 * names the one in force. Only one thread may send performance MADs.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mad.h"

#define CLASS_PORT_INFO 1
#define PORT_COUNTERS_EXTENDED 0x1d
#define REDIRECTED_QP 77
#define DATA_SIZE 192

/* What was asked, by the low bits of the TID. */
static struct {
	bool is_set;
	bool redirected;
} requests[1 << 16];

static bool in_force(const char *name)
{
	const char *path = getenv("FAULT_FILE");
	FILE *file = path ? fopen(path, "re") : NULL;
	char fault[64] = "";

	if (file) {
		if (!fgets(fault, sizeof(fault), file))
			*fault = '\0';
		fclose(file);
	}
	return strcmp(fault, name) == 0;
}

/* Creates FAULT_FILE.met, by which a test knows that a sweep is under way. */
static void hold_back(void)
{
	char path[PATH_MAX];

	if (!in_force("slow") && !in_force("hang"))
		return;
	snprintf(path, sizeof(path), "%s.met", getenv("FAULT_FILE"));
	close(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
	do
		usleep(30000);
	while (in_force("hang"));
}

int umad_open_port(const char *ca_name, int portnum)
{
	int (*next_open)(const char *, int) = dlsym(RTLD_NEXT, "umad_open_port");

	return in_force("device lost") ? -ENODEV : next_open(ca_name, portnum);
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	int (*next_send)(int, int, void *, int, int, int) = dlsym(RTLD_NEXT, "umad_send");
	struct ib_user_mad *header = umad;
	uint8_t *mad = mad_of(umad);
	bool is_set = mad[MAD_METHOD] == METHOD_SET;

	if (mad[MAD_CLASS] != CLASS_PERFORMANCE)
		return next_send(portid, agentid, umad, length, timeout_ms, retries);
	if (in_force("device lost")) {
		errno = ENODEV;
		return -EIO;
	}
	requests[mad_u16(mad, MAD_TID_LOW + 2)].is_set = is_set;
	requests[mad_u16(mad, MAD_TID_LOW + 2)].redirected =
		be32toh(header->addr.qpn) == REDIRECTED_QP;
	header->addr.qpn = htobe32(1);
	hold_back();
	if (is_set && in_force("killed before the Set"))
		raise(SIGKILL);
	if (is_set && in_force("Set lost"))
		mad[MAD_ATTRIBUTE] = 0x77; /* ibsim lets what it does not know time out */
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}

static void redirect(uint8_t *mad, unsigned lid)
{
	const uint8_t target[] = { lid >> 8, lid & 0xff,    0xff, 0xff, 0, 0,
				   0,	     REDIRECTED_QP, 0x80, 1,	0, 0 };

	mad[MAD_STATUS + 1] = 0x02;
	mad[MAD_ATTRIBUTE + 1] = CLASS_PORT_INFO;
	memset(mad + MAD_DATA, 0x11, DATA_SIZE);
	memcpy(mad + MAD_DATA + 28, target, sizeof(target));
}

/* One reply in three, with contents that would make large counts. */
static void spoil(uint8_t *mad, int *length)
{
	static unsigned replies;

	if (replies++ % 3)
		return;
	if (in_force("busy"))
		mad[MAD_STATUS + 1] = 0x01;
	else if (in_force("refused"))
		mad[MAD_STATUS + 1] = 0x1c;
	else if (in_force("mismatched"))
		mad[MAD_ATTRIBUTE + 1] ^= 0x0f;
	else if (in_force("short"))
		*length = MAD_DATA + 6;
	else
		return;
	memset(mad + MAD_DATA, 0x11, DATA_SIZE);
}

static void change_abilities(uint8_t *data)
{
	if (in_force("narrow only"))
		data[2] = 0;
	if (in_force("flat wide errors"))
		data[7] |= 0x40;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms);
	struct ib_user_mad *header = umad;
	uint8_t *mad = mad_of(umad);
	unsigned tid;

	if (agent < 0 || mad[MAD_CLASS] != CLASS_PERFORMANCE || header->status)
		return agent;
	tid = mad_u16(mad, MAD_TID_LOW + 2);
	if (requests[tid].is_set && in_force("killed after the Set"))
		raise(SIGKILL);
	if (requests[tid].is_set && in_force("reply to the Set lost"))
		header->status = ETIMEDOUT;
	if (mad_u16(mad, MAD_ATTRIBUTE) == CLASS_PORT_INFO)
		change_abilities(mad + MAD_DATA);
	if (mad_u16(mad, MAD_ATTRIBUTE) == PORT_COUNTERS_EXTENDED && in_force("flat wide errors"))
		memset(mad + MAD_DATA + 72, 0, DATA_SIZE - 72);
	if (in_force("endless redirect") || (in_force("redirect") && !requests[tid].redirected))
		redirect(mad, be16toh(header->addr.lid));
	spoil(mad, length);
	return agent;
}
