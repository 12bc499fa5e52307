/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/samples/packing.h"

#include <string.h>

#include "common/util/base.h"

#define LOWER_BOUND 1U
#define UNTIMED 2U
#define FIRST_UNKNOWN 4U

/* The order of the counts, and of the peaks. */
enum {
	XMIT_BYTES,
	RCV_BYTES,
	XMIT_PACKETS,
	RCV_PACKETS,
	WAIT,
	RATED
};
enum {
	FLAGS,
	NS,
	COUNTS,
	PEAKS = COUNTS + RATED,
	FIELDS = PEAKS + RATED
};

static const unsigned ids[RATED] = { IBPM_XMIT_BYTES, IBPM_RCV_BYTES, IBPM_XMIT_PACKETS,
				     IBPM_RCV_PACKETS, IBPM_XMIT_WAIT };

struct records {
	uint64_t fields[IBPM_SQL_ROW_PORTS][FIELDS];
	unsigned count;
	bool has_peaks;
};

static unsigned end_of(const struct ibpm_sql_row *row, unsigned field)
{
	return (field < PEAKS ? row->ends >> 8 * field : row->peak_ends >> 8 * (field - PEAKS)) &
	       0xff;
}

static unsigned field_count(const struct ibpm_sql_row *row)
{
	return row->peak_ends ? FIELDS : PEAKS;
}

static bool is_idle(const struct ibpm_sql_sample *sample, const struct ibpm_sql_period *period)
{
	uint64_t moved = 0;

	for (unsigned i = 0; i < RATED; i++)
		moved |= sample->counts[ids[i]];
	return !moved && sample->valid == IBPM_SQL_RATED && !sample->lower_bound && sample->ns &&
	       sample->ns == period->ns;
}

static void add_record(struct records *records, const struct ibpm_sql_sample *sample, bool merged)
{
	uint64_t *fields = records->fields[records->count++];

	fields[FLAGS] = (sample->lower_bound ? LOWER_BOUND : 0) | (sample->ns ? 0 : UNTIMED);
	fields[NS] = (uint64_t)sample->ns;
	for (unsigned i = 0; i < RATED; i++) {
		bool known = sample->valid & IBPM_BIT(ids[i]);

		fields[FLAGS] |= known ? 0 : FIRST_UNKNOWN << i;
		fields[COUNTS + i] = known ? sample->counts[ids[i]] : 0;
		fields[PEAKS + i] = known && merged ? sample->peaks[ids[i]] : 0;
		if (merged &&
		    fields[PEAKS + i] != ibpm_sql_whole_rate(fields[COUNTS + i], sample->ns))
			records->has_peaks = true;
	}
}

static int64_t take_out_ns(struct records *records)
{
	uint64_t least = records->count ? INT64_MAX : 0;

	for (unsigned i = 0; i < records->count; i++)
		least = IBPM_MIN(least, records->fields[i][NS]);
	for (unsigned i = 0; i < records->count; i++)
		records->fields[i][NS] -= least;
	return (int64_t)least;
}

/* One direction of one record: its bytes, and two fields on, its packets. */
static uint64_t *way_of(struct records *records, unsigned first, unsigned i)
{
	return &records->fields[i / 2][first + i % 2];
}

static int64_t mean_packet_size(struct records *records, unsigned first)
{
	double bytes = 0, packets = 0;

	for (unsigned i = 0; i < 2 * records->count; i++) {
		bytes += (double)way_of(records, first, i)[XMIT_BYTES];
		packets += (double)way_of(records, first, i)[XMIT_PACKETS];
	}
	return packets > 0 && bytes / packets < INT32_MAX ? (int64_t)(bytes / packets + 0.5) : 0;
}

static uint64_t guess_packets(struct ibpm_sql_guess guess, uint64_t bytes)
{
	return guess.size ? bytes / (uint64_t)guess.size + (uint64_t)guess.offset : 0;
}

static struct ibpm_sql_guess take_out_packets(struct records *records, unsigned first)
{
	struct ibpm_sql_guess guess = { mean_packet_size(records, first), 0 };
	int64_t least = INT64_MAX, most = INT64_MIN;
	uint64_t most_packets = 0;

	for (unsigned i = 0; guess.size && i < 2 * records->count; i++) {
		const uint64_t *way = way_of(records, first, i);
		int64_t rest = (int64_t)(way[XMIT_PACKETS] - guess_packets(guess, way[XMIT_BYTES]));

		least = IBPM_MIN(least, rest);
		most = IBPM_MAX(most, rest);
		most_packets = IBPM_MAX(most_packets, way[XMIT_PACKETS]);
	}
	if ((uint64_t)most - (uint64_t)least >= most_packets)
		return (struct ibpm_sql_guess){ 0 };
	guess.offset = least;
	for (unsigned i = 0; i < 2 * records->count; i++) {
		uint64_t *way = way_of(records, first, i);

		way[XMIT_PACKETS] -= guess_packets(guess, way[XMIT_BYTES]);
	}
	return guess;
}

/* Ports count their data in words of four bytes. */
static unsigned take_out_unit(struct records *records)
{
	for (unsigned i = 0; i < 2 * records->count; i++)
		if (way_of(records, COUNTS, i)[XMIT_BYTES] % 4)
			return 1;
	for (unsigned i = 0; i < 2 * records->count; i++)
		way_of(records, COUNTS, i)[XMIT_BYTES] /= 4;
	return 4;
}

static void lay_out(struct ibpm_sql_row *row, const struct records *records)
{
	unsigned end = 0;

	for (unsigned field = 0; field < (records->has_peaks ? FIELDS : PEAKS); field++) {
		uint64_t largest = 0;

		for (unsigned i = 0; i < records->count; i++)
			largest = IBPM_MAX(largest, records->fields[i][field]);
		for (; largest; largest /= 10)
			end++;
		if (field < PEAKS)
			row->ends |= (uint64_t)end << 8 * field;
		else
			row->peak_ends |= (uint64_t)end << 8 * (field - PEAKS);
	}
	row->stride = (end + 1) / 2;
}

static void write_record(const struct ibpm_sql_row *row, const uint64_t *fields, uint8_t *record)
{
	memset(record, 0, row->stride);
	for (unsigned field = 0; field < field_count(row); field++) {
		unsigned digit = end_of(row, field);

		for (uint64_t rest = fields[field]; rest; rest /= 10) {
			digit--;
			record[digit / 2] |= (uint8_t)(rest % 10 << (digit % 2 ? 0 : 4));
		}
	}
}

struct ibpm_sql_row ibpm_sql_pack(const struct ibpm_sql_sample samples[IBPM_SQL_ROW_PORTS],
				  const struct ibpm_sql_period *period, uint8_t *data)
{
	struct ibpm_sql_row row = { .data = data };
	struct records records = { 0 };

	for (unsigned place = 0; place < IBPM_SQL_ROW_PORTS; place++) {
		if (is_idle(&samples[place], period)) {
			row.idle |= UINT32_C(1) << place;
		} else if (samples[place].valid) {
			row.slots[records.count] = (char)('0' + place);
			add_record(&records, &samples[place], period->tier != IBPM_SQL_SWEEPS);
		}
	}
	row.ns = take_out_ns(&records);
	row.packets = take_out_packets(&records, COUNTS);
	if (records.has_peaks)
		row.peak_packets = take_out_packets(&records, PEAKS);
	row.unit = take_out_unit(&records);
	lay_out(&row, &records);
	for (unsigned i = 0; i < records.count; i++)
		write_record(&row, records.fields[i], data + (size_t)i * row.stride);
	return row;
}

bool ibpm_sql_row_is_sound(const struct ibpm_sql_row *row, size_t size)
{
	for (unsigned field = 0; field < field_count(row); field++)
		if (end_of(row, field) > 2 * (size_t)row->stride)
			return false;
	return size == strlen(row->slots) * row->stride;
}

/* Digits are two to a byte, the high one first. */
static uint64_t read_digits(const uint8_t *record, unsigned digit, unsigned end)
{
	uint64_t value = digit % 2 && digit < end ? record[digit++ / 2] & 0xf : 0;

	for (; digit + 1 < end; digit += 2)
		value = 100 * value + (record[digit / 2] - 6U * (record[digit / 2] >> 4));
	return digit < end ? 10 * value + (record[digit / 2] >> 4) : value;
}

static void read_record(const struct ibpm_sql_row *row, size_t slot, uint64_t *fields)
{
	const uint8_t *record = row->data + slot * row->stride;

	for (unsigned field = 0, digit = 0, count = field_count(row); field < count; field++) {
		unsigned end = end_of(row, field);

		fields[field] = read_digits(record, digit, end);
		digit = IBPM_MAX(digit, end);
	}
	for (unsigned way = 0; way < 2; way++) {
		uint64_t *counts = &fields[COUNTS + way], *peaks = &fields[PEAKS + way];

		counts[XMIT_BYTES] *= row->unit;
		counts[XMIT_PACKETS] += guess_packets(row->packets, counts[XMIT_BYTES]);
		peaks[XMIT_PACKETS] += guess_packets(row->peak_packets, peaks[XMIT_BYTES]);
	}
}

bool ibpm_sql_unpack(const struct ibpm_sql_row *row, const struct ibpm_sql_period *period,
		     unsigned place, struct ibpm_sql_sample *sample)
{
	const char *slot = strchr(row->slots, (int)('0' + place));
	uint64_t fields[FIELDS] = { 0 };

	*sample = (struct ibpm_sql_sample){ .ns = period->ns, .valid = IBPM_SQL_RATED };
	if (!slot)
		return row->idle >> place & 1;
	read_record(row, (size_t)(slot - row->slots), fields);
	sample->ns = fields[FLAGS] & UNTIMED ? 0 : (int64_t)((uint64_t)row->ns + fields[NS]);
	sample->lower_bound = fields[FLAGS] & LOWER_BOUND;
	for (unsigned i = 0; i < RATED; i++) {
		if (fields[FLAGS] & FIRST_UNKNOWN << i)
			sample->valid &= ~IBPM_BIT(ids[i]);
		sample->counts[ids[i]] = fields[COUNTS + i];
		sample->peaks[ids[i]] =
			row->peak_ends ? fields[PEAKS + i]
				       : ibpm_sql_whole_rate(fields[COUNTS + i], sample->ns);
	}
	return true;
}
