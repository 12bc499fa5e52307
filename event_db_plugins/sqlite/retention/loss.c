/* SPDX-License-Identifier: BSD-2-Clause */
#include "event_db_plugins/sqlite/retention/loss.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "event_db_plugins/sqlite/retention/logs.h"

#define OLDER_THAN                                     \
	" FROM period WHERE tier <= %d AND clock_ns <" \
	" (SELECT clock_ns FROM period ORDER BY id DESC LIMIT 1) - %" PRId64

static struct ibpm_short_text format_size(int64_t bytes)
{
	struct ibpm_short_text size;

	if (bytes < 1000000)
		snprintf(size.text, sizeof(size.text), "%" PRId64 " kB", bytes / 1000 + 1);
	else
		snprintf(size.text, sizeof(size.text), "%.1f MB", (double)bytes / 1e6);
	return size;
}

static void describe_age(struct ibpm_sql *db, int tier, int64_t age_ns, char *text, size_t size)
{
	static const char *const verbs[] = { "merge", "merge", "delete" };
	static const char *const results[] = { "sweeps into minutes", "detail into hours",
					       "history" };
	int64_t bytes = ibpm_sql_integer_of(db, "SELECT sum(bytes + %d)" OLDER_THAN,
					    IBPM_SQL_PERIOD_BYTES, tier, age_ns);
	int64_t ns = ibpm_sql_integer_of(db, "SELECT sum(ns)" OLDER_THAN, tier, age_ns);

	if (bytes)
		ibpm_text_append(text, size, "%s%s %s of %s (%s)", *text ? ", and " : "",
				 verbs[tier], ibpm_format_duration(ns).text, results[tier],
				 format_size(bytes).text);
}

/* The tiers share their room. Every other part has only its own. */
static void describe_size(struct ibpm_sql *db, int64_t max_size, char *text, size_t size)
{
	const struct ibpm_sql_shares shares =
		ibpm_sql_divide(max_size, ibpm_sql_integer(db, "SELECT max(id) FROM port"));
	int64_t all = 0, tiers_excess = 0, excess = 0;

	for (int part = 0; part < IBPM_SQL_PARTS; part++) {
		int64_t bytes = ibpm_sql_size_of_part(db, part);

		if (part < IBPM_SQL_TIERS)
			tiers_excess += bytes - shares.parts[part];
		else if (part != IBPM_SQL_ERRORS) /* they go only with their periods */
			excess += IBPM_MAX(bytes - shares.parts[part], 0);
		all += part != IBPM_SQL_ERRORS ? bytes : 0;
	}
	excess = IBPM_MAX(excess + IBPM_MAX(tiers_excess, 0),
			  ibpm_sql_size_of_tables(db) - shares.tables);
	if (excess > 0 && all > 0)
		ibpm_text_append(text, size, "%smerge or delete about %s of the %s of history",
				 *text ? ", and " : "", format_size(IBPM_MIN(excess, all)).text,
				 format_size(all).text);
}

void ibpm_sql_describe_loss(struct ibpm_sql *db, const struct ibpm_sql_limits *limits, char *text,
			    size_t size)
{
	*text = '\0';
	for (int tier = IBPM_SQL_TIERS - 1; tier >= 0; tier--)
		if (limits->keep_ns[tier])
			describe_age(db, tier, limits->keep_ns[tier], text, size);
	if (limits->max_size)
		describe_size(db, limits->max_size, text, size);
}
