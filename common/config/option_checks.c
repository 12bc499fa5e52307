/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/config/option_checks.h"
#include "common/config/plugin_list.h"
#include "common/util/units.h"

#define NOTHING_IS_DELETED "Nothing is deleted for it"

static bool deletes_by_age(const struct ibpm_key *key)
{
	return strncmp(key->name, "sqlite.keep_", strlen("sqlite.keep_")) == 0 ||
	       strcmp(key->name, "windows.expire") == 0;
}

bool ibpm_age_is_in_doubt(const struct ibpm_key *key, const char *typed, const char *where,
			  struct ibpm_option_notes *notes)
{
	if (!deletes_by_age(key) || ibpm_parse_duration(typed) < 0)
		return false;
	if (!typed[strspn(typed, "0123456789. \t")])
		ibpm_option_note(
			notes, IBPM_NOTE_MISTAKE,
			"%s%s=%.32s has no unit, and would be seconds; add one, such as h or d. " NOTHING_IS_DELETED,
			where, key->name, typed);
	else if (ibpm_may_mean_months(typed))
		ibpm_option_note(
			notes, IBPM_NOTE_MISTAKE,
			"%s%s=%.32s: M would be minutes, not months; write m for minutes, or days such as 180d. " NOTHING_IS_DELETED,
			where, key->name, typed);
	else
		return false;
	return true;
}

static void show_age(const char *name, int64_t age_ns, char shown[IBPM_VALUE_SIZE])
{
	char number[32];

	snprintf(number, sizeof(number), "%" PRId64, age_ns);
	ibpm_option_show(name, number, shown);
}

int64_t ibpm_check_tier(const char *name, int64_t age_ns, bool is_typed, const char *earlier_name,
			int64_t earlier_ns, struct ibpm_option_notes *notes)
{
	char age[IBPM_VALUE_SIZE], earlier[IBPM_VALUE_SIZE];

	if (age_ns >= earlier_ns || !is_typed)
		return IBPM_MAX(age_ns, earlier_ns);
	show_age(name, age_ns, age);
	show_age(earlier_name, earlier_ns, earlier);
	ibpm_option_note(
		notes, IBPM_NOTE_MISTAKE,
		"%s=%s is shorter than %s=%s, the tier before it; both are ages, counted from now. " NOTHING_IS_DELETED,
		name, age, earlier_name, earlier);
	return ibpm_key_find(name)->most;
}

bool ibpm_check_isolate(const char *isolate, const char *plugins, struct ibpm_option_notes *notes)
{
	struct ibpm_list_item item;
	bool is_sound = true;

	for (const char *rest = isolate; ibpm_list_next(&rest, &item);) {
		if (ibpm_list_has(plugins, item.name) || ibpm_list_has(IBPM_OWN_PLUGINS, item.name))
			continue;
		ibpm_option_note(
			notes, IBPM_NOTE_WARNING,
			"isolate names %s, which is not in plugins=%.200s (case counts); sqlite stays isolated",
			item.name, *plugins ? plugins : "none");
		is_sound = false;
	}
	if (is_sound && *isolate && ibpm_list_has(plugins, "sqlite") &&
	    !ibpm_list_has(isolate, "sqlite"))
		ibpm_option_note(
			notes, IBPM_NOTE_WARNING,
			"isolate=%.100s replaces the usual list, so sqlite runs inside the manager's process; isolate=+%.100s adds to it",
			isolate, isolate);
	return is_sound;
}
