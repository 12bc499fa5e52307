/* SPDX-License-Identifier: BSD-2-Clause */
/* libmicrohttpd's header, for version 0.9.59 and later. */
#ifndef IBPM_UTIL_MHD_H
#define IBPM_UTIL_MHD_H

#include <microhttpd.h>

/* The type of MHD_YES and MHD_NO, which callbacks return. It changed in 0.9.71. */
typedef __typeof__(MHD_queue_response(NULL, 0, NULL)) ibpm_mhd_result;

#endif
