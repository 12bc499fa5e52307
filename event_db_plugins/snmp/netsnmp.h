/* SPDX-License-Identifier: BSD-2-Clause */
/* net-snmp's headers, in the order that they need. Only the agent's thread may call the library. */
#ifndef IBPM_SNMP_NETSNMP_H
#define IBPM_SNMP_NETSNMP_H

#include <net-snmp/net-snmp-config.h>

#include <net-snmp/net-snmp-includes.h>

#include <net-snmp/agent/agent_callbacks.h>
#include <net-snmp/agent/net-snmp-agent-includes.h>

#endif
