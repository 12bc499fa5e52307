/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A preload that puts the speeds and counters of the file IBPM_HARDWARE into ibsim's replies. ibsim
 * alone knows no NDR, has every port support HDR, and takes a command for each counter.
 */
#include <dlfcn.h>
#include <endian.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include <ibpm/snapshot.h>
#include <infiniband/umad.h>

#include "hardware.h"

#define CLASS_SMP 0x01
#define CLASS_DIRECTED_SMP 0x81
#define CLASS_PMA 0x04
#define GET_RESPONSE 0x81

enum attribute {
	CLASS_PORT_INFO = 0x01,
	PORT_COUNTERS = 0x12,
	PORT_INFO = 0x15,
	PORT_COUNTERS_EXTENDED = 0x1d,
	MELLANOX_PORT_INFO = 0xff90,
};

/* Bytes of a MAD. */
enum {
	CLASS = 1,
	METHOD = 3,
	HOP_COUNT = 7,
	ATTRIBUTE = 16,
	MODIFIER_LOW = 23,
	DATA = 64,
	PATH = 128,
};

/* Bytes of PortInfo. */
enum {
	CAPABILITIES_HIGH = 22,
	WIDTH_ENABLED = 29,
	WIDTH_SUPPORTED = 30,
	WIDTH_ACTIVE = 31,
	SPEED_SUPPORTED_AND_STATE = 32,
	SPEED_ACTIVE_AND_ENABLED = 35,
	SPEED_EXT2 = 56,
	CAPABILITIES2_HIGH = 60,
	SPEED_EXT_ACTIVE_AND_SUPPORTED = 62,
	SPEED_EXT_ENABLED = 63,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hardware hardware;
static int64_t counted_until_ns;
static uint64_t guid_of_lid[UINT16_MAX + 1];

/* Returns the seconds since the last advance. All ports change their rates at one moment. */
static double follow_file(void)
{
	static FILE *file;
	int64_t origin_ns = hardware.head.origin_ns, now_ns;
	struct timespec now;
	struct stat status;

	clock_gettime(CLOCK_MONOTONIC, &now);
	now_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
	if (!file || fstat(fileno(file), &status) < 0 || status.st_nlink == 0) {
		const char *path = getenv("IBPM_HARDWARE");

		if (file)
			fclose(file);
		file = path ? fopen(path, "re") : NULL;
		if (!file)
			err(1, "IBPM_HARDWARE");
		hardware_advance(&hardware, (double)(now_ns - counted_until_ns) / 1e9);
		hardware_load(&hardware, file);
		counted_until_ns =
			hardware.head.origin_ns == origin_ns ? now_ns : hardware.head.origin_ns;
		for (uint32_t i = 0; i < hardware.head.port_count; i++)
			guid_of_lid[hardware.ports[i].lid] = hardware.ports[i].guid;
	}
	return (double)(now_ns - counted_until_ns) / 1e9;
}

/* 0 if the path leaves the known cables. */
static uint64_t guid_at_end_of_path(const uint8_t *mad)
{
	uint64_t guid = hardware.ports[hardware.head.manager_port].guid;

	for (unsigned hop = 1; hop <= mad[HOP_COUNT]; hop++) {
		const struct hardware_port *port = hardware_find(&hardware, guid, mad[PATH + hop]);

		guid = port ? hardware.ports[port->peer].guid : 0;
	}
	return guid;
}

static uint8_t width_bit(unsigned lanes)
{
	return lanes == 1 ? 1 : lanes == 2 ? 16 : lanes == 4 ? 2 : lanes == 8 ? 4 : 8;
}

/* A speed's bit in the field for those from `first` to `last`. Faster links show that last one. */
static unsigned speed_bit(unsigned speed, unsigned first, unsigned last)
{
	return speed < first ? 0 : 1U << ((speed < last ? speed : last) - first);
}

static unsigned with_slower(unsigned bit)
{
	return bit ? 2 * bit - 1 : 0;
}

/* A port supports no more than its own speed, so that no link is slow unless it is meant to be. */
static void put_link(uint8_t *info, const struct hardware_port *port)
{
	unsigned base = speed_bit(port->speed, IBPM_SPEED_SDR, IBPM_SPEED_QDR);
	unsigned ext = speed_bit(port->speed, IBPM_SPEED_FDR, IBPM_SPEED_NDR);
	unsigned ext2 = speed_bit(port->speed, IBPM_SPEED_XDR, IBPM_SPEED_XDR);

	info[WIDTH_ACTIVE] = width_bit(port->width);
	info[WIDTH_ENABLED] = info[WIDTH_SUPPORTED] = width_bit(1) | width_bit(port->full_width);
	info[SPEED_SUPPORTED_AND_STATE] =
		with_slower(base) << 4 | (info[SPEED_SUPPORTED_AND_STATE] & 0xf);
	info[SPEED_ACTIVE_AND_ENABLED] = base << 4 | with_slower(base);
	info[SPEED_EXT_ACTIVE_AND_SUPPORTED] = ext << 4 | with_slower(ext);
	info[SPEED_EXT_ENABLED] = with_slower(ext);
	info[SPEED_EXT2] = ext2 << 5 | ext2 << 3 | ext2 << 1;
}

static void answer_smp(uint8_t *mad, unsigned attribute, uint64_t guid)
{
	const struct hardware_port *port = hardware_find(&hardware, guid, mad[MODIFIER_LOW]);
	uint8_t *data = mad + DATA;

	/* Only a switch's outer ports have no capabilities. The others get both extended speeds. */
	if (attribute == PORT_INFO && (data[CAPABILITIES_HIGH] || data[CAPABILITIES_HIGH + 1])) {
		data[CAPABILITIES_HIGH] |= 0xc0;
		data[CAPABILITIES2_HIGH] |= 0x08;
	}
	if (port && attribute == PORT_INFO)
		put_link(data, port);
	if (port && attribute == MELLANOX_PORT_INFO) /* supported, enabled and active */
		data[7] = data[11] = data[15] = port->speed == IBPM_SPEED_FDR10;
}

static void put_narrow(uint8_t *data, const struct ibpm_counter *counter, uint64_t value)
{
	uint64_t top = IBPM_BIT(counter->narrow_width) - 1;

	value = value < top ? value : top;
	for (unsigned i = 0; i < counter->narrow_width; i++) {
		unsigned at = counter->narrow_bit + counter->narrow_width - 1 - i;

		data[at / 8] &= ~(0x80 >> at % 8);
		data[at / 8] |= (value >> i & 1) << (7 - at % 8);
	}
}

static void answer_pma(uint8_t *data, unsigned attribute, uint64_t guid, double seconds)
{
	const struct hardware_port *port = hardware_find(&hardware, guid, data[1]);
	uint64_t totals[IBPM_COUNTER_COUNT] = { 0 };

	if (attribute == CLASS_PORT_INFO) {
		data[2] &= ~0x01; /* no sums of all ports */
		data[7] |= 0x40;  /* errors and waiting in 64 bits, which nobody needs to clear */
		return;
	}
	if (port)
		hardware_totals(&hardware, port, seconds, totals);
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		const struct ibpm_counter *counter = ibpm_counter(id);
		uint64_t value = totals[id] / counter->scale, wide = htobe64(value);

		if (attribute == PORT_COUNTERS && counter->kind != IBPM_KIND_FEC)
			put_narrow(data, counter, value);
		if (attribute == PORT_COUNTERS_EXTENDED && counter->wide_byte)
			memcpy(data + counter->wide_byte, &wide, sizeof(wide));
	}
}

static void answer(uint8_t *mad, unsigned lid)
{
	unsigned attribute = mad[ATTRIBUTE] << 8 | mad[ATTRIBUTE + 1];
	double seconds = follow_file();
	uint64_t guid = guid_of_lid[lid];

	if (mad[CLASS] == CLASS_PMA)
		answer_pma(mad + DATA, attribute, guid, seconds);
	else if (mad[CLASS] == CLASS_SMP)
		answer_smp(mad, attribute, guid);
	else if (mad[CLASS] == CLASS_DIRECTED_SMP)
		answer_smp(mad, attribute, guid_at_end_of_path(mad));
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	int (*next_recv)(int, void *, int *, int) = dlsym(RTLD_NEXT, "umad_recv");
	int agent = next_recv(portid, umad, length, timeout_ms), cancelling;
	uint8_t *mad = umad_get_mad(umad);

	if (agent < 0 || umad_status(umad) || mad[METHOD] != GET_RESPONSE)
		return agent;
	/* OpenSM cancels its receiver when it stops, which must not leave the lock held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
	pthread_mutex_lock(&lock);
	answer(mad, be16toh(umad_get_mad_addr(umad)->lid));
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancelling, NULL);
	return agent;
}
