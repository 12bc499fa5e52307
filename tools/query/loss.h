/* SPDX-License-Identifier: BSD-2-Clause */
/* What the limits in some options would cost a database that no manager writes under them yet. */
#ifndef IBPM_QUERY_LOSS_H
#define IBPM_QUERY_LOSS_H

#include <jansson.h>

#include "common/util/base.h"

/* Says it in words. They are empty if nothing is lost, or if there is no database that ibpm reads.
 */
struct ibpm_error ibpm_query_loss(const json_t *options);

#endif
