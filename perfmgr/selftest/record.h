/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The file of --record: the fabric in ibnetdiscover's format, which ibsim loads, with made-up names
 * and GUIDs. The replies follow as comments, which sim/replay.c reads:
 *
 *   #reply LID CLASS ATTRIBUTE PORT RESULT MICROSECONDS DATA
 */
#ifndef IBPM_SELFTEST_RECORD_H
#define IBPM_SELFTEST_RECORD_H

#include <stdio.h>

#include "perfmgr/mad/channel.h"
#include "perfmgr/selftest/findings.h"
#include "perfmgr/topology/topology.h"

/* The topology must be sorted. */
void ibpm_record_topology(FILE *file, const struct ibpm_topology *topology);
void ibpm_record_reply(FILE *file, uint16_t lid, const struct ibpm_tested_attribute *attribute,
		       unsigned port, const struct ibpm_answer *answer);

#endif
