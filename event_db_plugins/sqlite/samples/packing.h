/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Packs the samples of 32 ports with adjacent ids into one row, so that they share its key and
 * header.
 *
 * Each port that was not idle has a record of decimal digits, two to a byte. That takes a fifth
 * more than binary, but plain SQL can read it, with hex(), substr() and CAST. Each field is as wide
 * as its largest value in the row needs, which may be no digits at all:
 *
 *   flags | ns | xmit_bytes | rcv_bytes | xmit_packets | rcv_packets | xmit_wait | five peaks
 *
 * The flags are 1 for a lower bound, 2 if ns is unknown, and 4 to 64 for each unknown counter.
 */
#ifndef IBPM_SQLITE_SAMPLES_PACKING_H
#define IBPM_SQLITE_SAMPLES_PACKING_H

#include <stddef.h>

#include "event_db_plugins/sqlite/samples/sample.h"

#define IBPM_SQL_ROW_PORTS 32
/* Twelve fields of at most 19 digits each. */
#define IBPM_SQL_RECORD_BYTES 114

/* Packets are stored less bytes / size + offset, which may leave fewer digits. Size 0: none. */
struct ibpm_sql_guess {
	int64_t size, offset;
};

struct ibpm_sql_row {
	uint32_t idle; /* the ports on which no counter moved in the whole period */
	/* For each record, its port's place in the row as a character from '0' on. */
	char slots[IBPM_SQL_ROW_PORTS + 1];
	unsigned stride; /* bytes in a record */
	/* A byte for each field: the digit at which it ends. Without peaks, they equal the means.
	 */
	uint64_t ends, peak_ends;
	int64_t ns;    /* added to each port's ns */
	unsigned unit; /* multiplies each count of bytes */
	struct ibpm_sql_guess packets, peak_packets;
	const uint8_t *data;
};

/* A sample with no valid counter is left out. `data` needs room for a record of each port. */
struct ibpm_sql_row ibpm_sql_pack(const struct ibpm_sql_sample samples[IBPM_SQL_ROW_PORTS],
				  const struct ibpm_sql_period *period, uint8_t *data);
/* Checks a row that came from the file, with `size` bytes of data. */
bool ibpm_sql_row_is_sound(const struct ibpm_sql_row *row, size_t size);
/* False if the port in that place has no sample. */
bool ibpm_sql_unpack(const struct ibpm_sql_row *row, const struct ibpm_sql_period *period,
		     unsigned place, struct ibpm_sql_sample *sample);

#endif
