/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The AgentX subagent. net-snmp keeps global state and waits for snmpd, so there is one agent in a
 * process, on a thread of its own. These functions are for the plugin's thread, and none waits for
 * snmpd for more than a few seconds.
 */
#ifndef IBPM_SNMP_AGENT_H
#define IBPM_SNMP_AGENT_H

#include "notification.h"

enum agent_state {
	AGENT_DISCONNECTED,
	AGENT_REFUSED, /* connected, but snmpd did not register the root */
	AGENT_WAITING, /* for an snmpd that does not answer */
	AGENT_SERVING,
};

struct agent_status {
	enum agent_state state;
	uint64_t sent;
	uint64_t dropped;
};

/* Tries to connect, and serves nothing until agent_start(). -1 with errno if it has no thread. */
int agent_open(const char *address, const struct path *root, unsigned notifications_per_minute);
void agent_start(void);
/* Takes the rows, or NULL, and lets go of those before. */
void agent_serve(struct rows *rows);
void agent_notify(const struct ibpm_event *event);
/* Lets the thread look for notifications that are due. */
void agent_wake(void);
struct agent_status agent_status(void);
/* The process must end afterwards: net-snmp cannot be shut down safely. */
void agent_close(void);

#endif
