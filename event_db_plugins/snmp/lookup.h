/* SPDX-License-Identifier: BSD-2-Clause */
/* Answers GET and GETNEXT, each with a binary search among one column's rows. */
#ifndef IBPM_SNMP_LOOKUP_H
#define IBPM_SNMP_LOOKUP_H

#include "columns.h"

struct view {
	struct path root;
	const struct rows *rows;	   /* NULL before the first snapshot */
	const struct incidents *incidents; /* or NULL */
	const struct outbox *outbox;
};

/* Sets the value, or the exception that says why there is none. */
void lookup_exact(const struct view *view, netsnmp_variable_list *variable);
/*
 * Sets the variable to the next object's OID and value, or leaves it alone if there is none. With
 * `inclusive`, an object at the variable's own OID counts as the next.
 */
void lookup_next(const struct view *view, netsnmp_variable_list *variable, bool inclusive);

#endif
