/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>

#include "perfmgr/selftest/report.h"

#define MADS_PER_PORT 2
/* One retry in so many replies suggests agents that cannot keep up. */
#define REPLIES_PER_RETRY 50
#define TRAFFIC ibpm_counters_of_kind(IBPM_KIND_TRAFFIC)

/* The findings of all kinds together. */
struct summary {
	int64_t slowest_ns;
	int64_t sweep_ns;
	uint64_t needs_clearing; /* counters */
	bool has_bad_sums;
	bool has_retries;
	bool reads_switches;
	bool has_hcas;
	bool reads_hcas;
};

static struct summary summarise(const struct ibpm_findings *kinds, size_t count, int64_t in_flight)
{
	struct summary all = { 0 };
	int64_t busy_ns = 0;

	for (const struct ibpm_findings *kind = kinds; kind < kinds + count; kind++) {
		int64_t port_ns = MADS_PER_PORT * ibpm_median_reply_ns(kind);
		bool is_switch = kind->type == IBPM_NODE_SWITCH;

		all.has_hcas |= !is_switch && kind->nodes_asked;
		if (!kind->nodes_read)
			continue;
		*(is_switch ? &all.reads_switches : &all.reads_hcas) = true;
		all.slowest_ns = IBPM_MAX(all.slowest_ns, kind->slowest_ns);
		/* An agent may serve one request at a time, however many it is sent. */
		all.sweep_ns = IBPM_MAX(all.sweep_ns, kind->most_ports * port_ns);
		busy_ns += kind->ports * port_ns;
		all.needs_clearing |= kind->nearly_full | kind->narrow_only |
				      ((kind->wide_is_zero | kind->wide_is_impossible) & ~TRAFFIC);
		all.has_bad_sums |= kind->sums[IBPM_SUM_TOO_LOW] || kind->sums[IBPM_SUM_UNANSWERED];
		all.has_retries |=
			kind->repeated > 2 && kind->repeated > kind->replies / REPLIES_PER_RETRY;
	}
	all.sweep_ns = IBPM_MAX(all.sweep_ns, busy_ns / in_flight);
	return all;
}

IBPM_PRINTF(3) static void advise(FILE *out, const char *why, const char *format, ...)
{
	va_list arguments;
	int length;

	fputs("  ", out);
	va_start(arguments, format);
	length = vfprintf(out, format, arguments);
	va_end(arguments);
	fprintf(out, "%*s%s\n", IBPM_MAX(20 - length, 1), "", why);
}

static void advise_on_time(const struct ibpm_selftest *test, const struct summary *all)
{
	int64_t twice_ns = 2 * all->slowest_ns;

	if (all->slowest_ns > ibpm_option_number(test->options, "timeout"))
		advise(test->report,
		       "twice the slowest reply, so that a slow agent is not asked twice",
		       "timeout=%" PRId64 "ms", IBPM_MIN(twice_ns, IBPM_MAX_TIMEOUT_NS) / IBPM_MS);
	if (twice_ns > ibpm_option_number(test->options, "max_reply_time"))
		advise(test->report, "some replies take much of the time that they are given",
		       "max_reply_time=2s");
	if (all->has_retries)
		advise(test->report, "replies were lost or busy, even with one question at a time",
		       "max_per_node=1");
	if (2 * all->sweep_ns > ibpm_option_number(test->options, "interval"))
		advise(test->report, "twice the time that a sweep is expected to take",
		       "interval=%" PRId64 "s", 2 * all->sweep_ns / IBPM_SECOND + 1);
}

void ibpm_report_advice(const struct ibpm_selftest *test, const struct ibpm_findings *kinds,
			size_t count)
{
	struct summary all =
		summarise(kinds, count, ibpm_option_number(test->options, "max_outstanding"));
	FILE *out = test->report;

	if (!all.reads_switches && !all.reads_hcas)
		return;
	fputs("\nAdvised options:\n", out);
	/* A few nodes cannot show that no counter of the fabric will need it. */
	advise(out, "unless another tool clears counters, in which case use clear=never",
	       "clear=auto");
	fprintf(out, "%22s%s\n", "",
		all.needs_clearing
			? "Some have no wide twin that works, and would stick."
			: "It sends no Set where wide counters work, as all seen here do.");
	if (all.has_bad_sums)
		advise(out, "a wrong sum could delay the report of an error", "switch_sums=off");
	if (all.has_hcas && !all.reads_hcas)
		advise(out, "only switches answer", "ignore_hcas=on");
	advise_on_time(test, &all);
}

/* What keeps ibpm from reading this kind rightly, or NULL. */
static const char *problem_of(const struct ibpm_findings *kind)
{
	if (!kind->nodes_asked)
		return "there was no time to ask any";
	if (kind->wrong_lids && !kind->nodes_read)
		return "their LIDs lead to other ports; is the subnet manager at work?";
	if (!kind->nodes_read)
		return "none gives its counters";
	if (!ibpm_times_answered(kind, IBPM_TESTED_NODE_INFO))
		return "none answers NodeInfo at its LID, without which ibpmd uses no reading; check m_key";
	/* Errors are also taken from the narrow counters. Traffic is not. */
	if ((kind->wide_is_zero | kind->wide_is_impossible) & TRAFFIC &
	    ~(kind->wide_agrees | kind->wide_is_higher | kind->wide_is_lower))
		return "its wide traffic counters stay at 0 or are impossibly high, so ibpm would show no traffic";
	return NULL;
}

/* What ibpm would miss of a kind that it can read, or NULL. */
static const char *warning_of(const struct ibpm_findings *kind)
{
	if (kind->nodes_read < kind->nodes_asked || ibpm_times_failed(kind, IBPM_TESTED_NARROW))
		return "some ports did not give their counters";
	if (kind->wrong_lids || ibpm_times_failed(kind, IBPM_TESTED_NODE_INFO))
		return "some did not answer NodeInfo at their LID, and ibpmd would use no reading of those";
	return NULL;
}

/* A switch sees every cable, so without some HCAs ibpm still works, and shows them as unread. */
bool ibpm_report_verdict(FILE *out, const struct ibpm_findings *kinds, size_t count)
{
	bool has_good = false, has_bad = false, has_warning = false;

	fputc('\n', out);
	for (const struct ibpm_findings *kind = kinds; kind < kinds + count; kind++) {
		const char *problem = problem_of(kind);
		bool is_bad =
			kind->type == IBPM_NODE_SWITCH ||
			(kind->nodes_read && ibpm_times_answered(kind, IBPM_TESTED_NODE_INFO));

		has_good |= !problem;
		if (!problem && !warning_of(kind))
			continue;
		fputs(problem && is_bad ? "Problem: " : "Warning: ", out);
		ibpm_report_kind_name(out, kind);
		fprintf(out, ": %s\n", problem ? problem : warning_of(kind));
		*(problem && is_bad ? &has_bad : &has_warning) = true;
	}
	if (!has_good || has_bad) {
		fputs("ibpm cannot work here as things are.\n", out);
		return false;
	}
	fputs(has_warning ? "ibpm can work here, and will show what it cannot read as stale.\n"
			  : "ibpm can work here.\n",
	      out);
	return true;
}
