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
	AGENT_WAITING, /* snmpd does not answer */
	AGENT_SERVING,
};

struct agent_status {
	enum agent_state state;
	uint64_t sent;
	uint64_t dropped;
};

/*
 * Starts the thread, which tries to connect but serves nothing until agent_start(). Returns -1 with
 * errno if the thread cannot be started.
 */
int agent_open(const char *address, const struct path *root, unsigned notifications_per_minute);
void agent_start(void);
/* Takes ownership of `rows`, which may be NULL, and frees the previous rows. */
void agent_serve(struct rows *rows);
/* Likewise. */
void agent_serve_incidents(struct incidents *incidents);
void agent_notify(const struct ibpm_event *event);
/* Lets the thread look for notifications that are due. */
void agent_wake(void);
struct agent_status agent_status(void);
/* The process must end afterwards: net-snmp cannot be shut down safely. */
void agent_close(void);

#endif
