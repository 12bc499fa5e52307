/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/config/option_checks.h"
#include "common/config/option_words.h"
#include "common/config/options.h"
#include "common/util/lines.h"
#include "common/util/text.h"

#define SPACE " \t\r\n"
#define MAX_FILE_SIZE (1 << 20)
#define MAX_KEYS 256
#define LINE_ORIGIN "event_plugin_options"

struct reader {
	json_t *options;
	json_t *origins;
	const struct ibpm_option_source *source;
	struct ibpm_error *error;
	char origin[256]; /* of the values being read */
	char where[256];  /* the start of an error message */
	bool out_of_memory;
};

static void refuse(struct reader *reader, const char *key, const char *value, const char *why,
		   const char *more)
{
	if (!reader->error->text[0])
		ibpm_fail(reader->error, "%s%.64s=%.100s: %s%s", reader->where, key,
			  ibpm_option_shown(key, value), why, more);
}

static void refuse_key(struct reader *reader, const char *key, const char *value)
{
	const char *dot = strchr(key, '.');
	char keys[sizeof(reader->error->text)] = "";

	for (const struct ibpm_key *known = ibpm_keys; dot && known->name; known++)
		if (strncmp(known->name, key, (size_t)(dot - key) + 1) == 0)
			ibpm_text_append(keys, sizeof(keys), "%s ", known->name);
	if (!*keys) {
		for (const struct ibpm_key *known = ibpm_keys; known->name; known++)
			if (!strchr(known->name, '.'))
				ibpm_text_append(keys, sizeof(keys), "%s ", known->name);
		ibpm_text_append(keys, sizeof(keys), "and NAME.key for a plugin in the list");
	}
	refuse(reader, key, value, "unknown key; allowed: ", ibpm_text_trim(keys));
}

/* Keys of other people's plugins are theirs to check; ours are all in the table. */
static bool is_foreign_key(const char *name)
{
	const char *dot = strchr(name, '.');

	for (const struct ibpm_key *key = ibpm_keys; dot && key->name; key++)
		if (strncasecmp(key->name, name, (size_t)(dot - name) + 1) == 0)
			return false;
	return dot && dot[1] && strncmp(name, "qmap.", strlen("qmap.")) != 0;
}

static void store(struct reader *reader, const char *name, const char *value)
{
	if (json_object_set_new_nocheck(reader->options, name, json_string_nocheck(value)) < 0 ||
	    json_object_set_new_nocheck(reader->origins, name,
					json_string_nocheck(reader->origin)) < 0)
		reader->out_of_memory = true;
}

static void store_number(struct reader *reader, const char *name, int64_t number)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRId64, number);
	store(reader, name, text);
}

static void set(struct reader *reader, const char *name, const char *value)
{
	const struct ibpm_key *key = ibpm_key_find(name);
	char normal[IBPM_VALUE_SIZE];

	if (strlen(value) >= IBPM_VALUE_SIZE)
		refuse(reader, name, value, "a value may have up to 1023 bytes", "");
	else if (key && ibpm_age_is_in_doubt(key, value, reader->where, reader->source->notes))
		store_number(reader, key->name, key->most);
	else if (key && key->normalise(key, value, reader->source->port_guid, normal))
		store(reader, key->name, normal);
	else if (key)
		refuse(reader, name, value, "allowed: ", key->allowed);
	else if (!is_foreign_key(name))
		refuse_key(reader, name, value);
	else if (json_object_size(reader->options) >= MAX_KEYS)
		refuse(reader, name, value, "more than 256 keys", "");
	else
		store(reader, name, value);
}

static void read_line(struct reader *reader, const char *line, const char *origin)
{
	struct ibpm_option_words words = { .line = line,
					   .is_shared = reader->source->line_is_shared,
					   .notes = reader->source->notes };

	snprintf(reader->origin, sizeof(reader->origin), "%s", origin);
	snprintf(reader->where, sizeof(reader->where), IBPM_PREFIX);
	while (ibpm_option_words_next(&words)) {
		if (words.left_open)
			refuse(reader, words.key, words.value, "a quote is not closed", "");
		else
			set(reader, words.key, words.value);
	}
}

static void read_file_line(struct reader *reader, char *key)
{
	char *end, *rest, *value;

	if (strncasecmp(key, IBPM_PREFIX, strlen(IBPM_PREFIX)) == 0)
		key += strlen(IBPM_PREFIX);
	end = key + strcspn(key, SPACE "=");
	rest = end + strspn(end, SPACE);
	rest += *rest == '=';
	*end = '\0';
	value = ibpm_lines_value(rest);
	if (!value)
		refuse(reader, key, rest, "a quote is not closed, or text follows it", "");
	else if (strcasecmp(key, "config") == 0)
		refuse(reader, key, value, "one file cannot name another", "");
	else
		set(reader, key, value);
}

static void read_file(struct reader *reader, const char *path)
{
	struct ibpm_lines lines;
	struct ibpm_error error;
	char *line;

	if (ibpm_lines_open(&lines, path, MAX_FILE_SIZE, &error) < 0) {
		refuse(reader, "config", path, "needs a readable text file; ", error.text);
		return;
	}
	while ((line = ibpm_lines_next(&lines))) {
		snprintf(reader->where, sizeof(reader->where), "%.200s:%u: ", path, lines.number);
		snprintf(reader->origin, sizeof(reader->origin), "%.200s:%u", path, lines.number);
		read_file_line(reader, line);
	}
	ibpm_lines_close(&lines);
}

/* Sets one of our keys from the OpenSM option named `theirs`. */
IBPM_PRINTF(4)
static void inherit(struct reader *reader, const char *key, const char *theirs, const char *format,
		    ...)
{
	char value[2 * IBPM_VALUE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	snprintf(reader->origin, sizeof(reader->origin), "%s", theirs);
	snprintf(reader->where, sizeof(reader->where), "%s, as ", theirs);
	set(reader, key, value);
}

static void inherit_name_map(struct reader *reader, const char *map)
{
	char folder[PATH_MAX];

	if (*map == '/')
		inherit(reader, "node_name_map", "node_name_map_name", "%s", map);
	else if (*map && getcwd(folder, sizeof(folder)))
		inherit(reader, "node_name_map", "node_name_map_name", "%s/%s", folder, map);
	else if (!*map && access(OPENSM_NODE_NAME_MAP, F_OK) == 0)
		inherit(reader, "node_name_map", "OpenSM's default", "%s", OPENSM_NODE_NAME_MAP);
}

static void read_opensm(struct reader *reader, const struct ibpm_opensm_settings *opensm)
{
	/* OpenSM's default of 500 is more than is safe, so a site's value can only lower ours. */
	uint64_t outstanding = (uint64_t)ibpm_option_number(reader->options, "max_outstanding");

	inherit_name_map(reader, opensm->node_name_map);
	if (opensm->transaction_timeout_ms &&
	    opensm->transaction_timeout_ms != IBPM_OPENSM_TIMEOUT_MS)
		inherit(reader, "timeout", "transaction_timeout", "%" PRIu64 "ms",
			IBPM_MIN(opensm->transaction_timeout_ms, IBPM_MAX_TIMEOUT_NS / IBPM_MS));
	if (!opensm->perfmgr)
		return;
	inherit(reader, "interval", "perfmgr_sweep_time_s", "%" PRIu64 "s",
		IBPM_MAX(opensm->sweep_time_s, 1));
	inherit(reader, "ignore_hcas", "perfmgr_ignore_cas", "%d", opensm->ignore_cas);
	inherit(reader, "redirect", "perfmgr_redir", "%d", opensm->redir);
	if (opensm->max_outstanding_queries < outstanding)
		inherit(reader, "max_outstanding", "perfmgr_max_outstanding_queries", "%" PRIu64,
			IBPM_MAX(opensm->max_outstanding_queries, 1));
}

static void check_foreign_keys(struct reader *reader)
{
	const char *name;
	json_t *value;

	json_object_foreach(reader->options, name, value) {
		char plugin[64];

		snprintf(plugin, sizeof(plugin), "%.*s", (int)strcspn(name, "."), name);
		if (!ibpm_key_find(name) &&
		    !ibpm_list_has(ibpm_option(reader->options, "plugins"), plugin))
			refuse_key(reader, name, json_string_value(value));
	}
}

/* Not for sqlite, whose path the commands also use. */
static void check_idle_keys(struct reader *reader)
{
	static const char *const keys[][2] = { { "prometheus.listen", "prometheus" },
					       { "notify.exec", "notify" } };

	for (size_t i = 0; i < IBPM_COUNT(keys); i++)
		if (ibpm_option(reader->origins, keys[i][0]) &&
		    !ibpm_option_is(reader->origins, keys[i][0], "default") &&
		    !ibpm_list_has(ibpm_option(reader->options, "plugins"), keys[i][1]))
			ibpm_option_note(reader->source->notes, IBPM_NOTE_WARNING,
					 "%s does nothing, since plugins does not list %s",
					 keys[i][0], keys[i][1]);
}

static void derive_defaults(struct reader *reader)
{
	char path[2 * IBPM_VALUE_SIZE];

	snprintf(path, sizeof(path), "%s/ibpm.db", ibpm_option(reader->options, "state_dir"));
	snprintf(reader->origin, sizeof(reader->origin), "state_dir");
	if (!ibpm_option(reader->options, "sqlite.path"))
		store(reader, "sqlite.path", path);
}

/* A tier that was not given, or whose predecessor is in doubt, lasts at least as long as that. */
static void check_tiers(struct reader *reader)
{
	static const char *const tiers[] = { "sqlite.keep_sweeps", "sqlite.keep_minutes",
					     "sqlite.keep_hours" };
	struct ibpm_option_notes *notes = reader->source->notes;

	for (size_t i = 1; i < IBPM_COUNT(tiers); i++) {
		int64_t given = ibpm_option_number(reader->options, tiers[i]);
		int64_t earlier = ibpm_option_number(reader->options, tiers[i - 1]);
		bool is_typed = !ibpm_option_is(reader->origins, tiers[i], "default") &&
				earlier < ibpm_key_find(tiers[i])->most;
		int64_t age =
			ibpm_check_tier(tiers[i], given, is_typed, tiers[i - 1], earlier, notes);

		snprintf(reader->origin, sizeof(reader->origin), "%s", tiers[i - 1]);
		if (age != given)
			store_number(reader, tiers[i], age);
	}
}

static void check_isolate(struct reader *reader)
{
	const char *isolate = ibpm_option(reader->options, "isolate");
	char list[2 * IBPM_VALUE_SIZE];

	if (ibpm_check_isolate(isolate, ibpm_option(reader->options, "plugins"),
			       reader->source->notes) ||
	    ibpm_list_has(isolate, "sqlite"))
		return;
	snprintf(list, sizeof(list), "sqlite,%s", isolate);
	snprintf(reader->origin, sizeof(reader->origin), "%s",
		 ibpm_option(reader->origins, "isolate"));
	store(reader, "isolate", list);
}

json_t *ibpm_options_read(const struct ibpm_option_source *source, struct ibpm_error *error)
{
	struct reader reader = {
		.options = json_object(),
		.origins = source->origins ? json_incref(source->origins) : json_object(),
		.source = source,
		.error = error,
		.origin = "default",
	};

	ibpm_fail(error, "%s", source->fault ? source->fault : "");
	if (source->warning && *source->warning)
		ibpm_option_note(source->notes, IBPM_NOTE_WARNING, "%s", source->warning);
	for (const struct ibpm_key *key = ibpm_keys; key->name; key++)
		if (key->fallback)
			set(&reader, key->name, key->fallback);
	read_line(&reader, source->defaults, "default");
	if (source->opensm)
		read_opensm(&reader, source->opensm);
	read_line(&reader, source->line, LINE_ORIGIN);
	if (source->file)
		read_file(&reader, source->file);
	if (ibpm_option(reader.options, "config")) {
		read_file(&reader, ibpm_option(reader.options, "config"));
		read_line(&reader, source->line, LINE_ORIGIN);
	}
	if (!reader.out_of_memory) {
		check_foreign_keys(&reader);
		check_idle_keys(&reader);
		derive_defaults(&reader);
		check_tiers(&reader);
		check_isolate(&reader);
	}
	json_decref(reader.origins);
	if (!reader.out_of_memory)
		return reader.options;
	json_decref(reader.options);
	ibpm_fail(error, "out of memory for the options");
	return NULL;
}

const char *ibpm_option(const json_t *options, const char *key)
{
	return json_string_value(json_object_get(options, key));
}

int64_t ibpm_option_number(const json_t *options, const char *key)
{
	const char *value = ibpm_option(options, key);

	return value ? strtoll(value, NULL, 10) : 0;
}

bool ibpm_option_is(const json_t *options, const char *key, const char *value)
{
	const char *actual = ibpm_option(options, key);

	return actual && value ? strcmp(actual, value) == 0 : actual == value;
}
