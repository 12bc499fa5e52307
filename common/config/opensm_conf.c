/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/opensm_conf.h"
#include "common/util/lines.h"
#include "common/util/text.h"

#define MAX_FILE_SIZE (1 << 20)
/* OpenSM's defaults, which it also uses when the option is set to 0. */
#define SWEEP_TIME_S 180
#define MAX_OUTSTANDING_QUERIES 500

/* Reads a value as OpenSM does: a '#' starts a comment even between quotes. */
static const char *opensm_value(char *text)
{
	size_t length;

	text[strcspn(text, "#")] = '\0';
	text = ibpm_text_trim(text);
	length = strlen(text);
	if (length >= 2 && (*text == '"' || *text == '\'') && text[length - 1] == *text) {
		text[length - 1] = '\0';
		text++;
	}
	return strcmp(text, "(null)") == 0 ? "" : text;
}

/* Like OpenSM, ignores a value that is not a number or is too large for its field. */
static void read_number(uint64_t *number, const char *value, uint64_t most, uint64_t for_zero)
{
	char *end;
	uint64_t read = strtoull(value, &end, 0);

	if (*value && !*end && read <= most)
		*number = read ? read : for_zero;
}

static void read_setting(struct ibpm_opensm_conf *conf, const char *key, const char *value)
{
	struct ibpm_opensm_settings *settings = &conf->settings;
	bool is_true = strcmp(value, "TRUE") == 0; /* to OpenSM, even "true" is false */

	if (strcmp(key, "perfmgr") == 0)
		settings->perfmgr = is_true;
	else if (strcmp(key, "perfmgr_ignore_cas") == 0)
		settings->ignore_cas = is_true;
	else if (strcmp(key, "perfmgr_redir") == 0)
		settings->redir = is_true;
	else if (strcmp(key, "perfmgr_sweep_time_s") == 0)
		read_number(&settings->sweep_time_s, value, UINT16_MAX, SWEEP_TIME_S);
	else if (strcmp(key, "perfmgr_max_outstanding_queries") == 0)
		read_number(&settings->max_outstanding_queries, value, UINT32_MAX,
			    MAX_OUTSTANDING_QUERIES);
	else if (strcmp(key, "transaction_timeout") == 0)
		read_number(&settings->transaction_timeout_ms, value, UINT32_MAX, 0);
	else if (strcmp(key, "node_name_map_name") == 0)
		snprintf(settings->node_name_map, sizeof(settings->node_name_map), "%s", value);
	else if (strcmp(key, "guid") == 0)
		read_number(&conf->guid, value, UINT64_MAX, 0);
}

static char *field_for(struct ibpm_opensm_conf *conf, const char *key)
{
	if (strcmp(key, "event_plugin_name") == 0)
		return conf->plugin_names;
	return strcmp(key, "event_plugin_options") == 0 ? conf->plugin_options : NULL;
}

static const char *read_line(struct ibpm_opensm_conf *conf, char *line, bool after_bom)
{
	bool too_long = strcspn(line, "#") > IBPM_OPENSM_LINE_LIMIT;
	char *rest = line + strcspn(line, " \t");
	char *field;

	if (*rest)
		*rest++ = '\0';
	field = field_for(conf, line);
	if (!field && !after_bom)
		read_setting(conf, line, opensm_value(rest));
	if (!field)
		return NULL;
	if (too_long)
		return "OpenSM cuts a line at 1022 characters; move keys to an ibpm.config file";
	if (after_bom)
		return "OpenSM ignores a line that starts with a byte order mark; remove the mark";
	snprintf(field, sizeof(conf->plugin_names), "%s", opensm_value(rest));
	return NULL;
}

int ibpm_opensm_conf_read(struct ibpm_opensm_conf *conf, const char *path, struct ibpm_error *error)
{
	struct ibpm_lines lines;
	const char *fault = NULL;
	char *line;

	*conf = (struct ibpm_opensm_conf){
		.settings = { .redir = true,
			      .sweep_time_s = SWEEP_TIME_S,
			      .max_outstanding_queries = MAX_OUTSTANDING_QUERIES },
	};
	if (ibpm_lines_open(&lines, path, MAX_FILE_SIZE, error) < 0)
		return -1;
	while (!fault && (line = ibpm_lines_next(&lines)))
		fault = read_line(conf, line, lines.had_bom && lines.number == 1);
	ibpm_lines_close(&lines);
	return fault ? ibpm_fail(error, "%s:%u: %s", path, lines.number, fault) : 0;
}

void ibpm_opensm_settings_follow(struct ibpm_opensm_settings *settings,
				 const struct ibpm_opensm_settings *before,
				 const struct ibpm_opensm_settings *after)
{
#define FOLLOW(field)                                                         \
	if (memcmp(&before->field, &after->field, sizeof(after->field)) != 0) \
	memcpy(&settings->field, &after->field, sizeof(after->field))

	FOLLOW(perfmgr);
	FOLLOW(ignore_cas);
	FOLLOW(redir);
	FOLLOW(sweep_time_s);
	FOLLOW(max_outstanding_queries);
	FOLLOW(transaction_timeout_ms);
	FOLLOW(node_name_map);
#undef FOLLOW
}

int ibpm_opensm_check_order(const char *plugin_names, struct ibpm_error *warning)
{
	const char *separators = ", \t"; /* OpenSM takes a comma only after the first name */
	const char *first = plugin_names + strspn(plugin_names, separators);

	warning->text[0] = '\0';
	for (const char *name = first; *name; separators = " \t") {
		size_t length = strcspn(name, separators);

		if (length == strlen("ibpm") && strncmp(name, "ibpm", length) == 0) {
			if (name != first)
				ibpm_fail(warning,
					  "event_plugin_name lists %.*sbefore ibpm; only plugins "
					  "listed after ibpm get counter events",
					  (int)(name - first), first);
			return 0;
		}
		name += length + (name[length] != '\0');
		name += strspn(name, " \t");
	}
	return ibpm_fail(warning,
			 "event_plugin_name does not list ibpm (separate names by spaces)");
}
