/* SPDX-License-Identifier: BSD-2-Clause */
/* bare_loop RECORD: sends the MADs of a record again, reads no reply, and prints the seconds. */
#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../../system/interpose/mad.h"
#include "record.h"

#define WINDOW 64
#define MAD_SIZE 256
#define TIMEOUT_MS 5000

static struct question questions[MAX_QUESTIONS];
static uint64_t buffer[(sizeof(struct ib_user_mad) + MAD_SIZE) / sizeof(uint64_t)];

static void send_question(int port, int agent, const struct question *question, uint32_t tid)
{
	uint8_t *mad = mad_of(buffer);

	memset(buffer, 0, sizeof(buffer));
	umad_set_addr(buffer, question->lid, 1, 0, (int)0x80010000);
	memcpy(mad, (const uint8_t[]){ 1, CLASS_PERFORMANCE, 1, 1 }, 4);
	memcpy(mad + MAD_TID_LOW, &(uint32_t){ htobe32(tid) }, sizeof(tid));
	mad[MAD_ATTRIBUTE + 1] = question->attribute;
	mad[MAD_DATA + 1] = question->port;
	if (umad_send(port, agent, buffer, MAD_SIZE, TIMEOUT_MS, 0) < 0)
		err(1, "cannot send");
}

int main(int count, char **words)
{
	const struct record *record = map_record(count == 2 ? words[1] : NULL);
	int port = umad_open_port(NULL, 0);
	int agent = umad_register(port, CLASS_PERFORMANCE, 1, 0, NULL);
	int64_t began_ns, total = 0, sent = 0;

	if (!record || agent < 0 || record->mads > MAX_QUESTIONS)
		errx(1, "no usable record, or no port");
	/* No sweep waits for these. */
	for (int64_t i = 0; i < record->mads; i++)
		if (!is_silent(record, record->questions[i].lid))
			questions[total++] = record->questions[i];
	began_ns = now_ns();
	for (int64_t received = 0; received < total; received++) {
		int length = MAD_SIZE;

		for (; sent < total && sent - received < WINDOW; sent++)
			send_question(port, agent, &questions[sent], (uint32_t)sent + 1);
		if (umad_recv(port, buffer, &length, TIMEOUT_MS) < 0 || umad_status(buffer))
			errx(1, "a MAD got no reply");
	}
	printf("%.6f\n", (double)(now_ns() - began_ns) / 1e9);
	return umad_close_port(port);
}
