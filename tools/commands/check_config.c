/* SPDX-License-Identifier: BSD-2-Clause */
/* ibpm check-config */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/config/name_map.h"
#include "common/config/opensm_conf.h"
#include "common/config/option_table.h"
#include "common/config/options.h"
#include "common/config/switch_models.h"
#include "common/util/paths.h"
#include "tools/cli/cli.h"

static void warn(__attribute__((unused)) void *context, const char *text)
{
	ibpm_warn("warning: %s", text);
}

static void check_name_map(const char *path)
{
	struct ibpm_error error;
	struct ibpm_name_map *map = ibpm_name_map_read(path, warn, NULL, &error);

	if (!map)
		ibpm_warn("warning: node_name_map: %s", error.text);
	ibpm_name_map_destroy(map);
}

static void check_switch_models(const char *path)
{
	struct ibpm_error error;
	struct ibpm_switch_models *models = ibpm_switch_models_read(path, &error);

	if (!models)
		ibpm_warn("warning: switch_models: %s", error.text);
	ibpm_switch_models_destroy(models);
}

static void check_files(const json_t *options)
{
	const char *plugins = ibpm_option(options, "plugins");
	const char *map = ibpm_option(options, "node_name_map");
	struct ibpm_list_item item;

	while (ibpm_list_next(&plugins, &item)) {
		char path[sizeof(item.text) + sizeof(IBPM_PLUGIN_DIR) + 8];

		snprintf(path, sizeof(path), item.text[0] == '/' ? "%.0s%s" : "%s/%s.so",
			 IBPM_PLUGIN_DIR, item.text);
		if (access(path, R_OK) < 0)
			ibpm_warn("warning: plugin %s will be refused: %s: %s", item.name, path,
				  strerror(errno));
	}
	if (map)
		check_name_map(map);
	if (ibpm_option(options, "switch_models"))
		check_switch_models(ibpm_option(options, "switch_models"));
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

static int run(const struct ibpm_cli *cli)
{
	const char *path = cli->arguments[0];
	struct ibpm_opensm_conf conf;
	struct ibpm_error error;
	struct ibpm_option_source source = { .line = conf.plugin_options,
					     .opensm = &conf.settings };
	json_t *options;

	if (ibpm_opensm_conf_read(&conf, path, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s", error.text);
	if (ibpm_opensm_check_order(conf.plugin_names, &error) < 0)
		ibpm_die(IBPM_EXIT_FAILED, "%s: %s", path, error.text);
	if (error.text[0])
		ibpm_warn("warning: %s", error.text);
	ibpm_follow_all_links(false); /* as the manager does */
	source.port_guid = conf.guid;
	source.origins = ibpm_need(json_object());
	options = ibpm_options_read(&source, &error);
	if (error.text[0]) {
		json_decref(source.origins);
		json_decref(options);
		ibpm_die(IBPM_EXIT_FAILED, "%s: %s", path, error.text);
	}
	check_files(options);
	print_options(cli, options, source.origins);
	json_decref(source.origins);
	json_decref(options);
	return IBPM_EXIT_DONE;
}

const struct ibpm_command ibpm_check_config_command = {
	.name = "check-config",
	.usage = "FILE",
	.summary = "check an OpenSM options file and the ibpm keys in it",
	.help = "Reads FILE as OpenSM and ibpm would, with any config file that it names, and shows\n"
		"the values that the manager will use, and where each comes from. It cannot see\n"
		"OpenSM's command line. Exits with 3 if ibpm would not run.\n\n"
		"Example: ibpm check-config " OPENSM_OPTIONS_FILE "\n",
	.least_arguments = 1,
	.most_arguments = 1,
	.run = run,
};
