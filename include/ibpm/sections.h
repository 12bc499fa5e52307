/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A snapshot's optional sections, and what they say: how long it is fresh, why a port is unread,
 * and which of its counters are stuck.
 *
 *   header | list of sections | nodes | ports | the sections' records
 *   <----- header_size ------>
 *
 * A reader skips the sections that it does not know, and must do without any that an older manager
 * does not write. The functions here check their own bounds and supply such fallbacks.
 */
#ifndef IBPM_SECTIONS_H
#define IBPM_SECTIONS_H

#include <ibpm/snapshot.h>

struct ibpm_section {
	uint32_t id;
	uint32_t count; /* of records */
	uint32_t stride;
	uint32_t reserved;
	uint64_t offset; /* from the snapshot's start */
};

enum ibpm_section_id {
	IBPM_SECTION_TIMES = 1, /* one struct ibpm_times */
	IBPM_SECTION_UNREAD,	/* a byte for each port: enum ibpm_unread */
	IBPM_SECTION_STUCK,	/* a uint64_t for each port: a mask of counters */
	IBPM_SECTION_PORT0,	/* a port's record for some switches: see ibpm_port0_count() */
};

struct ibpm_times {
	int64_t fresh_until_ns; /* on CLOCK_MONOTONIC */
	int64_t topology_ns;	/* when the last change of topology was seen, since 1970 */
};

/* Why a port was not read. Later releases may add values, but never change one. */
enum ibpm_unread {
	IBPM_UNREAD_NO, /* it was read */
	IBPM_UNREAD_UNKNOWN,
	IBPM_UNREAD_DOWN,
	IBPM_UNREAD_IGNORED,
	IBPM_UNREAD_NEW,
	IBPM_UNREAD_RESTART,
	IBPM_UNREAD_NO_LID,
	IBPM_UNREAD_NO_ANSWER,
	IBPM_UNREAD_BAD_ANSWER,
	IBPM_UNREAD_LID_MOVED,
	IBPM_UNREAD_OVERRUN,
	IBPM_UNREAD_NOT_SENT,
	IBPM_UNREAD_NOT_ACTIVE,
	IBPM_UNREAD_COUNT
};

/* False if there is no such section, or it does not fit. */
static inline bool ibpm_section_find(const struct ibpm_snapshot *snapshot, uint32_t id,
				     struct ibpm_section *section)
{
	for (size_t at = sizeof(*snapshot); at + sizeof(*section) <= snapshot->header_size;
	     at += sizeof(*section)) {
		memcpy(section, (const char *)snapshot + at, sizeof(*section));
		if (section->id == id && section->offset <= snapshot->size &&
		    (uint64_t)section->count * section->stride <= snapshot->size - section->offset)
			return true;
	}
	return false;
}

/* Copies one record, as ibpm_record_copy() does. False if there is no such section or record. */
static inline bool ibpm_section_read(const struct ibpm_snapshot *snapshot, uint32_t id,
				     uint32_t index, void *record, size_t size)
{
	struct ibpm_section section;

	if (!ibpm_section_find(snapshot, id, &section) || index >= section.count)
		return false;
	ibpm_record_copy(record, size,
			 (const char *)snapshot + section.offset + (size_t)index * section.stride,
			 section.stride);
	return true;
}

/*
 * With the option switch_port0, how many switches have a record for port 0, their management port.
 * These follow the other ports, sorted by GUID. So they have the indexes from port_count up to
 * port_count plus this. ibpm_snapshot_find() and ibpm_snapshot_match() are for the other ports
 * only.
 */
static inline uint32_t ibpm_port0_count(const struct ibpm_snapshot *snapshot)
{
	struct ibpm_section section;

	if (!ibpm_section_find(snapshot, IBPM_SECTION_PORT0, &section) ||
	    section.stride != snapshot->port_stride ||
	    section.offset !=
		    snapshot->port_offset + (uint64_t)snapshot->port_count * section.stride)
		return 0;
	return section.count;
}

/* The index of a switch's port 0, or IBPM_NO_PORT. */
static inline uint32_t ibpm_port0_find(const struct ibpm_snapshot *snapshot, uint64_t guid)
{
	uint32_t low = snapshot->port_count, high = low + ibpm_port0_count(snapshot);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (ibpm_snapshot_port(snapshot, middle)->guid == guid)
			return middle;
		if (ibpm_snapshot_port(snapshot, middle)->guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return IBPM_NO_PORT;
}

/* Zeros for what the snapshot does not say. */
static inline struct ibpm_times ibpm_snapshot_times(const struct ibpm_snapshot *snapshot)
{
	struct ibpm_times times = { 0, 0 };

	ibpm_section_read(snapshot, IBPM_SECTION_TIMES, 0, &times, sizeof(times));
	return times;
}

/*
 * How long after its end a sweep counts as fresh. This allows for two late or skipped sweeps, and 2
 * s more for a busy machine. With an interval of 10 s and a sweep of 1 s, that is 3 * 10 + 1 + 2 =
 * 33 s.
 */
static inline int64_t ibpm_fresh_for_ns(int64_t interval_ns, int64_t duration_ns)
{
	return (int64_t)(3 * (uint64_t)interval_ns + (uint64_t)duration_ns + 2000000000U);
}

/*
 * When the snapshot stops being fresh, on CLOCK_MONOTONIC. That clock starts again at each boot, so
 * the result means nothing unless the manager is running.
 */
static inline int64_t ibpm_snapshot_fresh_until(const struct ibpm_snapshot *snapshot)
{
	int64_t until_ns = ibpm_snapshot_times(snapshot).fresh_until_ns;

	if (until_ns)
		return until_ns;
	return (int64_t)((uint64_t)snapshot->mono_ns +
			 (uint64_t)ibpm_fresh_for_ns(snapshot->interval_ns, snapshot->duration_ns));
}

/* Why the port at `index` is stale. */
static inline enum ibpm_unread ibpm_port_unread(const struct ibpm_snapshot *snapshot,
						uint32_t index)
{
	const struct ibpm_port *port = ibpm_snapshot_port(snapshot, index);
	uint8_t reason = 0;

	if (!port->stale)
		return IBPM_UNREAD_NO;
	ibpm_section_read(snapshot, IBPM_SECTION_UNREAD, index, &reason, sizeof(reason));
	if (reason && reason < IBPM_UNREAD_COUNT)
		return (enum ibpm_unread)reason;
	return port->link.state > IBPM_PORT_DOWN ? IBPM_UNREAD_UNKNOWN : IBPM_UNREAD_DOWN;
}

/*
 * The counters of the port at `index` that were stuck at its last reading, and so count nothing.
 * Unlike in `lower_bound`, a bit goes once the counter has been cleared.
 */
static inline uint64_t ibpm_port_stuck(const struct ibpm_snapshot *snapshot, uint32_t index)
{
	uint64_t counters = 0;

	ibpm_section_read(snapshot, IBPM_SECTION_STUCK, index, &counters, sizeof(counters));
	return counters;
}

/* NULL for a port that was read. */
static inline const char *ibpm_unread_name(enum ibpm_unread reason)
{
	static const char *const names[IBPM_UNREAD_COUNT] = {
		NULL,	   "unknown",  "down",	    "ignored",	  "new",
		"restart", "no_lid",   "no_answer", "bad_answer", "lid_moved",
		"overrun", "not_sent", "not_active"
	};

	return names[reason < IBPM_UNREAD_COUNT ? reason : IBPM_UNREAD_UNKNOWN];
}

#endif
