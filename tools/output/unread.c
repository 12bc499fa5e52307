/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <string.h>

#include "common/util/text.h"
#include "tools/output/format.h"
#include "tools/output/labels.h"
#include "tools/output/messages.h"
#include "tools/output/table.h"
#include "tools/output/unread.h"

#define SAY(warnings, ...) ibpm_text_append((warnings)->text, sizeof((warnings)->text), __VA_ARGS__)
#define TIME(ns) ibpm_format_time(ns).text

static void describe_holes(struct ibpm_warnings *warnings, const struct ibpm_coverage *coverage)
{
	if (!coverage->hole_count)
		return;
	SAY(warnings, "the fabric was not read");
	for (size_t i = 0; i < IBPM_MIN(coverage->hole_count, IBPM_NAMED_GAPS); i++)
		SAY(warnings, "%s from %s to %s", i ? "," : "", TIME(coverage->holes[i].since_ns),
		    TIME(coverage->holes[i].until_ns));
	if (coverage->hole_count > IBPM_NAMED_GAPS)
		SAY(warnings, ", and %zu more times", coverage->hole_count - IBPM_NAMED_GAPS);
	SAY(warnings, "\n");
}

static void describe_ports(struct ibpm_warnings *warnings, const struct ibpm_coverage *coverage)
{
	for (size_t i = 0; i < IBPM_MIN(coverage->port_count, IBPM_NAMED_GAPS); i++) {
		const struct ibpm_missed_port *missed = &coverage->ports[i];

		SAY(warnings, "%s was not read in sweeps from %s to %s\n",
		    ibpm_name_end((struct ibpm_end){ missed->guid, missed->port, missed->name })
			    .text,
		    TIME(missed->span.since_ns), TIME(missed->span.until_ns));
	}
	if (coverage->port_count > IBPM_NAMED_GAPS)
		SAY(warnings,
		    "in all, %zu ports were not read for some of the time; the SQL view `unread` lists them\n",
		    coverage->port_count);
	if (coverage->unnamed_ports)
		SAY(warnings,
		    "sweeps did not read up to %" PRId64
		    " of the fabric's ports; which is not stored\n",
		    coverage->unnamed_ports);
}

static void describe_deleted(struct ibpm_warnings *warnings, const struct ibpm_coverage *coverage)
{
	static const char *const names[IBPM_SQL_PARTS] = {
		[IBPM_SQL_ERRORS] = "errors",
		[IBPM_SQL_EVENTS] = "events, but for those of links,",
		[IBPM_SQL_LINK_EVENTS] = "events of links",
		[IBPM_SQL_CHANGES] = "the states and peers of links",
		[IBPM_SQL_LAPSES] = "the records of ports that were not read",
		[IBPM_SQL_HOLES] = "the times without sweeps",
		[IBPM_SQL_NAMES] = "the former names of nodes",
	};

	for (int part = 0; part < IBPM_SQL_PARTS; part++)
		if (coverage->deleted_ns[part] && part == IBPM_SQL_INCIDENTS)
			SAY(warnings, "incidents that closed up to %s are not kept\n",
			    TIME(coverage->deleted_ns[part]));
		else if (coverage->deleted_ns[part])
			SAY(warnings, "%s have been deleted up to %s\n", names[part],
			    TIME(coverage->deleted_ns[part]));
}

void ibpm_describe_coverage(struct ibpm_warnings *warnings, const struct ibpm_coverage *coverage,
			    struct ibpm_span span)
{
	const struct ibpm_span *kept = &coverage->kept, *merged = &coverage->merged_errors;
	int64_t now_ns = ibpm_wall_ns();

	if (!kept->until_ns) {
		SAY(warnings, "the database has no sweep yet\n");
		return;
	}
	if (coverage->no_sweep) {
		SAY(warnings,
		    "no sweep is in that time: nothing was read from %s to %s; the database has %s to %s\n",
		    TIME(span.since_ns), TIME(span.until_ns == IBPM_NEVER ? now_ns : span.until_ns),
		    TIME(kept->since_ns), TIME(kept->until_ns));
		return;
	}
	if (coverage->starts_early)
		SAY(warnings,
		    coverage->start_deleted
			    ? "history before %s has been deleted\n"
			    : "the fabric was not read before %s, when the database's history begins\n",
		    TIME(kept->since_ns));
	describe_holes(warnings, coverage);
	describe_ports(warnings, coverage);
	if (coverage->has_stuck_counters)
		SAY(warnings,
		    "counters were stuck in that time, and counted nothing; `ibpm incidents --since` has them\n");
	describe_deleted(warnings, coverage);
	if (merged->until_ns)
		SAY(warnings,
		    "errors of that age are kept in coarser steps, so these are from %s to %s\n",
		    TIME(merged->since_ns), TIME(IBPM_MIN(merged->until_ns, now_ns)));
	if (coverage->future_ns)
		SAY(warnings,
		    "sweeps have times up to %s, which is in the future: a clock is or was wrong\n",
		    TIME(coverage->future_ns));
}

int ibpm_check_coverage(struct ibpm_warnings *warnings, struct ibpm_db *db, struct ibpm_span span,
			const struct ibpm_scope *scope, unsigned sources, struct ibpm_error *error)
{
	struct ibpm_coverage coverage;

	if (ibpm_query_coverage(db, span, scope, sources, &coverage, error) < 0)
		return -1;
	ibpm_describe_coverage(warnings, &coverage, span);
	return 0;
}

void ibpm_describe_search(struct ibpm_warnings *warnings, const struct ibpm_past_congestion *found)
{
	if (found->has_peaks)
		SAY(warnings,
		    "some trees are made of each port's peak in a merged minute or hour, and those may not have been at one time\n");
	if (found->periods_seen < found->periods)
		SAY(warnings,
		    "only the %zu of %zu periods with the most wait were searched; a shorter time shows all\n",
		    found->periods_seen, found->periods);
}

void ibpm_warn_of(const struct ibpm_warnings *warnings)
{
	for (const char *line = warnings->text, *end; (end = strchr(line, '\n')); line = end + 1)
		ibpm_warn("%.*s", (int)(end - line), line);
}

void ibpm_print_lines(FILE *out, const char *start, const struct ibpm_warnings *lines)
{
	for (const char *line = lines->text, *end; (end = strchr(line, '\n')); line = end + 1)
		fprintf(out, "%s%.*s\n", start, (int)(end - line), line);
}

void ibpm_print_json_lines(FILE *out, const char *name, struct ibpm_warnings lines)
{
	fprintf(out, ",\n\"%s\": [", name);
	for (char *line = lines.text, *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		fputs(line == lines.text ? "" : ", ", out);
		ibpm_json_string(out, line);
	}
	fputc(']', out);
}
