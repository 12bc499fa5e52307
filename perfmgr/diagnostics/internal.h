/* SPDX-License-Identifier: BSD-2-Clause */
/* What the files of this folder share. */
#ifndef IBPM_DIAGNOSTICS_INTERNAL_H
#define IBPM_DIAGNOSTICS_INTERNAL_H

#include "perfmgr/diagnostics/diagnostics.h"
#include "perfmgr/diagnostics/registers.h"

/* Each has one MAD in flight, and each is at another node: firmware serves these one by one. */
#define MAX_VISITS 4
/* Ports whose turn has come, while their node or all visits are busy. */
#define MAX_WAITING 64

struct node_state {
	uint64_t guid;
	int64_t rest_until_ns;	    /* it is asked nothing before this */
	int64_t abilities_until_ns; /* 0 until it has said that it has registers */
	uint8_t lacks;		    /* a bit for each enum ibpm_register */
	uint8_t silences;	    /* in a row */
	uint8_t status;		    /* why it rests */
	bool has_answered, has_port_map;
};

struct port_state {
	struct ibpm_diagnostics_row row;
	struct ibpm_phy_counts counts;
	uint64_t peer_guid; /* with link_state, as last seen */
	int64_t visited_ns;
	int64_t soon_ns;     /* when it is due out of turn, or 0 */
	uint16_t power_mark; /* of the reply whose unit `in_microwatts` is; 0 if none */
	bool in_microwatts;
	uint8_t local_port; /* 0 if it is not known */
	bool was_mapped;    /* local_port has been looked for */
	uint8_t link_state;
	bool has_incident, had_incident;
	bool is_waiting;
};

struct visit {
	enum {
		VISIT_FREE,
		VISIT_ASKING,
		VISIT_HELD, /* until it is known whether the LID is still that port's */
	} state;
	uint64_t guid; /* not an index, since the store's ports may change meanwhile */
	uint8_t number;
	uint64_t port_guid;
	struct ibpm_address to;
	enum ibpm_register step;
	struct ibpm_question question;
	unsigned next_local_port;
	int64_t began_ns, held_ns;

	/* What it has read, which counts only once the visit has ended. */
	struct port_state port;
	struct ibpm_module module;
	struct ibpm_lanes lanes;
	bool has_module, has_reading;
	uint8_t module_reply[IBPM_MAD_SIZE];
};

struct ibpm_diagnostics {
	const struct ibpm_store *store;
	struct ibpm_engine *engine;
	struct ibpm_diagnostics_hooks hooks;
	int64_t interval_ns; /* 0 while it is off */
	struct ibpm_channel_limits limits;
	struct ibpm_channel *channel; /* NULL until it is open */
	struct ibpm_error fault;
	int64_t retry_ns;

	/* These have the store's indexes once ibpm_diagnostics_align() has succeeded. */
	struct node_state *nodes;
	struct port_state *ports;
	uint32_t node_count, port_count;
	uint64_t topology;

	struct visit visits[MAX_VISITS];
	uint32_t waiting[MAX_WAITING];
	unsigned waiting_count;
	uint32_t cursor, stride, soon_cursor;
	int64_t next_turn_ns, next_soon_ns;
	int64_t incidents_ns;
	int64_t publish_ns; /* when news are to be published; IBPM_NEVER if there are none */
};

/* Follows the store's topology. False without memory. */
bool ibpm_diagnostics_align(struct ibpm_diagnostics *diagnostics);
/* Asks for a visit out of turn. */
void ibpm_diagnostics_want_soon(const struct ibpm_diagnostics *diagnostics,
				struct port_state *port);

void ibpm_diagnostics_visit(struct ibpm_diagnostics *diagnostics, struct visit *visit,
			    uint32_t index);
void ibpm_diagnostics_take_answer(void *context, const struct ibpm_answer *answer);
void ibpm_diagnostics_resume(struct ibpm_diagnostics *diagnostics, struct visit *visit);
/* Records a try that read nothing. */
void ibpm_diagnostics_set_status(struct ibpm_diagnostics *diagnostics, struct port_state *port,
				 enum ibpm_diagnostics_status status);

static inline int64_t ibpm_diagnostics_now(const struct ibpm_diagnostics *diagnostics)
{
	return ibpm_channel_now(diagnostics->channel);
}

/* How often a link with an incident is read. */
static inline int64_t ibpm_short_interval(const struct ibpm_diagnostics *diagnostics)
{
	return diagnostics->interval_ns / 8;
}

#endif
