/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>

#include "perfmgr/selftest/report.h"

/* Prints a heading on the first line of a topic, and indents the others. */
struct topic {
	FILE *out;
	const char *heading;
};

static void begin_line(struct topic *topic)
{
	fprintf(topic->out, "  %-15s", topic->heading);
	topic->heading = "";
}

void ibpm_report_kind_name(FILE *out, const struct ibpm_findings *kind)
{
	fprintf(out, "%s with vendor 0x%06" PRIx32 ", device 0x%04x",
		ibpm_node_type_name(kind->type), kind->vendor_id, kind->device_id);
}

static void report_counters(FILE *out, uint64_t counters)
{
	const char *separator = "";

	IBPM_FOR_EACH_BIT(id, counters) {
		fprintf(out, "%s%s", separator, ibpm_counter(id)->name);
		separator = ", ";
	}
}

static void report_attribute(struct topic *topic, const struct ibpm_findings *kind,
			     enum ibpm_tested tested)
{
	static const char *const words[] = { [IBPM_ANSWERED] = "answered",
					     [IBPM_UNSUPPORTED] = "not supported",
					     [IBPM_REFUSED] = "refused",
					     [IBPM_NOT_SENT] = "not sent",
					     [IBPM_TIMED_OUT] = "no reply" };
	unsigned asked = ibpm_times_answered(kind, tested) + ibpm_times_failed(kind, tested);
	const char *separator = "";

	if (!asked)
		return;
	begin_line(topic);
	fprintf(topic->out, "%-28s", ibpm_tested_attributes[tested].name);
	for (size_t result = 0; result < IBPM_COUNT(words); result++) {
		unsigned times = kind->results[tested][result];

		if (times == asked)
			fputs(words[result], topic->out);
		else if (times)
			fprintf(topic->out, "%s%u %s", separator, times, words[result]);
		separator = times ? ", " : separator;
	}
	if (tested == IBPM_TESTED_ABILITIES && ibpm_times_answered(kind, tested))
		fprintf(topic->out, ": capabilities 0x%04x and 0x%" PRIx32, kind->capabilities,
			kind->capabilities2);
	if (tested == IBPM_TESTED_TICK && kind->tick)
		fprintf(topic->out, ": a tick is %u symbol times", kind->tick);
	separator = ": ";
	IBPM_FOR_EACH_BIT(mode, tested == IBPM_TESTED_FEC_MODE ? kind->fec_modes : 0) {
		fprintf(topic->out, "%sFEC mode %u%s", separator, (unsigned)mode,
			ibpm_pma_fec_layout((uint16_t)mode) == IBPM_FEC_UNREADABLE ? " (not read)"
										   : "");
		separator = ", ";
	}
	fputc('\n', topic->out);
}

static void report_set(struct topic *topic, const char *words, uint64_t counters)
{
	if (!counters)
		return;
	begin_line(topic);
	fprintf(topic->out, "%s: ", words);
	report_counters(topic->out, counters);
	fputc('\n', topic->out);
}

static void report_wide(FILE *out, const struct ibpm_findings *kind)
{
	uint64_t bad = kind->wide_is_lower | kind->wide_is_zero | kind->wide_is_impossible;
	uint64_t traffic = ibpm_counters_of_kind(IBPM_KIND_TRAFFIC);
	struct topic topic = { out, "Wide counters" };

	if (!ibpm_times_answered(kind, IBPM_TESTED_WIDE)) {
		begin_line(&topic);
		fputs("none\n", out);
	}
	report_set(&topic, "agree with the narrow ones", kind->wide_agrees & ~bad);
	report_set(&topic, "higher, as when a narrow one is full or was cleared",
		   kind->wide_is_higher & ~kind->wide_agrees & ~bad);
	report_set(&topic, "DISAGREE, at 0 where the narrow one is not", kind->wide_is_zero);
	report_set(&topic, "DISAGREE, lower than the narrow one", kind->wide_is_lower);
	report_set(&topic, "DISAGREE, impossibly high", kind->wide_is_impossible);
	if (*topic.heading) {
		begin_line(&topic);
		fputs("all 0, so they prove nothing yet\n", out);
	}
	if (kind->narrow_only && !(kind->narrow_only & traffic)) {
		begin_line(&topic);
		fputs("none for errors and xmit_wait\n", out);
	}
	topic.heading = "Nearly full";
	report_set(&topic, "with no wide twin that works", kind->nearly_full);
}

static void report_sums(FILE *out, const struct ibpm_findings *kind)
{
	static const char *const words[IBPM_SUM_VERDICTS] = {
		[IBPM_SUM_EMPTY] = "agree with the ports, which have no error yet",
		[IBPM_SUM_RIGHT] = "can be trusted: they equal the ports' errors",
		[IBPM_SUM_FULL] = "are full, so ibpm reads each port",
		[IBPM_SUM_TOO_HIGH] = "are above the ports' errors, so ibpm reads each port",
		[IBPM_SUM_UNANSWERED] = "are offered, but were not answered",
		[IBPM_SUM_TOO_LOW] = "CANNOT BE TRUSTED: they lack what the ports have counted",
	};
	struct topic topic = { out, "Summed queries" };

	for (unsigned verdict = 0; verdict < IBPM_SUM_VERDICTS; verdict++) {
		if (!kind->sums[verdict])
			continue;
		begin_line(&topic);
		fprintf(out, "%s (%u of %u)\n", words[verdict], kind->sums[verdict],
			kind->nodes_asked);
	}
	if (*topic.heading) {
		begin_line(&topic);
		fputs(kind->offers_sums ? "not checked: no switch was read whole\n"
					: "not offered\n",
		      out);
	}
}

void ibpm_report_kind(FILE *out, const struct ibpm_findings *kind)
{
	struct topic topic = { out, "Attributes" };

	fputc('\n', out);
	ibpm_report_kind_name(out, kind);
	fprintf(out, ": asked %u of %" PRIu32 ", read %u\n", kind->nodes_asked, kind->nodes,
		kind->nodes_read);
	for (unsigned tested = 0; tested < IBPM_TESTED_COUNT; tested++)
		report_attribute(&topic, kind, tested);
	if (kind->answers_anything) {
		begin_line(&topic);
		fputs("others are not asked for: without a proper ClassPortInfo, any reply is suspect\n",
		      out);
	}
	if (!kind->nodes_read)
		return;
	report_wide(out, kind);
	if (kind->type == IBPM_NODE_SWITCH)
		report_sums(out, kind);
	topic.heading = "Replies";
	begin_line(&topic);
	fprintf(out, "median %.2f ms, slowest %.2f ms; %u of %u needed a retry\n",
		(double)ibpm_median_reply_ns(kind) / IBPM_MS, (double)kind->slowest_ns / IBPM_MS,
		kind->repeated, kind->replies);
}
