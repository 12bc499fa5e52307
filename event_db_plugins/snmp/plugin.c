/* SPDX-License-Identifier: BSD-2-Clause */
/* The snmp plugin's callbacks: its options, and what `ibpm status` shows of it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <ibpm/plugin.h>

#include "agent.h"

/* Leaves room for the longest column and index. */
#define MAX_ROOT_ARCS 64
#define TEXT_SIZE 512

static struct {
	const struct ibpm_host *host;
	const char *address;
	const char *root;
	bool short_of_memory;
	bool lacks_incidents;
} self;

static int parse_root(const char *text, struct path *root)
{
	char *end;

	root->length = 0;
	do {
		unsigned long long arc = strtoull(text, &end, 10);

		if (end == text || arc > UINT32_MAX || root->length == MAX_ROOT_ARCS)
			return -1;
		path_add(root, arc);
		text = end + 1;
	} while (*end == '.');
	return *end ? -1 : 0;
}

static const char *option_or(const char *key, const char *otherwise)
{
	const char *value = self.host->option(self.host, key);

	return value ? value : otherwise;
}

static int snmp_plugin_open(const struct ibpm_host *host, void **context)
{
	char fault[TEXT_SIZE];
	struct path root;

	*context = NULL;
	self.host = host;
	self.address = option_or("snmp.agentx", NETSNMP_AGENTX_SOCKET);
	self.root = option_or("snmp.root", "");
	if (parse_root(self.root, &root) < 0) {
		host->set_fault(host, "snmp.root is not a numeric OID");
		return -1;
	}
	if (agent_open(self.address, &root,
		       strtoul(option_or("snmp.notifications", "0"), NULL, 10)) < 0) {
		snprintf(fault, sizeof(fault), "cannot start the agent: %s", strerror(errno));
		host->set_fault(host, fault);
		return -1;
	}
	return 0;
}

static int snmp_plugin_start(__attribute__((unused)) void *context)
{
	agent_start();
	return 0;
}

static void take_snapshot(__attribute__((unused)) void *context,
			  const struct ibpm_snapshot *snapshot)
{
	struct rows *rows = rows_create(snapshot);

	self.short_of_memory = !rows;
	agent_serve(rows);
}

static void take_table(__attribute__((unused)) void *context, const struct ibpm_state_table *table)
{
	struct incidents *incidents = incidents_create(table);

	self.lacks_incidents = !incidents;
	agent_serve_incidents(incidents);
}

static void take_event(__attribute__((unused)) void *context, const struct ibpm_event *event)
{
	agent_notify(event);
}

static void explain_disconnection(char *fault)
{
	/* net-snmp does not keep the reason. */
	bool barred = self.address[0] == '/' && access(self.address, W_OK) < 0;

	snprintf(fault, TEXT_SIZE,
		 "cannot connect to snmpd at %s%s%s; snmpd.conf needs `master agentx`, and "
		 "reconnecting without root needs its `agentXPerms` to admit user %u",
		 self.address, barred ? ": " : "", barred ? strerror(errno) : "",
		 (unsigned)geteuid());
}

static void show_fault(enum agent_state state)
{
	char fault[TEXT_SIZE] = "";

	if (state == AGENT_DISCONNECTED)
		explain_disconnection(fault);
	else if (state == AGENT_WAITING)
		snprintf(fault, sizeof(fault), "snmpd at %s does not answer", self.address);
	else if (state == AGENT_REFUSED)
		snprintf(fault, sizeof(fault),
			 "snmpd refuses to register %s; if another agent has it, change snmp.root",
			 self.root);
	else if (self.short_of_memory || self.lacks_incidents)
		snprintf(fault, sizeof(fault), "out of memory: some tables are empty");
	self.host->set_fault(self.host, *fault ? fault : NULL);
}

static void flush(__attribute__((unused)) void *context)
{
	struct agent_status status = agent_status();
	char detail[TEXT_SIZE];

	agent_wake();
	show_fault(status.state);
	snprintf(detail, sizeof(detail),
		 "%s through %s; %" PRIu64 " notifications sent, %" PRIu64 " dropped", self.root,
		 self.address, status.sent, status.dropped);
	self.host->set_detail(self.host, detail);
}

static void snmp_plugin_close(__attribute__((unused)) void *context)
{
	agent_close();
}

IBPM_EXPORT const struct ibpm_plugin ibpm_plugin = {
	IBPM_PLUGIN_HEADER,
	.events = IBPM_BIT(IBPM_EVENT_SWEEP) | NOTIFIED_EVENTS,
	.open = snmp_plugin_open,
	.start = snmp_plugin_start,
	.snapshot = take_snapshot,
	.event = take_event,
	.flush = flush,
	.close = snmp_plugin_close,
	.flags = IBPM_PLUGIN_FACES_NETWORK | IBPM_PLUGIN_WANTS_TOPOLOGY,
	.tables = (const char *const[]){ IBPM_INCIDENTS_TABLE, NULL },
	.table = take_table,
};
