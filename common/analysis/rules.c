/* SPDX-License-Identifier: BSD-2-Clause */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/analysis/flaps.h"
#include "common/util/lines.h"
#include "common/util/units.h"
#include "common/analysis/rules.h"

#define MAX_FILE_SIZE (1 << 20)
#define BIT_ERROR_WINDOW_NS (12 * IBPM_MINUTE)
#define BIT_ERROR_RATE 1e-12
/* From HDR on the counters show only what FEC could not repair, so far fewer are bearable. */
#define BIT_ERROR_RATE_AFTER_FEC 1e-14

/* As ibqueryerrors spells them. */
static const char *const field_names[IBPM_COUNTER_COUNT] = {
	[IBPM_XMIT_WAIT] = "PortXmitWait",
	[IBPM_SYMBOL_ERRORS] = "SymbolErrorCounter",
	[IBPM_LINK_RECOVERIES] = "LinkErrorRecoveryCounter",
	[IBPM_LINK_DOWNED] = "LinkDownedCounter",
	[IBPM_RCV_ERRORS] = "PortRcvErrors",
	[IBPM_RCV_REMOTE_PHYSICAL_ERRORS] = "PortRcvRemotePhysicalErrors",
	[IBPM_RCV_SWITCH_RELAY_ERRORS] = "PortRcvSwitchRelayErrors",
	[IBPM_XMIT_DISCARDS] = "PortXmitDiscards",
	[IBPM_XMIT_CONSTRAINT_ERRORS] = "PortXmitConstraintErrors",
	[IBPM_RCV_CONSTRAINT_ERRORS] = "PortRcvConstraintErrors",
	[IBPM_LINK_INTEGRITY_ERRORS] = "LocalLinkIntegrityErrors",
	[IBPM_BUFFER_OVERRUNS] = "ExcessiveBufferOverrunErrors",
	[IBPM_VL15_DROPPED] = "VL15Dropped",
	[IBPM_QP1_DROPPED] = "QP1Dropped",
};

void ibpm_rules_default(struct ibpm_rules *rules, unsigned wait_percent)
{
	*rules = (struct ibpm_rules){ {
		[IBPM_XMIT_WAIT] = { wait_percent ? IBPM_RULE_WAIT : IBPM_RULE_NONE,
				     wait_percent / 100.0, IBPM_MINUTE },
		[IBPM_SYMBOL_ERRORS] = { IBPM_RULE_BIT_ERRORS, 0, BIT_ERROR_WINDOW_NS },
		[IBPM_RCV_ERRORS] = { IBPM_RULE_BIT_ERRORS, 0, BIT_ERROR_WINDOW_NS },
		[IBPM_LINK_RECOVERIES] = { IBPM_RULE_COUNT, 4, IBPM_MINUTE },
		[IBPM_LINK_DOWNED] = { IBPM_RULE_FLAPS, IBPM_BEARABLE_FLAPS, IBPM_FLAP_SPAN },
		[IBPM_XMIT_DISCARDS] = { IBPM_RULE_COUNT, 60, IBPM_MINUTE },
		[IBPM_LINK_INTEGRITY_ERRORS] = { IBPM_RULE_COUNT, 0, IBPM_MINUTE },
		[IBPM_BUFFER_OVERRUNS] = { IBPM_RULE_COUNT, 0, IBPM_MINUTE },
		[IBPM_FEC_UNCORRECTABLE_BLOCKS] = { IBPM_RULE_BIT_ERRORS, 0, BIT_ERROR_WINDOW_NS },
	} };
}

/* Returns what is wrong with the line, or NULL. */
static const char *read_line(struct ibpm_rules *rules, char *line, int64_t window_ns)
{
	char *end = line + strcspn(line, "= \t"), *rest = end + strspn(end, " \t");
	const char *value = ibpm_lines_value(rest + (*rest == '='));
	int64_t limit = value ? ibpm_parse_count(value) : -1;

	*end = '\0';
	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++) {
		if (ibpm_counter(id)->kind == IBPM_KIND_TRAFFIC ||
		    (strcasecmp(line, ibpm_counter(id)->name) != 0 &&
		     (!field_names[id] || strcasecmp(line, field_names[id]) != 0)))
			continue;
		if (limit < 0)
			return "needs a whole number";
		rules->by_counter[id] =
			(struct ibpm_rule){ IBPM_RULE_COUNT, (double)limit, window_ns };
		return NULL;
	}
	return "is no error counter; expected a line like SymbolErrorCounter=10";
}

int ibpm_rules_read(struct ibpm_rules *rules, const char *path, int64_t window_ns,
		    struct ibpm_error *error)
{
	struct ibpm_lines lines;
	int result = 0;
	char *line;

	if (ibpm_lines_open(&lines, path, MAX_FILE_SIZE, error) < 0)
		return -1;
	while ((line = ibpm_lines_next(&lines))) {
		const char *fault = read_line(rules, line, window_ns);

		if (fault && !result)
			result = ibpm_fail(error, "%s:%u: \"%.64s\" %s", path, lines.number, line,
					   fault);
	}
	ibpm_lines_close(&lines);
	return result;
}

double ibpm_rule_limit(const struct ibpm_rule *rule, const struct ibpm_snapshot *snapshot,
		       const struct ibpm_port *port, double seconds)
{
	double bytes = (double)port->link.bytes_per_s * seconds;

	if (rule->kind == IBPM_RULE_COUNT || rule->kind == IBPM_RULE_FLAPS)
		return rule->limit * seconds * 1e9 / (double)rule->window_ns;
	if (!port->link.bytes_per_s)
		return INFINITY;
	if (rule->kind == IBPM_RULE_WAIT)
		return rule->limit * bytes / ibpm_wait_bytes(snapshot, port);
	return bytes * 8 *
	       (port->link.speed >= IBPM_SPEED_HDR ? BIT_ERROR_RATE_AFTER_FEC : BIT_ERROR_RATE);
}
