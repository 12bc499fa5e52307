/* SPDX-License-Identifier: BSD-2-Clause */
/* Byte offsets in a MAD, shared by the libraries that tests preload in front of libibumad. */
#ifndef TESTS_INTERPOSE_MAD_H
#define TESTS_INTERPOSE_MAD_H

#include <stdint.h>

#include <infiniband/umad.h>

#define CLASS_SM 0x01
#define CLASS_SM_DIRECTED 0x81
#define CLASS_PERFORMANCE 4
#define METHOD_SET 2

enum {
	MAD_CLASS = 1,
	MAD_METHOD = 3,
	MAD_STATUS = 4,
	MAD_TID_LOW = 12, /* the kernel, like ibsim, owns the upper half */
	MAD_ATTRIBUTE = 16,
	MAD_DATA = 64,
};

static inline uint8_t *mad_of(void *umad)
{
	return umad_get_mad(umad);
}

static inline unsigned mad_u16(const uint8_t *mad, unsigned offset)
{
	return (unsigned)mad[offset] << 8 | mad[offset + 1];
}

static inline unsigned mad_u32(const uint8_t *mad, unsigned offset)
{
	return mad_u16(mad, offset) << 16 | mad_u16(mad, offset + 2);
}

#endif
