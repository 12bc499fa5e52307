/* SPDX-License-Identifier: BSD-2-Clause */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/util/text.h"
#include "common/util/units.h"
#include "perfmgr/hosts/daemon/adapter.h"
#include "perfmgr/hosts/daemon/arguments.h"

static const char help[] =
	"Usage: ibpmd [OPTION]...\n"
	"Sweep an InfiniBand fabric's port counters beside any subnet manager.\n\n"
	"  -o, --option KEY=VALUE    a key of ibpm.conf(5), such as config=FILE or scope=local\n"
	"  -C, --ca NAME             the HCA to use\n"
	"  -P, --port NUMBER         its port; by default the first that is active\n"
	"      --node-name-map FILE  names for nodes, by GUID\n"
	"      --selftest            check that ibpm reads this fabric rightly, and exit; it\n"
	"                            changes no counter and stores nothing\n"
	"      --record FILE         with --selftest: save the replies, without names or GUIDs\n"
	"  -h, --help                show this\n"
	"  -V, --version             show the version\n";

static bool add_key(struct ibpm_arguments *arguments, const char *key, const char *rest)
{
	char *line = arguments->line;

	ibpm_text_append(line, sizeof(arguments->line), " ibpm.%s'", key);
	for (; *rest; rest++)
		if (*rest == '\'')
			ibpm_text_append(line, sizeof(arguments->line), "'\"'\"'");
		else
			ibpm_text_append(line, sizeof(arguments->line), "%c", *rest);
	ibpm_text_append(line, sizeof(arguments->line), "'");
	return strlen(line) + 1 < sizeof(arguments->line);
}

/* Returns what is wrong, or NULL. */
static const char *take(struct ibpm_arguments *arguments, int option, const char *value)
{
	int64_t number;
	char *path;
	bool fits;

	switch (option) {
	case 'C':
		arguments->choice.device = value;
		return NULL;
	case 'P':
		number = ibpm_parse_count(value);
		arguments->choice.number = (int)number;
		return number >= 1 && number <= 254 ? NULL : "a port is 1 to 254";
	case 's':
		arguments->selftest = true;
		return NULL;
	case 'r':
		arguments->record_path = value;
		return NULL;
	case 'm':
		path = realpath(value, NULL);
		if (!path)
			return "no such node name map";
		fits = add_key(arguments, "node_name_map=", path);
		free(path);
		break;
	default:
		if (!strchr(value, '='))
			return "-o takes KEY=VALUE";
		fits = add_key(arguments, "", value + (strncmp(value, "ibpm.", 5) == 0 ? 5 : 0));
	}
	return fits ? NULL : "the options are longer than 64 KiB";
}

int ibpm_arguments_read(struct ibpm_arguments *arguments, int count, char **words)
{
	static const struct option options[] = {
		{ "option", required_argument, NULL, 'o' },
		{ "ca", required_argument, NULL, 'C' },
		{ "port", required_argument, NULL, 'P' },
		{ "node-name-map", required_argument, NULL, 'm' },
		{ "selftest", no_argument, NULL, 's' },
		{ "record", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option;

	arguments->choice.device = "";
	while ((option = getopt_long(count, words, "o:C:P:hV", options, NULL)) >= 0) {
		const char *fault;

		if (option == '?')
			return IBPM_EXIT_USAGE;
		if (option == 'h' || option == 'V')
			return fputs(option == 'h' ? help : "ibpmd " PACKAGE_VERSION "\n", stdout) <
			       0;
		fault = take(arguments, option, optarg);
		if (fault) {
			ibpm_daemon_log(IBPM_ERROR, "%.200s: %s", optarg, fault);
			return IBPM_EXIT_USAGE;
		}
	}
	if (arguments->record_path && !arguments->selftest) {
		ibpm_daemon_log(IBPM_ERROR, "--record needs --selftest");
		return IBPM_EXIT_USAGE;
	}
	if (optind == count)
		return -1;
	ibpm_daemon_log(IBPM_ERROR, "%.200s: not an option; see ibpmd --help", words[optind]);
	return IBPM_EXIT_USAGE;
}
