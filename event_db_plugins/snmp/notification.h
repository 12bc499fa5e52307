/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns events into the notifications of IBPM-MIB. */
#ifndef IBPM_SNMP_NOTIFICATION_H
#define IBPM_SNMP_NOTIFICATION_H

#include "lookup.h"

#define NOTIFIED_EVENTS                                                     \
	(IBPM_BIT(IBPM_EVENT_ALERT) | IBPM_BIT(IBPM_EVENT_LINK_DOWN) |      \
	 IBPM_BIT(IBPM_EVENT_LINK_UP) | IBPM_BIT(IBPM_EVENT_LINK_CHANGED) | \
	 IBPM_BIT(IBPM_EVENT_SM_STATE) | IBPM_BIT(IBPM_EVENT_GAP) | IBPM_BIT(IBPM_EVENT_INCIDENT))

/* Returns the variables for send_v2trap(), which the caller frees, or NULL if out of memory. */
netsnmp_variable_list *notification_create(const struct view *view, const struct ibpm_event *event);

#endif
