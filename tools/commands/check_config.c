/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm check-config */
#include <stdlib.h>
#include <string.h>

#include "common/analysis/rules.h"
#include "common/config/baseline.h"
#include "common/config/groups.h"
#include "common/config/name_map.h"
#include "common/config/option_files.h"
#include "common/config/switch_models.h"
#include "common/util/paths.h"
#include "tools/cli/cli.h"
#include "tools/query/loss.h"

#define MAX_FILE_SIZE (1 << 20)

static void warn(__attribute__((unused)) void *context, const char *text)
{
	ibpm_warn("warning: %s", text);
}

/* Each of these reads a file as the manager will, and returns whether that went well. */

static bool read_name_map(const char *path, struct ibpm_error *error)
{
	struct ibpm_name_map *map = ibpm_name_map_read(path, warn, NULL, error);
	bool is_good = map;

	ibpm_name_map_destroy(map);
	return is_good;
}

static bool read_switch_models(const char *path, struct ibpm_error *error)
{
	struct ibpm_switch_models *models = ibpm_switch_models_read(path, error);
	bool is_good = models;

	ibpm_switch_models_destroy(models);
	return is_good;
}

static bool read_baseline(const char *path, struct ibpm_error *error)
{
	struct ibpm_baseline *baseline = ibpm_baseline_read(path, error);
	bool is_good = baseline;

	ibpm_baseline_destroy(baseline);
	return is_good;
}

static bool read_groups(const char *path, struct ibpm_error *error)
{
	struct ibpm_node_groups groups;
	bool is_good = ibpm_node_groups_read(&groups, path, error) == 0;

	ibpm_node_groups_release(&groups);
	return is_good;
}

static bool read_thresholds(const char *path, struct ibpm_error *error)
{
	struct ibpm_rules rules;

	return ibpm_rules_read(&rules, path, IBPM_MINUTE, error) == 0;
}

static void check_contents(const json_t *options)
{
	static const struct {
		const char *key;
		bool (*read)(const char *path, struct ibpm_error *error);
	} files[] = {
		{ "node_name_map", read_name_map },
		{ "switch_models", read_switch_models },
		{ "baseline", read_baseline },
		{ "groups", read_groups },
		{ "alerts.thresholds", read_thresholds },
	};

	for (size_t i = 0; i < IBPM_COUNT(files); i++) {
		const char *path = ibpm_option(options, files[i].key);
		struct ibpm_error error;

		if (path && !files[i].read(path, &error))
			ibpm_warn("warning: %s: %s", files[i].key, error.text);
	}
}

/* A restart asks nobody before it prunes. */
static void check_loss(const json_t *options)
{
	struct ibpm_error loss = { "" };

	if (ibpm_list_has(ibpm_option(options, "plugins"), "sqlite"))
		loss = ibpm_query_loss(options);
	if (*loss.text)
		ibpm_warn("warning: %s", loss.text);
}

static void print_options(const struct ibpm_cli *cli, json_t *options, const json_t *origins)
{
	static const struct ibpm_column columns[] = { { "key", "KEY", IBPM_AS_TEXT },
						      { "value", "VALUE", IBPM_AS_TEXT },
						      { "source", "SOURCE", IBPM_AS_TEXT } };
	struct ibpm_table *table = ibpm_table_create(stdout, cli->format);
	const char *key;
	json_t *value;

	ibpm_table_add_columns(table, columns, IBPM_COUNT(columns));
	json_object_foreach(options, key, value) {
		char shown[IBPM_VALUE_SIZE];

		ibpm_option_show(key, json_string_value(value), shown);
		ibpm_table_text(table, key);
		ibpm_table_text(table, shown);
		ibpm_table_text(table, ibpm_option(origins, key));
	}
	ibpm_table_finish(table);
}

/* The two files share a few keys, such as `console`, so the majority decides. */
static bool is_ibpms_own(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') : path;
	int lead = strstr(name, "ibpm") ? 2 : strstr(name, "opensm") ? -2 : 0;
	bool names_plugins = false;
	struct ibpm_lines lines;
	struct ibpm_error error;
	char *line;

	if (ibpm_lines_open(&lines, path, MAX_FILE_SIZE, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	while ((line = ibpm_lines_next(&lines))) {
		line[strcspn(line, " \t=")] = '\0';
		names_plugins |= strstr(line, "event_plugin_") != NULL;
		lead += ibpm_key_find(line) || strchr(line, '.') ? 1 : -1;
	}
	ibpm_lines_close(&lines);
	return !names_plugins && lead >= 0;
}

static struct ibpm_option_source opensm_source(const char *path, struct ibpm_opensm_conf *conf)
{
	struct ibpm_error error;

	if (ibpm_opensm_conf_read(conf, path, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (ibpm_opensm_check_order(conf->plugin_names, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s: %s", path, error.text);
	if (error.text[0])
		ibpm_warn("warning: %s", error.text);
	return (struct ibpm_option_source){
		.line = conf->plugin_options,
		.line_is_shared = ibpm_opensm_has_other_plugins(conf->plugin_names),
		.warning = conf->warning.text,
		.port_guid = conf->guid,
		.opensm = &conf->settings,
	};
}

static int run(const struct ibpm_cli *cli)
{
	const char *path = cli->arguments[0];
	struct ibpm_option_notes notes = { 0 };
	struct ibpm_opensm_conf conf;
	struct ibpm_option_source source = { .file = path };
	struct ibpm_error error;
	json_t *options;

	if (ibpm_flag(cli, "ibpmd"))
		source.defaults = IBPM_DAEMON_DEFAULTS;
	else if (!is_ibpms_own(path))
		source = opensm_source(path, &conf);
	ibpm_follow_all_links(false); /* as the manager does */
	source.origins = ibpm_need(json_object());
	source.notes = &notes;
	options = ibpm_need(ibpm_options_read(&source, &error));
	if (!error.text[0]) {
		ibpm_check_option_files(options, NULL, IBPM_PLUGIN_DIR, &notes);
		error = notes.mistake;
	}
	for (unsigned i = 0; i < notes.count; i++)
		if (strcmp(notes.texts[i].text, error.text) != 0)
			ibpm_warn("warning: %s", notes.texts[i].text);
	if (error.text[0]) {
		ibpm_warn("%s%s%s", source.file ? "" : path, source.file ? "" : ": ", error.text);
	} else {
		check_contents(options);
		check_loss(options);
		print_options(cli, options, source.origins);
	}
	json_decref(source.origins);
	json_decref(options);
	return error.text[0] ? IBPM_EXIT_FAILED : IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_check_config_command = {
	.name = "check-config",
	.usage = "FILE",
	.summary = "check OpenSM's options file, or an ibpm.conf",
	.help = "Reads FILE as OpenSM and ibpm would, with the files that it names, and shows the values\n"
		"that the manager will use, and where each comes from. It cannot see OpenSM's command\n"
		"line. Exits with 3 for a mistake that would make `ibpm reload` refuse the options.\n\n"
		"Example: ibpm check-config " OPENSM_OPTIONS_FILE "\n",
	.flags = (const struct ibpm_flag[]){ { "ibpmd", 0, NULL,
					       "FILE is an ibpm.conf, with ibpmd's defaults" },
					     { 0 } },
	.least_arguments = 1,
	.most_arguments = 1,
	.run = run,
};
