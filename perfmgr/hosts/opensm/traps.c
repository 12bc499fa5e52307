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
	{ 128, IBPM_INFO, "a switch's link changed state" },
	{ 129, IBPM_WARNING, "link integrity threshold reached" },
	{ 130, IBPM_WARNING, "buffer overrun threshold reached" },
	{ 131, IBPM_WARNING, "flow control watchdog expired" },
	{ IBPM_TRAP_LOCAL_CHANGE, IBPM_INFO, "capabilities or description changed" },
	{ 145, IBPM_INFO, "system image GUID changed" },
	{ 256, IBPM_WARNING, "bad M_Key" },
	{ 257, IBPM_WARNING, "bad P_Key" },
	{ 258, IBPM_WARNING, "bad Q_Key" },
	{ 259, IBPM_WARNING, "bad P_Key at a switch port" },
};

/* Traps arrive with OpenSM's lock held, so their LIDs are not looked up here. */
struct ibpm_event ibpm_trap_event(const ib_mad_notice_attr_t *notice)
{
	struct ibpm_event event = ibpm_event_make(IBPM_EVENT_TRAP, IBPM_INFO);
	unsigned number = cl_ntoh16(notice->g_or_v.generic.trap_num);

	if (!ib_notice_is_generic(notice)) {
		ibpm_event_say(&event, "vendor trap from LID %u", cl_ntoh16(notice->issuer_lid));
		return event;
	}
	event.value = number;
	ibpm_event_say(&event, "trap %u from LID %u", number, cl_ntoh16(notice->issuer_lid));
	for (const struct trap *trap = traps; trap < traps + IBPM_COUNT(traps); trap++) {
		if (trap->number == number) {
			event.severity = trap->severity;
			ibpm_event_say(&event, ": %s", trap->meaning);
		}
	}
	if (number == 64 || number == 65)
		ibpm_event_say(&event, ", port GUID " IBPM_GUID,
			       cl_ntoh64(notice->data_details.ntc_64_67.gid.unicast.interface_id));
	if (number >= 129 && number <= 131)
		ibpm_event_say(&event, " on port %u", notice->data_details.ntc_129_131.port_num);
	return event;
}
