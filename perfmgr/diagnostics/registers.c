/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/diagnostics/registers.h"
#include "common/util/text.h"

#define GENERAL_INFO 0x17
#define ACCESS_REGISTER 0x51
#define PMLP 0x5002
#define PPCNT 0x5008
#define PLIB 0x500a
#define PDDR 0x5031

/* Offsets in a MAD. */
#define REGISTER 36
#define PAGE (REGISTER + 8)
#define ABILITIES 160

/* Offsets in a register. In PPCNT, the byte of UNITS has a bit that clears, even in a Get. */
enum {
	PORT = 1,
	NUMBERING = 2,
	GROUP = 3,
	UNITS = 4,
	PAGE_NUMBER = 7,
};

#define BY_IB_NUMBER 0x40
#define MICROWATTS 0x20
#define HAS_REGISTERS (1U << 20)
#define STATISTICS_GROUP 0x16
#define MODULE_PAGE 3
#define DROP_PAGE 6
/* A question's `variant` is an enum ibpm_register, and perhaps this bit. */
#define VARIANT_BY_IB_NUMBER 0x80

/* Offsets in the module's page. */
enum {
	TECHNOLOGY = 0,
	KIND = 4,
	LENGTH = 5,
	FORM = 6,
	VENDOR = 20,
	PART_NUMBER = 36,
	REVISION = 52,
	SERIAL_NUMBER = 60,
	TEMPERATURE = 76,
	RX_POWER = 80,
	TX_POWER = 96,
	TX_BIAS = 112,
	TEMPERATURE_HIGH = 128,
	RX_HIGH = 136,
	RX_LOW = 138,
	TX_LOW = 142,
	SENSORS = 158,
};

#define MEASURES_TEMPERATURE 0x01
#define MEASURES_TX 0x04
#define MEASURES_RX 0x08
#define FIRST_COPPER 0x0a /* among the technologies */

/* Offsets in the statistics. Each *_BER is the firmware's own figure, which is never all zeros. */
enum {
	MS_COUNTED = 0,
	BITS = 8,
	SYMBOL_ERRORS = 16,
	RAW_ERRORS = 32,
	RAW_BER = 98,
	EFFECTIVE_BER = 102,
	EFFECTIVE_ERRORS = 124,
};

/* No real device passes these. */
#define MOST_DBM 15
#define LEAST_CELSIUS (-50)
#define MOST_CELSIUS 125
#define MOST_MS (UINT64_C(1) << 40)
#define LEAST_BITS_AN_ERROR 10

static const struct form {
	uint16_t id;
	uint8_t group, page;
} forms[IBPM_ASK_NOTHING] = {
	[IBPM_ASK_PORT_MAP] = { PLIB, 0, 0 },
	[IBPM_ASK_MODULE] = { PDDR, 0, MODULE_PAGE },
	[IBPM_ASK_MODULE_DBM] = { PDDR, 0, MODULE_PAGE },
	[IBPM_ASK_LANES] = { PMLP, 0, 0 },
	[IBPM_ASK_PHY] = { PPCNT, STATISTICS_GROUP, 0 },
	[IBPM_ASK_DROP] = { PDDR, 0, DROP_PAGE },
};

static enum ibpm_register which_of(const struct ibpm_question *question)
{
	return question->variant & ~VARIANT_BY_IB_NUMBER;
}

static void encode(uint8_t *mad, const struct ibpm_question *question)
{
	enum ibpm_register which = which_of(question);
	uint8_t *head = mad + REGISTER;

	head[PORT] = question->port;
	head[NUMBERING] = question->variant & VARIANT_BY_IB_NUMBER ? BY_IB_NUMBER : 0;
	head[GROUP] = forms[which].group;
	head[UNITS] = which == IBPM_ASK_MODULE ? MICROWATTS : 0;
	head[PAGE_NUMBER] = forms[which].page;
}

const struct ibpm_codec ibpm_register_codec = { IBPM_VENDOR_CLASS, 1, 0, encode, NULL };

struct ibpm_question ibpm_register_question(enum ibpm_register which, unsigned local_port,
					    unsigned number)
{
	if (which == IBPM_ASK_ABILITIES)
		return (struct ibpm_question){ .attribute = GENERAL_INFO };
	return (struct ibpm_question){
		.attribute = ACCESS_REGISTER,
		.modifier = forms[which].id,
		.port = (uint8_t)(local_port ? local_port : number),
		.variant = (uint8_t)(which | (local_port ? 0 : VARIANT_BY_IB_NUMBER)),
	};
}

static bool echoes(unsigned got, unsigned sent)
{
	return !got || !sent || got == sent;
}

bool ibpm_register_matches(const uint8_t *reply, const struct ibpm_question *question)
{
	const struct form *form = &forms[which_of(question)];
	const uint8_t *head = reply + REGISTER;

	return echoes(ibpm_get32(reply + 20), question->modifier) &&
	       echoes(head[PORT], question->port) && echoes(head[GROUP] & 0x3f, form->group) &&
	       echoes(head[PAGE_NUMBER], form->page);
}

bool ibpm_register_is_lacking(unsigned status)
{
	return status == 0x04 || status == 0x08 || status == 0x0c || status == 0x14;
}

bool ibpm_has_registers(const uint8_t *reply)
{
	return ibpm_get32(reply + ABILITIES) & HAS_REGISTERS;
}

unsigned ibpm_read_port_map(const uint8_t *reply)
{
	return ibpm_get16(reply + REGISTER + 2) & 0x3ff;
}

bool ibpm_read_lanes(const uint8_t *reply, struct ibpm_lanes *lanes)
{
	const uint8_t *head = reply + REGISTER, *lane = head + 4;
	struct ibpm_lanes read = { .count = head[3] };
	bool has_own_rx = head[0] & 0x80;
	unsigned rx_seen = 0;

	if (read.count > IBPM_MAX_LANES)
		return false;
	for (unsigned i = 0; i < read.count; i++, lane += 4) {
		read.tx[i] = lane[1] & 15;
		read.rx[i] = lane[has_own_rx ? 0 : 1] & 15;
		if (read.tx[i] >= IBPM_MAX_LANES || read.rx[i] >= IBPM_MAX_LANES ||
		    rx_seen >> read.rx[i] & 1)
			return false;
		rx_seen |= 1U << read.rx[i];
	}
	*lanes = read;
	return true;
}

/* Fields are padded with spaces or NULs, at either end, or end in blank EEPROM. */
static bool read_text(char *to, const uint8_t *from, size_t size)
{
	char text[IBPM_MODULE_TEXT_SIZE] = "";
	const char *trimmed;

	while (size && from[size - 1] == 0xff)
		size--;
	for (size_t i = 0; i < size; i++) {
		if (from[i] && (from[i] < ' ' || from[i] > '~'))
			return false;
		text[i] = (char)(from[i] ? from[i] : ' ');
	}
	trimmed = ibpm_text_trim(text);
	memcpy(to, trimmed, strlen(trimmed) + 1);
	return true;
}

static bool is_cmis(const uint8_t *page)
{
	return (page[FORM] >= 5 && page[FORM] <= 8) || page[FORM] == 10;
}

static double read_length(const uint8_t *page)
{
	static const double steps[] = { 0.1, 1, 10, 100 };
	unsigned code = page[LENGTH];
	double metres = is_cmis(page) ? (double)(code & 63) * steps[code >> 6] : (double)code;

	return metres > 0 && page[KIND] >> 4 != IBPM_MODULE_OPTICAL ? metres : NAN;
}

/* Old firmware lists no sensors at all. */
static bool measures(const uint8_t *page, unsigned sensor)
{
	return page[KIND] >> 4 != IBPM_MODULE_UNPLUGGED &&
	       (!page[SENSORS] || page[SENSORS] & sensor);
}

static double read_celsius(const uint8_t *page, unsigned offset)
{
	double celsius = (double)(int16_t)ibpm_get16(page + offset) / 256;

	return measures(page, MEASURES_TEMPERATURE) && celsius != 0 && celsius >= LEAST_CELSIUS &&
			       celsius <= MOST_CELSIUS
		       ? celsius
		       : NAN;
}

bool ibpm_read_module(const uint8_t *reply, struct ibpm_module *module)
{
	const uint8_t *page = reply + PAGE;
	struct ibpm_module read = { NAN, NAN, NAN, NAN, .kind = page[KIND] >> 4 };

	if (read.kind != IBPM_MODULE_UNPLUGGED) {
		if (read.kind > IBPM_MODULE_UNPLUGGED ||
		    !read_text(read.vendor, page + VENDOR, 16) ||
		    !read_text(read.part_number, page + PART_NUMBER, 16) ||
		    !read_text(read.serial_number, page + SERIAL_NUMBER, 16))
			return false;
		/* Nothing at all is what a module gives while it starts. */
		if (!*read.vendor && !*read.part_number && !*read.serial_number)
			return false;
		read_text(read.revision, page + REVISION, 4);
		read.length_m = read_length(page);
		read.temperature_limit_c = read_celsius(page, TEMPERATURE_HIGH);
	}
	*module = read;
	return true;
}

bool ibpm_module_has_light(const uint8_t *reply)
{
	const uint8_t *page = reply + PAGE;
	unsigned kind = page[KIND] >> 4;

	return kind == IBPM_MODULE_OPTICAL ||
	       (kind <= IBPM_MODULE_ACTIVE_CABLE &&
		(is_cmis(page) ? page[TECHNOLOGY] : page[TECHNOLOGY] >> 4) < FIRST_COPPER);
}

uint16_t ibpm_module_power_mark(const uint8_t *reply)
{
	return ibpm_get16(reply + PAGE + RX_HIGH);
}

static double to_dbm(uint16_t power, bool in_microwatts)
{
	double dbm = !in_microwatts ? (double)(int16_t)power
		     : power	    ? 10 * log10((double)power / 1000)
				    : IBPM_DARK_DBM;

	return dbm >= IBPM_DARK_DBM && dbm <= MOST_DBM ? dbm : NAN;
}

static uint16_t of_lane(const uint8_t *page, unsigned offset, size_t lane)
{
	return ibpm_get16(page + offset + 2 * lane);
}

/* A lane that the module lacks is all zeros, which in dBm would pass for a good one. */
static struct ibpm_lanes all_lanes(const uint8_t *page)
{
	struct ibpm_lanes lanes = { 0 };

	for (uint8_t lane = 0; lane < IBPM_MAX_LANES; lane++) {
		if (!of_lane(page, RX_POWER, lane) && !of_lane(page, TX_POWER, lane) &&
		    !of_lane(page, TX_BIAS, lane))
			continue;
		lanes.rx[lanes.count] = lanes.tx[lanes.count] = lane;
		lanes.count++;
	}
	return lanes;
}

/*
 * Returns the weakest lane's power. Unless the lanes are known to be the port's own, a dark pair
 * counts only if all are dark: it may belong to another port of the module, which is not in use.
 */
static double read_powers(const uint8_t *page, unsigned offset, bool in_microwatts,
			  struct ibpm_diagnostics_row *row, const uint8_t *lanes, int16_t *to)
{
	double least = INFINITY;

	for (unsigned i = 0; i < row->lane_count; i++) {
		double dbm = to_dbm(of_lane(page, offset, lanes[i]), in_microwatts);
		double twin = to_dbm(of_lane(page, offset, lanes[i] ^ 1U), in_microwatts);

		if (isnan(dbm))
			return NAN;
		to[i] = (int16_t)lround(100 * dbm);
		if (row->has_own_lanes || fmax(dbm, twin) > IBPM_DARK_DBM)
			least = fmin(least, (double)to[i] / 100);
	}
	return isinf(least) ? IBPM_DARK_DBM : least;
}

void ibpm_read_sensors(const uint8_t *reply, bool in_microwatts, const struct ibpm_lanes *lanes,
		       struct ibpm_diagnostics_row *row)
{
	const uint8_t *page = reply + PAGE;
	const struct ibpm_lanes present = all_lanes(page);
	bool zeros_are_dark = in_microwatts && lanes->count && page[SENSORS];

	row->temperature_c = read_celsius(page, TEMPERATURE);
	if (!ibpm_module_has_light(reply) || (!present.count && !zeros_are_dark))
		return;
	row->has_own_lanes = lanes->count > 0;
	if (!lanes->count)
		lanes = &present;
	row->lane_count = lanes->count;
	if (measures(page, MEASURES_RX))
		row->rx_power_dbm =
			read_powers(page, RX_POWER, in_microwatts, row, lanes->rx, row->rx_lanes);
	if (measures(page, MEASURES_TX))
		row->tx_power_dbm =
			read_powers(page, TX_POWER, in_microwatts, row, lanes->tx, row->tx_lanes);
	/* A limit of 0 is none. In dBm it would put most good lanes below it. */
	if (ibpm_get16(page + RX_LOW))
		row->module.rx_limit_dbm = to_dbm(ibpm_get16(page + RX_LOW), in_microwatts);
	if (ibpm_get16(page + TX_LOW))
		row->module.tx_limit_dbm = to_dbm(ibpm_get16(page + TX_LOW), in_microwatts);
}

static bool read_counts(const uint8_t *page, struct ibpm_phy_counts *counts)
{
	*counts = (struct ibpm_phy_counts){ .ms = ibpm_get64(page + MS_COUNTED),
					    .bits = ibpm_get64(page + BITS),
					    .effective = ibpm_get64(page + EFFECTIVE_ERRORS),
					    .symbol = ibpm_get64(page + SYMBOL_ERRORS) };
	for (size_t lane = 0; lane < IBPM_MAX_LANES; lane++)
		if (__builtin_add_overflow(counts->raw, ibpm_get64(page + RAW_ERRORS + 8 * lane),
					   &counts->raw))
			return false;
	return counts->ms < MOST_MS;
}

static double error_rate(uint64_t before, uint64_t now, uint64_t bits)
{
	return now >= before && now - before <= bits / LEAST_BITS_AN_ERROR
		       ? (double)((double)(now - before) / (double)bits)
		       : NAN;
}

/* An exponent and a coefficient, since the counters were cleared. 15E-255 stands for no error. */
static double firmware_rate(const uint8_t *figure)
{
	if (figure[0] == UINT8_MAX)
		return 0;
	return figure[0] > 1 && figure[1] & 15 ? (figure[1] & 15) / pow(10, figure[0]) : NAN;
}

bool ibpm_read_phy(const uint8_t *reply, struct ibpm_phy_counts *counts,
		   struct ibpm_diagnostics_row *row)
{
	const uint8_t *page = reply + PAGE;
	struct ibpm_phy_counts now, before = *counts;
	uint64_t bits;

	if (!read_counts(page, &now))
		return false;
	*counts = now;
	if (now.ms < before.ms) /* somebody has cleared them, or the device has restarted */
		before = (struct ibpm_phy_counts){ 0 };
	if (now.bits <= before.bits) /* the link is down, or the count has wrapped */
		return true;
	bits = now.bits - before.bits;
	row->ber_seconds = (double)(now.ms - before.ms) / 1000;
	row->symbol_ber = error_rate(before.symbol, now.symbol, bits);
	/* Firmware that does not fill these in must not look free of errors. */
	row->raw_ber =
		now.raw ? error_rate(before.raw, now.raw, bits) : firmware_rate(page + RAW_BER);
	row->effective_ber = now.effective ? error_rate(before.effective, now.effective, bits)
					   : firmware_rate(page + EFFECTIVE_BER);
	return true;
}

bool ibpm_read_drop(const uint8_t *reply, struct ibpm_diagnostics_row *row)
{
	const uint8_t *page = reply + PAGE;

	if ((page[3] & 15) > IBPM_BLAME_PEER)
		return false;
	row->has_drop = true;
	row->drop_blame = page[3] & 15;
	row->drop_reason = page[7];
	row->peer_drop_reason = page[11];
	return true;
}
