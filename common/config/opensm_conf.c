/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>

#include "common/config/opensm_conf.h"
#include "common/util/lines.h"
#include "common/util/text.h"

#define MAX_FILE_SIZE (1 << 20)

/* Unlike our own file: a '#' ends the line even between quotes. */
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

	memset(conf, 0, sizeof(*conf));
	if (ibpm_lines_open(&lines, path, MAX_FILE_SIZE, error) < 0)
		return -1;
	while (!fault && (line = ibpm_lines_next(&lines)))
		fault = read_line(conf, line, lines.had_bom && lines.number == 1);
	ibpm_lines_close(&lines);
	return fault ? ibpm_fail(error, "%s:%u: %s", path, lines.number, fault) : 0;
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
