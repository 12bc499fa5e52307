/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that answers vendor MADs, which ibsim does not, from the files in the folder REGISTERS.
 * It adds each request to the file `asked` there, with its LID in front, as hex.
 *
 * A reply is the file LID-ATTRIBUTE-MODIFIER-HEAD, where HEAD is the register's first 8 bytes; or
 * the same with `any` for the LID; or else LID-other. A short file gives a short reply, and without
 * a file the request times out. Only the sweeper's thread sends these.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mad.h"

#define CLASS_VENDOR 0x0a
#define MAD_SIZE 256
#define QUEUE_SIZE 64

static struct reply {
	uint16_t lid;
	int length;
	uint8_t mad[MAD_SIZE];
} queue[QUEUE_SIZE];
static unsigned first, end;
static _Atomic int vendor_port = -1;

static int open_in_folder(const char *lid, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s%s", getenv("REGISTERS"), lid, name);
	return open(path, flags | O_CLOEXEC, 0644);
}

static void note(const char *lid, const uint8_t *mad)
{
	int fd = open_in_folder("", "asked", O_WRONLY | O_CREAT | O_APPEND);
	char hex[2 * MAD_SIZE + 1];

	for (size_t i = 0; i < MAD_SIZE; i++)
		snprintf(hex + 2 * i, 3, "%02x", mad[i]);
	dprintf(fd, "%s %s\n", lid, hex);
	close(fd);
}

static void answer(struct reply *reply)
{
	uint8_t *mad = reply->mad, file[MAD_SIZE] = { 0 };
	char lid[16], name[64];
	int fd;

	snprintf(lid, sizeof(lid), "%u", reply->lid);
	snprintf(name, sizeof(name), "-%x-%x-%08x%08x", mad_u16(mad, MAD_ATTRIBUTE),
		 mad_u32(mad, 20), mad_u32(mad, 36), mad_u32(mad, 40));
	note(lid, mad);
	fd = open_in_folder(lid, name, O_RDONLY);
	if (fd < 0)
		fd = open_in_folder("any", name, O_RDONLY);
	if (fd < 0)
		fd = open_in_folder(lid, "-other", O_RDONLY);
	reply->length = fd < 0 ? -1 : (int)read(fd, file, sizeof(file));
	if (fd < 0)
		return;
	close(fd);
	mad[MAD_METHOD] = 0x81;
	memcpy(mad + MAD_STATUS, file + MAD_STATUS, 2);
	memcpy(mad + 24, file + 24, MAD_SIZE - 24);
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	int (*next_send)(int, int, void *, int, int, int) = dlsym(RTLD_NEXT, "umad_send");
	struct reply *reply;

	if (mad_of(umad)[MAD_CLASS] != CLASS_VENDOR)
		return next_send(portid, agentid, umad, length, timeout_ms, retries);
	vendor_port = portid;
	reply = &queue[end++ % QUEUE_SIZE];
	reply->lid = be16toh(umad_get_mad_addr(umad)->lid);
	memcpy(reply->mad, mad_of(umad), MAD_SIZE);
	answer(reply);
	return 0;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	const struct reply *reply;

	if (portid != vendor_port || first == end)
		return next_recv(portid, umad, length, timeout_ms);
	reply = &queue[first++ % QUEUE_SIZE];
	((struct ib_user_mad *)umad)->status = reply->length < 0 ? ETIMEDOUT : 0;
	umad_get_mad_addr(umad)->lid = htobe16(reply->lid);
	memcpy(mad_of(umad), reply->mad, MAD_SIZE);
	*length = reply->length < 0 ? 24 : reply->length;
	return 0;
}
