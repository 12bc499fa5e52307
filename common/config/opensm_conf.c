/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/config/opensm_conf.h"
#include "common/config/option_words.h"
#include "common/config/plugin_list.h"
#include "common/util/lines.h"
#include "common/util/text.h"

#define MAX_FILE_SIZE (1 << 20)
#define PLUGIN_KEYS "event_plugin_"
/* OpenSM's defaults, which it also uses when the option is set to 0. */
#define SWEEP_TIME_S 180
#define MAX_OUTSTANDING_QUERIES 500

static const char *opensm_value(char *text)
{
	size_t length;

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

/* A line of ours that OpenSM takes for another key's, because of a character that does not show. */
static void check_unknown_key(const char *key, const char *value, struct ibpm_error *misread)
{
	const char *name = key;
	const char *after;

	while (ibpm_text_odd_space(name))
		name += ibpm_text_odd_space(name);
	if (strncmp(name, PLUGIN_KEYS, strlen(PLUGIN_KEYS)) != 0 && (*name || name == key))
		return;
	if (!*name && strncmp(value, PLUGIN_KEYS, strlen(PLUGIN_KEYS)) != 0)
		return;
	if (!strcasestr(key, "ibpm") && !strcasestr(value, "ibpm"))
		return;
	after = name + strspn(name, "abcdefghijklmnopqrstuvwxyz_");
	if (name != key || ibpm_text_odd_space(after))
		ibpm_fail(misread, "OpenSM ignores this line, since its key has %s; remove that",
			  ibpm_text_name_odd_space(name != key ? key : after).text);
}

/* To OpenSM, a '#' starts a comment even between quotes. Returns the field that it set, if any. */
static const char *read_line(struct ibpm_opensm_conf *conf, char *line, struct ibpm_error *misread)
{
	char *key, *rest, *field;
	const char *value;

	line[strcspn(line, "#")] = '\0';
	key = strtok_r(line, " \t\n", &rest);
	if (!key)
		return NULL;
	value = opensm_value(rest);
	field = field_for(conf, key);
	if (field) {
		snprintf(field, sizeof(conf->plugin_names), "%s", value);
	} else {
		read_setting(conf, key, value);
		check_unknown_key(key, value, misread);
	}
	return field;
}

/* `cut` is where OpenSM ends the line of a field. Only a cut word of ours keeps ibpm idle. */
static void check_cut(const char *line, const char *cut, struct ibpm_error *misread,
		      struct ibpm_error *warning)
{
	const char *word = cut;

	if (cut[-1] == '\n' || memchr(line, '#', (size_t)(cut - line)) ||
	    strchr("#\n", cut[strspn(cut, " \t\r")]))
		return;
	while (word > line && !strchr(" \t", *word))
		word--;
	ibpm_fail(memmem(word, strcspn(word, "#\n"), "ibpm", 4) ? misread : warning,
		  "OpenSM cuts a line at 1022 characters; move keys to an ibpm.config file");
}

/* The first of our options in that text, unless it is in what its writer meant as a comment. */
static const char *find_option(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '#' && (!i || strchr(" \t", text[i - 1])))
			break;
		if (ibpm_option_word_length(text + i) && (!i || text[i - 1] != '/'))
			return text + i;
	}
	return NULL;
}

/* Warns of an option on this line that will not reach ibpm, or of those that the line replaces. */
static void check_lost(const char *line, size_t length, bool is_options, const char *replaced,
		       struct ibpm_error *warning)
{
	size_t used = is_options ? IBPM_MIN(strcspn(line, "#"), length) : 0;
	const char *lost;

	/* With the character before the '#', which tells a comment from a part of a word. */
	used -= used > 0;
	lost = find_option(line + used, length - used);
	if (lost)
		ibpm_fail(
			warning, "%.*s is ignored: %s", (int)ibpm_option_word_length(lost), lost,
			is_options
				? "to OpenSM, any # starts a comment"
				: "it must follow `event_plugin_options` and a space, on one line");
	else if (is_options && find_option(replaced, strlen(replaced)))
		ibpm_fail(
			warning,
			"this event_plugin_options replaces an earlier one, whose ibpm options are ignored; join them");
}

static void keep_first(struct ibpm_error *first, const char *path, unsigned number,
		       const struct ibpm_error *found)
{
	if (found->text[0] && !first->text[0])
		ibpm_fail(first, "%s:%u: %s", path, number, found->text);
}

static void read_text(struct ibpm_opensm_conf *conf, const char *text, const char *path)
{
	const char *lone_return = strchr(text, '\n') ? NULL : strchr(text, '\r');

	if (lone_return && lone_return[1])
		ibpm_fail(
			&conf->misread,
			"%s: OpenSM ends no line at a carriage return; save it with Unix line ends",
			path);
	for (unsigned number = 1; *text; number += text[-1] == '\n') {
		char line[IBPM_OPENSM_LINE_LIMIT + 1], replaced[sizeof(line)];
		size_t length = strcspn(text, "\n");
		struct ibpm_error misread = { "" }, warning = { "" };
		const char *field;

		length = IBPM_MIN(length + (text[length] != '\0'), IBPM_OPENSM_LINE_LIMIT);
		snprintf(line, sizeof(line), "%.*s", (int)length, text);
		snprintf(replaced, sizeof(replaced), "%s", conf->plugin_options);
		field = read_line(conf, line, &misread);
		check_lost(text, length, field == conf->plugin_options,
			   strcmp(replaced, conf->plugin_options) == 0 ? "" : replaced, &warning);
		if (field)
			check_cut(text, text + length, &misread, &warning);
		keep_first(&conf->misread, path, number, &misread);
		keep_first(&conf->warning, path, number, &warning);
		text += length;
	}
}

int ibpm_opensm_conf_read(struct ibpm_opensm_conf *conf, const char *path, struct ibpm_error *error)
{
	char *text = ibpm_text_file_read(path, MAX_FILE_SIZE, error);

	*conf = (struct ibpm_opensm_conf){
		.settings = { .redir = true,
			      .sweep_time_s = SWEEP_TIME_S,
			      .max_outstanding_queries = MAX_OUTSTANDING_QUERIES },
	};
	if (!text)
		return -1;
	read_text(conf, text, path);
	free(text);
	return conf->misread.text[0] ? ibpm_fail(error, "%s", conf->misread.text) : 0;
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
	for (const char *at = plugin_names; *at; at++)
		if (ibpm_text_odd_space(at))
			return ibpm_fail(
				warning,
				"event_plugin_name has %s, which OpenSM takes for part of a name",
				ibpm_text_name_odd_space(at).text);
	return ibpm_fail(warning,
			 "event_plugin_name does not list ibpm (separate names by spaces)");
}

bool ibpm_opensm_has_other_plugins(const char *plugin_names)
{
	struct ibpm_list_item item;

	while (plugin_names && ibpm_list_next(&plugin_names, &item))
		if (strcmp(item.text, "ibpm") != 0)
			return true;
	return false;
}
