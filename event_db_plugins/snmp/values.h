/* SPDX-License-Identifier: BSD-2-Clause */
/* OIDs, and the types of IBPM-MIB. */
#ifndef IBPM_SNMP_VALUES_H
#define IBPM_SNMP_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "netsnmp.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_SECOND INT64_C(1000000000)

/* The OID arcs under the root, and then those under ARC_OBJECTS. */
enum {
	ARC_NOTIFICATIONS,
	ARC_OBJECTS
};
enum {
	ARC_MANAGER = 1,
	ARC_NODES,
	ARC_PORTS,
	ARC_COUNTERS,
	ARC_LINKS,
	ARC_EVENT,
	ARC_INCIDENTS
};

struct path {
	oid arcs[MAX_OID_LEN];
	size_t length;
};

static inline void path_add(struct path *path, oid arc)
{
	path->arcs[path->length++] = arc;
}

int64_t monotonic_ns(void);

void set_integer(netsnmp_variable_list *to, long value);
void set_truth(netsnmp_variable_list *to, bool value);
/* A value above UINT32_MAX is capped. */
void set_gauge(netsnmp_variable_list *to, uint64_t value);
/* A value above UINT32_MAX wraps around. */
void set_counter32(netsnmp_variable_list *to, uint64_t value);
void set_counter64(netsnmp_variable_list *to, uint64_t value);
/* The MIB's enumerations have unknown(1), and then the values from 1 to `last`. */
void set_enumeration(netsnmp_variable_list *to, unsigned value, unsigned last);
void set_text(netsnmp_variable_list *to, const char *text);
/* Eight octets, the most significant first. */
void set_identifier(netsnmp_variable_list *to, uint64_t value);
void set_counter_set(netsnmp_variable_list *to, uint64_t counters);
void set_date(netsnmp_variable_list *to, int64_t time_ns);

#endif
