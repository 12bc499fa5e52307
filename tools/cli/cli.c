/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/util/units.h"
#include "tools/cli/cli.h"

const char *ibpm_flag(const struct ibpm_cli *cli, const char *name)
{
	const char *value = NULL;

	for (const struct ibpm_given *given = cli->given; given->name; given++)
		if (strcmp(given->name, name) == 0)
			value = given->value;
	return value;
}

int64_t ibpm_flag_duration(const struct ibpm_cli *cli, const char *name, int64_t fallback_ns)
{
	const char *value = ibpm_flag(cli, name);

	if (value && ibpm_parse_duration(value) <= 0)
		ibpm_die(IBPM_EXIT_USAGE,
			 "--%s %s: expected a time such as 500ms, 10s, 1h30m or 2d", name, value);
	return value ? ibpm_parse_duration(value) : fallback_ns;
}

int64_t ibpm_flag_count(const struct ibpm_cli *cli, const char *name, int64_t fallback)
{
	const char *value = ibpm_flag(cli, name);

	if (value && ibpm_parse_count(value) <= 0)
		ibpm_die(IBPM_EXIT_USAGE, "--%s %s: expected a whole number above 0", name, value);
	return value ? ibpm_parse_count(value) : fallback;
}

unsigned ibpm_flag_choice(const struct ibpm_cli *cli, const char *name, const char *choices)
{
	const char *value = ibpm_flag(cli, name);
	unsigned index = 0;

	for (const char *at = choices; value; at += strcspn(at, "|") + 1, index++) {
		size_t length = strcspn(at, "|");

		if (length == strlen(value) && strncasecmp(at, value, length) == 0)
			break;
		if (!at[length])
			ibpm_die(IBPM_EXIT_USAGE, "--%s %s: allowed: %s", name, value, choices);
	}
	return index;
}
