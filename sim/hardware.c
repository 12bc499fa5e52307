/* SPDX-License-Identifier: BSD-2-Clause */
#include "hardware.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define PACKET_BYTES 4096
#define SYMBOL_ERRORS_PER_BAD_PACKET 12

static void *read_array(FILE *file, size_t count, size_t size)
{
	void *array = calloc(count, size);

	if (!array || fread(array, size, count, file) != count)
		errx(1, "cannot read the file of made-up ports");
	return array;
}

void hardware_load(struct hardware *hardware, FILE *file)
{
	struct hardware_head *head = read_array(file, 1, sizeof(*head));
	struct hardware loaded = { .head = *head };

	loaded.ports = read_array(file, head->port_count, sizeof(*loaded.ports));
	loaded.rates = read_array(file, head->port_count, sizeof(*loaded.rates));
	loaded.counts = read_array(file, head->port_count, sizeof(*loaded.counts));
	if (hardware->counts && hardware->head.origin_ns == head->origin_ns)
		memcpy(loaded.counts, hardware->counts, head->port_count * sizeof(*loaded.counts));
	free(head);
	hardware_release(hardware);
	*hardware = loaded;
}

void hardware_release(struct hardware *hardware)
{
	free(hardware->ports);
	free(hardware->rates);
	free(hardware->counts);
}

static struct hardware_counts counts_after(const struct hardware *hardware, size_t index,
					   double seconds)
{
	const struct hardware_counts *now = &hardware->counts[index];
	const struct hardware_counts *rate = &hardware->rates[index];

	return (struct hardware_counts){ now->bytes + rate->bytes * seconds,
					 now->wait + rate->wait * seconds,
					 now->symbol_errors + rate->symbol_errors * seconds };
}

void hardware_advance(struct hardware *hardware, double seconds)
{
	for (uint32_t i = 0; i < hardware->head.port_count; i++)
		hardware->counts[i] = counts_after(hardware, i, seconds);
}

static int by_guid_and_number(const void *left, const void *right)
{
	const struct hardware_port *a = left, *b = right;

	if (a->guid != b->guid)
		return a->guid < b->guid ? -1 : 1;
	return a->number - b->number;
}

const struct hardware_port *hardware_find(const struct hardware *hardware, uint64_t guid,
					  unsigned number)
{
	const struct hardware_port key = { .guid = guid, .number = (uint8_t)number };

	return bsearch(&key, hardware->ports, hardware->head.port_count, sizeof(key),
		       by_guid_and_number);
}

void hardware_totals(const struct hardware *hardware, const struct hardware_port *port,
		     double seconds, uint64_t totals[IBPM_COUNTER_COUNT])
{
	struct hardware_counts own =
		counts_after(hardware, (size_t)(port - hardware->ports), seconds);
	uint64_t sent = (uint64_t)own.bytes / PACKET_BYTES;
	uint64_t received =
		(uint64_t)counts_after(hardware, port->peer, seconds).bytes / PACKET_BYTES;

	memset(totals, 0, IBPM_COUNTER_COUNT * sizeof(*totals));
	totals[IBPM_XMIT_BYTES] = sent * PACKET_BYTES;
	totals[IBPM_RCV_BYTES] = received * PACKET_BYTES;
	totals[IBPM_XMIT_PACKETS] = totals[IBPM_UNICAST_XMIT_PACKETS] = sent;
	totals[IBPM_RCV_PACKETS] = totals[IBPM_UNICAST_RCV_PACKETS] = received;
	totals[IBPM_XMIT_WAIT] = (uint64_t)own.wait;
	totals[IBPM_SYMBOL_ERRORS] = (uint64_t)own.symbol_errors;
	totals[IBPM_RCV_ERRORS] = totals[IBPM_SYMBOL_ERRORS] / SYMBOL_ERRORS_PER_BAD_PACKET;
	totals[IBPM_LINK_DOWNED] = port->drops;
}
