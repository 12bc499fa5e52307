/* SPDX-License-Identifier: BSD-2-Clause */
/* What is known of one cable, and which of its ends to look at first. Does no I/O. */
#ifndef IBPM_ANALYSIS_ADVICE_H
#define IBPM_ANALYSIS_ADVICE_H

#include <ibpm/diagnostics.h>

#include "common/config/cable.h"

enum ibpm_look_back {
	IBPM_LAST_DAY,
	IBPM_LAST_WEEK,
	IBPM_LOOK_BACKS
};

/* A module's time in one port, and the faults at both ends of that link in that time. */
struct ibpm_stay {
	char serial_number[IBPM_MODULE_TEXT_SIZE]; /* empty if there is no such stay */
	uint32_t index;				   /* of the port, or IBPM_NO_PORT */
	int64_t peer_id;			   /* the database's, of that link's far end */
	int64_t since_ns, until_ns;
	int64_t errors, flaps;
};

struct ibpm_end_facts {
	uint32_t index; /* IBPM_NO_PORT if the other end is not known */
	bool has_diagnostics;
	struct ibpm_diagnostics_row diagnostics;
	/* By counter id. `own` leaves out what came before this cable did. */
	bool was_read[IBPM_LOOK_BACKS];
	int64_t rises[IBPM_LOOK_BACKS][IBPM_COUNTER_COUNT];
	int64_t own[IBPM_LOOK_BACKS][IBPM_COUNTER_COUNT];
	/* The rest are masks of counters. One that is stuck counts nothing. */
	int64_t totals[IBPM_COUNTER_COUNT];
	uint64_t has_total, lower_bound, stuck;
	/* Its module here, that one's last other port, and the module that it replaced. */
	struct ibpm_stay present, elsewhere, predecessor;
};

struct ibpm_cable_facts {
	const struct ibpm_snapshot *fabric;
	int64_t time_ns;
	int64_t cabled_ns; /* when an end last got a new peer or module; 0 if none has */
	const struct ibpm_cable *planned;
	bool has_history;
	struct ibpm_end_facts ends[2];
};

enum ibpm_fault_place {
	IBPM_FAULT_UNPLACED,
	IBPM_FAULT_MOVED_WITH_CABLE,
	IBPM_FAULT_STAYED_WITH_PORT,
	IBPM_FAULT_LEFT_WITH_CABLE,
};

#define IBPM_NEITHER_END (-1)

struct ibpm_advice {
	int end; /* 0, 1 or IBPM_NEITHER_END */
	enum ibpm_fault_place fault;
	char reason[1024];
};

struct ibpm_advice ibpm_advise(const struct ibpm_cable_facts *cable);
/* NULL for IBPM_FAULT_UNPLACED. */
const char *ibpm_fault_place_name(enum ibpm_fault_place fault);

#endif
