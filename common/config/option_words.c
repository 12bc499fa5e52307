/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/config/option_words.h"
#include "common/config/plugin_list.h"
#include "common/util/text.h"
#include "common/util/units.h"

#define SPACE " \t\r\n"
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_ours(const char *word)
{
	return strncasecmp(word + strspn(word, "\"'"), IBPM_PREFIX, strlen(IBPM_PREFIX)) == 0;
}

static const char *skip_odd_spaces(const char *text)
{
	while (ibpm_text_odd_space(text))
		text += ibpm_text_odd_space(text);
	return text;
}

/* Within a value, such as a fabric's name, an odd space is text. Beside our words it is a slip. */
static bool ends_word(const char *at, bool ours)
{
	const char *after = skip_odd_spaces(at);

	return strchr(SPACE, *at) ||
	       (after != at && (is_ours(after) || (ours && strchr(SPACE, *after))));
}

/*
 * Copies the next word. Quotes hold spaces together only in our words, because other plugins' words
 * may have unbalanced quotes.
 */
static const char *take_word(const char *line, char *word, size_t size, bool *left_open)
{
	bool ours = is_ours(line);
	size_t length = 0;
	char quote = 0;

	for (; *line && (quote || !ends_word(line, ours)); line++) {
		if (quote && *line == quote)
			quote = 0;
		else if (ours && !quote && (*line == '"' || *line == '\''))
			quote = *line;
		else if (length + 1 < size)
			word[length++] = *line;
	}
	word[length] = '\0';
	*left_open = quote;
	return line;
}

static void skip_spaces(struct ibpm_option_words *words, bool follows_ours)
{
	const char *odd = NULL;

	for (const char *start = NULL; start != words->line;) {
		start = words->line;
		words->line += strspn(words->line, SPACE);
		if (!odd && ibpm_text_odd_space(words->line))
			odd = words->line;
		words->line = skip_odd_spaces(words->line);
	}
	if (odd && is_ours(words->line))
		ibpm_option_note(words->notes, IBPM_NOTE_MISTAKE,
				 "%s stands before %.*s; type a plain space there",
				 ibpm_text_name_odd_space(odd).text,
				 (int)IBPM_MIN(strcspn(words->line, SPACE "="), 64), words->line);
	else if (odd && follows_ours)
		ibpm_option_note(words->notes, IBPM_NOTE_MISTAKE,
				 "%s stands after " IBPM_PREFIX "%.64s; type a plain space there",
				 ibpm_text_name_odd_space(odd).text, words->key);
}

/* As in "qmap, sqlite", "qmap sqlite", "5 m" and "1h 30m". */
static bool continues_value(const struct ibpm_option_words *words, const char *word)
{
	size_t length = strlen(words->value);
	char joined[64];

	if (!length || words->value[length - 1] == ',' || *word == ',' ||
	    ibpm_list_has(IBPM_OWN_PLUGINS, word))
		return true;
	return snprintf(joined, sizeof(joined), "%s%s", words->value, word) < (int)sizeof(joined) &&
	       (*word < '0' || *word > '9' || ibpm_parse_count(words->value) < 0) &&
	       (ibpm_parse_duration(joined) >= 0 || ibpm_parse_size(joined) >= 0);
}

/* Only a word's key is shown, since its value may be a secret. */
static void note_if_stray(const struct ibpm_option_words *words, char *word, bool follows_ours)
{
	size_t start = strcspn(word, LETTERS_AND_DIGITS);
	bool has_value = strchr(word, '=');
	bool is_near_miss = strncasecmp(word + start, "ibpm", 4) == 0 && has_value;

	if (follows_ours && !has_value && *word != '-' &&
	    (continues_value(words, word) || !words->is_shared)) {
		ibpm_option_note(
			words->notes, IBPM_NOTE_WARNING,
			"`%.64s` after " IBPM_PREFIX
			"%.64s=%.100s is a stray word, and is ignored; a value ends at a space",
			ibpm_option_shown(words->key, word), words->key,
			ibpm_option_shown(words->key, words->value));
		return;
	}
	word[strcspn(word, "=")] = '\0';
	if (is_near_miss || (has_value && !words->is_shared && ibpm_key_find(word)))
		ibpm_option_note(words->notes, IBPM_NOTE_WARNING,
				 "`%.64s=` is ignored, since it does not start with `" IBPM_PREFIX
				 "`",
				 word);
}

size_t ibpm_option_word_length(const char *text)
{
	size_t length;

	if (strncasecmp(text, IBPM_PREFIX, strlen(IBPM_PREFIX)) != 0)
		return 0;
	length = strspn(text, LETTERS_AND_DIGITS "._");
	return text[length] == '=' ? length : 0;
}

static void split(struct ibpm_option_words *words)
{
	char *key = words->text + strlen(IBPM_PREFIX), *value = key + strcspn(key, "=");

	if (*value)
		*value++ = '\0';
	words->key = key;
	words->value = value;
	for (const char *at = value; (at = strpbrk(at, ",;")); at++)
		if (ibpm_option_word_length(at + 1))
			ibpm_option_note(words->notes, IBPM_NOTE_WARNING,
					 "%.*s is read as a part of the value of " IBPM_PREFIX
					 "%.64s; only a space ends a value",
					 (int)IBPM_MIN(ibpm_option_word_length(at + 1), 64), at + 1,
					 key);
	if (strncmp(words->text, IBPM_PREFIX, strlen(IBPM_PREFIX)) != 0)
		ibpm_option_note(words->notes, IBPM_NOTE_WARNING,
				 "%.64s is read as " IBPM_PREFIX "%.64s; write it so", words->text,
				 key);
}

bool ibpm_option_words_next(struct ibpm_option_words *words)
{
	for (bool follows_ours = words->key; words->line; follows_ours = false) {
		char word[sizeof(words->text)];

		skip_spaces(words, follows_ours);
		if (!*words->line)
			break;
		words->line = take_word(words->line, word, sizeof(word), &words->left_open);
		if (strncasecmp(word, IBPM_PREFIX, strlen(IBPM_PREFIX)) == 0) {
			memcpy(words->text, word, strlen(word) + 1);
			split(words);
			return true;
		}
		note_if_stray(words, word, follows_ours);
	}
	return false;
}
