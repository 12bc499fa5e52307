/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>

#include "common/util/base.h"
#include "perfmgr/store/raws.h"

#define RAW_WORDS (sizeof(struct ibpm_raw) / sizeof(uint32_t))
#define IS_WHOLE IBPM_BIT(63) /* in present[1] */

_Static_assert(RAW_WORDS > 96 && RAW_WORDS < 128, "each word has a bit, and one is left");

int ibpm_raws_init(struct ibpm_raws *raws, uint32_t ports)
{
	*raws = (struct ibpm_raws){ .packed = calloc((size_t)ports + 1, sizeof(*raws->packed)) };
	return raws->packed ? 0 : -1;
}

void ibpm_raws_release(struct ibpm_raws *raws)
{
	free(raws->packed);
	free(raws->whole);
}

int64_t ibpm_raw_unpack(const struct ibpm_packed_raw *packed, struct ibpm_raw *raw)
{
	unsigned count = 0;

	if (packed->present[1] & IS_WHOLE)
		return packed->words[0];
	memset(raw, 0, sizeof(*raw));
	for (size_t half = 0; half < 2; half++) {
		IBPM_FOR_EACH_BIT(bit, packed->present[half]) {
			size_t word = 64 * half + bit;

			/* A file may be of a version with more counters. */
			if (word < RAW_WORDS && count < IBPM_PACKED_WORDS)
				memcpy((char *)raw + word * sizeof(uint32_t),
				       &packed->words[count++], sizeof(uint32_t));
		}
	}
	return -1;
}

void ibpm_raws_get(const struct ibpm_raws *raws, uint32_t port, struct ibpm_raw *raw)
{
	int64_t whole = ibpm_raw_unpack(&raws->packed[port], raw);

	if (whole >= 0)
		*raw = raws->whole[whole];
}

int ibpm_raws_reserve(struct ibpm_raws *raws)
{
	uint32_t capacity = raws->whole_capacity + raws->whole_capacity / 4 + 8;
	struct ibpm_raw *whole;

	if (raws->whole_count < raws->whole_capacity)
		return 0;
	whole = reallocarray(raws->whole, capacity, sizeof(*whole));
	if (!whole)
		return -1;
	raws->whole = whole;
	raws->whole_capacity = capacity;
	return 0;
}

/* Bit N: word N is not zero. A plain loop of fixed length, so that compilers use vectors for it. */
static inline uint64_t find_present(const char *words, size_t count)
{
#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
	static const uint32_t bits[32] = { FOUR_BITS(0),  FOUR_BITS(4),	 FOUR_BITS(8),
					   FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
					   FOUR_BITS(24), FOUR_BITS(28) };
	uint32_t present = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t word;

		memcpy(&word, words + i * sizeof(word), sizeof(word));
		present |= -(uint32_t)(word != 0) & bits[i];
	}
	return present;
}

/* False if it does not fit; `packed` is then spoilt. */
static bool pack(struct ibpm_packed_raw *packed, const struct ibpm_raw *raw)
{
	const char *words = (const char *)raw;
	const size_t quarter = 32 * sizeof(uint32_t);
	unsigned count = 0;

	packed->present[0] = find_present(words, 32) | find_present(words + quarter, 32) << 32;
	packed->present[1] = find_present(words + 2 * quarter, 32) |
			     find_present(words + 3 * quarter, RAW_WORDS - 96) << 32;
	for (size_t half = 0; half < 2; half++) {
		IBPM_FOR_EACH_BIT(bit, packed->present[half]) {
			if (count == IBPM_PACKED_WORDS)
				return false;
			memcpy(&packed->words[count++],
			       words + (64 * half + bit) * sizeof(uint32_t), sizeof(uint32_t));
		}
	}
	return true;
}

/* A port keeps its whole struct until the next change of topology packs all ports anew. */
void ibpm_raws_set(struct ibpm_raws *raws, uint32_t port, const struct ibpm_raw *raw)
{
	struct ibpm_packed_raw *packed = &raws->packed[port];

	if (!(packed->present[1] & IS_WHOLE)) {
		if (pack(packed, raw))
			return;
		*packed = (struct ibpm_packed_raw){ { 0, IS_WHOLE }, { raws->whole_count++ } };
	}
	raws->whole[packed->words[0]] = *raw;
}

int ibpm_raws_copy(struct ibpm_raws *to, uint32_t to_port, const struct ibpm_raws *from,
		   uint32_t from_port)
{
	const struct ibpm_packed_raw *packed = &from->packed[from_port];

	if (!(packed->present[1] & IS_WHOLE))
		to->packed[to_port] = *packed;
	else if (ibpm_raws_reserve(to) == 0)
		ibpm_raws_set(to, to_port, &from->whole[packed->words[0]]);
	else
		return -1;
	return 0;
}
