/* SPDX-License-Identifier: BSD-2-Clause */
/* Any bytes as the config file, as the options line, and as OpenSM's file. */
#include "common/config/opensm_conf.h"
#include "common/config/options.h"
#include "tests/fuzz/fuzz.h"

static void read_options(const char *line)
{
	struct ibpm_error error;
	json_t *options = ibpm_options_read(&(struct ibpm_option_source){ .line = line }, &error);
	int64_t interval = ibpm_option_number(options, "interval");
	int64_t window = ibpm_option_number(options, "max_outstanding");

	REQUIRE(interval >= 100 * IBPM_MS && interval <= IBPM_DAY);
	REQUIRE(window >= 1 && window <= IBPM_MAX_OUTSTANDING);
	REQUIRE(*ibpm_option(options, "run_dir") == '/');
	REQUIRE(is_clean(error.text));
	json_decref(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = as_file(data, size);
	char *text = strndup((const char *)data, size);
	struct ibpm_opensm_conf conf;
	struct ibpm_error error;
	char *line;

	REQUIRE(asprintf(&line, "ibpm.config=%s", path) > 0);
	read_options(line);
	if (!strchr(text, '/')) /* so that it names no other file */
		read_options(text);
	if (ibpm_opensm_conf_read(&conf, path, &error) == 0)
		ibpm_opensm_check_order(conf.plugin_names, &error);
	free(line);
	free(text);
	return 0;
}
