/* SPDX-License-Identifier: BSD-2-Clause */
#include "perfmgr/hosts/opensm/traps.h"

#include <inttypes.h>

static const struct trap {
	uint16_t number;
	enum ibpm_severity severity;
	const char *meaning;
} traps[] = {
	{ 64, IBPM_INFO, "a port is in service" },
	{ 65, IBPM_INFO, "a port is out of service" },
	{ 66, IBPM_INFO, "a multicast group was created" },
	{ 67, IBPM_INFO, "a multicast group was deleted" },
	{ 128, IBPM_INFO, "a switch's link changed state (went down or came up)" },
	{ 129, IBPM_WARNING, "link integrity threshold reached (a burst of damaged packets)" },
	{ 130, IBPM_WARNING,
	  "buffer overrun threshold reached (more came than there was room for)" },
	{ 131, IBPM_WARNING,
	  "flow control watchdog expired (the other end gave no credit updates)" },
	{ IBPM_TRAP_LOCAL_CHANGE, IBPM_INFO, "capabilities or description changed" },
	{ 145, IBPM_INFO, "system image GUID changed" },
	{ 256, IBPM_WARNING, "bad M_Key (a management packet had the wrong key)" },
	{ 257, IBPM_WARNING, "bad P_Key (a packet was for a partition that the port is not in)" },
	{ 258, IBPM_WARNING, "bad Q_Key (a datagram had the wrong key for its queue pair)" },
	{ 259, IBPM_WARNING,
	  "bad P_Key at a switch port (a packet of another partition was stopped)" },
};

static void say_meaning(struct ibpm_event *event, unsigned number)
{
	for (const struct trap *trap = traps; trap < traps + IBPM_COUNT(traps); trap++) {
		if (trap->number == number) {
			event->severity = trap->severity;
			ibpm_event_say(event, ": %s", trap->meaning);
			return;
		}
	}
	ibpm_event_say(event, ": ibpm does not know what it means");
}

struct ibpm_trap ibpm_trap_of(const ib_mad_notice_attr_t *notice)
{
	struct ibpm_trap trap = { .event = ibpm_event_make(IBPM_EVENT_TRAP, IBPM_INFO),
				  .lid = cl_ntoh16(notice->issuer_lid) };
	unsigned number = cl_ntoh16(notice->g_or_v.generic.trap_num);

	if (!ib_notice_is_generic(notice)) {
		ibpm_event_say(&trap.event, "vendor trap from LID %u", trap.lid);
		return trap;
	}
	trap.event.value = number;
	trap.only_sent_it = number == 66 || number == 67;
	ibpm_event_say(&trap.event, "trap %u from LID %u", number, trap.lid);
	say_meaning(&trap.event, number);
	if (number == 64 || number == 65) {
		trap.port_guid = cl_ntoh64(notice->data_details.ntc_64_67.gid.unicast.interface_id);
		ibpm_event_say(&trap.event, ", port GUID " IBPM_GUID, trap.port_guid);
	}
	if (number >= 129 && number <= 131) {
		trap.port = notice->data_details.ntc_129_131.port_num;
		ibpm_event_say(&trap.event, " on port %u", trap.port);
	}
	return trap;
}
