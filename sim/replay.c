/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that puts the replies of `ibpmd --selftest --record` in place of ibsim's own. The file
 * is IBPM_REPLAY. A question that was recorded several times gets those replies in turn, and the
 * last one from then on. Any other is left to ibsim.
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/umad.h>

#define CLASS_SMP 0x01
#define CLASS_PMA 0x04
#define GET 0x01
#define GET_RESPONSE 0x81
#define CLASS_PORT_INFO 0x01
#define MAD_SIZE 256
#define DATA 64

struct reply {
	unsigned lid, class, attribute, port;
	char result[16];
	uint8_t data[MAD_SIZE - DATA];
	bool used;
};

static struct reply *replies;
static size_t reply_count;
/* By class, and by the low bits of the transaction id. */
static struct reply *awaited[2][1 << 16];

static void fail(const char *path, const char *why)
{
	fprintf(stderr, "replay: %s: %s\n", path, why);
	exit(1);
}

static bool parse(const char *line, struct reply *reply)
{
	char class[4], data[2 * sizeof(reply->data) + 1];

	/* NOLINTNEXTLINE(cert-err34-c): a wrong number only matches no question */
	if (sscanf(line, "#reply %u %3s %x %u %15s %*u %384s", &reply->lid, class,
		   &reply->attribute, &reply->port, reply->result, data) != 6)
		return false;
	reply->class = strcmp(class, "smp") == 0 ? CLASS_SMP : CLASS_PMA;
	for (size_t i = 0; i < strlen(data) / 2; i++)
		reply->data[i] =
			(uint8_t)strtoul((char[]){ data[2 * i], data[2 * i + 1], 0 }, NULL, 16);
	return true;
}

__attribute__((constructor)) static void load(void)
{
	const char *path = getenv("IBPM_REPLAY");
	FILE *file = path ? fopen(path, "re") : NULL;
	char line[1024];

	if (!file)
		fail(path ? path : "IBPM_REPLAY", "cannot read it");
	while (fgets(line, sizeof(line), file)) {
		struct reply *more;

		if (strncmp(line, "#reply", strlen("#reply")) != 0)
			continue;
		more = reallocarray(replies, reply_count + 1, sizeof(*replies));
		if (!more)
			fail(path, "out of memory");
		replies = more;
		replies[reply_count] = (struct reply){ 0 };
		if (!parse(line, &replies[reply_count++]))
			fail(path, "a #reply line is damaged");
	}
	fclose(file);
}

static struct reply *find(unsigned lid, const uint8_t *mad)
{
	unsigned attribute = mad[16] << 8 | mad[17];
	unsigned port = mad[1] == CLASS_SMP	       ? mad[23]
			: attribute == CLASS_PORT_INFO ? 0
						       : mad[DATA + 1];
	struct reply *last = NULL;

	for (size_t i = 0; mad[3] == GET && i < reply_count; i++) {
		struct reply *reply = &replies[i];

		if (reply->lid != lid || reply->class != mad[1] || reply->attribute != attribute ||
		    reply->port != port)
			continue;
		if (!reply->used)
			return reply;
		last = reply;
	}
	return last;
}

/* NULL for a class that is not replayed. */
static struct reply **place_of(const uint8_t *mad)
{
	if (mad[1] != CLASS_SMP && mad[1] != CLASS_PMA)
		return NULL;
	return &awaited[mad[1] == CLASS_SMP][mad[14] << 8 | mad[15]];
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	int (*next_send)(int, int, void *, int, int, int) = dlsym(RTLD_NEXT, "umad_send");
	const uint8_t *mad = umad_get_mad(umad);
	struct reply **place = place_of(mad);

	if (place) {
		*place = find(be16toh(umad_get_mad_addr(umad)->lid), mad);
		if (*place)
			(*place)->used = true;
	}
	return next_send(portid, agentid, umad, length, timeout_ms, retries);
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms);
	struct ib_user_mad *header = umad;
	uint8_t *mad = umad_get_mad(umad);
	struct reply **place = agent >= 0 ? place_of(mad) : NULL;
	const struct reply *reply = place ? *place : NULL;

	if (!reply)
		return agent;
	*place = NULL;
	header->status = strcmp(reply->result, "timeout") == 0 ? ETIMEDOUT : 0;
	header->addr.lid = htobe16(reply->lid);
	mad[3] = GET_RESPONSE;
	mad[4] = 0;
	mad[5] = strcmp(reply->result, "unsupported") == 0 ? 0x0c
		 : strcmp(reply->result, "refused") == 0   ? 0x1c
							   : 0;
	memcpy(mad + DATA, reply->data, sizeof(reply->data));
	return agent;
}
